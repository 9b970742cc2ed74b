#include "stur/brute_force.h"

#include <algorithm>
#include <set>

#include "stur/brute_force/output_judge.h"
#include "stur/brute_force/sample.h"
#include "support/text.h"

namespace mlc::stur {
namespace brute_force {
namespace {

template <typename Attempt>
bool within_limit(const Attempt& attempt) {
  try {
    attempt();
    return true;
  } catch (const Work::LimitReached&) {
    return false;
  }
}

class Checker {
 public:
  Checker(const Program& program, const Run& run, uint64_t seed, double budget)
      : context_{.program = program, .run = run, .tolerance = reference::precision_of(run.dtype).tolerance},
        random_(seed),
        budget_(budget) {}

  Verdict check() {
    const std::vector<const Tensor*> tensors = needed_tensors(context_.program);
    std::set<std::string> read;
    for (const Tensor* tensor : tensors) read.merge(tensors_read_by(*tensor));
    for (const Tensor* tensor : tensors) {
      const Shape shape = shape_of(*tensor, context_.run.sizes);
      context_.tensors[tensor->name] = tensor->definition
                                           ? make_computed(context_, *tensor->definition, shape)
                                           : make_input(context_, *tensor);
      if (read.contains(tensor->name) && (tensor->definition || tensor->unique)) tabulate(*tensor, shape);
    }
    std::vector<const Tensor*> too_large;
    bool may_skip_all = false;
    for (const Tensor* tensor : tensors) {
      if (!tensor->is_output) continue;
      SourcePtr& source = context_.tensors.at(tensor->name);
      if (tensor->packing) source = make_packed(context_, *tensor);
      may_skip_all |= source->may_lack_numbers && element_count(shape_of(*tensor, context_.run.sizes)) > 0;
      if (!compare_whole(*tensor)) too_large.push_back(tensor);
    }
    for (const Tensor* tensor : too_large) compare_sample(*tensor, budget_ / std::ssize(too_large));
    if (verdict_.passed && verdict_.checked_elements == 0 && may_skip_all) {
      return {{.finding = "all elements come of inverting a structural zero"}, true};
    }
    return verdict_;
  }

 private:
  /// Calls `visit(values)` for the elements in row-major order. Gives up once the rest look out of reach.
  template <typename Visit>
  bool for_each_slab(Source& tensor, const Shape& shape, const Visit& visit) {
    // Even a small tensor has several, so that the first ones tell early whether the rest are within reach.
    constexpr double kLeastSlabs = 8;
    const std::vector<Interval> whole = box_of(shape);
    const auto slabs = slabs_of(whole, std::clamp<double>(volume_of(whole) / kLeastSlabs, 1 << 10, 1 << 21));
    const double start = context_.work.spent;
    double shares = 2;
    return within_limit([&] {
      for (const std::vector<Interval>& slab : slabs) {
        context_.work.limit = start + (budget_ - start) * ++shares / static_cast<double>(slabs.size() + 2);
        visit(tensor.values_in(slab));
      }
    });
  }

  /// Others are computed in parts, whenever those are needed.
  void tabulate(const Tensor& tensor, const Shape& shape) {
    constexpr int64_t kLargestTable = int64_t{1} << 23;
    constexpr int64_t kMostInTables = int64_t{1} << 25;
    const int64_t count = element_count(shape);
    if (count > kLargestTable || tabulated_ + count > kMostInTables) return;
    std::vector<Value> table;
    table.reserve(count);
    const auto append = [&](const std::vector<Value>& values) {
      table.insert(table.end(), values.begin(), values.end());
    };
    SourcePtr& source = context_.tensors.at(tensor.name);
    if (!for_each_slab(*source, shape, append)) return;
    const double slack = source->slack;
    source = make_lookup(shape, std::move(table), tensor.definition ? nullptr : source);
    source->slack = slack;
    tabulated_ += count;
  }

  bool compare_whole(const Tensor& output) {
    OutputJudge judge(context_, output);
    int64_t offset = 0;
    const bool is_whole = for_each_slab(*context_.tensors.at(output.name), judge.shape(),
                                        [&](const std::vector<Value>& values) {
                                          for (const Value& value : values) {
                                            if (!judge.is_left_out(offset)) judge.compare(offset, value);
                                            ++offset;
                                          }
                                        });
    if (!is_whole && !judge.tally().is_wrong()) return false;
    verdict_.sampled = verdict_.sampled || !is_whole;
    include(output.name, judge.verdict());
    return true;
  }

  /// Stops after a tenth of the budget, if the sample is large enough by then.
  void compare_sample(const Tensor& output, double budget) {
    constexpr int64_t kFewestElements = 1000;
    Source& tensor = *context_.tensors.at(output.name);
    OutputJudge judge(context_, output);
    const Shape& shape = judge.shape();
    context_.work = {.limit = budget};
    int64_t visited = 0;
    const bool has_ended = within_limit([&] {
      const auto is_zero = [&](int64_t offset) { return judge.is_zero(offset); };
      for (const int64_t offset : choose_elements(tensor, shape, is_zero, random_)) {
        if (judge.tally().elements() >= kFewestElements && context_.work.spent > budget / 10) break;
        if (!judge.is_left_out(offset)) judge.compare(offset, tensor.at(point_at(shape, offset)));
        ++visited;
      }
    });
    verdict_.sampled = verdict_.sampled || visited < element_count(shape);
    CheckResult result = judge.verdict();
    if (!has_ended && !judge.tally().is_wrong() && result.checked_elements < kFewestElements) {
      result.passed = result.conclusive = false;
      result.finding = concat("only ", visited, " of the ", element_count(shape),
                              " elements are within the reference's reach; use smaller sizes");
      verdict_.is_out_of_reach = true;
    }
    include(output.name, result);
  }

  /// A wrong output outweighs one in doubt, and that a right one.
  void include(const std::string& name, const CheckResult& output) {
    if (output.is_wrong() ? output.max_error > verdict_.max_error : !output.passed && verdict_.passed) {
      verdict_.passed = false;
      verdict_.conclusive = output.conclusive;
      verdict_.finding = output.is_wrong() ? output.finding : concat("in '", name, "', ", output.finding);
    }
    verdict_.max_error = std::max(verdict_.max_error, output.max_error);
    verdict_.has_unusual_error = verdict_.has_unusual_error || output.has_unusual_error;
    verdict_.checked_elements += output.checked_elements;
  }

  Context context_;
  Random random_;
  double budget_;
  int64_t tabulated_ = 0;
  Verdict verdict_ = {{.passed = true, .conclusive = true}};
};

}  // namespace
}  // namespace brute_force

Verdict check_by_brute_force(const Program& program, const Run& run, uint64_t seed, double work_budget) {
  return brute_force::Checker(program, run, seed, work_budget).check();
}

}  // namespace mlc::stur
