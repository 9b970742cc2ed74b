#include "plot/plot.h"

#include <optional>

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

std::vector<Bar> bars_by_setting(const Case& item, std::span<const Sample> samples) {
  const auto value_of = [](const auto& setting) { return format_swept_value(setting.second); };
  std::vector<Bar> bars;
  for (int64_t point = 0; point < std::ssize(samples); ++point)
    bars.push_back({join(item.swept_settings(point), ", ", value_of), samples[point]});
  return bars;
}

double draw_swept_case(Svg& svg, double top, const Case& item, std::span<const Sample> samples) {
  const std::string expr = item.spec.expr.value_or("");
  const std::string title = item.spec.name == expr ? expr : concat(item.spec.name, ": ", expr);
  svg.text({kPageMargin, top + 8}, shorten(title, letters_in_line(kTitleFont)), kTitleFont);
  top += 22;
  std::vector<size_t> of_sizes;
  std::optional<size_t> of_threads;
  for (size_t index = 0; index < item.sweeps.size(); ++index) {
    const Sweep& sweep = item.sweeps[index];
    if (sweep.count > 1 && sweep.is_of_sizes()) of_sizes.push_back(index);
    if (sweep.count > 1 && sweep.setting == "threads") of_threads = index;
  }
  if (of_sizes.size() > 1) return draw_heat_maps(svg, top, item, samples);
  if (of_sizes.size() == 1) return draw_lines(svg, top, item, of_sizes[0], samples);
  if (of_threads) return draw_lines(svg, top, item, *of_threads, samples);
  return draw_bars(svg, top, bars_by_setting(item, samples));
}

}  // namespace

Plot::Plot(const Suite& suite, std::string cpu)
    : suite_(suite), cpu_(std::move(cpu)), samples_(suite.cases.size()) {}

void Plot::add(size_t case_index, const Row& row) {
  Sample& sample = samples_[case_index].emplace_back();
  if (const std::optional<Modelled> modelled = row.modelled()) {
    sample = {.gflops = modelled->gflops,
              .gbs = modelled->gbs,
              .memory_bound = row.report->flops == 0,
              .modelled_seconds = modelled->seconds};
  } else if (row.roof && !row.check_failed()) {
    sample = {row.report->gflops(), row.report->gbs(), row.roof->share, row.roof->set_by_memory};
  } else {
    return;
  }
  threads_by_target_[concat(name_of(row.report->target), row.modelled() ? " (modelled)" : "")].insert(
      row.report->threads);
}

double Plot::draw_heading(Svg& svg) const {
  double y = kPageMargin;
  for (const std::string& line : wrap(suite_.about, letters_in_line(kTitleFont), 3)) {
    svg.text({kPageMargin, y}, line, kTitleFont);
    y += 20;
  }
  std::string machine = "mlc on " + cpu_;
  for (const auto& [target, threads] : threads_by_target_) {
    const int least = *threads.begin();
    const int most = *threads.rbegin();
    machine +=
        concat("; ", target, ", ", least < most ? concat(least, " to ") : "", format_count(most, "thread"));
  }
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
