#include "stur/plan/plan.h"

#include <algorithm>
#include <ranges>

#include "stur/plan/pairing.h"
#include "stur/structure/infer.h"
#include "stur/structure/inlining.h"

namespace mlc::stur {
namespace {

/// Multiplying out a sum can cost accuracy: it turns the covariance of centred data into a difference of two
/// large numbers. So that must at least halve the time, and so must computing an output for a second time.
constexpr double kClearGain = 2;

class Planner {
 public:
  Planner(Model& model, bool is_preprocessing, const Names& results) : model_(model) {
    Names needed;
    for (const Node& node : std::views::reverse(model.nodes)) {
      const bool is_given = node.is_input || (node.is_preprocessed && !is_preprocessing);
      const bool is_result = has(results, node.name);
      if (is_result) plan_.outputs.push_back(node.name);
      if (!is_result && !has(needed, node.name)) continue;
      if (is_given) {
        plan_.inputs.push_back(node.name);
        continue;
      }
      drafts_.push_back({&node, node.terms});
      needed = joined(std::move(needed), drafts_.back().reads);
    }
    std::ranges::reverse(drafts_);
  }

  Plan plan(bool completes_outputs) && {
    // From the last, so that each tensor is judged by what its readers will really do.
    for (Draft& draft : std::views::reverse(drafts_)) {
      if (model_.structure == Structure::None || draft.node->is_pinned) continue;
      if (has(plan_.outputs, draft.node->name)) {
        try_recomputing(draft);
      } else if (try_inlining(draft, Sums::KeptWhole, 1) ||
                 (draft.terms.size() > 1 && try_inlining(draft, Sums::MultipliedOut, kClearGain))) {
        plan_.inlined.push_back(draft.node->name);
        draft.reads.clear();
      }
    }
    for (Draft& draft : drafts_) {
      if (has(plan_.inlined, draft.node->name)) continue;
      const PairedRule& rule = rule_of(draft);
      for (const Node& drafted : rule.parts) {
        Node& part = model_.add(drafted);
        infer_structure(model_, part);
        plan_.kept.push_back({&part, nests_of(model_, part, part.terms)});
      }
      plan_.kept.push_back({draft.node, nests_of(model_, *draft.node, rule.terms)});
    }
    for (Plan::Kept& kept : plan_.kept) {
      kept.is_completed =
          (completes_outputs && has(plan_.outputs, kept.node->name)) || is_read_in_full(*kept.node);
    }
    return std::move(plan_);
  }

 private:
  struct Draft {
    const Node* node;
    Terms terms;
    Names reads = tensors_read_by(terms);
    std::optional<PairedRule> rule;
  };

  const PairedRule& rule_of(Draft& draft) const {
    if (!draft.rule) draft.rule = pair_up(model_, *draft.node, draft.terms);
    return *draft.rule;
  }

  std::optional<Draft> with_inlined(const Draft& consumer, const Draft& producer, Sums sums) const {
    if (consumer.node->is_pinned) return std::nullopt;
    auto terms = inline_into(model_, *consumer.node, consumer.terms, *producer.node, producer.terms, sums);
    return terms ? std::optional(Draft{consumer.node, std::move(*terms)}) : std::nullopt;
  }

  bool try_inlining(Draft& producer, Sums sums, double least_gain) {
    std::vector<std::pair<Draft*, Draft>> changes;
    for (Draft& consumer : drafts_) {
      if (!has(consumer.reads, producer.node->name)) continue;
      auto changed = with_inlined(consumer, producer, sums);
      if (!changed) return false;
      changes.emplace_back(&consumer, std::move(*changed));
    }
    double kept = rule_of(producer).cost;
    double inlined = 0;
    for (auto& [consumer, changed] : changes) {
      kept += rule_of(*consumer).cost;
      inlined += rule_of(changed).cost;
    }
    // At a tie it is kept, or a chain of products would grow into one, only to be taken apart again.
    if (least_gain * inlined >= kept) return false;
    for (auto& [consumer, changed] : changes) *consumer = std::move(changed);
    return true;
  }

  /// An output is there anyway, but a sum over it may still be cheaper from its factors: (u v') x is u (v'
  /// x).
  void try_recomputing(const Draft& producer) {
    const auto sums_over_it = [&](const Term& term) {
      return !term.summed.empty() && has(tensors_read_by({term}), producer.node->name);
    };
    for (Draft& consumer : drafts_) {
      if (!has(consumer.reads, producer.node->name) || std::ranges::none_of(consumer.terms, sums_over_it))
        continue;
      auto changed = with_inlined(consumer, producer, Sums::MultipliedOut);
      if (changed && kClearGain * rule_of(*changed).cost < rule_of(consumer).cost)
        consumer = std::move(*changed);
    }
  }

  bool is_read_in_full(const Node& node) const {
    const auto reads_redundant = [&](const Nest& nest) {
      return std::ranges::any_of(loads_in(nest.factors), [&](const Expr& load) {
        if (load.name() != node.name) return false;
        const auto is_affine = [&](const Expr& index) { return model_.universe.is_affine(index); };
        return !std::ranges::all_of(load.operands(), is_affine) ||
               !nest.region.is_within(node.at(node.unique, load.operands()));
      });
    };
    if (node.groups.empty() && node.copies.empty()) return false;
    return std::ranges::any_of(plan_.kept, [&](const Plan::Kept& reader) {
      return std::ranges::any_of(reader.nests, reads_redundant);
    });
  }

  Model& model_;
  std::vector<Draft> drafts_;
  Plan plan_;
};

}  // namespace

Plan plan_preprocessing(Model& model, const Names& results) {
  return Planner(model, true, results).plan(true);
}

Plan plan_main(Model& model, bool only_computation) {
  Names results;
  for (const Node& node : model.nodes) {
    if (node.is_output && !node.is_preprocessed) results.push_back(node.name);
  }
  return Planner(model, false, results).plan(!only_computation);
}

}  // namespace mlc::stur
