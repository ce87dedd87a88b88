// nvidia-smi --query-gpu=... --format=csv.
//
// With noheader, the columns come from the command above, or else from the shapes of the values.
#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/gpu/gpu_fields.h"
#include "parsers/formats/gpu/gpu_recorder.h"
#include "parsers/formats/gpu/gpu_values.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view smi_csv_sample = R"(
index, name, fabric.state, memory.total [MiB]
0, NVIDIA GB300, In Progress, 284208 MiB
)";

using CsvCells = std::vector<std::string_view>;
using CsvColumns = std::vector<std::string>;

// A spreadsheet may have saved it again: with other separators, with quotes, and with a separator at the end.
CsvCells split_csv(std::string_view text) {
  const size_t first_separator = text.find_first_of(",;\t");
  CsvCells cells = split(text, first_separator == std::string_view::npos ? ',' : text[first_separator]);
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
  }
  return cells;
}

bool is_column_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '.';
}

bool is_column_name(std::string_view text) {
  return !text.empty() && is_lower(text.front()) && std::ranges::all_of(text, is_column_character);
}

// Other programs write "index, name" too, so a header needs one name that is nvidia-smi's alone.
bool is_telling_column(std::string_view name) {
  if (name == "driver_version" || name == "pstate") {
    return true;
  }
  const bool is_qualified = contains(name, ".") || contains(name, "_");
  return (is_qualified && field_of_csv_column(name)) || name.starts_with("memory.") ||
         name.starts_with("utilization.") || name.starts_with("temperature.") || name.starts_with("power.");
}

// "Pci.Bus Id" is "pci.bus_id". A few words of prose must not pass for a name, so only one with a dot has
// spaces.
std::string column_name_of(std::string_view cell) {
  cell = before(cell, " [");
  std::string name = is_column_name(cell) ? std::string(cell) : to_lower(cell);
  if (contains(name, ".") && !contains(name, ". ") && !name.ends_with('.')) {
    std::ranges::replace(name, ' ', '_');
  }
  return name == "pid" || !is_column_name(name) ? "" : name;
}

std::optional<CsvColumns> columns_of_header(const CsvCells& cells) {
  CsvColumns columns;
  for (const std::string_view cell : cells) {
    columns.push_back(column_name_of(cell));
    if (columns.back().empty() && (!cell.empty() || columns.size() < cells.size())) {
      return std::nullopt;
    }
  }
  // By itself, "Memory.used" is as likely a key or a word.
  const bool is_as_written = cells.size() > 1 || is_column_name(before(cells.front(), " ["));
  return is_as_written && std::ranges::any_of(columns, is_telling_column) ? std::optional(columns)
                                                                          : std::nullopt;
}

// Only a quick look at the first name.
bool may_be_csv_header(std::string_view text) {
  consume(text, "\"");
  const std::string_view name = consume_while(text, is_column_character);
  const bool has_unit = text.starts_with(" [") && contains(name, ".");
  consume(text, "\"");
  consume(text, " ");
  return !name.empty() && is_letter(name.front()) &&
         (text.empty() || has_unit || contains(",;\t", text.substr(0, 1)));
}

