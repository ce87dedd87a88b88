#include "parsers/redact/redactor.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/host/redaction_note.h"
#include "parsers/redact/attribute_files.h"
#include "parsers/redact/leak_check.h"
#include "parsers/redact/path_renamer.h"
#include "parsers/redact/text_rewriter.h"

namespace topotriage {
namespace {

// The errors of the original that the copy does not raise by itself. One of the same source is the likeliest
// twin, but a listing's source may be named in another way once it has moved.
std::vector<InputError> errors_not_repeated(std::vector<InputError> original,
                                            std::vector<InputError> repeated) {
  for (const bool needs_same_source : {true, false}) {
    std::erase_if(original, [&](const InputError& error) {
      const auto twin = std::ranges::find_if(repeated, [&](const InputError& other) {
        return other.type == error.type &&
               (needs_same_source ? other.source == error.source : other.message == error.message);
      });
      if (twin == repeated.end()) {
        return false;
      }
      repeated.erase(twin);
      return true;
    });
  }
  return original;
}

// The second pass. Each member is also read as the analyzer will read it. Nothing is packed until all is
// searched.
class CopyWriter {
 public:
  CopyWriter(const Facts& original, std::string_view input_path, Scrubber& scrubber)
      : original_(original),
        input_path_(input_path),
        scrubber_(scrubber),
        renamer_(scrubber, original.host),
        copy_{.limits = original.limits} {}

  void prepare(const std::vector<KeptMember>& members, Spool& input) {
    for (const KeptMember& kept : members) {
      if (kept.member.type == Member::Type::file) {
        kept_files_.insert(kept.member.path);
      }
    }
    for (const KeptMember& kept : members) {
      if (kept.is_text) {
        write_text(kept, input);
      } else {
        write_claimed(kept, input);
      }
    }
    router_.finish();
    write_note();
  }

  // In words, the first replaced value that the copy still holds.
  std::optional<std::string> find_leak(const LeakCheck& check) {
    for (const auto& [member, extent] : prepared_) {
      if (const auto kind = check.find_in(member.path + "\n" + member.link_target)) {
        return fmt::format("{} in the name of a file", count_in_words(*kind, 1));
      }
      SpoolStream content(contents_, extent);
      if (const auto kind = check.find_in(content)) {
        return fmt::format("{} in {}", count_in_words(*kind, 1), member.path);
      }
    }
    return std::nullopt;
  }

  Facts pack(const ByteSink& sink) && {
    TarWriter tar(sink);
    for (const auto& [member, extent] : prepared_) {
      SpoolStream content(contents_, extent);
      tar.add(member, content, extent.size);
    }
    tar.close();
    return std::move(copy_);
  }

 private:
  // The folders above a file that was given by itself are no part of the input.
  std::string_view within_input(std::string_view source) const {
    if (input_path_ == "-" && source == "standard input") {
      return "input.txt";
    }
    // What was packed is plain text now, unless that name is taken.
    for (const std::string_view packing : {".gz", ".xz", ".zst", ".bz2"}) {
      const std::string_view plain = source.substr(0, source.rfind('.'));
      if (source.ends_with(packing) && !plain.ends_with(".tar") && !kept_files_.contains(plain)) {
        return source == input_path_ ? base_name(plain) : plain;
      }
    }
    const bool is_kernel_file = contains(source, "proc/") || contains(source, "sys/");
    return source == input_path_ && !is_kernel_file ? base_name(source) : source;
  }

  void write_text(const KeptMember& kept, Spool& input) {
    const std::string folder = kept.member.path.substr(0, kept.member.path.rfind('/') + 1);
    const uint64_t start = contents_.size();
    rewrite_text(kept, input, contents_, scrubber_,
                 [&](std::string_view path) { return kept_files_.contains(folder + std::string(path)); });
    Member member{.path = renamer_.rename(within_input(kept.member.path))};
    member.source = member.path;
    prepared_.emplace_back(member, contents_.extent_from(start));
    SpoolStream to_read(contents_, contents_.extent_from(start));
    if (!router_.route_by_path(member, to_read)) {
      router_.route_by_content(member, to_read);
    }
  }

  void write_claimed(const KeptMember& kept, Spool& input) {
    Member member{.type = kept.member.type,
                  .path = renamer_.rename_kernel_path(within_input(kept.member.path)),
                  .link_target = renamer_.rename_link_target(kept.member.link_target)};
    member.source = member.path;
    const std::string content =
        kept.content.size == 0
            ? ""
            : redact_attribute_file(kept.member.source, input.read(kept.content), scrubber_);
    add_member(member, content);
    MemoryStream to_read(content);
    router_.route_by_path(member, to_read);
  }

  void write_note() {
    std::vector<InputError> errors;
    errors.reserve(original_.errors.size());
    for (const InputError& error : original_.errors) {
      errors.push_back({error.type, renamer_.rename_kernel_path(within_input(error.source)),
                        scrubber_.scrub(error.message)});
    }
    RedactionNote note{.errors = errors_not_repeated(std::move(errors), copy_.errors)};
    for (const Source& source : original_.sources) {
      if (source.is_suspect && !source.formats.empty()) {
        note.suspect_sources.push_back(renamer_.rename(within_input(source.name)));
      }
    }
    note.add_to(copy_);
    add_member({.path = std::string(redaction_note_name)}, note.text());
  }

  void add_member(const Member& member, std::string_view content) {
    const uint64_t start = contents_.size();
    contents_.append(content);
    prepared_.emplace_back(member, contents_.extent_from(start));
  }

  const Facts& original_;
  std::string_view input_path_;
  Scrubber& scrubber_;
  PathRenamer renamer_;
  Spool contents_;
  std::vector<std::pair<Member, Extent>> prepared_;
  std::set<std::string_view> kept_files_;
  Facts copy_;
  Router router_{copy_};
};

}  // namespace

Redactor::Redactor(ReadOptions options) : options_(std::move(options)) {
  options_.observer = &kept_;
}

const Facts& Redactor::read_path(const std::string& path) {
  input_path_ = path;
  return read([&](InputReader& reader) { reader.read_path(path); });
}

const Facts& Redactor::read(const std::function<void(InputReader&)>& read) {
  InputReader reader(options_);
  read(reader);
  original_ = reader.finish();
  return original_;
}

Facts Redactor::write(const std::vector<std::string>& hosts, const ByteSink& sink) {
  scrubber_.number_hosts(hosts);
  scrubber_.learn_facts(original_);

  // A value that only its shape gave away may stand elsewhere in another shape. The second try knows it.
  std::optional<std::string> leak;
  for (int tries = 0; tries < 2; ++tries) {
    CopyWriter writer(original_, input_path_, scrubber_);
    writer.prepare(kept_.members(), spool_);
    const LeakCheck check(scrubber_.pseudonyms());
    leak = writer.find_leak(check);
    if (!leak) {
      values_not_searched_ = check.values_not_searched();
      return std::move(writer).pack(sink);
    }
    scrubber_.learn_replaced();
  }
  throw Failure(ErrorType::output_failed,
                fmt::format("the copy would still hold {}, so it was not written", *leak));
}

RedactionSummary Redactor::summary() {
  const auto is_file = [](const KeptMember& kept) { return kept.member.type == Member::Type::file; };
  return {.replaced = scrubber_.pseudonyms().counts(),
          .values_not_searched = values_not_searched_,
          .files_kept = static_cast<uint64_t>(std::ranges::count_if(kept_.members(), is_file)),
          .lines_read = kept_.lines_read(),
          .lines_used = kept_.lines_used()};
}

}  // namespace topotriage
