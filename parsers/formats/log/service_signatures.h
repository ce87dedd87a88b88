#pragma once

#include <string_view>
#include <vector>

namespace topotriage {

// One wording of Fabric Manager, NVLSM, IMEX, systemd, NCCL or CUDA.
struct ServiceSignature {
  enum class Place {
    message_start,  // common words, which prose may hold too
    anywhere,       // the pattern's own punctuation shows that a program printed it
  };

  std::string_view kind;  // the situation, and the event's kind; empty for a line that only looks alarming
  std::string_view cue;   // a literal that every match holds
  std::string_view pattern;
  std::string_view sample;

  // A name for each group of the pattern. "code" and "device" go to the event's members, the rest to its
  // details. Lines that differ in a detail are different events, unless the row has a variant.
  std::vector<std::string_view> fields;
  std::string_view variant;
  Place place = Place::message_start;
};

// The first row that matches a line wins.
const std::vector<ServiceSignature>& service_signatures();

// The rows' cues, each once.
std::vector<std::string_view> service_signature_cues();

}  // namespace topotriage
