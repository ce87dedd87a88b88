#include "analyzer/report/explain.h"
#include "parsers/facts/text.h"
#include "tools/cli/output.h"
#include "tools/cli/site_rules.h"

namespace topotriage {
namespace {

Failure unknown_code(const Rulebook& rulebook, const std::string& word) {
  std::vector<std::string> similar;
  for (const auto& [code, rule] : rulebook.codes()) {
    if (contains(code, word)) {
      similar.emplace_back(code);
    }
  }
  std::string hint =
      similar.empty() ? "`topotriage explain` lists the codes" : "see " + list_in_words(similar);
  if (parse_integer(word)) {
    hint = fmt::format("try `explain xid {0}` or `explain sxid {0}`", word);
  }
  return {ErrorType::usage, fmt::format("'{}' is not a finding code; {}", word, hint)};
}

CodeExplanation look_up(const Rulebook& rulebook, const std::vector<std::string>& words) {
  const std::string topic = to_lower(words.front());
  if (topic == "xid" || topic == "sxid") {
    const std::optional<int> number = words.size() == 2 ? parse_integer(words[1]) : std::nullopt;
    if (!number) {
      throw Failure(ErrorType::usage, fmt::format("`explain {}` takes one number", topic));
    }
    return topic == "xid" ? explain_xid(*number) : explain_sxid(*number);
  }
  if (words.size() > 1) {
    throw Failure(ErrorType::usage, "`explain` takes one code");
  }
  if (const auto explanation = explain_code(rulebook, topic)) {
    return *explanation;
  }
  throw unknown_code(rulebook, topic);
}

int run_explain(const Arguments& arguments) {
  const bool is_markdown = arguments.choice("format", {"text", "markdown"}) == "markdown";
  const Rulebook& rulebook = rulebook_given(arguments);
  const TerminalStyle style = terminal_style(arguments);
  if (arguments.operands.empty()) {
    write_standard_output(is_markdown ? catalogue_markdown(rulebook) : catalogue_list(rulebook, style));
  } else {
    write_standard_output(explanation_text(look_up(rulebook, arguments.operands), style));
  }
  return exit_ok;
}

}  // namespace

Command explain_command() {
  return {"explain", "[CODE | xid N | sxid N]",
          "Explain a finding code, an Xid or an SXid, or list the codes",
          Options{{"format", "FORMAT", "of the list: text (the default) or markdown"}} + rules_options(),
          run_explain};
}

}  // namespace topotriage
