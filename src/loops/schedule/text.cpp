#include <algorithm>
#include <array>
#include <charconv>

#include "loops/schedule/step.h"
#include "support/scanner.h"
#include "support/text.h"
#include "support/unicode.h"

namespace mlc::ir {
namespace {

constexpr auto kMarks = std::to_array<std::pair<std::string_view, LoopKind>>(
    {{"unroll", LoopKind::Unrolled}, {"vectorize", LoopKind::Vectorized}, {"parallel", LoopKind::Parallel}});
constexpr std::array kGpuIndices = {LoopKind::BlockX,  LoopKind::BlockY,  LoopKind::BlockZ,
                                    LoopKind::ThreadX, LoopKind::ThreadY, LoopKind::ThreadZ};
constexpr std::string_view kInferredFactor = "_";

bool belongs_to_word(char32_t character) {
  return is_letter(character) || is_digit(character) ||
         std::u32string_view(U"_.'-").find(character) != std::u32string_view::npos;
}

/// line := tensor ':' step (';' step)*        step := word ['(' [word (',' word)*] ')']
class LineParser {
 public:
  explicit LineParser(std::string_view line) : scanner_(line, "line") {}

  void parse_into(std::vector<Step>& steps) {
    if (scanner_.at_end()) return;
    Word tensor = take_word("a tensor's name");
    if (!scanner_.accept(U":")) fail_expecting("':' after the tensor's name");
    while (!scanner_.at_end()) {
      if (scanner_.accept(U";")) continue;
      const Word verb = take_word("a step");
      // A command line has no easy way to start a new line.
      if (scanner_.accept(U":")) {
        tensor = verb;
        continue;
      }
      take_arguments();
      steps.push_back({tensor.text, action_of(verb)});
      if (!scanner_.at_end() && !scanner_.accept(U";")) fail_expecting("';' between steps");
    }
  }

 private:
  struct Word {
    std::string text;
    size_t position = 0;
  };

  [[noreturn]] void fail_at(const Word& word, const std::string& fault) const {
    scanner_.fail_at(word.position, Cause::InvalidExpression, fault);
  }

  [[noreturn]] void fail_expecting(std::string_view expectation) const {
    scanner_.fail_expecting(Cause::InvalidExpression, expectation);
  }

  Word take_word(std::string_view expectation) {
    if (!belongs_to_word(scanner_.peek())) fail_expecting(expectation);
    const size_t position = scanner_.position();
    return {scanner_.take_while(belongs_to_word), position};
  }

  void take_arguments() {
    arguments_.clear();
    if (!scanner_.accept(U"(") || scanner_.accept(U")")) return;
    do {
      arguments_.push_back(take_word("a name or a number"));
    } while (scanner_.accept(U","));
    if (!scanner_.accept(U")")) fail_expecting("',' or ')'");
  }

  static bool is_factor(const Word& word) {
    return word.text == kInferredFactor || word.text.front() == '-' || is_digit(word.text.front());
  }

  /// The arguments from `first` on. There must be from `fewest` to `most` of them.
  std::vector<std::string> names(const Word& verb, std::string_view usage, size_t fewest, size_t most,
                                 size_t first = 0) const {
    const size_t count = arguments_.size() - first;
    if (count < fewest || count > most) {
      fail_at(count > most ? arguments_[first + most] : verb, concat("expected ", usage));
    }
    std::vector<std::string> texts;
    for (size_t argument = first; argument < arguments_.size(); ++argument) {
      texts.push_back(arguments_[argument].text);
    }
    return texts;
  }

  int64_t factor_of(const Word& word) const {
    if (word.text == kInferredFactor) return Split::kInferred;
    int64_t factor = 0;
    const char* end = word.text.data() + word.text.size();
    if (std::from_chars(word.text.data(), end, factor).ptr != end || factor < 1 || factor > kMaxSymbolValue) {
      fail_at(word, "a factor is a whole number from 1 to 2^40, or _ to have it inferred");
    }
    return factor;
  }

