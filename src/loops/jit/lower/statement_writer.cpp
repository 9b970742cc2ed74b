#include "loops/jit/lower/statement_writer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

constexpr auto kOpaque = CodeBuilder::Condition::Opaque;
constexpr auto kTransparent = CodeBuilder::Condition::Transparent;

/// So many sums at once keep the FMA pipes of any target busy.
constexpr int64_t kIndependentSums = 8;
constexpr int64_t kMostSerialCopies = 4;
/// A body with more operations than this hides its own latencies.
constexpr int64_t kMostOperationsToCopy = 32;
/// Beside more than this, loading lane by lane costs little.
constexpr int64_t kMostOperationsToTranspose = 512;

/// The elements in a chunk, if the loop goes along the rows of a load that is strided in lanes, or else 1.
int64_t passes_to_transpose(const For& loop, std::string lane_variable) {
  for (const For* inner : statements_in<For>(loop.body)) {
    if (inner->kind == LoopKind::Vectorized) lane_variable = inner->variable;
  }
  for (const Expr& load : loads_in(loop.body)) {
    if (is_strided(load, lane_variable) && stride_of(load[0], loop.variable) == 1)
      return kChunkBytes / ir::bytes_of(load.type());
  }
  return 1;
}

}  // namespace

void StatementWriter::write(const Body& body) {
  for (const ir::Stmt& stmt : body) {
    if (const auto* loop = stmt.as<For>()) {
      write_loop(*loop);
    } else if (const auto* branch = stmt.as<ir::If>()) {
      write_if(branch->condition, branch->body);
    } else {
      write_stores(std::get<ir::Store>(stmt));
    }
  }
}

void StatementWriter::write_stores(const ir::Store& store) {
  const auto count = static_cast<int>(groups_.size());
  surroundings_.rows = rows_in(store.value, surroundings_.lane_variable, other_passes_);
  for (LaneGroup& group : groups_) group.reads_rows = group.active == (int64_t{1} << group.lanes) - 1;
  // A transcendental is a long chain of instructions, each of which waits for the one before.
  const bool has_long_chain =
      count > 1 && any_node(store.value, [](const Expr& node) { return node.op() >= Op::Exp; });
  for (int first = 0; first < count; first += group_copies_) {
    std::vector<Register> values(std::min(group_copies_, count - first));
    surroundings_.code.interleave(has_long_chain ? static_cast<int>(values.size()) : 0, [&](int n) {
      values[n] = ExpressionWriter(surroundings_, groups_[first + n]).value(store.value);
    });
    for (int n = 0; n < std::ssize(values); ++n)
      write_store(store, groups_[first + n], copy_ * group_copies_ + n, values[n]);
  }
  surroundings_.rows.clear();
}

void StatementWriter::write_store(const ir::Store& store, const LaneGroup& group, int copy,
                                  Register known_value) {
  if (group.active == 0) return;
  const ExpressionWriter writer(surroundings_, group);
  const auto value = [&] { return known_value ? known_value : writer.value(store.value); };
  const Storage& array = surroundings_.arrays.at(store.array);
  const Expr& index = store.indices.front();
  const VectorMath math(surroundings_.code, {element_of(array.type), group.lanes});
  const std::optional<int64_t> stride =
      writer.varies(index) ? stride_of(index, surroundings_.lane_variable) : 0;
  if (!stride) {
    const Register lanes = value();
    return memory_.for_each_active_lane(group.active, group.lanes, [&](int lane) {
      const Integer offset = ExpressionWriter(surroundings_, {group.first + lane}).integer(index);
      memory_.write({&array, offset}, store.update, math.lane(lanes, lane));
    });
  }

  const Elements elements{&array, writer.integer(index), *stride, group.lanes, group.active};
  if (&store == streaming_) return memory_.stream(elements, value());
  if (store.update != ir::Update::Assign) {
    const auto updated = [&](Register old) {
      const bool may_fuse = store.update == ir::Update::Add && !known_value;
      return may_fuse ? writer.value_plus(store.value, old) : combine(math, store.update, value(), old);
    };
    if (accumulators_.try_update(elements, store.update, copy, updated)) return;
    if (elements.is_contiguous())
      return memory_.write(elements, ir::Update::Assign, updated(memory_.load(elements)));
  }
  memory_.write(elements, store.update, value());
}

