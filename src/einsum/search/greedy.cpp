#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>

#include "einsum/limits.h"
#include "einsum/search/depth_first.h"
#include "einsum/search/search.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

/// A new tensor is tried with this many holders of each of its labels. Trying all would take quadratic time
/// when thousands of operands share a label.
constexpr int kPartnersPerLabel = 8;

/// Ranks a possible step; the lowest goes first.
using Score = std::function<double(const StepSizes&)>;

template <typename Item>
using LowestFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

class GreedySearch {
 public:
  GreedySearch(const Network& network, Score score)
      : network_(network), score_(std::move(score)), holders_(network.labels.size()) {}

  std::optional<Order> run() {
    for (const Legs& operand : network_.operands) add_tensor(operand);
    multiply_neighbours();
    multiply_smallest_first();
    if (is_hopeless_) return std::nullopt;
    const int operand_count = network_.operand_count();
    return list_depth_first(operand_count, static_cast<int>(tensors_.size()) - 1,
                            [&](int product) { return order_[product - operand_count]; });
  }

 private:
  struct Tensor {
    Legs legs;
    bool is_used = false;
    int last_partner = -1;
  };

  void multiply_neighbours() {
    while (!candidates_.empty() && !is_hopeless_) {
      const auto [score, left, right] = candidates_.top();
      candidates_.pop();
      if (!tensors_[left].is_used && !tensors_[right].is_used) multiply(left, right);
    }
  }

  /// What remains shares no labels.
  void multiply_smallest_first() {
    LowestFirst<std::pair<double, int>> remaining;
    const auto enqueue = [&](int tensor) {
      remaining.emplace(network_.size_of(tensors_[tensor].legs), tensor);
    };
    const auto dequeue = [&] {
      const int tensor = remaining.top().second;
      remaining.pop();
      return tensor;
    };
    for (int tensor = 0; tensor < std::ssize(tensors_); ++tensor) {
      if (!tensors_[tensor].is_used) enqueue(tensor);
    }
    while (remaining.size() > 1 && !is_hopeless_) {
      const int smallest = dequeue();
      enqueue(multiply(smallest, dequeue()));
    }
  }

  int multiply(int left, int right) {
    order_.emplace_back(left, right);
    network_.multiply(tensors_[left].legs, tensors_[right].legs, product_);
    is_hopeless_ = product_.size() > kMaxRank;
    tensors_[left] = tensors_[right] = {.is_used = true};
    return add_tensor(product_);
  }

  int add_tensor(const Legs& legs) {
    const int tensor = static_cast<int>(tensors_.size());
    tensors_.push_back({legs});
    for (const Leg& leg : tensors_.back().legs) {
      propose_partners(tensor, holders_[leg.label]);
      holders_[leg.label].push_back(tensor);
    }
    return tensor;
  }

  /// Tries the newest of `holders`, and forgets the used ones that it meets.
  void propose_partners(int tensor, std::vector<int>& holders) {
    int proposed = 0;
    for (size_t place = holders.size(); place-- > 0 && proposed < kPartnersPerLabel;) {
      if (tensors_[holders[place]].is_used) {
        holders.erase(holders.begin() + static_cast<std::ptrdiff_t>(place));
      } else {
        propose(holders[place], tensor);
        ++proposed;
      }
    }
  }

  void propose(int older, int newer) {
    if (std::exchange(tensors_[older].last_partner, newer) == newer) return;
    candidates_.emplace(score_(network_.multiply(tensors_[older].legs, tensors_[newer].legs, product_)),
                        older, newer);
  }

  const Network& network_;
  Score score_;
  std::vector<Tensor> tensors_;
  std::vector<std::vector<int>> holders_;  ///< For each label, oldest first.
  LowestFirst<std::tuple<double, int, int>> candidates_;
  Legs product_;
  Order order_;
  bool is_hopeless_ = false;
};

}  // namespace

Order greedy_order(const Network& network) {
  const auto growth = [](const StepSizes& sizes) { return sizes.result - sizes.left - sizes.right; };
  std::optional<Order> order = GreedySearch(network, growth).run();
  if (!order) {
    throw Failure(Cause::LimitExceeded,
                  concat("found no contraction order whose intermediates have at most ", kMaxRank, " axes"));
  }
  return std::move(*order);
}

std::optional<Order> random_greedy_order(const Network& network, Random& random) {
  const double operand_weight = 2 * random.fraction();
  const double noise = 2 * random.fraction();
  const auto score = [&](const StepSizes& sizes) {
    const double growth = sizes.result - operand_weight * (sizes.left + sizes.right);
    return growth * (1 + noise * random.fraction());
  };
  return GreedySearch(network, score).run();
}

}  // namespace mlc
