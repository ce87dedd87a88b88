// Raw config space as sosreport saves it: proc/bus/pci/19/00.0, or proc/bus/pci/0008:06/00.0.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/pci/config_space.h"

namespace topotriage {
namespace {

constexpr std::string_view proc_bus_pci_sample = {"\xde\x10\x30\x23\x06\x04\x10\x00\xa1\x00\x02\x03", 12};

constexpr std::string_view proc_bus_pci_folder = "proc/bus/pci/";

std::optional<Address> address_in_proc_path(std::string_view path) {
  const std::string_view rest = after(path, proc_bus_pci_folder);
  return contains(rest, ".") ? parse_address(fmt::format("{}:{}", before(rest, "/"), after(rest, "/")))
                             : std::nullopt;
}

class ProcBusPciParser : public PathParser {
 public:
  explicit ProcBusPciParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    if (!contains(member.path, proc_bus_pci_folder)) {
      return Claim::none;
    }
    return member.type == Member::Type::file && address_in_proc_path(member.path) ? Claim::content
                                                                                  : Claim::name;
  }

  void read(const Member& member, std::string_view content) override {
    const std::optional<Address> address = address_in_proc_path(member.path);
    const std::string folder = fmt::format("{}proc/bus/pci", before(member.source, proc_bus_pci_folder));
    if (!address || !facts_.has_room_for_record(facts_.pci.function_count, folder)) {
      return;
    }
    ++facts_.pci.function_count;
    const Evidence origin{member.source, std::nullopt, fmt::format("config space of {}", *address)};
    functions_by_folder_[folder].push_back(decode_config_space(*address, content, origin));
  }

  void finish() override {
    for (auto& [folder, functions] : functions_by_folder_) {
      PciListing listing{PciFormat::proc_bus_pci, folder, true, true, false, std::move(functions)};
      for (const PciFunction& function : listing.functions) {
        // A bridge that cannot be read hides which buses are below it.
        listing.is_whole = listing.is_whole && function.class_code;
      }
      report_unprivileged_config(listing, facts_);
      facts_.pci.listings.push_back(std::move(listing));
    }
  }

 private:
  Facts& facts_;
  std::map<std::string, std::vector<PciFunction>> functions_by_folder_;
};

}  // namespace

Format proc_bus_pci_format() {
  return {.name = "PCI config space",
          .sample = proc_bus_pci_sample,
          .sample_path = "proc/bus/pci/19/00.0",
          .by_path = make_path_parser<ProcBusPciParser>};
}

}  // namespace topotriage