void StatementWriter::write_if(const Expr& condition, const Body& body) {
  if (!mentions(condition, surroundings_.lane_variable)) {
    return accumulators_.when(ExpressionWriter(surroundings_, {}).bits(condition), kOpaque,
                              [&] { write(body); });
  }
  const std::vector<LaneGroup> outer = groups_;
  Integer any_active;
  for (LaneGroup& group : groups_) {
    const Integer holds = ExpressionWriter(surroundings_, group).bits(condition);
    const bool was_whole = group.active == (int64_t{1} << group.lanes) - 1;
    group.active = was_whole ? holds : integers_.apply(Opcode::And, group.active, holds);
    any_active = integers_.apply(Opcode::Or, any_active, group.active);
  }
  accumulators_.when(any_active, kOpaque, [&] { write(body); });
  groups_ = outer;
}

Usage StatementWriter::usage_of(const For& loop) const {
  Usage usage;
  for (const ir::Store* store : statements_in<ir::Store>(loop.body)) {
    ir::Update& update =
        usage.emplace(surroundings_.arrays.at(store->array).slot, store->update).first->second;
    if (update != store->update) update = ir::Update::Assign;
  }
  for (const std::string& name : arrays_read(loop.body)) {
    const auto written = usage.find(surroundings_.arrays.at(name).slot);
    if (written != usage.end()) written->second = ir::Update::Assign;
  }
  return usage;
}

void StatementWriter::write_loop(const For& loop) {
  const Usage usage = usage_of(loop);
  const int64_t most = most_passes(loop, surroundings_.ranges);
  if (most == 0) return;
  surroundings_.ranges.insert_or_assign(loop.variable, range_of(loop, surroundings_.ranges));
  if (is_bounded_by(loop, surroundings_.lane_variable)) return write_ragged(loop, usage);

  const ExpressionWriter writer(surroundings_, {});
  const Integer begin = writer.integer(loop.begin);
  const Integer count = writer.integer(loop.end) - begin;
  const Passes passes{loop, usage, begin, count, count.known().value_or(most)};
  accumulators_.when(count, kTransparent, [&] {
    if (loop.kind == LoopKind::Vectorized) return write_vectorized(passes);
    if (count.known() && (loop.kind == LoopKind::Unrolled || count == 1)) return write_unrolled(passes);
    write_serial(passes);
  });
}

void StatementWriter::write_passes(const For& loop, const Integer& first, int64_t count, bool takes_turns) {
  bool are_alike = true;
  for (const ir::If* branch : statements_in<ir::If>(loop.body))
    are_alike &= branch->condition == ir::truth(true);
  for (const For* inner : statements_in<For>(loop.body))
    are_alike &= has_plain_bounds(*inner) && !is_bounded_by(*inner, loop.variable);
  for (int pass = 0; pass < count; ++pass) {
    if (are_alike) other_passes_[loop.variable] = {-pass, count - 1 - pass};
    if (takes_turns) copy_ = pass;
    surroundings_.variables[loop.variable] = first + pass;
    write(loop.body);
  }
  if (takes_turns) copy_ = 0;
  other_passes_.erase(loop.variable);
}

void StatementWriter::write_unrolled(const Passes& passes) {
  const bool sums = accumulates(passes.loop.body, passes.loop.variable);
  const int64_t outer = std::exchange(unrolled_, unrolled_ * passes.most);
  accumulators_.around(passes.usage, sums ? passes.most : 1,
                       [&] { write_passes(passes.loop, passes.begin, passes.most, false); });
  unrolled_ = outer;
}

