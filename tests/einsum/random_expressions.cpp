#include "einsum/random_expressions.h"

#include <algorithm>
#include <utility>

#include "random_types.h"
#include "support/text.h"

namespace mlc {
namespace {

constexpr int kMaxLabels = 7;
constexpr int kMaxInputRank = 4;
constexpr int kMaxEllipsisRank = 2;

/// Indices into the extents that a generator has drawn.
using Axes = std::vector<int>;

class Generator {
 public:
  Generator(uint64_t seed, const RandomBounds& bounds)
      : random_(seed), bounds_(bounds), extents_(draw_extents(2 + random_.below(kMaxLabels - 1))) {}

  RandomExpression tree() {
    std::vector<Subtree> parts(draw_operand_count());
    for (Subtree& part : parts) {
      part.labels = draw_input_labels();
      part.text = tree_tensor(part.labels);
      expression_.shapes.push_back(draw_shape(part.labels));
    }
    do {
      join_some_neighbours(parts);
    } while (parts.size() > 1);
    expression_.text = parts.front().text.substr(1, parts.front().text.size() - 2);
    return expression_;
  }

  RandomExpression numpy_form() {
    const Shape ellipsis = draw_extents(random_.chance(0.3) ? 1 + random_.below(kMaxEllipsisRank) : 0);
    std::vector<std::string> operands(draw_operand_count());
    Axes used;
    for (std::string& operand : operands) {
      const Axes labels = draw_input_labels();
      used.insert(used.end(), labels.begin(), labels.end());
      operand = letters(labels);
      expression_.shapes.push_back(draw_shape(labels));
      if (!ellipsis.empty() && random_.chance(0.7))
        insert_ellipsis(ellipsis, operand, expression_.shapes.back());
    }
    expression_.text = join(operands, ",");
    if (random_.chance(0.8)) {
      std::string output = letters(draw_result_labels(used));
      if (!ellipsis.empty() && random_.chance(0.8)) output.insert(random_.below(output.size() + 1), "...");
      expression_.text += concat("->", output);
    }
    return expression_;
  }

 private:
  struct Subtree {
    std::string text;
    Axes labels;
  };

  static std::string tree_tensor(const Axes& labels) { return concat("[", join(labels, ","), "]"); }

  static std::string letters(const Axes& labels) {
    return join(labels, "", [](int label) { return "aZbYcXd"[label]; });
  }

  int draw_operand_count() { return 1 + random_.below(bounds_.max_operands); }

  Shape draw_extents(int count) {
    Shape extents(count);
    for (int64_t& extent : extents) {
      extent = 1 + random_.below(std::min(bounds_.max_extent, bounds_.max_volume / volume_));
      if (random_.chance(0.1)) extent = 1;
      volume_ *= extent;
      if (random_.chance(0.015)) extent = 0;
    }
    return extents;
  }

  Axes draw_input_labels() {
    Axes labels;
    for (int tries = random_.chance(0.07) ? 0 : 1 + random_.below(kMaxInputRank); tries > 0; --tries) {
      const int label = random_.below(static_cast<int>(extents_.size()));
      if (std::ranges::count(labels, label) == 0 || random_.chance(0.25)) labels.push_back(label);
    }
    return labels;
  }

  Shape draw_shape(const Axes& labels) {
    Shape extents = extents_;
    if (random_.chance(0.15)) extents[random_.below(extents.size())] = 1;
    Shape shape;
    for (const int label : labels) shape.push_back(extents[label]);
    return shape;
  }

  /// Some of `available`, each once, in any order.
  Axes draw_result_labels(const Axes& available) {
    Axes labels;
    for (int label = 0; label < std::ssize(extents_); ++label) {
      if (std::ranges::count(available, label) == 0 || random_.chance(0.35)) continue;
      labels.insert(labels.begin() + random_.below(std::ssize(labels) + 1), label);
    }
    return labels;
  }

  void join_some_neighbours(std::vector<Subtree>& parts) {
    const std::ptrdiff_t wanted = random_.chance(0.7) ? 2 : 1 + 2 * random_.below(2);
    const std::ptrdiff_t count = std::min(wanted, std::ssize(parts));
    const auto first = parts.begin() + random_.below(std::ssize(parts) - count + 1);
    std::vector<std::string> operands;
    Axes available;
    for (auto part = first; part != first + count; ++part) {
      operands.push_back(part->text);
      available.insert(available.end(), part->labels.begin(), part->labels.end());
    }
    first->labels = draw_result_labels(available);
    first->text = concat("[", join(operands, ","), "->", tree_tensor(first->labels), "]");
    parts.erase(first + 1, first + count);
  }

  /// Gives an operand the last few axes of the ellipsis, some of them to be broadcast.
  void insert_ellipsis(const Shape& ellipsis, std::string& operand, Shape& shape) {
    Shape axes(ellipsis.begin() + (random_.chance(0.7) ? 0 : random_.below(std::ssize(ellipsis) + 1)),
               ellipsis.end());
    for (int64_t& extent : axes) {
      if (random_.chance(0.2)) extent = 1;
    }
    const std::ptrdiff_t place = random_.below(std::ssize(shape) + 1);
    operand.insert(place, "...");
    shape.insert(shape.begin() + place, axes.begin(), axes.end());
  }

  Random random_;
  RandomBounds bounds_;
  int64_t volume_ = 1;
  Shape extents_;
  RandomExpression expression_;
};

}  // namespace

std::string RandomExpression::describe() const {
  return concat("\"", text, "\" --shapes ", join(shapes, ",", format_shape));
}

RandomExpression random_tree(uint64_t seed, const RandomBounds& bounds) {
  return Generator(seed, bounds).tree();
}

RandomExpression random_numpy_form(uint64_t seed, const RandomBounds& bounds) {
  return Generator(seed, bounds).numpy_form();
}

std::vector<InputForm> random_forms(size_t inputs, DType result, Random& random) {
  std::vector<InputForm> forms(inputs);
  const double share_of_constants = random.below(3) / 3.0;
  for (InputForm& form : forms) {
    const DType dtype = random_operand_type(result, random);
    form = {.dtype = dtype,
            .is_conjugated = is_complex(dtype) && random.chance(0.3),
            .is_constant = random.chance(share_of_constants)};
  }
  return forms;
}

}  // namespace mlc
