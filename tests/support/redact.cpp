#include "tests/support/redact.h"

#include <nlohmann/json.hpp>

#include "analyzer/report/json_report.h"
#include "parsers/bundle/gzip_stream.h"
#include "parsers/redact/redactor.h"

namespace topotriage {
namespace {

// Whether each of these is known still counts.
void blank_identifiers(nlohmann::json& value) {
  static const std::set<std::string> keys = {"host",     "uuid",    "serial",  "cluster_uuid",
                                             "labels",   "variant", "message", "fix",
                                             "commands", "source",  "text"};
  if (!value.is_structured()) {
    return;
  }
  for (const auto& entry : value.items()) {
    if (keys.contains(entry.key())) {
      entry.value() = entry.value().size();
    } else {
      blank_identifiers(entry.value());
    }
  }
}

nlohmann::json report_without_identifiers(const Facts& facts) {
  nlohmann::json report = nlohmann::json::parse(json_report(diagnose(build_machine(facts))));
  report.erase("sources");
  blank_identifiers(report);
  return report;
}

Files unpack_copy(std::string_view packed) {
  const OnError on_error = [](ErrorType /*type*/, const std::string& message) { FAIL_CHECK(message); };
  MemoryStream stream(packed);
  const auto tar = open_gzip(stream, on_error);
  ArchiveReader archive(*tar, Packing::tar, on_error);
  Files files;
  while (const std::optional<ArchiveEntry> entry = archive.next_entry()) {
    std::string& content = files[entry->member.path] = entry->member.link_target;
    for (auto block = archive.read_block(on_error); !block.empty(); block = archive.read_block(on_error)) {
      content += block;
    }
  }
  return files;
}

}  // namespace

RedactedCopy redact_files(const Files& files) {
  Redactor redactor;
  RedactedCopy copy{.original = redactor.read([&](InputReader& reader) { read_files(files, reader); })};
  std::string packed;
  redactor.write([&](std::string_view bytes) { packed += bytes; });
  copy.facts = facts_of_files({{"copy.tar.gz", packed}});
  copy.files = unpack_copy(packed);
  for (const auto& [path, content] : copy.files) {
    copy.bytes.append(path).append("\n").append(content);
  }
  for (const PciListing& listing : copy.facts.pci.listings) {
    for (const PciFunction& function : listing.functions) {
      copy.bytes += function.vpd_bytes ? *function.vpd_bytes : "";
    }
  }
  const auto changes =
      nlohmann::json::diff(report_without_identifiers(copy.original), report_without_identifiers(copy.facts));
  CHECK_MESSAGE(changes.empty(), changes.dump());
  return copy;
}

RedactedCopy redact_text(std::string_view text) {
  return redact_files({{"input.txt", std::string(text)}});
}

}  // namespace topotriage
