#include "parsers/redact/kept_input.h"

#include "parsers/facts/text.h"
#include "parsers/formats/host/redaction_note.h"
#include "parsers/formats/log/journal_json.h"
#include "parsers/redact/attribute_files.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

// When sys/ or a folder below it is the input, sources lack the folders that give an attribute its meaning.
std::string place_of_claimed(const Member& member) {
  static const Pattern kernel_folders(R"((?:^|/)((?:sys/|proc/)(?:(?:devices|bus|class|net)/.*)?)$)");
  const std::string_view path = member.path;
  const auto above = path.ends_with(member.source)
                         ? kernel_folders.find(path.substr(0, path.size() - member.source.size()))
                         : std::nullopt;
  return above ? std::string((*above)[1]) + member.source : member.source;
}

bool is_telling_name(const Member& member) {
  static const Pattern link(R"(/(?:driver|physfn|iommu_group)$|(?:bus/pci/devices|class/infiniband)/[^/]+$)");
  return member.type == Member::Type::link ? link.matches(member.path)
                                           : contains(member.path, "nvidia-caps-imex-channels/");
}

}  // namespace

void KeptInput::on_claimed(const Member& member, std::optional<std::string_view> content) {
  Member placed = member;
  placed.path = place_of_claimed(member);
  if (!content) {
    keep_name(std::move(placed));
    return;
  }
  // What an earlier copy's note says is among the errors by now, and goes into the new one.
  if (path_ends_with(member.path, redaction_note_name)) {
    return;
  }
  placed.source = member.path;
  learn_attribute_file(member.path, *content, scrubber_);
  const uint64_t start = spool_.size();
  spool_.append(*content);
  members_.push_back({std::move(placed), spool_.extent_from(start)});
}

// Of anything else, all that counts is the PCI function that it lies in, and the name of that one's child.
void KeptInput::keep_name(Member member) {
  if (is_telling_name(member)) {
    members_.push_back({std::move(member)});
    return;
  }
  static const Pattern function_folder(
      R"(^((?:.*?/)??(?:[[:xdigit:]]{4,}:\w\w:\w\w\.\d)(?:/(?:pci[[:xdigit:]]+:\w\w/)?[[:xdigit:]]{4,}:\w\w:\w\w\.\d)*)"
      R"((?:/(?:virtio[^/]*/)?(?:infiniband|net|drm|nvme)/[^/]+)?)(?:/|$))");
  if (const auto folder = function_folder.find(member.path);
      folder && folders_.emplace((*folder)[1]).second) {
    members_.push_back({{.type = Member::Type::directory, .path = std::string((*folder)[1])}});
  }
}

void KeptInput::on_line(const Line& line, LineUse use, const Format* format) {
  if (!selector_) {
    selector_.emplace([this](LineKind kind, std::string_view text) { keep_line(kind, text); });
    text_ = {.content = {spool_.size()}, .is_text = true};
  }
  ++lines_read_;
  if (use == LineUse::none) {
    scrubber_.learn_unused_line(line.text);
  }
  if (use == LineUse::heading) {
    text_.used_headings.push_back(false);
  } else if (use != LineUse::none) {
    ++lines_used_;
    if (!text_.used_headings.empty()) {
      text_.used_headings.back() = true;
    }
  }
  selector_->add(line, use, format);
}

void KeptInput::keep_line(LineKind kind, std::string_view text) {
  if (kind == LineKind::journal_entry) {
    scrubber_.learn_line(journal_json_as_text(text.substr(text.find('{'))).value_or(""));
  } else if (kind != LineKind::filler && kind != LineKind::dump) {
    scrubber_.learn_line(text);
  }
  std::string record(1, static_cast<char>(kind));
  spool_.append(record.append(text).append("\n"));
}

void KeptInput::on_text_end(const Source& source) {
  if (!selector_) {
    return;
  }
  selector_->finish();
  selector_.reset();
  if (source.formats.empty()) {
    spool_.drop_from(text_.content.offset);
    return;
  }
  text_.member.path = source.name;
  text_.content = spool_.extent_from(text_.content.offset);
  members_.push_back(std::move(text_));
}

}  // namespace topotriage
