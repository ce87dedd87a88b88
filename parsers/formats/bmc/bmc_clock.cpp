// `ipmitool sel time get`, which shows how wrong the times in the BMC's log are. It is a bare date, so only
// the file's name or the command above it tells what it is.
#include "parsers/facts/text.h"
#include "parsers/formats/bmc/bmc_records.h"
#include "parsers/formats/format.h"

namespace topotriage {
namespace {

bool may_be_bmc_clock(const TextContext& context, const Line& line) {
  return is_digit(line.text.front()) &&
         (context.source.ends_with("bmc-time.txt") || context.section.ends_with("sel time get"));
}

class BmcClockParser : public TextParser {
 public:
  explicit BmcClockParser(TextContext& context) : context_(context) {}

  bool read(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (text.empty() || !may_be_bmc_clock(context_, {text})) {
      return false;
    }
    const Moment when = parse_bmc_time(before(text, " "), after(text, " "));
    auto& clocks = context_.facts.server.bmc_clocks;
    if (when.local && context_.facts.has_room_for_record(clocks.size(), context_.source)) {
      clocks.push_back({when, context_.evidence(line)});
    }
    return when.local.has_value();
  }

 private:
  TextContext& context_;
};

}  // namespace

Format bmc_clock_format() {
  return {.name = "BMC clock",
          .sample = "03/02/2026 03:12:07\n",
          .sample_path = "commands/bmc-time.txt",
          .by_text = make_text_parser<BmcClockParser>,
          .opening = {.test = may_be_bmc_clock}};
}

}  // namespace topotriage
