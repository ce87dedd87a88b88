#include "parsers/formats/job/program_lines.h"

#include <algorithm>
#include <array>

#include "parsers/facts/text.h"

namespace topotriage {
namespace {

// "loss: 2.6", "loss=2.6", "'loss': 2.6", "loss 2.6"; not "loss_scale" or "3% packet loss, time 9ms".
bool reports_loss(std::string_view text) {
  for (size_t at = text.find("oss"); at != std::string_view::npos; at = text.find("oss", at + 1)) {
    std::string_view rest = text.substr(at + 3);
    const std::string_view gap =
        consume_while(rest, [](char c) { return c == ' ' || c == ':' || c == '=' || c == '\'' || c == '"'; });
    const bool is_word = at > 0 && (text[at - 1] == 'l' || text[at - 1] == 'L');
    if (is_word && !gap.empty() && !consume_while(rest, is_digit).empty() && rest.starts_with('.')) {
      return true;
    }
  }
  return false;
}

bool starts_with_step_number(std::string_view text) {
  consume(text, "[");
  const std::string_view word = consume_while(text, is_letter);
  constexpr auto words = std::to_array<std::string_view>({"step", "Step", "iter", "iteration", "Iteration"});
  if (std::ranges::find(words, word) == words.end()) {
    return false;
  }
  consume_while(text, [](char c) { return c == ' ' || c == ':' || c == '='; });
  const bool has_number = !consume_while(text, is_digit).empty();
  return has_number && std::ranges::any_of(text, is_digit) &&
         !contains(text.substr(0, 8), " : ");  // not Docker's
}

}  // namespace

bool is_training_step(std::string_view text) {
  return starts_with_step_number(text) || reports_loss(text);
}

std::optional<std::string_view> python_exception_type(std::string_view text) {
  const std::string_view type =
      consume_while(text, [](char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '_'; });
  if (!text.empty() && !text.starts_with(':')) {
    return std::nullopt;
  }
  const std::string_view name = type.substr(type.rfind('.') + 1);
  const bool is_exception = (name.ends_with("Error") && (name != "Error" || name != type)) ||
                            name.ends_with("Exception") || name == "StopIteration";
  // NCCL names its results so too.
  return is_exception && is_upper(name[name.starts_with('_') ? 1 : 0]) ? std::optional(type) : std::nullopt;
}

bool is_frame_of_distributed_job(std::string_view text) {
  constexpr auto libraries = std::to_array<std::string_view>(
      {"/torch/distributed/", "/deepspeed/", "/megatron/", "/horovod/", "/vllm/", "/sglang/", "/ray/"});
  return text.starts_with("File \"") &&
         std::ranges::any_of(libraries, [&](std::string_view library) { return contains(text, library); });
}

}  // namespace topotriage
