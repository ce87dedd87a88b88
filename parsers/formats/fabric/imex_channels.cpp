// IMEX's channel devices, which say all by their names.
#include "parsers/facts/text.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

class ImexChannelsParser : public PathParser {
 public:
  explicit ImexChannelsParser(Facts& facts) : facts_(facts) {}

  Claim claim(const Member& member) override {
    if (!parse_integer(after(member.path, "nvidia-caps-imex-channels/channel"))) {
      return Claim::none;
    }
    std::vector<Evidence>& channels = facts_.services.imex_channels;
    if (facts_.has_room_for_record(channels.size(), member.source)) {
      channels.push_back({.source = member.source, .text = std::string(base_name(member.path))});
    }
    return Claim::name;
  }

  void read(const Member& /*member*/, std::string_view /*content*/) override {}

 private:
  Facts& facts_;
};

}  // namespace

Format imex_channels_format() {
  return {.name = "IMEX channels",
          .sample_path = "dev/nvidia-caps-imex-channels/channel0",
          .by_path = make_path_parser<ImexChannelsParser>};
}

}  // namespace topotriage
