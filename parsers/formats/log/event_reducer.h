#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "parsers/formats/text_parser.h"

namespace topotriage {

// What makes two lines the same event. The views must be literals, or outlive the reducer.
struct EventKey {
  std::optional<Address> device;
  std::optional<int> code;
  std::string_view kind;
  std::string_view variant;

  bool operator==(const EventKey&) const = default;
};

// Folds log lines into Facts::events while they stream, so that a storm costs no memory.
class EventReducer {
 public:
  explicit EventReducer(TextContext& context) : context_(context) {}

  // Counts the line. The result is valid until the next event is recorded by any reducer; its count is 1 if
  // it is new. Past the limit on distinct events it is null, and a typed error says so.
  LogEvent* record(const EventKey& key, const Line& line, const Moment& when);

  // Later lines make new events. Call it at a reboot; a new section starts a stretch by itself.
  void start_stretch();

  // The stretch that the next line falls in.
  int stretch();

 private:
  struct KeyHash {
    size_t operator()(const EventKey& key) const;
  };

  TextContext& context_;
  std::unordered_map<EventKey, size_t, KeyHash> positions_;
  int stretch_ = 0;
  int section_number_ = 0;
  bool is_full_ = false;
};

}  // namespace topotriage
