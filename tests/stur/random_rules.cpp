#include "stur/random_rules.h"

#include <algorithm>
#include <vector>

#include "stur/trial.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

using Words = std::vector<std::string>;

/// Of the axes a and b, whose sources are p and q. One with a map needs both to have the extent N.
struct Pattern {
  std::string unique;
  std::string map;
};

const std::vector<Pattern> kPatterns = {
    {"(a = b)"},
    {"(a <= b)"},
    {"(b < a)"},
    {"(a - W <= b <= a + 2)"},
    {"(a = 0) + (b = 0) + (a = b)"},
    {"(a = W)"},
    {"(b = 2 * a)"},
    {"((a + b) % 2 = 0)"},
    {"(a / 4 = b / 4)"},
    {"(a % 3 = 0) + (a <= 1)"},
    {"(b % 2 = 0) * (b <= a) + (b <= 1) + ((a + b) % 4 = 1)"},
    {"(a != b) * (a + b < N)"},
    {"(a * b < N) + (a = b)"},
    {"(a <= b)", "(b < a) * (p = b) * (q = a)"},
    {"(b <= a)", "(a < b) * (p = b) * (q = a)"},
    {"(a <= b <= a + W)", "(b < a <= b + W) * (p = b) * (q = a)"},
    {"(a < b)", "-1 * (b < a) * (p = b) * (q = a)"},
    {"(a <= b)", "-2.5 * (b < a) * (p = b) * (q = a)"},
    {"(a <= b)", "M() * (b < a) * (p = b) * (q = a)"},
    {"(b = 0)", "(0 < b <= a) * (p = a - b) * (q = 0)"},
    {"(a = 0) + (b = 0)", "(0 < b <= a) * (p = a - b) * (q = 0) + (0 < a < b) * (p = 0) * (q = b - a)"},
    {"(a = 0)", "(0 < a) * (p = 0) * (q = (b - a) % N)"},
};

class RuleWriter {
 public:
  RuleWriter(Random& random, int most_variables) : random_(random), most_variables_(most_variables) {}

  std::string write() {
    for (const int rank : {0, 1, 1, 2, 2, 2, 3}) add_input(rank);
    Words outputs;
    for (int left = 1 + random_.below(3); left > 0; --left) {
      const std::string name = add_rule();
      if (left == 1 || random_.chance(0.3)) outputs.push_back(name);
    }
    return with_extents(concat("outputs: ", join(outputs, ", "), '\n', text_), declarations_);
  }

