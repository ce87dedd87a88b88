#include "analyzer/report/html/layout.h"

#include <algorithm>
#include <map>

namespace topotriage {
namespace {

constexpr int widest_row = 1340;
constexpr int group_padding = 12;
constexpr int group_title_height = 34;
constexpr int group_gap = 12;
constexpr int bridge_width = 78;
constexpr int bridge_height = 32;
constexpr int level_width = bridge_width + 44;
constexpr int card_width = 250;
constexpr int card_height = 36;
constexpr int card_gap = 6;
constexpr int tree_gap = 8;
constexpr int most_card_columns = 4;

int levels_below(const PictureNode& node) {
  int levels = 0;
  for (const PictureNode& child : node.children) {
    levels = std::max(levels, 1 + levels_below(child));
  }
  return levels;
}

class GroupLayout {
 public:
  explicit GroupLayout(const PictureGroup& group) : placed_{.group = &group} {}

  PlacedGroup place() {
    std::vector<const PictureNode*> loose;
    for (const PictureNode& node : placed_.group->nodes) {
      card_level_ = std::max(card_level_, levels_below(node));
    }
    for (const PictureNode& node : placed_.group->nodes) {
      if (node.children.empty()) {
        loose.push_back(&node);
      } else {
        place_tree(node, std::nullopt, 0);
        next_y_ += tree_gap;
      }
    }
    place_grid(loose);

    int pairings = 0;
    for (const PlacedNode& each : placed_.nodes) {
      placed_.box.width = std::max(placed_.box.width, each.box.right() + group_padding);
      pairings += each.node->paired_nic ? 1 : 0;
    }
    placed_.box.width += pairings * pairing_lane;
    placed_.box.height = next_y_ + (loose.empty() ? 0 : card_gap);
    return placed_;
  }

 private:
  // Returns the y at which the next row may start.
  static int place_leaf(PlacedNode& leaf, int x, int y) {
    const bool has_board = !leaf.node->board.empty();
    const int mark_lines = static_cast<int>(leaf.node->marks.size());
    leaf.box = {x, y + (has_board ? board_margin : 0), card_width,
                card_height + mark_lines * card_line_height};
    return leaf.box.bottom() + (has_board ? board_caption + board_margin : 0) + card_gap;
  }

  // Returns the y of the node's middle.
  int place_tree(const PictureNode& node, std::optional<size_t> parent, int level) {
    const size_t position = placed_.nodes.size();
    placed_.nodes.push_back({.node = &node, .parent = parent});
    if (node.children.empty()) {
      PlacedNode& leaf = placed_.nodes.back();
      next_y_ = place_leaf(leaf, group_padding + card_level_ * level_width, next_y_);
      return leaf.box.middle();
    }
    std::vector<int> middles;
    middles.reserve(node.children.size());
    for (const PictureNode& child : node.children) {
      middles.push_back(place_tree(child, position, level + 1));
    }
    const int middle = (middles.front() + middles.back()) / 2;
    placed_.nodes[position].box = {group_padding + level * level_width, middle - bridge_height / 2,
                                   bridge_width, bridge_height};
    return middle;
  }

  // Devices with no bridge above them fill rows.
  void place_grid(const std::vector<const PictureNode*>& nodes) {
    constexpr int pitch = card_width + 2 * card_gap;
    const int columns = card_level_ == 0 ? most_card_columns : 1 + card_level_ * level_width / pitch;
    int row_y = next_y_;
    int column = 0;
    for (const PictureNode* node : nodes) {
      PlacedNode& leaf = placed_.nodes.emplace_back(PlacedNode{.node = node});
      next_y_ = std::max(next_y_, place_leaf(leaf, group_padding + column * pitch, row_y));
      if (++column == columns) {
        column = 0;
        row_y = next_y_;
      }
    }
  }

  PlacedGroup placed_;
  int card_level_ = 0;
  int next_y_ = group_title_height;
};

}  // namespace

Layout lay_out(const Picture& picture) {
  Layout layout;
  int x = 0;
  int y = 0;
  for (const PictureGroup& group : picture.groups) {
    PlacedGroup& placed = layout.groups.emplace_back(GroupLayout(group).place());
    if (x > 0 && x + placed.box.width > widest_row) {
      x = 0;
      y = layout.height + group_gap;
    }
    placed.box.x = x;
    placed.box.y = y;
    x = placed.box.right() + group_gap;
    layout.width = std::max(layout.width, placed.box.right());
    layout.height = std::max(layout.height, placed.box.bottom());
  }
  // The groups of a row end level.
  std::map<int, int> heights;
  for (const PlacedGroup& placed : layout.groups) {
    heights[placed.box.y] = std::max(heights[placed.box.y], placed.box.height);
  }
  for (PlacedGroup& placed : layout.groups) {
    placed.box.height = heights[placed.box.y];
  }
  return layout;
}

}  // namespace topotriage