/// A loop with few sums takes turns among copies of them, and one along the rows of a transposed operand
/// takes a square of it at a time.
void StatementWriter::write_serial(const Passes& passes) {
  const For& loop = passes.loop;
  const BodySize size = size_of(loop.body, surroundings_.ranges, target_);
  for (auto& [inner, rows] :
       prefetches_of_next_pass(loop, surroundings_.arrays, surroundings_.ranges, target_))
    prefetches_[inner] = std::move(rows);
  int64_t copies = 1;
  if (!size.has_loops && size.operations <= kMostOperationsToCopy && accumulates(loop.body, loop.variable)) {
    const int64_t wanted =
        ceil_div(kIndependentSums, std::max<int64_t>(size.stores * std::ssize(groups_), 1));
    copies = std::bit_floor<uint64_t>(
        std::clamp<int64_t>(std::min(wanted, passes.most / 8), 1, kMostSerialCopies));
  }
  const int64_t side = size.has_loops ? 1 : passes_to_transpose(loop, surroundings_.lane_variable);
  if (side > 1 && size.operations <= kMostOperationsToTranspose)
    copies = passes.count.known() && passes.most < 2 * side ? passes.most : std::max(copies, side);

  accumulators_.around(passes.usage, 1, [&] {
    Integer done;
    if (copies > 1) {
      done = write_steps(passes, done, copies, passes.most / copies,
                         [&](const Integer& value) { write_passes(loop, value, copies, true); });
    }
    write_steps(passes, done, 1, copies > 1 ? copies : passes.most,
                [&](const Integer& value) { write_passes(loop, value, 1, false); });
  });
}

/// A loop whose bounds differ from lane to lane runs over them all, with each lane active within its own.
void StatementWriter::write_ragged(const For& loop, const Usage& usage) {
  const auto extreme_of = [&](Opcode opcode, const Expr& bound) {
    Integer extreme = ExpressionWriter(surroundings_, groups_.front()).integer(bound);
    for (const LaneGroup& group : groups_) {
      for (int lane = 0; lane < group.lanes; ++lane) {
        extreme = integers_.apply(opcode, extreme,
                                  ExpressionWriter(surroundings_, group).for_lane(lane).integer(bound));
      }
    }
    return extreme;
  };
  const Expr variable = Expr::variable(loop.variable);
  const Expr is_within = both(is_at_most(loop.begin, variable), is_less(variable, loop.end));
  const Integer begin = extreme_of(Opcode::Min, loop.begin);
  const Passes passes{loop, usage, begin, extreme_of(Opcode::Max, loop.end) - begin,
                      most_passes(loop, surroundings_.ranges)};
  accumulators_.when(passes.count, kTransparent, [&] {
    write_steps(passes, 0, 1, passes.most, [&](const Integer& value) {
      surroundings_.variables[loop.variable] = value;
      write_if(is_within, loop.body);
    });
  });
}

Integer StatementWriter::write_steps(const Passes& passes, const Integer& done, int64_t step, int64_t most,
                                     const std::function<void(const Integer&)>& body) {
  Integer count = passes.count - done;
  if (step > 1)
    count = count.known() ? count.constant / step * step : integers_.apply(Opcode::And, count, -step);
  std::vector<int> written;
  for (const auto& [slot, update] : passes.usage) written.push_back(slot);

  const bool surely_runs = step == 1 && done == 0;
  integers_.when(surely_runs ? 1 : count, kTransparent, [&] {
    if (count == step) return body(passes.begin + done);
    accumulators_.around(passes.usage, most, [&] {
      surroundings_.code.repeat(integers_.in_register(count), step, written,
                                [&](Register pass) { body(passes.begin + done + Integer(pass) * step); });
    });
  });
  return done + count;
}

}  // namespace mlc::jit
