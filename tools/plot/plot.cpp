#include "plot/plot.h"

#include <algorithm>

#include "plot/style.h"
#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

size_t letters_in_line(const Font& font) {
  return static_cast<size_t>((kPageWidth - 2 * kPageMargin) / font.letter_width());
}

/// Breaks at spaces, and cuts what is left at the last line.
std::vector<std::string> wrap(std::string_view text, size_t width, size_t most_lines) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t space =
        text.size() > width && lines.size() + 1 < most_lines ? text.rfind(' ', width) : text.size();
    lines.push_back(shorten(text.substr(0, space), width));
    text.remove_prefix(space < text.size() ? space + 1 : text.size());
  }
  return lines;
}

double draw_swept_case(Svg& svg, double top, const Case& item, std::span<const Sample> samples) {
  const std::string expr = item.spec.expr.value_or("");
  const std::string title = item.spec.name == expr ? expr : concat(item.spec.name, ": ", expr);
  svg.text({kPageMargin, top + 8}, shorten(title, letters_in_line(kTitleFont)), kTitleFont);
  const auto varies = [](const Sweep& sweep) { return sweep.count > 1; };
  if (std::ranges::count_if(item.sweeps, varies) > 1) return draw_heat_maps(svg, top + 22, item, samples);
  return draw_line(svg, top + 22, *std::ranges::find_if(item.sweeps, varies), samples);
}

}  // namespace

Plot::Plot(const Suite& suite, std::string cpu)
    : suite_(suite), cpu_(std::move(cpu)), samples_(suite.cases.size()) {}

void Plot::add(size_t case_index, const Row& row) {
  Sample& sample = samples_[case_index].emplace_back();
  if (!row.report || !row.roof || row.check_failed()) return;
  sample = {row.report->gflops(), row.report->gbs(), row.roof->share, row.roof->set_by_memory};
  setups_.insert(concat(name_of(row.report->target), ", ", format_count(row.report->threads, "thread")));
}

double Plot::draw_heading(Svg& svg) const {
  double y = kPageMargin;
  for (const std::string& line : wrap(suite_.about, letters_in_line(kTitleFont), 3)) {
    svg.text({kPageMargin, y}, line, kTitleFont);
    y += 20;
  }
  const std::string machine = concat("mlc on ", cpu_, setups_.empty() ? "" : "; ", join(setups_, "; "));
  svg.text({kPageMargin, y}, shorten(machine, letters_in_line(kQuietFont)), kQuietFont);
  return y + 8;
}

std::string Plot::to_svg() const {
  constexpr double kGap = 16;
  Svg svg;
  double bottom = draw_heading(svg);
  std::vector<Bar> bars;
  for (size_t index = 0; index < samples_.size(); ++index) {
    const Case& item = suite_.cases[index];
    if (item.point_count() == 1 && !samples_[index].empty())
      bars.push_back({item.spec.name, samples_[index][0]});
  }
  if (!bars.empty()) bottom = draw_bars(svg, bottom + kGap / 2, bars);
  for (size_t index = 0; index < samples_.size(); ++index) {
    const Case& item = suite_.cases[index];
    if (item.point_count() > 1 && !samples_[index].empty())
      bottom = draw_swept_case(svg, bottom + kGap, item, samples_[index]);
  }
  return svg.document(kPageWidth, bottom + kGap);
}

}  // namespace mlc::cli
