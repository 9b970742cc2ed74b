#include <algorithm>
#include <iterator>
#include <map>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/producer.h"

namespace mlc::ir {
namespace {

/// Of writing an element to memory and reading it back.
constexpr double kRoundTripCost = 12;
/// These keep the compile time small, and stay well inside the limits of an expression.
constexpr int kMostInlinedNodes = 2000;
constexpr int kDeepestInlinedValue = 200;

double executions_of(const Access& access) {
  double count = 1;
  const Ranges ranges = access.ranges({});
  for (const For* loop : access.loops) count *= static_cast<double>(passes_of(*loop, ranges));
  return count;
}

/// How many more times an element is read than once, on average.
double repeats_of(const Body& body, const std::string& array) {
  double reads = 0;
  double writes = 0;
  for (const Access& access : accesses_in(body)) {
    if (access.array == array) (access.is_write() ? writes : reads) += executions_of(access);
  }
  return reads / std::max(writes, 1.0) - 1;
}

/// The value that a statement assigns, if that is all it does.
std::optional<Expr> assigned_value(const Stmt& stmt) {
  if (const auto* store = stmt.as<Store>()) {
    return store->update == Update::Assign && !store->initial ? std::optional(store->value) : std::nullopt;
  }
  return body_of(stmt)->size() == 1 ? assigned_value(body_of(stmt)->front()) : std::nullopt;
}

int count_dense_products(const Body& body, const Place& place) {
  int count = 0;
  for (const Stmt& stmt : body) {
    if (stmt.as<For>() && is_dense_product(*stmt.as<For>(), place)) {
      ++count;
    } else if (const Body* inner = body_of(stmt)) {
      count += count_dense_products(*inner, place.inside(stmt));
    }
  }
  return count;
}

/// `part` is the producer of `array`, and what follows it up to its last reader.
bool pays_to_inline(const Program& part, const Expr& value, const std::string& array,
                    const AutomaticOptions& options) {
  Body readers;
  for (const Stmt& stmt : part.body) {
    if (count_loads({stmt}, array) == 0) continue;
    if (is_left_alone(stmt, options)) return false;
    readers.push_back(stmt);
  }
  if (count_loads(readers, array) > std::max(kMostInlinedNodes / value.size(), 1)) return false;
  // The contraction engine takes any strides, so it needs no copy of an operand.
  if (value.op() == Op::Load && count_dense_products(readers, Place::top_of(part)) == std::ssize(readers)) {
    return true;
  }
  return repeats_of(part.body, array) * cost_of(value) <= kRoundTripCost;
}

/// The part without its first statement, if that is a producer that should be inlined.
std::optional<Body> with_first_inlined(const Program& part, const std::string& array,
                                       const AutomaticOptions& options) {
  const std::optional<Expr> value = assigned_value(part.body.front());
  if (!value || value->depth() > kDeepestInlinedValue || is_left_alone(part.body.front(), options)) {
    return std::nullopt;
  }
  if (!pays_to_inline(part, *value, array, options)) return std::nullopt;

  Program inlined = part;
  if (!attempt([&] { inline_producer(inlined, array); })) return std::nullopt;
  const Place top = Place::top_of(part);
  const bool spoils_product = count_dense_products(inlined.body, top) < count_dense_products(part.body, top);
  if (spoils_product && repeats_of(part.body, array) > 0) return std::nullopt;
  return std::move(inlined.body);
}

/// The statements from `first` up to, and without, `end`, with the arrays that they touch.
Program part_of(const Program& program, size_t first, size_t end) {
  Program part{.body = {program.body.begin() + static_cast<ptrdiff_t>(first),
                        program.body.begin() + static_cast<ptrdiff_t>(end)}};
  const std::set<std::string> touched = arrays_touched(part.body);
  std::ranges::copy_if(program.arrays, std::back_inserter(part.arrays),
                       [&](const Array& array) { return touched.contains(array.name); });
  return part;
}

}  // namespace

void inline_cheap_producers(Program& program, const AutomaticOptions& options) {
  // Looking only where an array is used keeps long programs quick. An inlined producer leaves an empty block.
  std::map<std::string, std::set<size_t>> users;
  for (size_t position = 0; position < program.body.size(); ++position) {
    for (const std::string& array : arrays_touched({program.body[position]})) users[array].insert(position);
  }
  for (size_t position = 0; position < program.body.size(); ++position) {
    const std::set<std::string> written = arrays_written({program.body[position]});
    if (written.size() != 1) continue;
    const std::string& name = *written.begin();
    const auto array = std::ranges::find(program.arrays, name, &Array::name);
    if (array == program.arrays.end() || array->role != Array::Role::Temporary ||
        *users[name].begin() < position) {
      continue;
    }

    const size_t last = *users[name].rbegin();
    std::optional<Body> rest = with_first_inlined(part_of(program, position, last + 1), name, options);
    if (!rest) continue;
    for (const std::string& input : arrays_read({program.body[position]})) {
      users[input].insert(users[name].begin(), users[name].end());
    }
    program.body[position] = Block{};
    std::ranges::move(*rest, program.body.begin() + static_cast<ptrdiff_t>(position + 1));
    program.arrays.erase(array);
  }
  std::erase_if(program.body, [](const Stmt& stmt) { return stmt.as<Block>() && body_of(stmt)->empty(); });
}

}  // namespace mlc::ir
