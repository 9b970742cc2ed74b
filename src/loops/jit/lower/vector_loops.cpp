// The part of StatementWriter that covers a vectorized loop with groups of lanes.

#include <algorithm>
#include <bit>

#include "loops/ir/scalar.h"
#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/lower/statement_writer.h"

namespace mlc::jit {
namespace {

/// Around an inner loop, groups are all that hides the latency of its sums.
constexpr int64_t kMostGroupsAroundLoop = 8;
constexpr int64_t kMostGroups = 4;
/// Writing out more operations than this for each register gains nothing, unless it keeps sums in them.
constexpr int64_t kOperationsPerRegister = 4;
constexpr int64_t kMostOperationsInTile = 512;
/// In shorter loops, the lines that are partly written at the ends would cost more than streaming gains.
constexpr int64_t kLeastStreamedBytes = 1024;

/// Whether the lanes of a load or a store in the body lie apart.
bool has_scattered_access(const Body& body, const std::string& variable) {
  std::vector<Expr> indices;
  for (const ir::Store* store : statements_in<ir::Store>(body)) indices.push_back(store->indices[0]);
  for (const Expr& load : loads_in(body)) indices.push_back(load[0]);
  return std::ranges::any_of(indices, [&](const Expr& index) {
    const std::optional<int64_t> stride = stride_of(index, variable);
    return !stride || stride > 1 || stride < -1;
  });
}

}  // namespace

StatementWriter::Vectors StatementWriter::choose_vectors(const Passes& passes) const {
  const For& loop = passes.loop;
  const int lanes = lanes_of(loop, surroundings_.ranges, target_);
  const BodySize size = size_of(loop.body, surroundings_.ranges, target_);
  const int64_t sum_registers = facts_of(target_).vector_registers * 3 / 4;
  const int64_t fitting = sum_registers / std::max<int64_t>(size.stores, 1);
  const int64_t operations =
      std::max<int64_t>(size.operations, 1) * (has_scattered_access(loop.body, loop.variable) ? lanes : 1);

  const int64_t in_pass = kOperationsPerRegister * facts_of(target_).vector_registers;
  const int64_t wanted = size.has_loops ? kMostGroupsAroundLoop : std::min(kMostGroups, in_pass / operations);
  const int64_t affordable = kMostOperationsInTile / (operations * unrolled_);
  const auto groups = std::bit_floor<uint64_t>(
      std::max<int64_t>(std::min({wanted, fitting, affordable, passes.most / lanes}), 1));
  const int64_t at_once =
      std::min({size.has_loops ? fitting : kMostVectorsInTile, kMostVectorsInTile, affordable});
  return {lanes, static_cast<int>(groups), std::max<int64_t>(at_once, 1)};
}

const ir::Store* StatementWriter::streamed_store(const Passes& passes, int lanes) const {
  const CodeBuilder& code = surroundings_.code;
  if (code.facts().streams_unasked) return nullptr;
  for (const ir::Stmt& stmt : passes.loop.body) {
    const auto* store = stmt.as<ir::Store>();
    if (store == nullptr || !surroundings_.arrays.at(store->array).is_streamed) continue;
    const int bytes = ir::bytes_of(store->value.type());
    const bool is_long = passes.most >= kLeastStreamedBytes / bytes;
    const bool is_plain = !contains(store->indices.front(), Op::Load) &&
                          stride_of(store->indices.front(), passes.loop.variable) == 1;
    if (is_long && is_plain && lanes * bytes == code.facts().vector_bytes) return store;
  }
  return nullptr;
}

void StatementWriter::write_vectorized(const Passes& passes) {
  const Vectors vectors = choose_vectors(passes);
  const ir::Store* streamed = streamed_store(passes, vectors.lanes);
  surroundings_.lane_variable = passes.loop.variable;
  group_copies_ = vectors.groups;
  accumulators_.around(passes.usage, 1, [&] {
    if (streamed != nullptr) return write_streaming_vectors(passes, vectors, *streamed);
    passes.count.known() ? write_constant_vectors(passes, vectors) : write_counted_vectors(passes, vectors);
  });
  surroundings_.lane_variable.clear();
  group_copies_ = 1;
  groups_ = {LaneGroup()};
}

/// A partial group comes first, and takes the store to an aligned address.
void StatementWriter::write_streaming_vectors(const Passes& passes, const Vectors& vectors,
                                              const ir::Store& store) {
  const Storage& array = surroundings_.arrays.at(store.array);
  const Integer offset = ExpressionWriter(surroundings_, {passes.begin}).integer(store.indices.front());
  const Integer gap =
      integers_.modulo(memory_.address_of(array, offset) * -1, surroundings_.code.facts().vector_bytes);
  const Integer head =
      integers_.apply(Opcode::Min, integers_.divide(gap, ir::bytes_of(array.type)), passes.count);
  write_partial_group(passes.loop, vectors.lanes, passes.begin, head);
  streaming_ = &store;
  write_counted_vectors({passes.loop, passes.usage, passes.begin + head, passes.count - head, passes.most},
                        vectors);
}

void StatementWriter::write_constant_vectors(const Passes& passes, const Vectors& vectors) {
  int64_t done = 0;
  if (passes.most > vectors.most_at_once * vectors.lanes) {
    const int64_t step = int64_t{vectors.groups} * vectors.lanes;
    done = write_steps(passes, 0, step, passes.most / step, [&](const Integer& first) {
             write_groups(passes.loop, vectors.lanes, first, step);
           }).constant;
  }
  if (done < passes.most) write_groups(passes.loop, vectors.lanes, passes.begin + done, passes.most - done);
}

void StatementWriter::write_counted_vectors(const Passes& passes, const Vectors& vectors) {
  Integer done;
  int64_t most = passes.most;
  for (const int64_t step : {vectors.groups * vectors.lanes, vectors.lanes}) {
    if (most < step) continue;
    done = write_steps(passes, done, step, most / step,
                       [&](const Integer& first) { write_groups(passes.loop, vectors.lanes, first, step); });
    most = step - 1;
  }
  streaming_ = nullptr;
  if (most > 0) write_partial_group(passes.loop, vectors.lanes, passes.begin + done, passes.count - done);
}

void StatementWriter::write_groups(const For& loop, int lanes, const Integer& first, int64_t count) {
  for (const Expr& row : prefetches_[&loop]) {
    memory_.prefetch(surroundings_.arrays.at(row.name()),
                     ExpressionWriter(surroundings_, {first}).integer(row[0]), count);
  }
  groups_.clear();
  for (int64_t start = 0; start < count; start += lanes)
    groups_.push_back({first + start, lanes, integers_.first_lanes(std::min<int64_t>(count - start, lanes))});
  write_with_spare_lanes(loop, ir::floor_modulo(-count, lanes));
}

void StatementWriter::write_partial_group(const For& loop, int lanes, const Integer& first,
                                          const Integer& count) {
  groups_ = {{first, lanes, integers_.first_lanes(count)}};
  integers_.when(count, CodeBuilder::Condition::Transparent,
                 [&] { write_with_spare_lanes(loop, lanes - 1); });
}

/// The last group may reach beyond the end of the loop by so many lanes.
void StatementWriter::write_with_spare_lanes(const For& loop, int64_t spare) {
  ir::Interval& range = surroundings_.ranges.at(loop.variable);
  const ir::Interval active_range = range;
  range.highest = std::min(range.highest, INT64_MAX - spare) + spare;
  write(loop.body);
  range = active_range;
}

}  // namespace mlc::jit
