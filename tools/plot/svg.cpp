#include "plot/svg.h"

#include <array>

#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

std::string pixels(double value) { return format_general(value, 6); }

std::string attribute(std::string_view name, std::string_view value) {
  return concat(' ', name, "=\"", value, '"');
}

std::string attribute(std::string_view name, double value) { return attribute(name, pixels(value)); }

std::string escape_for_xml(std::string_view text) {
  std::string escaped;
  for (const char letter : shorten(text, text.size())) {
    switch (letter) {
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '&':
        escaped += "&amp;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

}  // namespace

void Svg::fill(const Box& box, std::string_view colour) {
  body_ += concat("<rect", attribute("x", box.left), attribute("y", box.top), attribute("width", box.width),
                  attribute("height", box.height), attribute("fill", colour), "/>\n");
}

void Svg::fill_cells(const Box& first, std::span<const Cell> cells, std::string_view colour) {
  const std::string grid = concat("matrix(", pixels(first.width), " 0 0 ", pixels(first.height), ' ',
                                  pixels(first.left), ' ', pixels(first.top), ')');
  const auto square = [](Cell cell) { return concat('M', cell.column, ' ', cell.row, "h1v1h-1z"); };
  body_ +=
      concat("<path", attribute("transform", grid), attribute("fill", colour),
             attribute("shape-rendering", "crispEdges"), attribute("d", join(cells, "", square)), "/>\n");
}

void Svg::dot(Position centre, double radius, std::string_view colour) {
  body_ += concat("<circle", attribute("cx", centre.x), attribute("cy", centre.y), attribute("r", radius),
                  attribute("fill", colour), "/>\n");
}

void Svg::line(Position from, Position to, const Stroke& stroke) { polyline(std::array{from, to}, stroke); }

void Svg::polyline(std::span<const Position> points, const Stroke& stroke) {
  const auto pair = [](Position point) { return concat(pixels(point.x), ',', pixels(point.y)); };
  body_ += concat("<polyline", attribute("fill", "none"), attribute("stroke", stroke.colour),
                  attribute("stroke-width", stroke.width), attribute("stroke-linejoin", "round"),
                  stroke.dashed ? attribute("stroke-dasharray", "6 4") : "",
                  attribute("points", join(points, " ", pair)), "/>\n");
}

void Svg::text(Position at, std::string_view content, const Font& font) {
  constexpr std::array<std::string_view, 3> kAnchors = {"start", "middle", "end"};
  const double baseline = at.y + 0.35 * font.size;
  body_ += concat(
      "<text", attribute("x", at.x), attribute("y", baseline), attribute("font-size", font.size),
      attribute("fill", font.colour), attribute("text-anchor", kAnchors[static_cast<size_t>(font.anchor)]),
      font.bold ? attribute("font-weight", "600") : "", '>', escape_for_xml(content), "</text>\n");
}

std::string Svg::document(double width, double height) const {
  return concat("<svg", attribute("xmlns", "http://www.w3.org/2000/svg"), attribute("width", width),
                attribute("height", height),
                attribute("viewBox", concat("0 0 ", pixels(width), ' ', pixels(height))),
                attribute("font-family", "Helvetica, Arial, sans-serif"), ">\n",
                R"(<rect width="100%" height="100%" fill="#fff"/>)", '\n', body_, "</svg>\n");
}

}  // namespace mlc::cli
