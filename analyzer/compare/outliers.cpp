#include "analyzer/compare/outliers.h"

#include <algorithm>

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
  Census(const SettingsTable& table, const std::vector<Member>& members) : table_(table) {
    std::map<RowId, size_t> copies;
    for (const Member& member : members) {
      ++copies[member.row];
    }
    std::map<std::vector<std::string>, size_t> layouts;
    for (const auto& [row, machines] : copies) {
      layouts[roots_of(table.rows_[row])] += machines;
    }
    usual_roots_ =
        std::ranges::max_element(layouts, {}, [](const auto& layout) { return layout.second; })->first;
    // In the machines' order, since the rows' numbers depend on which thread came first.
    for (const Member& member : members) {
      if (const auto first_of_row = copies.extract(member.row)) {
        count(table.rows_[member.row], first_of_row.mapped());
      }
    }
  }

  // Their `machine` is for the caller to set.
  std::vector<Outlier> outliers_of(const Row& row) const {
    std::vector<Outlier> outliers;
    const std::map<Place, const Subject*> subjects = subjects_by_place(row);
    for (const auto& [place, tally] : tallies_) {
      const auto own = subjects.find(place);
      if (own != subjects.end()) {
        find_rare_values(*own->second, tally, outliers);
      }
      if (shows_every_place(row) && tally.example->device && tally.is_placed) {
        find_rare_presence(own == subjects.end() ? nullptr : own->second, tally, outliers);
      }
    }
    return outliers;
  }

 private:
  using Place = std::pair<TextId, TextId>;

  struct FieldTally {
    std::map<TextId, size_t> counts;  // by value
    TextId usual = 0;
    size_t usual_count = 0;
    size_t total = 0;

    void add(TextId value, size_t machines) {
      total += machines;
      if (const size_t count = counts[value] += machines; count > usual_count) {
        usual = value;
        usual_count = count;
      }
    }
  };

  struct Tally {
    const Subject* example = nullptr;
    bool is_placed = false;
    size_t present = 0;  // among the rows that show every place
    std::map<TextId, FieldTally> fields;
  };

  const std::string& text(TextId id) const { return table_.texts_[id]; }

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
      usual_root[table_.texts_.id_of(own)] = table_.texts_.id_of(usual);
    }
    std::map<Place, const Subject*> subjects;
    for (const SubjectId id : row.subjects) {
      const Subject& subject = table_.subjects_[id];
      const auto root = usual_root.find(subject.root);
      subjects[{root == usual_root.end() ? subject.root : root->second, subject.path}] = &subject;
    }
    return subjects;
  }

  void count(const Row& row, size_t machines) {
    whole_rows_ += shows_every_place(row) ? machines : 0;
    for (const auto& [place, subject] : subjects_by_place(row)) {
      Tally& tally = tallies_[place];
      tally.example = tally.example == nullptr ? subject : tally.example;
      tally.is_placed = !text(place.first).empty();
      tally.present += shows_every_place(row) ? machines : 0;
      for (const auto& [field, value] : subject->fields) {
        tally.fields[field].add(value, machines);
      }
    }
  }

  void find_rare_values(const Subject& subject, const Tally& tally, std::vector<Outlier>& outliers) const {
    for (const auto& [field, value] : subject.fields) {
      const FieldTally& values = tally.fields.at(field);
      if (is_rare(values.counts.at(value), values.usual_count, values.total)) {
        outliers.push_back({0, subject.device, text(subject.name), text(field), text(value),
                            text(values.usual), values.usual_count, values.total});
      }
    }
  }

  void find_rare_presence(const Subject* own, const Tally& tally, std::vector<Outlier>& outliers) const {
    const bool is_present = own != nullptr;
    const size_t alike = is_present ? tally.present : whole_rows_ - tally.present;
    if (is_rare(alike, whole_rows_ - alike, whole_rows_)) {
      const Subject& subject = is_present ? *own : *tally.example;
      outliers.push_back({0, subject.device, text(subject.name), std::string(presence_field),
                          fmt::to_string(is_present), fmt::to_string(!is_present), whole_rows_ - alike,
                          whole_rows_});
    }
  }

  const SettingsTable& table_;
  std::vector<std::string> usual_roots_;
  std::map<Place, Tally> tallies_;
  size_t whole_rows_ = 0;
};

SettingsTable::SubjectId SettingsTable::add_subject(Subject subject, const Fields& fields) {
  subject.fields.reserve(fields.size());
  for (const auto& [field, value] : fields) {
    if (!is_identity_field(field) && !is_rack_field(field)) {
      subject.fields.emplace_back(texts_.intern(field), texts_.intern(value));
    }
  }
  return subjects_.intern(subject);
}

SettingsTable::RowId SettingsTable::add(const Snapshot& snapshot) {
  Row row{.shows_all_devices = snapshot.shows_all_devices};
  for (const std::string& root : snapshot.roots()) {
    row.roots.push_back(texts_.intern(root));
  }
  const TextId host = texts_.intern("host");
  row.subjects.push_back(add_subject({std::nullopt, host, texts_.intern(""), host}, snapshot.fields));
  for (const SnapshotDevice& device : snapshot.devices) {
    const TextId path = texts_.intern(device.root.empty() ? to_string(device.address) : device.path);
    row.subjects.push_back(add_subject(
        {device.address, texts_.intern(device.name), texts_.intern(device.root), path}, device.fields));
  }
  return rows_.intern(row);
}

void SettingsTable::find_outliers(const std::vector<Member>& members, std::vector<Outlier>& outliers) const {
  const Census census(*this, members);
  std::map<RowId, std::vector<size_t>> machines_by_row;
  for (const Member& member : members) {
    machines_by_row[member.row].push_back(member.machine);
  }
  for (const auto& [row, machines] : machines_by_row) {
    for (const Outlier& outlier : census.outliers_of(rows_[row])) {
      for (const size_t machine : machines) {
        outliers.emplace_back(outlier).machine = machine;
      }
    }
  }
}

}  // namespace topotriage
