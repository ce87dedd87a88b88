#include "analyzer/report/html/drawing.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/report/html/layout.h"
#include "analyzer/report/html/page.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/summary.h"
#include "parsers/facts/text.h"

namespace topotriage {

// Embedded by the build.
extern const std::string_view colours_css;
extern const std::string_view drawing_css;

namespace {

constexpr int text_inset = 8;

// A type's size in pixels, and how much wider than plain text it runs.
struct Type {
  double size = 0;
  double stretch = 1;
  bool is_monospaced = false;
};

// As in drawing.css.
constexpr Type heading_type{16, 1.12};
constexpr Type plain_type{13};
constexpr Type name_type{12.5, 1.12};
constexpr Type mark_type{11, 1.12};
constexpr Type small_type{10.5};
constexpr Type address_type{.size = 10.5, .is_monospaced = true};

// The reader's font is not known, so these are the widths of a wide one, such as DejaVu Sans.
double byte_width(char c, const Type& type) {
  const auto byte = static_cast<unsigned char>(c);
  double ems = 0.62;
  if (byte >= 0x80) {
    ems = byte >= 0xc0 ? 1 : 0;  // only the first byte of a letter counts
  } else if (type.is_monospaced) {
    ems = 0.61;
  } else if (contains("MWmw@%", {&c, 1})) {
    ems = 0.98;
  } else if (contains(" ,.:;/()[]-Ifijlrt", {&c, 1})) {
    ems = 0.36;
  } else if (is_upper(c)) {
    ems = 0.71;
  }
  return ems * type.size * type.stretch;
}

double text_width(std::string_view text, const Type& type) {
  double width = 0;
  for (const char c : text) {
    width += byte_width(c, type);
  }
  return width;
}

// SVG neither wraps nor cuts text. The whole of it is in the part's tooltip.
std::string clipped(std::string_view text, const Type& type, double room) {
  std::string shown = printable(text);
  if (text_width(shown, type) <= room) {
    return shown;
  }
  double left = room - text_width("…", type);
  size_t size = 0;
  while (size < shown.size() && byte_width(shown[size], type) <= left) {
    left -= byte_width(shown[size++], type);
  }
  return size == 0 ? "" : shown.substr(0, size) + "…";
}

Markup svg_rect(std::string_view style, const Box& box) {
  return markup(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="5"/>)", style, box.x, box.y,
                box.width, box.height);
}

Markup svg_text(std::string_view style, int x, int y, const Markup& content) {
  return markup(R"(<text class="{}" x="{}" y="{}">{}</text>)", style, x, y, content);
}

Markup svg_text(std::string_view style, int x, int y, std::string_view text) {
  return text.empty() ? Markup() : svg_text(style, x, y, markup("{}", text));
}

std::string tooltip_of(const PictureNode& node) {
  std::vector<std::string> parts = {node.name, node.address, node.model, node.board};
  parts.insert(parts.end(), node.notes.begin(), node.notes.end());
  for (const Mark& mark : node.marks) {
    parts.push_back(mark.text);
  }
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, " · "));
}

Markup draw_card(const PictureNode& node, const Box& box) {
  constexpr int word_gap = 8;
  const double room = box.width - 2 * text_inset;
  Markup card;
  const int x = box.x + text_inset;
  if (!node.board.empty()) {
    card += svg_rect("board", {box.x - board_margin, box.y - board_margin, box.width + 2 * board_margin,
                               box.height + 2 * board_margin + board_caption});
    card += svg_text("small", x, box.bottom() + board_caption - 2, clipped(node.board, small_type, room));
  }
  card += svg_rect("body", box);
  int y = box.y + card_line_height + 1;
  const std::string name = clipped(node.name, name_type, room);
  card += svg_text("name", x, y,
                   markup(R"({} <tspan class="small" dx="3">{}</tspan>)", name,
                          clipped(node.model, small_type, room - word_gap - text_width(name, name_type))));
  const std::string address = clipped(node.address, address_type, room);
  const std::string notes = fmt::format("{}", fmt::join(node.notes, ", "));
  y += card_line_height;
  card += svg_text("address", x, y,
                   markup(R"({} <tspan class="small">{}</tspan>)", address,
                          clipped(notes, small_type, room - word_gap - text_width(address, address_type))));
  for (const Mark& mark : node.marks) {
    y += card_line_height;
    card += svg_text(fmt::format("mark {}", style_of(mark)), x, y,
                     clipped(fmt::format("{} · {}", mark.badge(), mark.text), mark_type, room));
  }
  return card;
}

Markup draw_bridge(const PictureNode& node, const Box& box) {
  const int centre = box.x + box.width / 2;
  Markup bridge = svg_rect("body", box);
  const std::string badge = node.marks.empty() ? "" : node.marks.front().badge() + " · ";
  const std::string_view name =
      !badge.empty() && node.name == "root port" ? "root" : std::string_view(node.name);
  bridge += svg_text(badge.empty() ? "small centred" : "mark centred", centre, box.y + 13,
                     clipped(badge + std::string(name), badge.empty() ? small_type : mark_type, box.width));
  bridge += svg_text("address centred", centre, box.y + 26, node.address);
  return bridge;
}

