#pragma once

#include <optional>
#include <vector>

#include "parsers/facts/facts.h"

namespace topotriage {

// Says which boot each stretch of each log belongs to: 0 is the latest, -1 the one before.
// In doubt it picks the latest, because a present fault must never pass for history.
class Boots {
 public:
  struct Stretch {
    const LogStretch* log = nullptr;
    LogName name;
    int boot = 0;
  };

  // It points into `facts`.
  explicit Boots(const LogFacts& facts);

  // By source, then by line.
  const std::vector<Stretch>& stretches() const { return stretches_; }

  int boot_of(const LogEvent& event) const;

 private:
  void count_back_in_each_log();
  void find_latest_start();
  void demote_stale_stretches();
  void align_earlier_boots();
  const Stretch* stretch_holding(const LogEvent& event) const;
  std::optional<int> earlier_boot_at(const Moment& when, bool is_rotated) const;

  std::vector<Stretch> stretches_;
  std::optional<Moment> latest_start_;
};

}  // namespace topotriage
