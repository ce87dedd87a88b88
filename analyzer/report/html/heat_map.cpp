#include "analyzer/report/html/heat_map.h"

#include <algorithm>
#include <set>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct Shade {
  std::string_view style;
  std::string_view sample;
  std::string_view meaning;
};

// The nearest first.
constexpr Shade shades[] = {
    {"heat5", "NV#", "that many NVLinks"},       {"heat4", "NV#", "fewer NVLinks than the best pair"},
    {"heat3", "PIX", "through one PCIe switch"}, {"heat3", "PXB", "through several PCIe switches"},
    {"heat2", "PHB", "through a host bridge"},   {"heat1", "NODE", "between host bridges of a NUMA node"},
    {"heat0", "SYS", "between NUMA nodes"}};

const Shade* shade_of(std::string_view cell, const Matrix& matrix) {
  if (consume(cell, "NV")) {
    return &shades[parse_integer(cell).value_or(0) >= matrix.max_nvlinks ? 0 : 1];
  }
  const Shade* found = std::ranges::find(shades, cell == "SOC" ? "SYS" : cell, &Shade::sample);
  return found == std::end(shades) ? nullptr : found;
}

}  // namespace

Markup html_heat_map(const Machine& machine) {
  if (!machine.matrix || machine.matrix->gpus.empty()) {
    return {};
  }
  const Matrix& matrix = *machine.matrix;
  Markup head;
  for (const int gpu : matrix.gpus) {
    head += markup("<th><span>GPU {}</span></th>", gpu);
  }
  for (const std::string& nic : matrix.nics) {
    head += markup("<th><span>{}</span></th>", nic);
  }
  Markup rows;
  std::set<const Shade*> used;
  for (size_t row = 0; row < matrix.gpus.size(); ++row) {
    Markup cells;
    for (const std::string& cell : matrix.cells[row]) {
      const Shade* shade = shade_of(cell, matrix);
      used.insert(shade);
      const std::string_view text = cell.empty() ? "?" : cell == "X" ? "·" : std::string_view(cell);
      cells += markup(R"(<td class="{}">{}</td>)", shade == nullptr ? "faint" : shade->style, text);
    }
    rows += markup("<tr><th>GPU {}</th>{}</tr>\n", matrix.gpus[row], cells);
  }
  Markup key;
  for (const Shade& shade : shades) {
    if (used.contains(&shade)) {
      key += markup(R"(<span><b class="{}">{}</b> {}</span>)", shade.style, shade.sample, shade.meaning);
    }
  }
  if (matrix.is_partial) {
    key += markup("<span><b>?</b> missing from the input</span>");
  }
  if (matrix.hides_nvlink) {
    key += markup("<span>This matrix shows PCIe paths only, not NVLink.</span>");
  }
  // On paper there is no scrolling, so more columns than these are squeezed.
  constexpr size_t most_roomy_columns = 14;
  const size_t columns = matrix.gpus.size() + matrix.nics.size();
  return markup(
      "<div class=\"wide\"><table class=\"heat{}\" style=\"--columns: "
      "{}\"><tr><th></th>{}</tr>\n{}</table></div>\n"
      "<p class=\"key\">{}</p>\n",
      columns > most_roomy_columns ? " crowded" : "", columns, head, rows, key);
}

}  // namespace topotriage
