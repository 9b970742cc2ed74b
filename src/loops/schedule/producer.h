#pragma once

#include <string>

#include "loops/schedule/place.h"

// The steps that move the computation of a tensor to where it is read.

namespace mlc::ir {

void inline_producer(Program& program, const std::string& tensor);

void compute_producer_at(Program& program, const std::string& tensor, const TensorLoops& consumer,
                         const std::string& loop);

/// The block that computes a tensor, taken out of its program. Refuses the step unless the block is the only
/// one to write the tensor, writes nothing else, and does not read it.
class Producer {
 public:
  Producer(Program& program, const std::string& tensor);

  const Block& block() const { return block_; }
  const Array& array() const { return array_; }
  /// Where the block stood, the statements that it stood among, and the first one that followed it.
  const Place& place() const { return place_; }
  Body& siblings() const { return *siblings_; }
  size_t position() const { return position_; }

  /// Refuses the step if a later sibling, up to and including this one, changes what the block reads.
  void require_same_inputs_until(size_t sibling) const;
  /// Whether later siblings read only what the block has just computed, and nothing of an earlier pass.
  bool is_read_fresh() const;
  void remove_declaration() const;

 private:
  bool find(Body& body, const Place& place, const std::string& tensor);

  Block block_;
  Array array_;
  Place place_;
  Body* siblings_ = nullptr;
  size_t position_ = 0;
  std::vector<Array>* declarations_ = nullptr;
  size_t loops_around_declaration_ = 0;
};

int count_loads(const Body& body, const std::string& array);

/// Changes the indices of each load from an array, and of each store to it.
Body reindexed(Body body, const std::string& array,
               const std::function<std::vector<Expr>(std::vector<Expr>)>& change);

}  // namespace mlc::ir