Markup draw_node(const PlacedNode& placed) {
  const PictureNode& node = *placed.node;
  return markup(R"(<g class="part {} {}" data-address="{}" data-findings="{}"><title>{}</title>{}</g>)"
                "\n",
                to_string(node.kind), node.marks.empty() ? "unmarked" : style_of(node.marks.front()),
                node.functions.empty() ? "" : to_string(node.functions.front()),
                fmt::format("{}", fmt::join(node.findings, " ")), tooltip_of(node),
                placed.is_card() ? draw_card(node, placed.box) : draw_bridge(node, placed.box));
}

// The more lanes, the thicker the line.
Markup draw_link(const Box& from, const PlacedNode& to) {
  constexpr int fork = 8;
  constexpr int label_inset = 19;
  const PictureNode& node = *to.node;
  const auto fault = std::ranges::find_if(node.marks, &Mark::is_on_link);
  const int y = to.box.middle();
  const int fork_x = from.right() + (y == from.middle() ? 0 : fork);
  Markup link =
      markup(R"(<path class="fork" d="M{} {}H{}V{}"/><path stroke-width="{}" d="M{} {}H{}"/>)", from.right(),
             from.middle(), fork_x, y, 1 + std::min(node.link.width, 16) / 8.0, fork_x, y, to.box.x);
  if (node.link.width > 0) {
    link += svg_text("lanes", to.box.x - label_inset, y - 5, fmt::format("x{}", node.link.width));
    link += svg_text("lanes", to.box.x - label_inset, y + 12,
                     node.link.generation > 0 ? fmt::format("Gen{}", node.link.generation) : "");
  }
  return markup("<g class=\"link {}\">{}</g>\n", fault == node.marks.end() ? "unmarked" : style_of(*fault),
                link);
}

// A pair that spans two groups has only its words.
Markup draw_pairings(const PlacedGroup& group) {
  Markup lines;
  int lane = 0;
  for (const PlacedNode& dma : group.nodes) {
    for (const PlacedNode& nic : group.nodes) {
      if (dma.node->paired_nic && std::ranges::count(nic.node->functions, *dma.node->paired_nic) > 0) {
        const int x = std::max(nic.box.right(), dma.box.right()) + board_margin + ++lane * pairing_lane;
        lines += markup("<path class=\"pairing\" d=\"M{} {}H{}V{}H{}\"/>\n", nic.box.right(),
                        nic.box.middle(), x, dma.box.middle(), dma.box.right());
      }
    }
  }
  return lines;
}

Markup draw_groups(const Layout& layout) {
  Markup groups;
  for (const PlacedGroup& group : layout.groups) {
    Markup content = svg_rect("group", {0, 0, group.box.width, group.box.height});
    content += svg_text("title", 12, 22, group.group->title);
    for (const PlacedNode& node : group.nodes) {
      content += node.parent ? draw_link(group.nodes[*node.parent].box, node) : Markup();
    }
    content += draw_pairings(group);
    for (const PlacedNode& node : group.nodes) {
      content += draw_node(node);
    }
    groups += markup("<g transform=\"translate({} {})\">{}</g>\n", group.box.x, group.box.y, content);
  }
  return groups;
}

Markup svg_element(const Box& view, const Markup& content) {
  return markup(R"(<svg xmlns="http://www.w3.org/2000/svg" class="drawing" role="img" )"
                R"(aria-label="The machine's PCI tree" viewBox="{} {} {} {}" width="{}" height="{}">)"
                "\n<style>\n{}</style>\n{}</svg>\n",
                view.x, view.y, view.width, view.height, view.width, view.height,
                Markup{std::string(drawing_css)}, content);
}

}  // namespace

std::string_view style_of(const Mark& mark) {
  return mark.is_consequence ? "consequence" : to_string(mark.severity);
}

Markup inline_drawing(const Picture& picture) {
  const Layout layout = lay_out(picture);
  return svg_element({-1, -1, layout.width + 2, layout.height + 2}, draw_groups(layout));
}

std::string svg_report(const Diagnosis& diagnosis) {
  constexpr int margin = 14;
  constexpr int heading_height = 58;
  constexpr int footer_height = 32;
  constexpr int narrowest = 760;
  const Picture picture = picture_of(diagnosis);
  const Layout layout = lay_out(picture);
  const Box view = {-margin, -heading_height, std::max(layout.width, narrowest) + 2 * margin,
                    layout.height + heading_height + footer_height};

  // Its own background keeps it readable on a page of any colour.
  Markup content =
      markup("<style>\n{}</style>\n{}", Markup{std::string(colours_css)}, svg_rect("paper", view));
  content += svg_text("heading", 0, -34,
                      markup(R"({} <tspan class="plain" dx="6">{}</tspan>)",
                             clipped(diagnosis.machine.host.name.value_or("machine"), heading_type, 270),
                             clipped(machine_phrase(diagnosis.machine), plain_type, 470)));
  content +=
      svg_text(fmt::format("heading mark {}", to_string(diagnosis.verdict)), 0, -13,
               markup(R"({} {} <tspan class="plain" dx="6">{}</tspan>)", sign_of(diagnosis.verdict),
                      to_string(diagnosis.verdict), clipped(verdict_sentences(diagnosis), plain_type, 620)));
  content += draw_groups(layout);
  content += svg_text("small", 0, layout.height + 20, picture.left_out);
  return svg_element(view, content).text;
}

}  // namespace topotriage
