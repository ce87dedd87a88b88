#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "parsers/formats/log/boot_tracker.h"
#include "parsers/formats/log/event_reducer.h"
#include "parsers/formats/log/link_history.h"
#include "parsers/formats/log/log_message.h"
#include "parsers/formats/log/open_blocks.h"

namespace topotriage {

// What the readers of one host's lines in one file share: where results go, and what earlier lines said.
class LogState {
 public:
  LogState(TextContext& context, const Rulebook& rulebook)
      : context_(context),
        events_(context, rulebook, found_.events),
        boots_(context, events_, found_.stretches) {}

  // As EventReducer::record. is_new() then says whether this was the event's first line.
  LogEvent* record(const EventKey& key, const LogMessage& line);
  bool is_new() const { return is_new_; }

  // The last event, if it began just above this line. Later lines of a message add to its details.
  LogEvent* just_begun(const LogMessage& line);

  // For a message whose lines may have other events between them.
  size_t position_of_last_event() const { return last_event_; }
  LogEvent& event_at(size_t position) { return found_.events[position]; }

  // A copy of the text that lasts, for a variant. Only the first use of a text allocates.
  // Past `most` texts it is empty, so that further variants are counted together.
  std::string_view lasting(std::string_view text, size_t most = SIZE_MAX);

  // Null past the limit on records.
  LoggedDevice* device(Address address);

  // Whether a device has logged an SXid or a BAR number in the current boot.
  void remember(Address device, int code);
  bool remembers(Address device, int code);

  // Fabric Manager and IMEX share one file format, so their lines are told apart by the file and by each
  // other.
  void see_fabric_service(const LogMessage& message, std::optional<Service> service);
  bool follows_fabric_service(const LogMessage& message) const;
  Service fabric_service() const;

  // The host logs in this file, though perhaps nothing that makes an event.
  void note_file() { found_.shared_files.insert(context_.source); }

  void note_entry(const Rule& rule) {
    if (rule.position >= is_entry_noted_.size() || !is_entry_noted_[rule.position]) {
      is_entry_noted_.resize(std::max(is_entry_noted_.size(), rule.position + 1));
      is_entry_noted_[rule.position] = true;
      found_.entries_read.insert(rule.position);
    }
  }

  // Ends the log. What its latest boot says of the host goes to `host`.
  LogFacts finish(HostFacts& host);

  const TextContext& context() const { return context_; }
  int stretch() { return events_.stretch(); }
  BootTracker& boots() { return boots_; }
  Evidence evidence(const LogMessage& line) const { return context_.evidence(line.line); }

  // The build of a module that the lines of one section are about.
  struct ModuleBuild {
    std::optional<int> section_number;
    bool is_of_driver = false;
    std::string_view kernel;
  };
  ModuleBuild module_build;

  // A value that one line gives and the next few rely on.
  template <typename Value>
  class Recent {
   public:
    void set(Value value, const LogMessage& line) {
      value_ = value;
      line_ = line.line.number;
    }
    std::optional<Value> at(const LogMessage& line) const {
      constexpr uint64_t reach = 24;
      return line.line.number - line_ <= reach ? value_ : std::nullopt;
    }

   private:
    std::optional<Value> value_;
    uint64_t line_ = 0;
  };

  Recent<Address> named_gpu;                   // "NVRM: The NVIDIA GPU 0000:b3:00.0"
  Recent<std::string_view> named_gpu_id;       // its PCI device ID
  Recent<Address> reporting_port;              // the port that received an AER message
  Recent<Address> failed_port;                 // the port whose uncorrected error is being handled
  Recent<std::string_view> firmware_severity;  // of a "[Hardware Error]" record
  Recent<std::string_view> firmware_label;     // the part that such a record names
  OpenBlocks blocks;
  HostName new_name;  // that the host says it has from now on
  LinkHistories links;

 private:
  TextContext& context_;
  LogFacts found_;
  EventReducer events_;
  BootTracker boots_;
  std::set<std::string, std::less<>> variants_;
  std::set<std::tuple<int, Address, int>> remembered_;
  size_t last_event_ = 0;
  bool is_new_ = false;
  std::vector<bool> is_entry_noted_;
  std::optional<Service> fabric_service_;
  uint64_t fabric_service_line_ = 0;
  int fabric_service_section_ = 0;
};

}  // namespace topotriage
