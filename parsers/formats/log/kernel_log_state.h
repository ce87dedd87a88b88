#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "parsers/formats/log/boot_tracker.h"
#include "parsers/formats/log/event_reducer.h"
#include "parsers/formats/log/kernel_line.h"

namespace topotriage {

// What the readers of one file's kernel lines share: where results go, and what earlier lines said.
class KernelLogState {
 public:
  explicit KernelLogState(TextContext& context)
      : context_(context), events_(context), boots_(context, events_) {}

  // As EventReducer::record. is_new() then says whether this was the event's first line.
  LogEvent* record(const EventKey& key, const KernelLine& line);
  bool is_new() const { return is_new_; }

  // The last event, if it began just above this line. Later lines of a message add to its details.
  LogEvent* just_begun(const KernelLine& line);

  // A copy of the text that lasts, for a variant. Only the first use of a text allocates.
  std::string_view lasting(std::string_view text);

  // Null past the limit on records.
  LoggedDevice* device(Address address);

  // Whether a device has logged an SXid or a BAR number in the current boot.
  void remember(Address device, int code);
  bool remembers(Address device, int code);

  BootTracker& boots() { return boots_; }
  Evidence evidence(const KernelLine& line) const { return context_.evidence(line.line); }

  // A value that one line gives and the next few rely on.
  template <typename Value>
  class Recent {
   public:
    void set(Value value, const KernelLine& line) {
      value_ = value;
      line_ = line.line.number;
    }
    std::optional<Value> at(const KernelLine& line) const {
      constexpr uint64_t reach = 24;
      return line.line.number - line_ <= reach ? value_ : std::nullopt;
    }

   private:
    std::optional<Value> value_;
    uint64_t line_ = 0;
  };

  Recent<Address> named_gpu;                   // "NVRM: The NVIDIA GPU 0000:b3:00.0"
  Recent<Address> reporting_port;              // the port that received an AER message
  Recent<Address> failed_port;                 // the port whose uncorrected error is being handled
  Recent<std::string_view> firmware_severity;  // of a "[Hardware Error]" record

 private:
  TextContext& context_;
  EventReducer events_;
  BootTracker boots_;
  std::set<std::string, std::less<>> variants_;
  std::set<std::tuple<int, Address, int>> remembered_;
  size_t last_event_ = 0;
  bool is_new_ = false;
};

}  // namespace topotriage
