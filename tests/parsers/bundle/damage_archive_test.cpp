#include "parsers/facts/text.h"
#include "tests/support/damage.h"
#include "tests/support/kernel_samples.h"

namespace topotriage {
namespace {

using fuzz::archive_of;
using fuzz::compressed;

// Two logs, so that an archive has a place between its entries. Each Xid is a sign that its log was read.
Files two_logs() {
  return {{"a.log", xid_line(10, "3b", 79, "GPU has fallen off the bus.")},
          {"b.log", xid_line(20, "4c", 48)}};
}

// By file name.
Files packed_logs() {
  const std::string tar = archive_of(two_logs(), Packing::tar);
  const std::string log = two_logs().at("a.log") + two_logs().at("b.log");
  Files packed = {{"logs.tar", tar}, {"logs.zip", archive_of(two_logs(), Packing::zip)}};
  const std::map<std::string, Packing> filters = {
      {"gz", Packing::gzip}, {"bz2", Packing::bzip2}, {"xz", Packing::xz}, {"zst", Packing::zstd}};
  for (const auto& [ending, filter] : filters) {
    packed["logs.tar." + ending] = compressed(tar, filter);
    packed["kern.log." + ending] = compressed(log, filter);
  }
  return packed;
}

// The sound file beside it must not make the damaged one pass.
Facts facts_beside_sound_file(const std::string& name, const std::string& bytes) {
  return facts_of_files({{name, bytes}, {"sound.txt", dmesg_line(0, driver_load_message)}});
}

bool reports_damage(const Facts& facts) {
  return has_error(facts.errors, ErrorType::input_truncated) ||
         has_error(facts.errors, ErrorType::input_corrupt);
}

std::vector<std::string> event_lines(const Facts& facts) {
  std::vector<std::string> lines;
  const LogFacts logs = all_logs(facts);
  lines.reserve(logs.events.size());
  for (const LogEvent& event : logs.events) {
    lines.push_back(event.first.evidence.text);
  }
  return lines;
}

TEST_CASE("an archive of any kind that is cut anywhere is a typed error") {
  for (const auto& file : packed_logs()) {
    const auto& [name, whole] = file;
    CAPTURE(file.first);
    const Facts sound = facts_beside_sound_file(name, whole);
    REQUIRE(sound.errors.empty());
    REQUIRE(all_logs(sound).events.size() >= 2);
    for (const size_t size : places_to_damage(whole.size())) {
      CAPTURE(size);
      CHECK(reports_damage(facts_beside_sound_file(name, whole.substr(0, size))));
    }
  }
}

TEST_CASE("a flipped bit in an archive is a typed error, unless it changes nothing") {
  Files checksummed = packed_logs();
  // tar has no checksum of its data, and libarchive writes zstd without one.
  std::erase_if(checksummed,
                [](const auto& file) { return file.first == "logs.tar" || file.first.ends_with("zst"); });
  for (const auto& file : checksummed) {
    const auto& [name, whole] = file;
    CAPTURE(file.first);
    const std::vector<std::string> sound = event_lines(facts_beside_sound_file(name, whole));
    for (const size_t position : places_to_damage(whole.size())) {
      CAPTURE(position);
      const Facts facts = facts_beside_sound_file(name, with_flipped_bit(whole, position));
      CHECK((!facts.errors.empty() || event_lines(facts) == sound));
    }
  }
}

TEST_CASE("each byte of a gzip trailer is checked, and the sources inside become suspect") {
  const std::string whole = packed_logs().at("logs.tar.gz");
  for (size_t position = whole.size() - 8; position < whole.size(); ++position) {
    const Machine machine = build_machine(facts_of_files({{"x", with_flipped_bit(whole, position)}}));
    CHECK(has_error(machine.errors, ErrorType::input_corrupt));
    CHECK(machine.is_damaged("x/a.log"));
  }
}

TEST_CASE("a damaged tar header is a typed error, and the entries after it are read") {
  const std::string whole = packed_logs().at("logs.tar");
  for (const size_t position : {0, 124, 152, 257}) {
    CAPTURE(position);
    const Diagnosis diagnosis = diagnose_files({{"x", with_flipped_bit(whole, position)}});
    CHECK(has_error(diagnosis.machine.errors, ErrorType::input_corrupt));
    CHECK(has_finding(diagnosis, "gpu-memory-uncorrectable"));
  }
}

TEST_CASE("a zeroed tar header is not the end of the archive") {
  std::string tar = packed_logs().at("logs.tar");
  CHECK(facts_of(tar + std::string(4096, '\0')).errors.empty());
  tar.insert(1024, 1024, '\0');
  CHECK(has_error(facts_of(tar).errors, ErrorType::input_corrupt));
}

TEST_CASE("what comes before a cut is analyzed") {
  const std::string log = two_logs().at("a.log") + quiet_boot();
  const Files files = {{"a.log", log}, {"b.bin", random_bytes(200'000, 1)}};
  const std::string tar = archive_of(files, Packing::tar);
  for (const std::string& whole :
       {tar, archive_of(files, Packing::zip), compressed(tar, Packing::gzip), compressed(tar, Packing::bzip2),
        compressed(tar, Packing::xz), compressed(tar, Packing::zstd)}) {
    CAPTURE(static_cast<int>(packing_of(whole)));
    const Diagnosis diagnosis = diagnose_text(std::string_view(whole).substr(0, whole.size() - 5000));
    CHECK(has_error(diagnosis.machine.errors, ErrorType::input_truncated));
    CHECK(has_finding(diagnosis, "gpu-off-bus"));
  }
}

TEST_CASE("all gzip members after a damaged one are read") {
  const std::string first = compressed("lost\n", Packing::gzip);
  std::string rest;
  for (const char* bus : {"1a", "2b", "3c", "4d"}) {
    rest += compressed(xid_line(10, bus, 48), Packing::gzip);
  }
  for (const std::string& damaged : {with_flipped_bit(first, first.size() - 6), first + "mail footer"}) {
    const Facts facts = facts_of(damaged + rest);
    CHECK(has_error(facts.errors, ErrorType::input_corrupt));
    CHECK(all_logs(facts).events.size() == 4);
  }
}

TEST_CASE("damage between two compressed streams is a typed error") {
  for (const Packing filter : {Packing::gzip, Packing::bzip2, Packing::xz, Packing::zstd}) {
    CAPTURE(static_cast<int>(filter));
    const std::string stream = compressed(two_logs().at("a.log"), filter);
    CHECK(facts_of(stream + stream).errors.empty());
    CHECK(reports_damage(facts_of(stream + with_flipped_bit(stream, 0))));
  }
}

TEST_CASE("a zip entry whose header is lost is missed") {
  const std::string zip = packed_logs().at("logs.zip");
  const Facts facts = facts_of(with_flipped_bit(zip, zip.rfind("PK\3\4")));
  CHECK(has_error(facts.errors, ErrorType::input_corrupt));
  CHECK(all_logs(facts).events.size() == 1);
}

TEST_CASE("text that kept the name of its archive is no error") {
  CHECK(facts_of_files({{"kern.log.gz", two_logs().at("a.log")}}).errors.empty());
}

TEST_CASE("empty and random files are unrecognized, and random data behind any magic is a typed error") {
  for (const size_t size : {0, 1, 100, 5000}) {
    const Diagnosis diagnosis = diagnose_text(random_bytes(size, 7));
    CHECK(has_error(diagnosis.machine.errors, ErrorType::input_unrecognized));
    CHECK(diagnosis.verdict == Verdict::inconclusive);
  }
  for (const auto& file : packed_logs()) {
    CAPTURE(file.first);
    CHECK_FALSE(
        facts_beside_sound_file(file.first, file.second.substr(0, 6) + random_bytes(2000, 7)).errors.empty());
  }
}

TEST_CASE("an unfinished escape sequence does not end a file whose lines end in CR") {
  const std::string filler(stream_block_size - 8, 'x');
  const std::string xid(before(two_logs().at("a.log"), "\n"));
  CHECK(has_finding(diagnose_text(filler + "\r\x1b]0;" + std::string(20, 't') + "\r" + xid + "\r"),
                    "gpu-off-bus"));
  CHECK(has_finding(diagnose_text("\x1b]0;title\r" + xid + "\r"), "gpu-off-bus"));
}

}  // namespace
}  // namespace topotriage