 private:
  struct Known {
    std::string name;
    int rank = 0;
  };

  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items[random_.below(items.size())];
  }

  std::string declare(char letter, int rank, bool is_square) {
    const std::string name = concat(letter, tensors_.size());
    std::string declaration = name;
    for (int axis = 0; axis < rank; ++axis)
      declaration += is_square ? " N" : pick<std::string>({" N", " N", " M", " N+1"});
    declarations_.push_back(declaration);
    tensors_.push_back({name, rank});
    return name;
  }

  void add_input(int rank) {
    const Pattern pattern = rank >= 2 && random_.chance(0.75) ? pick(kPatterns) : Pattern();
    const std::string name = declare('I', rank, !pattern.map.empty() || random_.chance(0.6));
    const int free_axis = random_.below(3);
    const auto axes = [&](const char* first, const char* second, const char* free) {
      Words names = {first, second};
      if (rank == 3) names.insert(names.begin() + free_axis, free);
      return join(names, ", ");
    };
    if (!pattern.unique.empty())
      text_ += concat(name, ":U(", axes("a", "b", "c"), ") := ", pattern.unique, '\n');
    if (pattern.map.empty()) return;
    std::string map = pattern.map;
    for (size_t at = 0; rank == 3 && (at = map.find("(p =", at)) != std::string::npos; at += 14)
      map.insert(at, "(r = c) * ");
    text_ += concat(name, ":R(", axes("a", "b", "c"), ", ", axes("p", "q", "r"), ") := ", map, '\n');
  }

  /// Takes its indices from `wanted` while there are any, and otherwise from `variables`.
  std::string access(const Words& variables, Words& wanted, bool may_invert = false) {
    // Later tensors are likelier, so that rules read one another.
    const Known tensor = tensors_[std::max(random_.below(tensors_.size()), random_.below(tensors_.size()))];
    if (variables.empty() && tensor.rank > 0) return "I0()";
    Words indices;
    for (int axis = 0; axis < tensor.rank; ++axis) {
      std::string index = !wanted.empty() && random_.chance(0.6) ? pick(wanted) : pick(variables);
      if (std::ranges::count(indices, index) > 0) index = pick(variables);
      std::erase(wanted, index);
      indices.push_back(index);
    }
    const bool inverts = may_invert && tensor.name[0] == 'I' && random_.chance(0.05);
    return concat(tensor.name, inverts ? "^-1(" : "(", join(indices, ", "), ')');
  }

  std::string comparison(const Words& variables) {
    const std::string left = pick(variables);
    const std::string right = pick(variables);
    return concat(
        '(', left, pick<std::string>({" <= ", " < ", " = ", " != ", " >= "}),
        pick<std::string>({right, right, right + " + 1", "2 * " + right, right + " / 2", "W", "N - " + right,
                           concat(right, " * (", right, " + 1) / 2"), right + " * W"}),
        ')');
  }

  /// Of a factor and another, or along an axis of a new one.
  std::string extreme(const std::string& factor, const Words& variables) {
    const auto function = pick<std::string>({"min(", "max("});
    Words none;
    if (variables.empty() || random_.chance(0.4))
      return concat(function, factor, ", ", access(variables, none), ')');
    Words wanted = {"u"};
    const Words inner = {pick(variables), "u"};
    return concat(function, access(inner, wanted), " * (u <= ", inner.front(), " + W))");
  }

  std::string product(const Words& head) {
    Words variables = head;
    Words factors;
    for (const char* summed : {"s", "t"}) {
      if (std::ssize(variables) >= most_variables_ || random_.chance(0.45)) break;
      variables.emplace_back(summed);
      factors.push_back(concat('(', summed, " <= N + M)"));
    }
    Words wanted = variables;
    for (int left = pick<int>({1, 1, 2, 2, 3, 3, 5}); left > 0; --left) {
      std::string factor = access(variables, wanted, true);
      if (random_.chance(0.1)) {
        if (random_.chance(0.5)) factor += pick<std::string>({" + ", " * "}) + access(variables, wanted);
        factor = concat(pick<std::string>({"tanh", "sigmoid", "relu", "abs"}), '(', factor, ')');
      }
      if (random_.chance(0.08)) factor = extreme(factor, variables);
      factors.push_back(factor);
    }
    if (random_.chance(0.2)) factors.push_back(pick<std::string>({"(-1)", "2.5", "N()", "4^-1"}));
    if (!variables.empty() && random_.chance(0.2)) factors.push_back(comparison(variables));
    return join(factors, " * ");
  }

  /// A product that is symmetric by its repeated factors: a copy of one for each index of the head.
  std::string power(const Words& head) {
    Words wanted = {"@"};
    const std::string factor =
        access(std::ssize(head) < most_variables_ ? Words{"@", "s"} : Words{"@"}, wanted);
    return join(head, " * ", [&](const std::string& index) {
      std::string copy = factor;
      std::ranges::replace(copy, '@', index.front());
      return copy;
    });
  }

  /// The same product with i and j swapped, which no other name or function contains but as part of a word.
  static std::string mirrored(std::string product) {
    for (size_t at = 1; at + 1 < product.size(); ++at) {
      if (std::isalpha(product[at - 1]) != 0 || std::isalpha(product[at + 1]) != 0) continue;
      if (product[at] == 'i' || product[at] == 'j') product[at] = product[at] == 'i' ? 'j' : 'i';
    }
    return product;
  }

  std::string add_rule() {
    const int rank = std::min(pick<int>({0, 1, 1, 2, 2, 2, 2, 3, 3, 4}), most_variables_);
    const Words letters = {"i", "j", "k", "l"};
    const Words head(letters.begin(), letters.begin() + rank);
    Words products;
    for (int left = pick<int>({1, 1, 1, 2, 3}); left > 0; --left) {
      products.push_back(rank >= 2 && random_.chance(0.25) ? power(head) : product(head));
      if (rank >= 2 && random_.chance(0.15))
        products.push_back(pick<std::string>({"", "(-1) * "}) + mirrored(products.back()));
    }
    const std::string name = declare('T', rank, random_.chance(0.7));
    text_ += concat(name, '(', join(head, ", "), ") := ", join(products, " + "), '\n');
    if (rank > 0 && random_.chance(0.1)) text_ += concat("iters: ", name, " -> ", head.back(), '\n');
    return name;
  }

  Random& random_;
  int most_variables_;
  std::vector<Known> tensors_;
  Words declarations_;
  std::string text_;
};

