#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/compare/snapshot.h"

namespace topotriage {

// A setting of one machine that most of its kind do not share.
struct Outlier {
  size_t machine = 0;
  std::optional<Address> device;  // none for the host
  std::string name;               // "mlx5_3", "host"
  std::string field;
  std::string value;
  std::string usual;
  size_t usual_count = 0;
  size_t known_count = 0;  // the machines that show this setting

  auto operator<=>(const Outlier&) const = default;
};

// The settings of thousands of machines, with each text stored once.
class SettingsTable {
 public:
  explicit SettingsTable(size_t machines) : rows_(machines) {}

  void add(size_t machine, const Snapshot& snapshot);

  // Appends the values that at most a third of `machines` have, where more than half have one other.
  void find_outliers(const std::vector<size_t>& machines, std::vector<Outlier>& outliers) const;

 private:
  using TextId = uint32_t;

  struct Subject {
    std::optional<Address> device;
    TextId name = 0;
    TextId root = 0;
    TextId path = 0;  // its address, where no tree is known
    std::vector<std::pair<TextId, TextId>> fields;
  };

  struct Row {
    std::vector<Subject> subjects;
    std::vector<TextId> roots;
    bool shows_all_devices = false;
  };

  class Census;

  TextId intern(const std::string& text);
  void add_fields(const Fields& fields, Subject& subject);

  std::vector<Row> rows_;
  std::unordered_map<std::string, TextId> ids_;
  std::vector<const std::string*> texts_;
};

}  // namespace topotriage
