#include "analyzer/report/tree_report.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analyzer/report/phrases.h"
#include "analyzer/report/picture.h"
#include "analyzer/report/summary.h"

namespace topotriage {
namespace {

// Badges stand left of the tree, where the eye finds them.
constexpr size_t badge_columns = 5;

struct TreeRow {
  const PictureNode* node = nullptr;
  std::string branches;  // "│ └─"
  std::string stems;     // the same for the lines below it
  size_t indent = 0;
};

void add_tree_rows(const std::vector<PictureNode>& nodes, const TreeRow& parent, std::vector<TreeRow>& rows) {
  for (const PictureNode& node : nodes) {
    const bool is_last = &node == &nodes.back();
    const TreeRow row{&node, parent.stems + (is_last ? "└─ " : "├─ "),
                      parent.stems + (is_last ? "   " : "│  "), parent.indent + 3};
    rows.push_back(row);
    add_tree_rows(node.children, row, rows);
  }
}

std::string link_cell(LinkMode link) {
  if (link.width == 0) {
    return "";
  }
  return fmt::format("x{:<3}{}", link.width,
                     link.generation > 0 ? fmt::format("Gen{}", link.generation) : "");
}

std::string details_cell(const PictureNode& node) {
  std::vector<std::string> details = node.notes;
  details.insert(details.begin(), node.model);
  details.push_back(node.board);
  std::erase(details, "");
  return fmt::format("{}", fmt::join(details, ", "));
}

struct TreeColumns {
  size_t name = 0;
  size_t address = 0;
  size_t link = 0;
};

TreeColumns measure_tree(const Picture& picture) {
  constexpr size_t gap = 2;
  std::vector<TreeRow> rows;
  for (const PictureGroup& group : picture.groups) {
    add_tree_rows(group.nodes, {}, rows);
  }
  TreeColumns columns;
  for (const TreeRow& row : rows) {
    columns.name = std::max(columns.name, row.indent + row.node->name.size() + gap);
    columns.address = std::max(columns.address, row.node->address.size() + gap);
    if (row.node->link.width > 0) {
      columns.link = std::max(columns.link, link_cell(row.node->link).size() + gap);
    }
  }
  return columns;
}

void write_tree_row(const TreeRow& row, const TreeColumns& columns, Terminal& out) {
  const PictureNode& node = *row.node;
  const Tone plain = node.kind == DeviceKind::bridge ? Tone::faint : Tone::plain;
  const Mark* mark = node.marks.empty() ? nullptr : &node.marks.front();
  const Tone tone = mark == nullptr || mark->is_consequence ? plain : tone_of(mark->severity);
  out.put(mark == nullptr ? "" : mark->badge(), tone, badge_columns).put(row.branches, Tone::faint);
  out.put(node.name, tone, columns.name - row.indent).put(node.address, plain, columns.address);
  out.put(link_cell(node.link), mark != nullptr && mark->is_on_link ? tone : plain, columns.link);
  const std::string details = details_cell(node);
  out.put(details.empty() ? "" : details + "  ", Tone::faint);
  for (const Mark& each : node.marks) {
    out.put("← " + each.text + " ", each.is_consequence ? Tone::plain : tone_of(each.severity));
  }
  out.end_line();
}

// Every cause is listed, since some have no device to mark.
void write_tree_key(const Diagnosis& diagnosis, Terminal& out) {
  const std::vector<Mark> marks = marks_of_findings(diagnosis);
  for (size_t position = 0; position < marks.size(); ++position) {
    const Mark& mark = marks[position];
    if (mark.is_consequence) {
      continue;
    }
    out.put(mark.badge(), tone_of(mark.severity), badge_columns)
        .wrap(fmt::format("{} {}: {}", to_string(mark.severity), mark.text,
                          diagnosis.findings[position].message));
    if (const std::string consequences = consequences_phrase(diagnosis, position); !consequences.empty()) {
      out.put(fmt::format("{} {}", consequence_sign, mark.number), Tone::plain, badge_columns)
          .wrap("led to " + consequences);
    }
  }
}

}  // namespace

std::string tree_report(const Diagnosis& diagnosis, const TextOptions& options) {
  Terminal out(options.style);
  write_headline(diagnosis, options.input_name, out);
  const Picture picture = picture_of(diagnosis);
  const TreeColumns columns = measure_tree(picture);
  for (const PictureGroup& group : picture.groups) {
    out.end_line().put("", Tone::plain, badge_columns).put(group.title, Tone::strong).end_line();
    std::vector<TreeRow> rows;
    add_tree_rows(group.nodes, {}, rows);
    for (const TreeRow& row : rows) {
      write_tree_row(row, columns, out);
    }
  }
  out.end_line();
  for (const std::string& line : {topology_sentences(diagnosis.machine), picture.left_out}) {
    if (!line.empty()) {
      out.put("", Tone::plain, badge_columns).wrap(line);
    }
  }
  if (!diagnosis.findings.empty()) {
    write_tree_key(diagnosis, out.end_line());
  }
  return out.text();
}

}  // namespace topotriage