/// Products of comparisons, of which some have a stride, and some cover less than one.
Words strided_sets(Random& random, const Words& variables) {
  const auto index = [&] {
    const std::string& variable = variables[random.below(variables.size())];
    if (variables.size() == 1 || random.chance(0.7)) return variable;
    return concat('(', variables[0], random.chance(0.5) ? " + " : " - ", variables[1], ')');
  };
  const auto strided = [&] {
    const int stride = 2 + random.below(4);
    const int rest = random.chance(0.5) ? 0 : random.below(stride);
    return concat('(', index(), " % ", stride, random.chance(0.8) ? " = " : " <= ", rest, ')');
  };
  const auto run = [&] {
    const int first = random.chance(0.6) ? 0 : random.below(6);
    return concat('(', first, " <= ", index(), " <= ", first + 1 + random.below(2), ')');
  };
  Words sets = {strided(), run()};
  if (random.chance(0.4)) sets.push_back(random.chance(0.5) ? strided() : run());
  if (random.chance(0.2)) sets.front() += concat(" * (", index(), random.chance(0.5) ? " < M)" : " < 7)");
  return sets;
}

}  // namespace

std::string random_strided_rules(Random& random) {
  const auto masked = [&](const std::string& product, const Words& variables) {
    return join(strided_sets(random, variables), " + ",
                [&](const std::string& set) { return concat(product, " * ", set); });
  };
  const Words rules = {"t() := x(i)",
                       "y(i) := x(i) + v(i)",
                       "y(i) := exp(x(i))",
                       "y(i) := A(i, j) * v(j)",
                       "y(i) := A(j, i) * x(j)",
                       "B(i, j) := sigmoid(A(i, j))",
                       "B(i, j) := x(i) * x(j)",
                       "B(i, j) := A(i, k) * C(k, j)",
                       concat("y(i) := ", masked("v(i)", {"i"}), "\nt() := y(i) * v(i)"),
                       concat("B(i, j) := ", masked("C(i, j)", {"i", "j"}), "\ny(i) := B(i, j) * v(j)"),
                       "y(i) := " + masked("C(i, j) * v(j)", {"i", "j"})};
  std::string text = rules[random.below(rules.size())];
  const std::string extent = random.chance(0.5) ? "N" : concat(4 + random.below(7));
  Words declarations;
  for (const char name : std::string_view("xvyABC")) {
    if (text.find(concat(name, '(')) == std::string::npos) continue;
    declarations.push_back(concat(name, ' ', extent, std::isupper(name) != 0 ? " " + extent : ""));
    if (name == 'x') text += concat("\nx:U(a) := ", join(strided_sets(random, {"a"}), " + "));
    if (name == 'A') text += concat("\nA:U(a, b) := ", join(strided_sets(random, {"a", "b"}), " + "));
  }
  return with_extents(text, declarations);
}

std::string random_rules(Random& random, int most_variables) {
  return RuleWriter(random, most_variables).write();
}

}  // namespace mlc::stur
