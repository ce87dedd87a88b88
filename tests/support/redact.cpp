#include "tests/support/redact.h"

#include <algorithm>

#include "analyzer/pipeline/analyze.h"
#include "analyzer/report/json_report.h"
#include "parsers/bundle/gzip_stream.h"
#include "parsers/facts/text.h"
#include "parsers/redact/redactor.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// The lines of the JSON report, but for identifiers and wording. Whether one of those is null still counts.
std::vector<std::string> report_without_identifiers(const Facts& facts) {
  static const Pattern differing(
      R"re(^ *"(host|uuid|(?:gpu\d+\.)?serial|cluster_uuid|imex_nodes|nvidia\.com/\S+|variant|message|fix|source|text)": ")re");
  Diagnosis diagnosis = analyze(facts);
  diagnosis.machine.sources.clear();
  for (Diagnosis& host : diagnosis.hosts) {
    host.machine.host.name = host.machine.host.name ? std::optional<std::string>("named") : std::nullopt;
  }
  if (diagnosis.machine.host.name) {
    diagnosis.machine.host.name = "named";
  }
  const auto hide = [](HostName& host) { host = host.empty() ? "" : "named"; };
  for (Finding& finding : diagnosis.findings) {
    hide(finding.host);
  }
  if (diagnosis.job) {
    std::ranges::for_each(diagnosis.job->hosts, hide);
    std::ranges::for_each(diagnosis.job->suspects, hide);
    for (JobMoment& moment : diagnosis.job->account) {
      std::ranges::for_each(moment.hosts, hide);
    }
    diagnosis.job->id.clear();  // which a file's name may give
  }
  const std::string report = json_report(diagnosis);
  std::vector<std::string> lines;
  for (const std::string_view line : split(report, '\n')) {
    lines.emplace_back(differing.matches(line) ? before(line, ":") : line);
  }
  return lines;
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
  redactor.write(names_of_hosts(analyze(copy.original)), [&](std::string_view bytes) { packed += bytes; });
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
  const std::vector<std::string> expected = report_without_identifiers(copy.original);
  const std::vector<std::string> actual = report_without_identifiers(copy.facts);
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  CHECK((found == actual.end() ? "" : *found) == (wanted == expected.end() ? "" : *wanted));
  return copy;
}

RedactedCopy redact_text(std::string_view text) {
  return redact_files({{"input.txt", std::string(text)}});
}

}  // namespace topotriage
