#include "analyzer/compare/outliers.h"

#include <algorithm>
#include <array>

#include "analyzer/compare/diff.h"

namespace topotriage {
namespace {

// Racks differ in these on purpose; check_racks() compares them within a rack.
bool is_rack_field(std::string_view field) {
  return field == "cluster_uuid" || field == "clique" || field == "imex_nodes";
}

bool is_rare(size_t count, size_t usual_count, size_t total) {
  return 2 * usual_count > total && 3 * count <= total;
}

}  // namespace

// Counts the values of each setting over the machines of one kind.
class SettingsTable::Census {
 public:
  Census(const SettingsTable& table, const std::vector<size_t>& machines) : table_(table) {
    std::map<std::vector<std::string>, size_t> layouts;
    for (const size_t machine : machines) {
      ++layouts[roots_of(table.rows_[machine])];
    }
    usual_roots_ =
        std::ranges::max_element(layouts, {}, [](const auto& layout) { return layout.second; })->first;
    for (const size_t machine : machines) {
      count(table.rows_[machine]);
    }
  }

  void find_outliers(size_t machine, std::vector<Outlier>& outliers) const {
    const Row& row = table_.rows_[machine];
    const std::map<Place, const Subject*> subjects = subjects_by_place(row);
    for (const auto& [place, tally] : tallies_) {
      const auto own = subjects.find(place);
      if (own != subjects.end()) {
        find_rare_values(machine, *own->second, tally, outliers);
      }
      if (shows_every_place(row) && tally.example->device && tally.is_placed) {
        find_rare_presence(machine, own == subjects.end() ? nullptr : own->second, tally, outliers);
      }
    }
  }

 private:
  using Place = std::pair<TextId, TextId>;

  struct Tally {
    const Subject* example = nullptr;
    bool is_placed = false;
    size_t present = 0;                                 // among the rows that show every place
    std::map<TextId, std::map<TextId, size_t>> values;  // by field, then by value
  };

  const std::string& text(TextId id) const { return *table_.texts_[id]; }

  static bool shows_every_place(const Row& row) { return row.shows_all_devices && !row.roots.empty(); }

  std::vector<std::string> roots_of(const Row& row) const {
    std::vector<std::string> roots;
    roots.reserve(row.roots.size());
    for (const TextId root : row.roots) {
      roots.push_back(text(root));
    }
    return roots;
  }

  std::map<Place, const Subject*> subjects_by_place(const Row& row) const {
    std::map<TextId, TextId> usual_root;
    for (const auto& [own, usual] : pair_roots(roots_of(row), usual_roots_)) {
      usual_root[table_.ids_.at(own)] = table_.ids_.at(usual);
    }
    std::map<Place, const Subject*> subjects;
    for (const Subject& subject : row.subjects) {
      const auto root = usual_root.find(subject.root);
      subjects[{root == usual_root.end() ? subject.root : root->second, subject.path}] = &subject;
    }
    return subjects;
  }

  void count(const Row& row) {
    whole_rows_ += shows_every_place(row) ? 1 : 0;
    for (const auto& [place, subject] : subjects_by_place(row)) {
      Tally& tally = tallies_[place];
      tally.example = tally.example == nullptr ? subject : tally.example;
      tally.is_placed = !text(place.first).empty();
      tally.present += shows_every_place(row) ? 1 : 0;
      for (const auto& [field, value] : subject->fields) {
        ++tally.values[field][value];
      }
    }
  }

  void find_rare_values(size_t machine, const Subject& subject, const Tally& tally,
                        std::vector<Outlier>& outliers) const {
    for (const auto& [field, value] : subject.fields) {
      const std::map<TextId, size_t>& counts = tally.values.at(field);
      // Only a value that more than half share can be the usual one, and no fleet has many such rivals.
      constexpr size_t most_rivals = 100;
      if (counts.size() == 1 || counts.size() > most_rivals) {
        continue;
      }
      size_t total = 0;
      for (const auto& [other, count] : counts) {
        total += count;
      }
      const auto usual = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
      if (is_rare(counts.at(value), usual->second, total)) {
        outliers.push_back({machine, subject.device, text(subject.name), text(field), text(value),
                            text(usual->first), usual->second, total});
      }
    }
  }

  void find_rare_presence(size_t machine, const Subject* own, const Tally& tally,
                          std::vector<Outlier>& outliers) const {
    const bool is_present = own != nullptr;
    const size_t alike = is_present ? tally.present : whole_rows_ - tally.present;
    if (is_rare(alike, whole_rows_ - alike, whole_rows_)) {
      const Subject& subject = is_present ? *own : *tally.example;
      outliers.push_back({machine, subject.device, text(subject.name), std::string(presence_field),
                          fmt::to_string(is_present), fmt::to_string(!is_present), whole_rows_ - alike,
                          whole_rows_});
    }
  }

  const SettingsTable& table_;
  std::vector<std::string> usual_roots_;
  std::map<Place, Tally> tallies_;
  size_t whole_rows_ = 0;
};

SettingsTable::TextId SettingsTable::intern(const std::string& text) {
  const auto [entry, is_new] = ids_.try_emplace(text, static_cast<TextId>(texts_.size()));
  if (is_new) {
    texts_.push_back(&entry->first);
  }
  return entry->second;
}

void SettingsTable::add_fields(const Fields& fields, Subject& subject) {
  subject.fields.reserve(fields.size());
  for (const auto& [field, value] : fields) {
    if (!is_identity_field(field) && !is_rack_field(field)) {
      subject.fields.emplace_back(intern(field), intern(value));
    }
  }
}

void SettingsTable::add(size_t machine, const Snapshot& snapshot) {
  Row& row = rows_.at(machine);
  row.shows_all_devices = snapshot.shows_all_devices;
  for (const std::string& root : snapshot.roots()) {
    row.roots.push_back(intern(root));
  }
  row.subjects.reserve(snapshot.devices.size() + 1);
  row.subjects.push_back({std::nullopt, intern("host"), intern(""), intern("host")});
  add_fields(snapshot.fields, row.subjects.back());
  for (const SnapshotDevice& device : snapshot.devices) {
    const std::string path = device.root.empty() ? to_string(device.address) : device.path;
    row.subjects.push_back({device.address, intern(device.name), intern(device.root), intern(path)});
    add_fields(device.fields, row.subjects.back());
  }
}

void SettingsTable::find_outliers(const std::vector<size_t>& machines, std::vector<Outlier>& outliers) const {
  const Census census(*this, machines);
  for (const size_t machine : machines) {
    census.find_outliers(machine, outliers);
  }
}

}  // namespace topotriage
