#include "loops/schedule/producer.h"

#include <algorithm>

#include "loops/affine/image.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Statements that were built by hand may have no block, or have it inside their loops.
void give_block(Body& body, const std::string& tensor) {
  const auto writes_it = [&](const Stmt& stmt) { return arrays_written({stmt}).contains(tensor); };
  const auto first = std::ranges::find_if(body, writes_it);
  if (first == body.end() || (first->as<Block>() && first->as<Block>()->name == tensor)) return;
  const auto last = std::find_if(body.rbegin(), body.rend(), writes_it).base();
  if (last == first + 1 && arrays_written({*first}).size() > 1) return give_block(*body_of(*first), tensor);

  Body nests(first, last);
  for (Block* block : statements_in<Block>(nests)) {
    if (block->name == tensor) block->name.clear();
  }
  *first = Block{tensor, {}, std::move(nests)};
  body.erase(first + 1, last);
}

}  // namespace

Producer::Producer(Program& program, const std::string& tensor) : declarations_(&program.arrays) {
  if (std::ranges::count(statements_in<Block>(program.body), tensor, &Block::name) > 1) {
    refuse_step(concat("'", tensor, "' is computed in several places"));
  }
  give_block(program.body, tensor);
  const bool is_found = find(program.body, Place::top_of(program), tensor);
  const auto declaration = std::ranges::find(*declarations_, tensor, &Array::name);
  if (!is_found || declaration == declarations_->end()) {
    refuse_step(concat("the block '", tensor, "' does not compute a tensor of that name for others"));
  }
  array_ = *declaration;
  if (arrays_written(program.body).contains(tensor)) {
    refuse_step(concat("'", tensor, "' is also written outside its block"));
  }

  for (const Access& access : accesses_in(Body{block_})) {
    if (access.array == tensor && !access.is_write()) {
      refuse_step(concat("'", tensor, "' depends on its own elements: it reads ", to_string(access)));
    }
    if (access.array != tensor && access.is_write() && !access.local) {
      refuse_step(concat("the loops of '", tensor, "' also write ", to_string(access)));
    }
  }
}

bool Producer::find(Body& body, const Place& place, const std::string& tensor) {
  for (size_t position = 0; position < body.size(); ++position) {
    Block* block = body[position].as<Block>();
    if (block && block->name == tensor) {
      block_ = std::move(*block);
      body.erase(body.begin() + static_cast<ptrdiff_t>(position));
      place_ = place;
      siblings_ = &body;
      position_ = position;
      return true;
    }
    if (!body_of(body[position]) || !find(*body_of(body[position]), place.inside(body[position]), tensor)) {
      continue;
    }
    if (block && std::ranges::count(block->locals, tensor, &Array::name) > 0) {
      declarations_ = &block->locals;
      loops_around_declaration_ = place.loops.size();
    }
    return true;
  }
  return false;
}

void Producer::require_same_inputs_until(size_t sibling) const {
  const std::set<std::string> inputs = arrays_read(block_.body);
  const Body between(siblings_->begin() + static_cast<ptrdiff_t>(position_),
                     siblings_->begin() + static_cast<ptrdiff_t>(sibling + 1));
  for (const Access& access : accesses_in(between)) {
    if (!access.is_write() || access.local || !inputs.contains(access.array)) continue;
    refuse_step(concat("'", block_.name, "' reads '", access.array, "', and ", to_string(access),
                       " is written before the last use of '", block_.name, "'"));
  }
}

bool Producer::is_read_fresh() const {
  if (place_.loops.size() == loops_around_declaration_) return true;
  // The block only writes the array, and its siblings only read it.
  return covers(elements_reached({block_}, block_.name, &Access::assigns),
                elements_reached(*siblings_, block_.name, std::not_fn(&Access::is_write)), place_.known);
}

void Producer::remove_declaration() const {
  std::erase_if(*declarations_, [&](const Array& array) { return array.name == block_.name; });
}

int count_loads(const Body& body, const std::string& array) {
  return static_cast<int>(std::ranges::count(loads_in(body), array, &Expr::name));
}

Body reindexed(Body body, const std::string& array,
               const std::function<std::vector<Expr>(std::vector<Expr>)>& change) {
  return map_accesses(std::move(body), [&](const std::string& name, std::vector<Expr>& indices) {
    if (name == array) indices = change(std::move(indices));
  });
}

}  // namespace mlc::ir