CsvColumns columns_of_command(std::string_view command) {
  if (!contains(command, "--query-")) {
    return {};
  }
  static const Pattern option(R"(--query-(?:gpu|remapped-rows)[= ]["']?([\w.]+(?:, ?[\w.]+)*))");
  const auto found = option.find(command);
  const CsvCells names = found ? split_csv((*found)[1]) : CsvCells();
  return {names.begin(), names.end()};
}

// The column that a value can only belong to; empty for any other value; nothing for what is not a value.
std::optional<std::string> column_of_value(std::string_view cell, std::string_view previous_column) {
  static const Pattern three_part_version(R"(^\d{3}\.\d{2,3}\.\d{2}$)");
  static const Pattern plain_value(
      R"(^(?:|\[[\w /]+\]|N/A|-?\d[\w.:/-]*(?: [\d:.]+| ?%| MiB| W| MHz| C)?|[A-Z]\w*|Not Active|ERR!)$)");
  if (previous_column == "fabric.state") {
    return "fabric.status";
  }
  if (is_fabric_state(cell)) {
    return "fabric.state";
  }
  if (is_gpu_uuid(cell)) {
    return "uuid";
  }
  if (cell.size() >= std::string_view("0000:00:00.0").size() && parse_address(cell)) {
    return "pci.bus_id";
  }
  if (is_gpu_name(cell)) {
    return "name";
  }
  if (three_part_version.matches(cell)) {
    return "driver_version";
  }
  return plain_value.matches(cell) ? std::optional<std::string>("") : std::nullopt;
}

// A fabric state and its status, in a row that has nothing else to tell it by.
bool has_fabric_pair(std::string_view text) {
  return text.ends_with("Completed, Success") || text.ends_with("Completed, Insufficient Resources") ||
         text.ends_with("In Progress, N/A") || text.ends_with("In Progress, [N/A]");
}

bool may_be_bare_row(std::string_view text) {
  return contains(text, ", ") &&
         (has_fabric_pair(text) || contains(text, "NVIDIA ") || contains(text, "GPU") ||
          contains(text, "00000000:") || contains(text, "Tesla ") || contains(text, "GeForce ") ||
          contains(text, "Quadro "));
}

std::optional<CsvColumns> columns_of_values(const CsvCells& cells) {
  CsvColumns columns;
  for (const std::string_view cell : cells) {
    const auto column = column_of_value(cell, columns.empty() ? "" : columns.back());
    if (!column) {
      return std::nullopt;
    }
    columns.push_back(*column);
  }
  const auto has = [&](std::string_view name) { return std::ranges::count(columns, name) == 1; };
  const bool has_error = std::ranges::any_of(cells, is_error_text);
  if (columns[0].empty() && parse_integer<uint8_t>(cells[0]) && (!columns[1].empty() || has_error)) {
    columns[0] = "index";
  }
  // "NVIDIA H100, 80GB" could be a person's words; a unit or a second fact makes it a program's.
  const bool has_unit = std::ranges::any_of(
      cells, [](std::string_view cell) { return cell.ends_with(" MiB") || cell.ends_with(" W"); });
  const bool is_described = has("index") || has("driver_version") || has("fabric.state") || has_unit;
  const bool is_row = has("uuid") || (has("index") && has("fabric.status")) || has("pci.bus_id") ||
                      has_error || (has("name") && is_described);
  return is_row ? std::optional(columns) : std::nullopt;
}

bool fits_column(std::string_view column, std::string_view cell) {
  if (cell.starts_with('[') || cell == "N/A" || is_error_text(cell)) {
    return true;
  }
  const auto field = field_of_csv_column(column);
  if (field == GpuField::index) {
    return parse_integer<uint8_t>(cell).has_value();
  }
  if (field == GpuField::name) {
    return is_gpu_name(cell) || cell == "Graphics Device";
  }
  if (field == GpuField::address) {
    return parse_address(cell).has_value();
  }
  if (field == GpuField::fabric_state) {
    return is_fabric_state(cell) || cell == "Not Supported";
  }
  constexpr size_t longest = 64;
  return cell.size() <= longest && !contains(cell, ": ") && !cell.starts_with('`') && !cell.ends_with('.') &&
         !cell.ends_with(':');
}

class SmiCsvParser : public TextParser {
 public:
  explicit SmiCsvParser(TextContext& context) : context_(context), recorder_(context, GpuView::query) {
    start_output(columns_of_command(context.section));
  }

  bool read(const Line& line) override {
    if (context_.section_number != section_number_) {
      section_number_ = context_.section_number;
      start_output(columns_of_command(context_.section));
    }
    const std::string_view text = trim_left(line.text);
    const bool may_be_header = may_be_csv_header(text);
    if (text.empty() || (columns_.empty() && !may_be_header && !may_be_bare_row(text))) {
      return end_rows();
    }
    const CsvCells cells = split_csv(text);
    if (auto columns = may_be_header ? columns_of_header(cells) : std::nullopt) {
      start_output(std::move(*columns));
      return columns_.size() > 1;
    }
    if (fits_columns(cells)) {
      read_row(columns_, cells, line);
      return true;
    }
    if (const auto columns = columns_of_edited_row(cells)) {
      read_row(*columns, cells, line);
      return true;
    }
    if (const auto columns = may_be_bare_row(text) ? columns_of_values(cells) : std::nullopt) {
      read_row(*columns, cells, line);
      return true;
    }
    return end_rows();
  }

  void finish() override { recorder_.finish(); }

 private:
  void start_output(CsvColumns columns) {
    recorder_.end_output();
    columns_ = std::move(columns);
  }

  // An error line may stand between rows, but with few columns any line of prose would pass for a row.
  bool end_rows() {
    if (columns_.size() <= 2 && (columns_.empty() || field_of_csv_column(columns_[0]) != GpuField::index)) {
      columns_.clear();
    }
    return false;
  }

  bool fits_columns(const CsvCells& cells) const { return std::ranges::equal(columns_, cells, fits_column); }

  // One odd cell in a row that names its GPU costs that cell, and not the meaning of the others.
  std::optional<CsvColumns> columns_of_edited_row(const CsvCells& cells) const {
    if (cells.size() != columns_.size() || cells.size() <= 2) {
      return std::nullopt;
    }
    CsvColumns columns = columns_;
    int odd_cells = 0;
    bool names_gpu = false;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (fits_column(columns[i], cells[i])) {
        names_gpu |= !columns[i].empty() &&
                     (parse_address(cells[i]) || is_gpu_uuid(cells[i]) || is_gpu_name(cells[i]));
      } else {
        columns[i].clear();
        ++odd_cells;
      }
    }
    return names_gpu && odd_cells == 1 ? std::optional(columns) : std::nullopt;
  }

  void read_row(const CsvColumns& columns, const CsvCells& cells, const Line& line) {
    GpuRecord gpu;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string& column = columns[i];
      if (column == "driver_version" || column == "kmd_version") {
        recorder_.set_driver_version(cells[i], line);
      } else if (const auto total = parse_integer<uint8_t>(cells[i]); total && column == "count") {
        recorder_.set_total(*total, line);
      } else {
        const std::string name = column.empty() ? fmt::format("column {}", i + 1) : column;
        store_value(gpu, {field_of_csv_column(column), name, cells[i]}, context_, line);
      }
    }
    recorder_.add(std::move(gpu));
  }

  TextContext& context_;
  GpuRecorder recorder_;
  int section_number_ = context_.section_number;
  CsvColumns columns_;
};

bool may_open_gpu_csv(const TextContext& context, const Line& line) {
  const bool is_header = may_be_csv_header(line.text) && columns_of_header(split_csv(line.text));
  return is_header || may_be_bare_row(line.text) || contains(context.section, "--query-");
}

}  // namespace

Format smi_csv_format() {
  return {.name = "nvidia-smi --query-gpu",
          .sample = smi_csv_sample,
          .by_text = make_text_parser<SmiCsvParser>,
          .opening = {.test = may_open_gpu_csv},
          .for_redact = {.context = {{1, R"(^[a-z][\w.]*(?: \[\S+\])?$)"}}}};
}

}  // namespace topotriage
