#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "parsers/formats/log/log_message.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// What makes two lines of one host the same event. The variant must outlive the reducer.
struct EventKey {
  std::optional<Address> device;
  std::optional<int> code;
  Event kind;
  std::string_view variant;
  const Rule* rule = nullptr;  // if null, the first entry of that kind

  bool is_named = false;  // the line names its host
};

Origin origin_of(const LogMessage& message, const TextContext& context);

// Folds log lines into events while they stream, so that a storm costs no memory.
class EventReducer {
 public:
  EventReducer(TextContext& context, const Rulebook& rulebook, std::vector<LogEvent>& events)
      : context_(context), rulebook_(rulebook), events_(events) {}

  // Counts the line. The result is valid until the next call; its count is 1 if it is new. Past the limit on
  // distinct events it is null, and a typed error says so.
  LogEvent* record(EventKey key, const LogMessage& message);

  // Later lines make new events. Call it at a reboot; a new section starts a stretch by itself.
  void start_stretch();

  // The stretch that the next line falls in.
  int stretch();

 private:
  struct KeyHash {
    size_t operator()(const EventKey& key) const;
  };
  struct KeysAreEqual {
    bool operator()(const EventKey& one, const EventKey& other) const;
  };

  TextContext& context_;
  const Rulebook& rulebook_;
  std::vector<LogEvent>& events_;
  std::unordered_map<EventKey, size_t, KeyHash, KeysAreEqual> positions_;
  int stretch_ = 0;
  int section_number_ = 0;
  bool is_full_ = false;
};

}  // namespace topotriage
