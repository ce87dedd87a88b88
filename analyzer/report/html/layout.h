#pragma once

#include <optional>
#include <vector>

#include "analyzer/report/picture.h"

// Where each part of a picture goes. Trees grow to the right, and their devices line up in one column:
//
//   [root port]--[switch]--+--[ mlx5_0 ]
//                          +--[ GPU 0  ]

namespace topotriage {

inline constexpr int card_line_height = 14;
inline constexpr int board_margin = 3;    // a board's frame lies this far around its NIC,
inline constexpr int board_caption = 14;  // and this much further below
inline constexpr int pairing_lane = 9;

struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  int right() const { return x + width; }
  int bottom() const { return y + height; }
  int middle() const { return y + height / 2; }
};

// Its box is relative to its group.
struct PlacedNode {
  const PictureNode* node = nullptr;
  Box box;
  std::optional<size_t> parent;  // a position in the group's list

  // Bridges are small boxes; devices are cards with room for words.
  bool is_card() const { return node->children.empty(); }
};

struct PlacedGroup {
  const PictureGroup* group = nullptr;
  Box box;
  std::vector<PlacedNode> nodes;
};

struct Layout {
  int width = 0;
  int height = 0;
  std::vector<PlacedGroup> groups;
};

// It points into `picture`.
Layout lay_out(const Picture& picture);

}  // namespace topotriage
