// The wordings of ipmitool, FreeIPMI and the Redfish logs of Dell, HPE, Supermicro, OpenBMC and HGX
// baseboards.
#include "analyzer/model/tables/bmc_meanings.h"

#include <vector>

#include <fmt/format.h>

#include "parsers/facts/text.h"
#include "parsers/rulebook/pattern.h"
#include "rulegen/ids.h"

namespace topotriage {
namespace {

// Routine, whatever words it has and however the BMC rates it.
constexpr std::string_view routine_bmc_record =
    R"(^(?:System Firmware Progress|System Firmwares? (?:#|[^E])|OEM|Unknown|Physical Security|Session Audit))"
    R"(|chassis (?:is open|intrusion)|\| S?XID 0\b|ThrottleReason|InternalFailure|\| OpenBMC\.[\d.]+$)"
    R"(|\| (?:State |Predictive Failure )Deasserted|\[(?:LAN|ROT|SA)-\d+\]|\| SXID \d+ (?:Severity|Data) )"
    R"(|\| (?:Transition to (?:OK|Running)|Limit Not Exceeded|Device (?:Present|Enabled)|\w+ of image ))"
    R"(|^(?:Temperature|\w*Temp)[^|]*\|.*(?:Lower|low threshold))";

// The first that fits counts.
const std::vector<BmcMeaning>& bmc_meanings() {
  using enum BmcTopic;
  using enum Severity;
  // clang-format off
  static const std::vector<BmcMeaning> meanings = {
      // An HGX baseboard
      {R"(Driver Event Message \| \W*(S?XID \d+))", {}, warning, driver_error, ""},
      {R"(GPU.* (?:Memory|SRAM) \| (?:(?:Un)?contained|Uncorrectable) ECC)", code::gpu_memory_uncorrectable, error, moment,
       "A GPU's memory had an uncorrectable error"},
      {R"(PowerGood \| Abnormal Power Change)", code::gpu_power_fault, error, moment,
       "A voltage regulator on the GPU baseboard failed"},
      {R"(PCIe \| Abnormal Speed Change)", code::pcie_link_speed_degraded, warning, moment, "A PCIe link lost speed"},
      {R"(PCIe \| Abnormal Width Change)", code::pcie_link_width_degraded, warning, moment, "A PCIe link lost lanes"},
      {R"(Firmware \| (?:Boot Complete Failure|Secure Boot Failure|SPI Flash Error))", code::gpu_firmware_fault, error, moment,
       "Firmware on the GPU baseboard did not start"},
      {R"(\| The state of resource '?\w*GPU\w*'? has changed to '?Absent|^\w*GPU\w* \| Absent)", code::gpu_missing, error, moment,
       "A GPU is absent from its baseboard"},
      {R"(Temp.* has exceeded error threshold)", code::host_cooling_fault, warning, moment, "A part got too hot"},

      // Memory, CPUs and buses
      {R"(^Memory.*\|.*(?:Uncorrectable|Parity|Device Disabled)|Uncorrectable (?:ECC|memory)|Multi-bit memory error)",
       code::host_memory_uncorrectable, error, moment, "The host's memory had an uncorrectable error"},
      {R"(Correctable (?:ECC|memory).*(?:limit reached|logging disabled|rate exceeded|threshold exceeded))",
       code::host_memory_errors, warning, moment, "ECC corrected more memory errors than the BMC logs"},
      {R"(Correctable (?:ECC|memory))", code::host_memory_errors, info, moment, "ECC corrected errors in the host's memory"},
      {R"(\bIERR\b|\bCATERR\b|Uncorrectable machine check|^Processor.*\| Machine Check Exception|machine check error (?:was )?detected)",
       code::host_machine_check, error, moment, "A CPU had an error that it could not correct"},
      {R"(Bus (?:Fatal|Uncorrectable) Error|PCI [SP]ERR|Fatal NMI|fatal (?:IO )?error was detected on a component|Uncorrectable PCI Express Error)",
       code::pcie_uncorrected_error, warning, moment, "A PCIe device or link had an uncorrected error"},
      {R"(Bus Correctable error)", code::pcie_corrected_errors, info, moment, "A PCIe link corrected errors"},
      {R"(Bus Degraded)", code::pcie_link_width_degraded, warning, moment, "A PCIe link came up narrower or slower than it should"},

      // Cooling
      {R"(Thermal Trip)", code::host_cooling_fault, warning, moment, "A part got so hot that it was shut off"},
      {R"(^Processor.*\|.*Throttled|Critical Overtemperature)", code::host_cooling_fault, warning, state,
       "A CPU or a DIMM was slowed down for heat"},
      {R"((?:^Fan|\bFans?\b|Cooling).*(?:Redundancy (?:is )?(?:Lost|Degraded)|No[nt][- ]Redundant))",
       code::host_cooling_fault, warning, fan_redundancy, "The fans lost their redundancy"},
      {R"(^Fan.*Lower Non-critical|^Temperature.*Upper Non-critical|Temp.*warning high threshold going high)",
       code::host_cooling_fault, info, threshold, "A fan or a temperature neared its limit"},
      {R"(Fan.*(Lower Critical|Lower Non-recoverable|critical low threshold going low|less than the lower critical))",
       code::host_cooling_fault, warning, threshold, "A fan ran too slowly or stopped"},
      {R"(^Fan.*\|.*(?:Failure|Fault)|\bFan (?:\w+ )?(?:Failure|Failed))", code::host_cooling_fault, warning, state, "A fan failed"},
      {R"(Temp.*(Upper Critical|Upper Non-recoverable|critical high threshold going high|greater than the upper critical))",
       code::host_cooling_fault, warning, threshold, "A temperature passed its critical limit"},

      // Power
      {R"(Redundancy (?:is )?(?:Lost|Degraded)|No[nt][- ]Redundant)", code::host_power_fault, warning, power_redundancy,
       "The power supplies lost their redundancy"},
      {R"(^Power Unit.*\|.*(AC lost|input lost|Failure detected|control failure))", code::host_power_fault, warning, power_unit,
       "The server lost its power"},
      {R"(AC lost|AC out-of-range|input lost|input out-of-range|Input Power Loss|power input for power supply \d+ is lost|Supply.* lost input)",
       code::host_power_fault, warning, supply_input, "A power supply lost its input"},
      {R"((?:Power Supply|\bPSU?[ _]?\d).*(Failure detected|Predictive failure|Config(?:uration)? Error|\bfailed|General Failure))",
       code::host_power_fault, warning, supply, "A power supply reported a fault"},
      {R"(^(?:Battery|Voltage[^|]*BAT).*\|.*(?:Critical|Non-recoverable|Low|Failed))", code::host_power_fault, info, threshold,
       "The board's battery is low"},
      {R"(^(?:Voltage|Current).*\|.*Non-critical)", code::host_power_fault, info, threshold, "A voltage or a current neared its limit"},
      {R"(^(?:Voltage|Current).*\|.*?((?:Upper |Lower )?(?:Critical|Non-recoverable))(?: -|$| going| threshold| high threshold going high| low threshold going low))",
       code::host_power_fault, warning, threshold, "A voltage or a current left its range"},

      // The rest
      {R"(Drive Fault|^Drive.*\|.*(Predictive Failure|In Failed Array)|Fault detected on drive)", code::host_storage_error, warning, state,
       "A drive has failed, or is about to"},
      {R"(Run-time critical stop|runtime critical stop)", code::host_kernel_crash, warning, moment, "The operating system crashed"},
      {R"(^Watchdog.*\|.*(?:Hard reset|Power cycle|Timer expired))", code::host_lockup, warning, moment,
       "The host stopped answering the BMC's watchdog"},
      {R"(\| (?:Log full|SEL Full))", code::unexplained_error, info, state, "The BMC's log is full, so later events are lost"},
      {R"(\|.*\b(?:fail(?:ed|ure)|fault|error|critical|non-recoverable)\b)", code::unexplained_error, info, state,
       "No rule knows this event"},
  };
  // clang-format on
  return meanings;
}

Pattern pattern_in_any_case(std::string_view expression) {
  return Pattern(fmt::format("(?i){}", expression));
}

std::string subject_of_bmc_record(const BmcRecord& record) {
  return fmt::format("{} | {}", record.sensor, record.text);
}

}  // namespace

std::optional<BmcMatch> find_bmc_meaning(const BmcRecord& record) {
  static const Pattern routine = pattern_in_any_case(routine_bmc_record);
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> all;
    for (const BmcMeaning& meaning : bmc_meanings()) {
      all.push_back(pattern_in_any_case(meaning.pattern));
    }
    return all;
  }();
  const std::string subject = subject_of_bmc_record(record);
  if (routine.matches(subject)) {
    return std::nullopt;
  }
  for (size_t row = 0; row < patterns.size(); ++row) {
    if (const auto found = patterns[row].find(subject)) {
      return BmcMatch{&bmc_meanings()[row], to_lower((*found)[1])};
    }
  }
  return record.is_critical ? std::optional(BmcMatch{&bmc_meanings().back()}) : std::nullopt;
}

