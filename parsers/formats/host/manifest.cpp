// The collector's record of what it tried, in tab-separated lines.
#include "parsers/formats/host/manifest.h"

#include "parsers/facts/text.h"
#include "parsers/formats/format.h"
#include "parsers/formats/log/time_stamp.h"

namespace topotriage {
namespace {

constexpr std::string_view manifest_sample = R"(
topotriage-bundle  1
host               node17
item               commands/nvidia-smi-topo.txt  ok  0  31  nvidia-smi topo -m
end
)";

constexpr int newest_bundle_version = 1;

// Fields are split at any white space, since a manifest that was pasted has lost its tabs.
std::string_view consume_field(std::string_view& text) {
  const std::string_view field = consume_while(text, [](char c) { return !is_space(c); });
  text = trim_left(text);
  return field;
}

class ManifestParser : public TextParser {
 public:
  explicit ManifestParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    std::string_view value = trim_left(line.text);
    if (!manifest_ && !value.starts_with("topotriage-bundle")) {
      return false;
    }
    const std::string_view key = consume_field(value);
    if (!manifest_) {
      return start(parse_integer(value), line);
    }
    if (key == "end") {
      close();
    } else if (!context_.facts.has_room_for_record(manifest_->items.size() + manifest_->values.size(),
                                                   context_.source)) {
      return true;
    } else if (key == "item") {
      read_item(value, line);
    } else if (!key.empty()) {
      manifest_->values[std::string(key)] = {std::string(value), context_.evidence(line)};
    }
    return true;
  }

  void finish() override {
    if (manifest_) {
      context_.report(ErrorType::input_truncated, "the manifest ends early");
      close();
    }
  }

 private:
  bool start(std::optional<int> version, const Line& line) {
    std::vector<Evidence>& captures = context_.facts.host.captures;
    if (!version || !context_.facts.has_room_for_record(captures.size(), context_.source)) {
      return false;
    }
    if (*version > newest_bundle_version) {
      context_.report(
          ErrorType::input_unrecognized,
          fmt::format("bundle format {} is newer than this program, which reads format {}; upgrade "
                      "topotriage to be sure that nothing is missed",
                      *version, newest_bundle_version));
    }
    captures.push_back(context_.evidence(line));
    manifest_ = Manifest{.source = context_.source};
    return true;
  }

  void read_item(std::string_view fields, const Line& line) {
    CollectedItem& item = manifest_->items.emplace_back();
    item.path = consume_field(fields);
    item.outcome = consume_field(fields);
    item.exit_code = parse_integer(consume_field(fields));
    item.lines = parse_integer<uint64_t>(consume_field(fields));
    item.what = fields;
    item.evidence = context_.evidence(line);
  }

  void close() {
    HostFacts& host = context_.facts.host;
    for (const auto& [key, seen] : manifest_->values) {
      if (key == "host") {
        host.names.push_back(seen);
      } else if (key == "time") {
        std::string_view text = seen.value;
        if (Moment when; consume_iso_time(text, when) && when.local) {
          host.capture_times.push_back({when, seen.evidence});
        }
      } else if (key == "kernel") {
        host.kernel_releases.push_back(seen);
      } else if (key == "virtualization" && seen.value != "unknown") {
        host.is_guest.push_back({seen.value != "none", seen.evidence});
      }
    }
    host.manifests.push_back(std::move(*manifest_));
    manifest_.reset();
  }

  TextContext& context_;
  std::optional<Manifest> manifest_;
};

}  // namespace

Format manifest_format() {
  return {.name = "collector manifest",
          .sample = manifest_sample,
          .by_text = make_text_parser<ManifestParser>,
          .opening = {.starts = {"topotriage-bundle"}},
          .for_redact = {.layout = LineLayout::manifest}};
}

}  // namespace topotriage
