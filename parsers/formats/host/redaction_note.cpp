// The note in a redacted copy, with tabs between fields.
#include "parsers/formats/host/redaction_note.h"

#include <algorithm>
#include <set>

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

constexpr std::string_view redaction_note_sample =
    "topotriage-redacted\t1\n"
    "error\tinput-corrupt\tdmesg.txt.gz\tthe checksum does not match\n"
    "suspect\tdmesg.txt.gz\n";

std::string as_note_field(std::string text) {
  std::ranges::replace_if(text, is_space, ' ');
  return text;
}

class RedactionNoteParser : public PathParser {
 public:
  explicit RedactionNoteParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    return path_ends_with(member.path, redaction_note_name) ? Claim::content : Claim::none;
  }

  void read(const Member& member, std::string_view content) override {
    const std::string folder = member.source.substr(0, member.source.rfind('/') + 1);
    for (const std::string_view line : split(content, '\n')) {
      const std::vector<std::string_view> fields = split(line, '\t');
      if (fields.size() == 4 && fields[0] == "error") {
        facts_.add_error({parse_error_type(fields[1]).value_or(ErrorType::input_corrupt),
                          folder + std::string(fields[2]), std::string(fields[3])});
      } else if (fields.size() == 2 && fields[0] == "suspect" &&
                 facts_.has_room_for_record(note_.suspect_sources.size(), member.source)) {
        note_.suspect_sources.push_back(folder + std::string(fields[1]));
      }
    }
  }

  // Only now are all sources known.
  void finish() override { note_.add_to(facts_); }

 private:
  Facts& facts_;
  RedactionNote note_;
};

}  // namespace

std::string RedactionNote::text() const {
  std::string text = "topotriage-redacted\t1\n";
  for (const InputError& error : errors) {
    text += fmt::format("error\t{}\t{}\t{}\n", to_string(error.type), as_note_field(error.source),
                        as_note_field(error.message));
  }
  for (const std::string& source : suspect_sources) {
    text += fmt::format("suspect\t{}\n", as_note_field(source));
  }
  return text;
}

void RedactionNote::add_to(Facts& facts) const {
  for (const InputError& error : errors) {
    facts.add_error(error);
  }
  const std::set<std::string_view> suspects(suspect_sources.begin(), suspect_sources.end());
  for (Source& source : facts.sources) {
    source.is_suspect = source.is_suspect || suspects.contains(source.name);
  }
}

Format redaction_note_format() {
  return {.name = "redaction note",
          .sample = redaction_note_sample,
          .sample_path = redaction_note_name,
          .by_path = make_path_parser<RedactionNoteParser>};
}

}  // namespace topotriage
