// The health incidents in nv-hostengine.log.
#include <map>
#include <string>

#include "parsers/facts/text.h"
#include "parsers/formats/dcgm/dcgm_recorder.h"
#include "parsers/formats/format.h"
#include "parsers/formats/log/log_prefix.h"
#include "parsers/rulebook/pattern.h"

namespace topotriage {
namespace {

constexpr std::string_view dcgm_log_sample = R"(
2026-03-02 03:12:07.412 ERROR [812:830] [[Health]] Detected a WARNING in health system Thermal: 'Detected clocks event due to thermal violation in GPU 2.'
)";

// Every x86 machine logs these as errors: the module is for Grace CPUs.
bool is_harmless_engine_line(std::string_view text) {
  return contains(text, "[[SysMon]]") || contains(text, "Failed to load module 9");
}

class DcgmLogParser : public TextParser {
 public:
  explicit DcgmLogParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    if (!contains(line.text, "in health system")) {
      return is_harmless_engine_line(line.text);
    }
    static const Pattern incident(R"(Detected an? (\w+) in health system ([\w ]+): '(.*))");
    const auto found = incident.find(line.text);
    if (!found) {
      return false;
    }
    const LogLine prefix = split_log_prefix(line.text);
    const Moment& when = prefix.when;
    // A recorder's facts go to the host of its first line, so each host of a central log has its own.
    DcgmRecorder& recorder =
        recorders_.try_emplace(std::string(prefix.host), context_, DcgmTool::host_engine).first->second;
    recorder.add(DcgmMessage{.test = std::string((*found)[2]),
                             .has_failed = (*found)[1] != "WARNING",
                             .text = std::string(before((*found)[3], "' [/")),
                             .first = when,
                             .last = when,
                             .evidence = context_.evidence(line)});
    return true;
  }

  void finish() override {
    for (auto& [host, recorder] : recorders_) {
      recorder.finish();
    }
  }

 private:
  TextContext& context_;
  std::map<std::string, DcgmRecorder> recorders_;
};

}  // namespace

Format dcgm_log_format() {
  return {.name = "nv-hostengine log",
          .sample = dcgm_log_sample,
          .by_text = make_text_parser<DcgmLogParser>,
          .opening = {.cues = {"in health system", "[[SysMon]]", "load module 9"}, .is_in_logs = true}};
}

}  // namespace topotriage
