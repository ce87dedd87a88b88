#include "parsers/redact/redactor.h"

#include <algorithm>

#include "parsers/facts/text.h"
#include "parsers/formats/host/redaction_note.h"
#include "parsers/redact/attribute_files.h"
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

// The second pass. Each member is also read as the analyzer will read it.
class CopyWriter {
 public:
  CopyWriter(const Facts& original, std::string_view input_path, Scrubber& scrubber, const ByteSink& sink)
      : original_(original),
        input_path_(input_path),
        scrubber_(scrubber),
        renamer_(scrubber, original.host),
        tar_(sink),
        copy_{.limits = original.limits} {}

  Facts write(const std::vector<KeptMember>& members, Spool& input) && {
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
    tar_.close();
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
    text_.drop_from(0);
    rewrite_text(kept, input, text_, scrubber_,
                 [&](std::string_view path) { return kept_files_.contains(folder + std::string(path)); });
    Member member{.path = renamer_.rename(within_input(kept.member.path))};
    member.source = member.path;
    SpoolStream to_pack(text_, text_.extent_from(0));
    SpoolStream to_read(text_, text_.extent_from(0));
    tar_.add(member, to_pack, text_.size());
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
    MemoryStream to_pack(content);
    MemoryStream to_read(content);
    tar_.add(member, to_pack, content.size());
    router_.route_by_path(member, to_read);
  }

  void write_note() {
    std::vector<InputError> errors;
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
    const std::string text = note.text();
    MemoryStream content(text);
    tar_.add({.path = std::string(redaction_note_name)}, content, text.size());
  }

  const Facts& original_;
  std::string_view input_path_;
  Scrubber& scrubber_;
  PathRenamer renamer_;
  TarWriter tar_;
  Spool text_;  // a tar's header needs the size first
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
  scrubber_.learn_facts(original_);
  return original_;
}

Facts Redactor::write(const ByteSink& sink) {
  return CopyWriter(original_, input_path_, scrubber_, sink).write(kept_.members(), spool_);
}

RedactionSummary Redactor::summary() {
  const auto is_file = [](const KeptMember& kept) { return kept.member.type == Member::Type::file; };
  return {.replaced = scrubber_.pseudonyms().counts(),
          .files_kept = static_cast<uint64_t>(std::ranges::count_if(kept_.members(), is_file)),
          .lines_read = kept_.lines_read(),
          .lines_used = kept_.lines_used()};
}

}  // namespace topotriage
