#include "parsers/facts/text.h"
#include "tests/fuzz/targets.h"
#include "tests/support/damage.h"
#include "tests/support/pci_samples.h"

namespace topotriage {
namespace {

// The NIC's narrow link is the sign that the rest of a damaged input was analyzed.
constexpr std::string_view narrow_nic = "set cx7 width=8";

std::string small_dump(std::string_view changes = "") {
  return fuzz::small_machine(generator::Form::dump, changes).at("dump.json");
}

std::string kept_input_named(std::string_view target, const std::string& name) {
  return fuzz::kept_inputs(*std::ranges::find(fuzz::targets(), target, &fuzz::Target::name)).at(name);
}

std::vector<std::string> sound_documents() {
  return {small_dump(), kept_input_named("pci", "hwloc.xml"), kept_input_named("listings", "query.xml")};
}

std::string& sysfs_file(Files& files, std::string_view ending) {
  const auto found =
      std::ranges::find_if(files, [&](const auto& file) { return file.first.ends_with(ending); });
  REQUIRE(found != files.end());
  return found->second;
}

TEST_CASE("a dump or an XML document that is cut anywhere is a typed error") {
  for (const std::string& document : sound_documents()) {
    const std::string_view whole = trim_right(document);
    REQUIRE(diagnose_text(whole).machine.errors.empty());
    for (const size_t size : places_to_damage(whole.size())) {
      CAPTURE(whole.substr(0, size));
      const Diagnosis diagnosis = diagnose_text(whole.substr(0, size));
      CHECK_FALSE(diagnosis.machine.errors.empty());
      CHECK(diagnosis.verdict == Verdict::inconclusive);
    }
  }
}

TEST_CASE("a flipped bit in the config space of a dump fails its checksum") {
  const std::string whole = small_dump();
  const std::string_view config = before(after(whole, "\"config\": \""), "\"");
  const auto start = static_cast<size_t>(config.data() - whole.data());
  // The last four characters of base64 may hold bits that are not used.
  for (const size_t position : places_to_damage(config.size() - 4)) {
    CAPTURE(position);
    const Facts facts = facts_of(with_flipped_bit(whole, start + position));
    const bool is_unchanged =
        facts.errors.empty() && *facts.pci.listings.at(0).functions.at(0).config_bytes ==
                                    *facts_of(whole).pci.listings.at(0).functions.at(0).config_bytes;
    CHECK((is_unchanged || has_error(facts.errors, ErrorType::dump_malformed)));
  }
}

TEST_CASE("a bad or a repeated item in a dump is a typed error, and the rest is analyzed") {
  const std::string dump = small_dump(narrow_nic);
  const std::string first_item = fmt::format("{{{}}},", before(after(dump, "{"), "}"));
  for (const std::string& item :
       {first_item, std::string("{\"realpath\": 7},"), std::string("{\"realpath\": \"/sys\",")}) {
    CAPTURE(item);
    const Diagnosis diagnosis = diagnose_text(replace_first(dump, "[", "[" + item));
    CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
    CHECK(has_finding(diagnosis, "pcie-link-width-degraded"));
  }
}

TEST_CASE("bad config space on a GPU is never clean, and hides no other fault") {
  Files files = fuzz::small_sysfs();
  REQUIRE(diagnose_files(files).verdict == Verdict::clean);
  const std::string config = sysfs_file(files, "14:00.0/config");
  const auto with_bytes = [&](size_t offset, std::string_view bytes) {
    return std::string(config).replace(offset, bytes.size(), bytes);
  };
  const char first_capability = config[0x34];
  const std::vector<std::pair<std::string, ErrorType>> cases = {
      {"", ErrorType::dump_malformed},
      {config.substr(0, 64), ErrorType::privilege_missing},
      {config.substr(0, 64) + std::string(4032, '\0'), ErrorType::privilege_missing},
      {config.substr(0, 300), ErrorType::dump_malformed},
      {std::string(4096, '\0'), ErrorType::dump_malformed},
      {with_bytes(static_cast<uint8_t>(first_capability) + 1U, {&first_capability, 1}),
       ErrorType::dump_malformed},
      {with_bytes(0x102, "\x01\x10"),
       ErrorType::dump_malformed},  // the first extended capability is its own next
  };
  Files narrow = fuzz::small_machine(generator::Form::directory, narrow_nic);
  sysfs_file(files, "13:00.0/config") = sysfs_file(narrow, "13:00.0/config");
  for (size_t i = 0; i < cases.size(); ++i) {
    CAPTURE(i);
    sysfs_file(files, "14:00.0/config") = cases[i].first;
    const Diagnosis diagnosis = diagnose_files(files);
    CHECK(has_error(diagnosis.machine.errors, cases[i].second));
    CHECK(has_finding(diagnosis, "pcie-link-width-degraded"));
  }
  sysfs_file(files, "14:00.0/config") = std::string(4096, '\xff');
  CHECK(has_finding(diagnose_files(files), "gpu-off-bus"));
}

TEST_CASE("bad VPD on a NIC is never clean") {
  Files files = fuzz::small_sysfs();
  std::string& vpd = sysfs_file(files, "13:00.0/vpd");
  const std::string whole = vpd;
  std::vector<std::string> bad = {"\x42" + whole, "\x82\xff\xff" + whole,
                                  std::string("\x90\x04\x00SN\xffx\x78", 8)};
  for (const size_t size : places_to_damage(whole.rfind('\x78'), 4)) {
    bad.push_back(whole.substr(0, size + 1));
  }
  for (const std::string& bytes : bad) {
    CAPTURE(bytes.size());
    vpd = bytes;
    const Diagnosis diagnosis = diagnose_files(files);
    CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
    CHECK(diagnosis.verdict == Verdict::inconclusive);
  }
}

TEST_CASE("a bridge that leads to its own bus is never clean") {
  Files files = fuzz::small_sysfs();
  constexpr size_t secondary_bus = 0x19;
  sysfs_file(files, "11:00.0/config")[secondary_bus] = 0x11;
  const Diagnosis diagnosis = diagnose_files(files);
  CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
  CHECK(diagnosis.verdict == Verdict::inconclusive);
}

TEST_CASE("XML on one long line is read, unless its names would fill the memory") {
  std::string same = "<topology>";
  std::string distinct = same;
  for (int i = 0; i < 6000; ++i) {
    same += "<page/>";
    distinct += fmt::format("<page{}/>", i);
  }
  CHECK(facts_of(same + "</topology>").errors.empty());
  CHECK(has_error(facts_of(distinct + "\n</topology>").errors, ErrorType::dump_malformed));
}

TEST_CASE("an XML comment that never ends costs only the lines that it covers") {
  std::string text = "<topology>\n<!--\n";
  for (int line = 0; line < 100; ++line) {
    text += "and so on\n";
  }
  const Diagnosis diagnosis = diagnose_text(text + small_dump(narrow_nic));
  CHECK(has_error(diagnosis.machine.errors, ErrorType::dump_malformed));
  CHECK(has_finding(diagnosis, "pcie-link-width-degraded"));
}

}  // namespace
}  // namespace topotriage
