// IMEX's nodes_config.cfg, with one address or host name a line, and its channel devices.
#include "parsers/facts/text.h"
#include "parsers/formats/fabric/service_formats.h"

namespace topotriage {
namespace {

class ImexFilesParser : public PathParser {
 public:
  explicit ImexFilesParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    if (member.type == Member::Type::file && base_name(member.path) == "nodes_config.cfg") {
      return Claim::content;
    }
    if (!parse_integer(after(member.path, "nvidia-caps-imex-channels/channel"))) {
      return Claim::none;
    }
    std::vector<Evidence>& channels = facts_.services.imex_channels;
    if (facts_.has_room_for_record(channels.size(), member.source)) {
      channels.push_back({.source = member.source, .text = std::string(base_name(member.path))});
    }
    return Claim::name;
  }

  void read(const Member& member, std::string_view content) override {
    ImexNodeFile file{.evidence = {.source = member.source}};
    while (!content.empty() && facts_.has_room_for_record(lines_read_++, member.source)) {
      const Line line{trim(before(content, "\n")), file.lines.size() + 1};
      const std::string text(TextContext::excerpt(line));
      file.lines.push_back({text, {member.source, line.number, text}});
      content = after(content, "\n");
    }
    facts_.services.imex_node_files.push_back(std::move(file));
  }

 private:
  Facts& facts_;
  size_t lines_read_ = 0;
};

}  // namespace

PathFormat imex_files_format() {
  return {"IMEX files", make_path_parser<ImexFilesParser>};
}

}  // namespace topotriage
