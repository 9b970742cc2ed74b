#include <algorithm>

#include "loops/affine/image.h"
#include "loops/affine/solver.h"
#include "loops/schedule/producer.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

const Store& only_store_of(const Block& block) {
  const auto stores = statements_in<Store>(block.body);
  for (const Store* store : stores) {
    if (store->array != block.name) {
      refuse_step(
          concat("'", store->array, "' is computed inside the loops of '", block.name, "'; inline it first"));
    }
    if (store->update != Update::Assign || store->initial) {
      refuse_step(concat("'", block.name,
                         "' is a reduction, whose elements are no single expression; try compute_at"));
    }
  }
  if (stores.size() != 1) {
    refuse_step(concat("'", block.name, "' is written by ", stores.size(), " statements, not by one"));
  }
  return *stores.front();
}

/// The value of the element `point`, without the variables of the block's loops.
Expr value_at(const Block& block, const std::vector<Expr>& point) {
  const Store& store = only_store_of(block);
  const Access write = accesses_in(block.body).back();
  Expr direct = rewrite(store.value, [&](const Expr& node) {
    const auto index = std::ranges::find(store.indices, node);
    return index == store.indices.end() || node.op() == Op::Constant ? node
                                                                     : point[index - store.indices.begin()];
  });
  if (std::ranges::none_of(write.variables(),
                           [&](const std::string& name) { return mentions(direct, name); })) {
    return direct;
  }
  const std::optional<Substitution> pass = preimage_of(elements_of(write), point);
  if (!pass) {
    refuse_step(concat(to_string(write), " is not affine, so it is not known which pass writes an element"));
  }
  return substitute(store.value, *pass);
}

}  // namespace

void inline_producer(Program& program, const std::string& tensor) {
  const Producer producer(program, tensor);
  if (producer.array().role == Array::Role::Output) {
    refuse_step(concat("'", tensor, "' is an output, and must be stored"));
  }
  std::vector<Expr> point;
  for (size_t axis = 0; axis < producer.array().shape.size(); ++axis) {
    point.push_back(Expr::variable(hidden_name(concat("index", axis))));
  }
  const Expr value = value_at(producer.block(), point);

  Body& siblings = producer.siblings();
  int loads = 0;
  size_t end_of_readers = producer.position();
  for (size_t sibling = producer.position(); sibling < siblings.size(); ++sibling) {
    const int count = count_loads({siblings[sibling]}, tensor);
    if (count > 0) end_of_readers = sibling + 1;
    loads += count;
  }
  if (loads != count_loads(program.body, tensor) || !producer.is_read_fresh()) {
    refuse_step(concat("'", tensor, "' is also read before its block, or after the loops around it"));
  }
  if (loads > 0) producer.require_same_inputs_until(end_of_readers - 1);

  const auto inlined = [&](const Expr& node) {
    if (node.op() != Op::Load || node.name() != tensor) return node;
    Substitution indices;
    for (size_t axis = 0; axis < point.size(); ++axis) indices[point[axis].name()] = node[axis];
    return substitute(value, indices);
  };
  siblings = map_expressions(std::move(siblings), [&](const Expr& expr) { return rewrite(expr, inlined); });
  producer.remove_declaration();
}

}  // namespace mlc::ir
