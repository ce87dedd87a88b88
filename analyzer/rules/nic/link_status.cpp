#include "analyzer/rules/nic/link_status.h"

#include <string_view>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

struct OpcodeRange {
  int first;
  int last;
  LinkTrouble trouble;
};

// The first row that fits counts.
constexpr OpcodeRange status_opcodes[] = {
    {0, 0, LinkTrouble::none},
    {1, 1, LinkTrouble::turned_off},
    {2, 14, LinkTrouble::no_partner},
    {15, 15, LinkTrouble::bad_signal},
    {16, 16, LinkTrouble::speed},
    {17, 17, LinkTrouble::bad_signal},
    {24, 32, LinkTrouble::speed},
    {34, 35, LinkTrouble::speed},
    {38, 39, LinkTrouble::no_partner},
    {42, 42, LinkTrouble::bad_signal},
    {48, 49, LinkTrouble::bad_signal},
    {52, 52, LinkTrouble::bad_signal},
    {57, 57, LinkTrouble::no_partner},
    {60, 60, LinkTrouble::no_partner},
    {62, 66, LinkTrouble::no_partner},
    {69, 69, LinkTrouble::no_partner},
    {70, 70, LinkTrouble::bad_signal},
    {128, 128, LinkTrouble::none},
    {1023, 1023, LinkTrouble::none},
    {1024, 1024, LinkTrouble::unplugged},
    {1025, 1029, LinkTrouble::bad_module},
    {1030, 1030, LinkTrouble::heat},
    {1031, 1031, LinkTrouble::bad_module},
    {1032, 1032, LinkTrouble::power},
    {1033, 1034, LinkTrouble::turned_off},
    {1035, 1035, LinkTrouble::power},
    {1040, 1040, LinkTrouble::power},
    {1042, 1042, LinkTrouble::bad_module},
    {1043, 1046, LinkTrouble::speed},
    {1047, 1048, LinkTrouble::bad_module},
    {1050, 1053, LinkTrouble::bad_module},
    {1054, 1054, LinkTrouble::turned_off},
};

struct StatusWords {
  std::string_view words;  // in lower case
  LinkTrouble trouble;
};

// The firmware words its advice as it likes, so these count only where the opcode is missing or unknown.
constexpr StatusWords status_words[] = {
    {"no issue", LinkTrouble::none},
    {"not available", LinkTrouble::none},
    {"signal integrity", LinkTrouble::bad_signal},
    {"high ber", LinkTrouble::bad_signal},
    {"unplugged", LinkTrouble::unplugged},
    {"no cable", LinkTrouble::unplugged},
    {"overheat", LinkTrouble::heat},
    {"high temperature", LinkTrouble::heat},
    {"thermal", LinkTrouble::heat},
    {"power budget", LinkTrouble::power},
    {"cable issue", LinkTrouble::bad_module},
    {"eeprom", LinkTrouble::bad_module},
    {"unsupported cable", LinkTrouble::bad_module},
    {"shorted", LinkTrouble::bad_module},
    {"bus stuck", LinkTrouble::bad_module},
    {"port is closed", LinkTrouble::turned_off},
    {"closed by command", LinkTrouble::turned_off},
    {"cable speed", LinkTrouble::speed},
    {"speed degrad", LinkTrouble::speed},
    {"negotiation", LinkTrouble::no_partner},
    {"autoneg", LinkTrouble::no_partner},
    {"training", LinkTrouble::no_partner},
    {"mismatch", LinkTrouble::no_partner},
    {"remote fault", LinkTrouble::no_partner},
    {"signal not detected", LinkTrouble::no_partner},
};

}  // namespace

LinkTrouble trouble_of(const RdmaPort& port) {
  if (!port.readings.status) {
    return LinkTrouble::none;
  }
  const LinkStatus& status = port.readings.status->value;
  for (const OpcodeRange& range : status_opcodes) {
    if (status.opcode >= range.first && status.opcode <= range.last) {
      return range.trouble;
    }
  }
  const std::string text = to_lower(status.text);
  for (const StatusWords& known : status_words) {
    if (contains(text, known.words)) {
      return known.trouble;
    }
  }
  return LinkTrouble::unknown;
}

std::string quote_status(const RdmaPort& port) {
  const LinkStatus& status = port.readings.status->value;
  if (status.text.empty()) {
    return fmt::format("status {}", status.opcode.value_or(0));
  }
  return fmt::format("\"{}\"{}", status.text,
                     status.opcode ? fmt::format(" (status {})", *status.opcode) : "");
}

}  // namespace topotriage
