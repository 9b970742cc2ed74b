#include <algorithm>

#include "api/loops/internals.h"
#include "loops/ir/validate.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops {

using detail::ExprState;
using detail::Internals;
using detail::StmtState;
using detail::valid;

namespace {

constexpr int64_t kMostStatements = 100'000;

/// A statement that `wrap` makes around some others.
template <typename Wrap>
Stmt around(const std::vector<Stmt>& body, const Wrap& wrap) {
  return Internals::make<Stmt>([&](StmtState& state) {
    state = detail::sequence_of(body);
    ir::Stmt wrapped = wrap(std::move(state.body), state.uses);
    state.body = {};
    state.body.push_back(std::move(wrapped));
    ++state.count;
    if (++state.nesting > ir::kMaxNesting) {
      throw Failure(Cause::LimitExceeded, concat("statements nest at most ", ir::kMaxNesting, " deep"));
    }
  });
}

}  // namespace

StmtState detail::sequence_of(const std::vector<Stmt>& statements) {
  StmtState sequence;
  for (const Stmt& stmt : statements) {
    const StmtState& state = valid(stmt);
    sequence.count += state.count;
    if (sequence.count > kMostStatements) {
      throw Failure(Cause::LimitExceeded, concat("a nest has at most ", kMostStatements, " statements"));
    }
    sequence.nesting = std::max(sequence.nesting, state.nesting);
    sequence.body.insert(sequence.body.end(), state.body.begin(), state.body.end());
    sequence.uses.add(state.uses);
  }
  return sequence;
}

Error Stmt::error() const { return Internals::state_of(*this).error; }

std::string Stmt::to_string() const {
  return detail::text_or_error(
      [&] { return ir::to_string(valid(*this).body, reductions_written_out(valid(*this).uses)); });
}

Stmt store(const Expr& element, const Expr& value) {
  return Internals::make<Stmt>([&](StmtState& state) {
    const ExprState& target = valid(element);
    if (target.expr.op() != ir::Op::Load || target.uses.reduction_of(target.expr)) {
      throw Failure(Cause::InvalidProgram,
                    concat("a store goes to an element of a tensor, not to ", excerpt_of(target.expr)));
    }
    detail::in_tensor(target.expr.name(), [&] {
      const ExprState& source = valid(value);
      // A value of the wrong type is left for the nest to report.
      state.body = {
          ir::make_store(target.expr, detail::adapted_to(target.expr.type(), source).value_or(source.expr))};
      state.uses = target.uses;
      state.uses.add(source.uses);
      state.count = 1;
    });
  });
}

Stmt for_loop(const Axis& axis, const std::vector<Stmt>& body) {
  return around(body, [&](ir::Body inner, ir::Uses& uses) {
    const detail::AxisState& range = detail::valid_range(axis);
    uses.add(range.uses);
    return ir::make_loop(range.axis, std::move(inner));
  });
}

Stmt if_then(const Expr& condition, const std::vector<Stmt>& body) {
  return around(body, [&](ir::Body inner, ir::Uses& uses) {
    uses.add(valid(condition).uses);
    return ir::If{valid(condition).expr, std::move(inner)};
  });
}

Stmt block(const std::string& name, const std::vector<Stmt>& body) {
  return around(body, [&](ir::Body inner, const ir::Uses&) {
    if (name.empty()) throw Failure(Cause::InvalidProgram, "a block has no name");
    return ir::Block{name, {}, std::move(inner)};
  });
}

}  // namespace mlc::loops
