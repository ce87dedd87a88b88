#pragma once

#include <cstdint>
#include <map>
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

// The settings of any number of machines. Each text, each device and each machine is stored and judged once,
// however many are like it.
class SettingsTable {
 public:
  using RowId = uint32_t;

  struct Member {
    size_t machine = 0;
    RowId row = 0;
  };

  RowId add(const Snapshot& snapshot);

  // Appends the values that at most a third of `members` have, where more than half have one other.
  void find_outliers(const std::vector<Member>& members, std::vector<Outlier>& outliers) const;

 private:
  using TextId = uint32_t;
  using SubjectId = uint32_t;

  struct Subject {
    std::optional<Address> device;
    TextId name = 0;
    TextId root = 0;
    TextId path = 0;  // its address, where no tree is known
    std::vector<std::pair<TextId, TextId>> fields;

    auto operator<=>(const Subject&) const = default;
  };

  struct Row {
    std::vector<SubjectId> subjects;
    std::vector<TextId> roots;
    bool shows_all_devices = false;

    auto operator<=>(const Row&) const = default;
  };

  // Numbers distinct values in the order of their arrival.
  template <typename Value, typename Index = std::map<Value, uint32_t>>
  class Pool {
   public:
    uint32_t intern(const Value& value) {
      const auto [entry, is_new] = ids_.try_emplace(value, static_cast<uint32_t>(values_.size()));
      if (is_new) {
        values_.push_back(&entry->first);
      }
      return entry->second;
    }

    uint32_t id_of(const Value& value) const { return ids_.at(value); }
    const Value& operator[](uint32_t id) const { return *values_[id]; }

   private:
    Index ids_;
    std::vector<const Value*> values_;
  };

  class Census;

  SubjectId add_subject(Subject subject, const Fields& fields);

  Pool<std::string, std::unordered_map<std::string, TextId>> texts_;
  Pool<Subject> subjects_;
  Pool<Row> rows_;
};

}  // namespace topotriage