  Split parse_split(const Word& verb) const {
    constexpr std::string_view kUsage =
        "split(loop, factor, outer, inner), or a factor and a name for each new loop";
    Split split{.loop = names(verb, kUsage, 1, arguments_.size()).front()};
    size_t next = 1;
    while (next < arguments_.size() && is_factor(arguments_[next])) {
      split.factors.push_back(factor_of(arguments_[next++]));
    }
    if (split.factors.empty()) {
      fail_at(next < arguments_.size() ? arguments_[next] : verb, concat("expected ", kUsage));
    }
    split.names =
        names(verb, kUsage, std::max<size_t>(split.factors.size(), 2), split.factors.size() + 1, next);
    if (split.names.size() > split.factors.size()) {
      split.factors.insert(split.factors.begin(), Split::kInferred);
    }
    return split;
  }

  Mark parse_bind(const Word& verb) const {
    const std::vector<std::string> words = names(verb, "bind(loop, index)", 2, 2);
    for (const LoopKind kind : kGpuIndices) {
      if (name_of(kind) == words[1]) return {words[0], kind};
    }
    fail_at(arguments_[1],
            concat("expected one of ", join(kGpuIndices, ", ", [](LoopKind kind) { return name_of(kind); })));
  }

  decltype(Step::action) action_of(const Word& verb) const {
    if (verb.text == "split") return parse_split(verb);
    if (verb.text == "bind") return parse_bind(verb);
    if (verb.text == "reorder") return Reorder{names(verb, "reorder(loop, loop, ...)", 2, arguments_.size())};
    if (verb.text == "fuse") {
      std::vector<std::string> words = names(verb, "fuse(outer, inner, ..., new name)", 3, arguments_.size());
      return Fuse{{words.begin(), words.end() - 1}, words.back()};
    }
    if (verb.text == "inline") {
      names(verb, "inline, without arguments", 0, 0);
      return Inline{};
    }
    if (verb.text == "compute_at") {
      const std::vector<std::string> words = names(verb, "compute_at(tensor, loop)", 2, 2);
      return ComputeAt{words[0], words[1]};
    }
    for (const auto& [name, kind] : kMarks) {
      if (verb.text == name) return Mark{names(verb, concat(name, "(loop)"), 1, 1).front(), kind};
    }
    fail_at(verb, concat("there is no step '", verb.text,
                         "'; the steps are split, reorder, fuse, unroll, vectorize, parallel, bind, inline "
                         "and compute_at"));
  }

  Scanner scanner_;
  std::vector<Word> arguments_;
};

std::string text_of(const Split& split) {
  std::vector<std::string> words = {split.loop};
  for (size_t level = 0; level < split.factors.size(); ++level) {
    if (split.factors[level] != Split::kInferred) {
      words.push_back(concat(split.factors[level]));
    } else if (level > 0) {
      words.emplace_back(kInferredFactor);
    }
  }
  return concat("split(", join(words, ", "), ", ", join(split.names, ", "), ')');
}

std::string text_of(const Mark& mark) {
  for (const auto& [name, kind] : kMarks) {
    if (kind == mark.kind) return concat(name, '(', mark.loop, ')');
  }
  return concat("bind(", mark.loop, ", ", name_of(mark.kind), ')');
}

std::string text_of(const Reorder& reorder) { return concat("reorder(", join(reorder.loops, ", "), ')'); }
std::string text_of(const Fuse& fuse) {
  return concat("fuse(", join(fuse.loops, ", "), ", ", fuse.name, ')');
}
std::string text_of(const Inline&) { return "inline"; }
std::string text_of(const ComputeAt& at) { return concat("compute_at(", at.consumer, ", ", at.loop, ')'); }

}  // namespace

std::vector<Step> parse_schedule(std::string_view text) {
  std::vector<Step> steps;
  for_each_line_of_schedule(text, [&](std::string_view line) { LineParser(line).parse_into(steps); });
  return steps;
}

std::string to_string(const Step& step) {
  return concat(step.tensor, ": ",
                std::visit([](const auto& action) { return text_of(action); }, step.action));
}

}  // namespace mlc::ir