BmcEnding find_bmc_ending(const BmcRecord& record) {
  static const Pattern redundant =
      pattern_in_any_case(R"(Fully Redundant|(?:are|is|Supplies|Fans) redundant)");
  static const Pattern fans = pattern_in_any_case(R"(\bFans?\b|Cooling)");
  static const Pattern first_power = pattern_in_any_case(R"(AC Power on)");
  static const Pattern power_on = pattern_in_any_case(R"(Initiated by power up|S0/G0)");
  static const Pattern part_is_good = pattern_in_any_case(
      R"(\| Within its limits|^Power Supply.*\| Presence detected|Power Supply Installed|has been restored|operating normally)"
      R"(|is within range|high threshold going low|low threshold going high)");
  const std::string subject = subject_of_bmc_record(record);
  // OpenBMC deasserts with the text of the recovery; the others repeat that of the fault.
  if (part_is_good.matches(subject) && (record.is_asserted || !contains(record.text, "Presence"))) {
    return BmcEnding::its_part;
  }
  if (!record.is_asserted) {
    return BmcEnding::nothing;
  }
  if (redundant.matches(subject) && !contains(record.text, "Non-")) {
    return fans.matches(subject) ? BmcEnding::fan_redundancy : BmcEnding::power_redundancy;
  }
  if (first_power.matches(subject)) {
    return BmcEnding::all_supplies;
  }
  return power_on.matches(subject) ? BmcEnding::outage : BmcEnding::nothing;
}

std::string part_in_bmc_record(const BmcRecord& record) {
  static const Pattern part = pattern_in_any_case(
      R"((\w+) sensor crossed|(?:^|[\s(@',])((?:(?:P|CPU)\d[-_ ])?DIMM[-_ ]?[A-Z]{0,2}\d+\w*(?:\(CPU\d\))?|Processor \d,? (?:DIMM|Memory Module) \d+)"
      R"(|(?:HGX_)?(?:GPU_SXM|GPU|NVSwitch)_\d+\b|PSU?[ _]?\d+(?: ?Fan ?\d*)?\b|power supply \d+\b))");
  for (const std::string* text : {&record.text, &record.sensor}) {
    if (const auto found = part.find(*text)) {
      return fmt::format("{}{}", (*found)[1], (*found)[2]);
    }
  }
  return record.sensor;
}

}  // namespace topotriage
