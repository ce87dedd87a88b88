#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

const std::string& sound_dump() {
  static const std::string dump = machine_as_text("include gb200-cx7", generator::Form::dump);
  return dump;
}

constexpr size_t functions_in_dump = 24;

}  // namespace

TEST_CASE("a dump is read pretty, on one line, and inside prose") {
  std::string one_line = sound_dump();
  std::erase(one_line, '\n');
  for (const std::string& text :
       {sound_dump(), one_line, "Here it is:\n```json\n" + sound_dump() + "```\nThanks\n"}) {
    const Diagnosis diagnosis = diagnose_text(text);
    CHECK(diagnosis.machine.pci.devices.size() == functions_in_dump);
    CHECK(diagnosis.verdict == Verdict::clean);
    const PciDevice& nic = device_at(diagnosis.machine, "0000:03:00.0");
    CHECK(nic.config_bytes->size() == 4096);
    CHECK(nic.vpd_field("SN"));
    CHECK(nic.rdma_names == std::vector<std::string>{"mlx5_0"});
  }
}

TEST_CASE("a dump that is cut anywhere is never clean, and raises no alarm") {
  for (size_t size = 1; size < sound_dump().rfind(']'); size += 293) {
    CAPTURE(size);
    const Diagnosis diagnosis = diagnose_text(sound_dump().substr(0, size));
    CHECK(diagnosis.verdict == Verdict::inconclusive);
    CHECK((size < 200 || has_error(diagnosis.machine.errors, ErrorType::input_truncated)));
  }
}

TEST_CASE("one bad item in a dump is named, and the rest is read") {
  const std::vector<std::pair<std::string_view, std::string_view>> damage = {
      {R"("config": ")", R"("config": "!)"},
      {R"("modalias": "pci:)", R"("modalias": "usb:)"},
      {R"("numa_node": 1)", R"("numa_node": "one")"},
      {R"(0002:03:00.0")", R"(0002:03:00.0)"},
      {R"(0002:02:00.0/0002:03:00.0")", R"(0002:02:00.0")"},
      {"},\n    {", "}, 42,\n    {"},
      {"},\n    {", ",\n    {"},
  };
  for (const auto& change : damage) {
    CAPTURE(std::string(change.second));
    const Diagnosis diagnosis = diagnose_text(replace_first(sound_dump(), change.first, change.second));
    CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
    CHECK(diagnosis.machine.pci.devices.size() >= functions_in_dump - 1);
    CHECK(diagnosis.machine.gpus.all.size() == 4);
    CHECK(diagnosis.verdict == Verdict::inconclusive);
  }
}

TEST_CASE("another JSON list is no dump") {
  CHECK_FALSE(facts_of("[\n{\n\"name\": \"x\"\n}\n]\n").anything_recognized());
}

}  // namespace topotriage
