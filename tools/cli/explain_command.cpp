#include <fmt/ranges.h>

#include "analyzer/model/tables/cuda_releases.h"
#include "analyzer/report/explain.h"
#include "analyzer/report/explain_cuda.h"
#include "parsers/facts/input_error.h"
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
    hint = fmt::format("try `explain xid {0}`, `explain sxid {0}` or `explain cuda {0}`", word);
  }
  std::string_view number = word;
  if (const std::string_view kind = consume_while(number, is_letter);
      (kind == "xid" || kind == "sxid") && parse_integer(number)) {
    hint = fmt::format("try `explain {} {}`", kind, number);
  }
  return {ErrorType::usage, fmt::format("'{}' is not a finding code; {}", word, hint)};
}

// "cuda 803", "cuda error 803", "error 803", "cudaErrorSystemNotReady", and a number that is no Xid's.
std::optional<CodeExplanation> look_up_cuda_error(const Rulebook& rulebook,
                                                  const std::vector<std::string>& words) {
  const std::string topic = to_lower(words.front());
  auto explanation = explain_cuda_error(rulebook, words.back());
  if (topic != "cuda" && topic != "error") {
    const std::optional<int> number = parse_integer(topic);
    return words.size() > 1 || (number && explain_xid(*number).is_known) ? std::nullopt : explanation;
  }
  if (!explanation) {
    std::vector<std::string> numbers;
    for (const CudaStartError& error : cuda_start_errors()) {
      numbers.push_back(std::to_string(error.number));
    }
    throw Failure(ErrorType::usage, fmt::format("`explain cuda` takes one of CUDA's start-up errors: {}",
                                                fmt::join(numbers, ", ")));
  }
  return explanation;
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
  if (const auto explanation = look_up_cuda_error(rulebook, words)) {
    return *explanation;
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
  return {"explain", "[CODE | xid N | sxid N | cuda N]",
          "Explain a finding code, an Xid, an SXid or a CUDA error, or list the codes",
          Options{{"format", "FORMAT", "of the list: text (the default) or markdown"}} + rules_options(),
          run_explain};
}

}  // namespace topotriage
