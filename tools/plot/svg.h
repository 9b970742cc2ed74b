#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace mlc::cli {

/// In pixels from the top left corner.
struct Position {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

struct Stroke {
  std::string_view colour;
  double width = 1;
  bool dashed = false;
};

struct Font {
  enum class Anchor : uint8_t { Start, Middle, End };

  std::string_view colour;
  int size = 12;
  Anchor anchor = Anchor::Start;
  bool bold = false;

  Font centred() const { return {colour, size, Anchor::Middle, bold}; }
  Font ending() const { return {colour, size, Anchor::End, bold}; }
  /// A generous guess, since the viewer chooses the font.
  double letter_width() const { return size * (bold ? 0.64 : 0.58); }
};

/// A cell of a grid, counted from the top left.
struct Cell {
  int column = 0;
  int row = 0;
};

/// A drawing that needs no other file, script or font.
class Svg {
 public:
  void fill(const Box& box, std::string_view colour);
  /// Cells of the size of `first`, which is cell (0, 0). Far more compact than a box for each.
  void fill_cells(const Box& first, std::span<const Cell> cells, std::string_view colour);
  void dot(Position centre, double radius, std::string_view colour);
  void line(Position from, Position to, const Stroke& stroke);
  void polyline(std::span<const Position> points, const Stroke& stroke);
  /// `at` is at half the height of the letters. Any text stays text.
  void text(Position at, std::string_view content, const Font& font);

  /// On white, so that it reads on a dark page too.
  std::string document(double width, double height) const;

 private:
  std::string body_;
};

}  // namespace mlc::cli
