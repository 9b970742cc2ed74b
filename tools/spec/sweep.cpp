#include "spec/sweep.h"

#include "spec/settings.h"
#include "support/text.h"

namespace mlc::cli {

std::string Sweep::name() const { return is_of_sizes() ? join(labels, "=") : setting; }

SweptValue Sweep::value(int64_t index) const {
  if (choices.empty()) return number(index);
  return choices[index].title;
}

void Sweep::apply(int64_t index, Spec& spec) const {
  for (const std::string& label : labels) std::get<NamedDims>(spec.sizes)[label] = number(index);
  if (is_of_sizes()) return;
  find_setting(setting)->apply(spec, choices.empty() ? concat(number(index)) : choices[index].text);
}

std::string format_swept_value(const SweptValue& value) {
  return std::visit([](const auto& held) { return concat(held); }, value);
}

std::string format_swept(const NamedDims& sizes, const SweptSettings& settings) {
  const auto assignment = [](const auto& item) {
    return concat(item.first, '=', format_swept_value(item.second));
  };
  return concat(join(sizes, " ", assignment), sizes.empty() || settings.empty() ? "" : " ",
                join(settings, " ", assignment));
}

}  // namespace mlc::cli
