#pragma once

#include <optional>
#include <string_view>

// Lines of the user's own program, which no cue can find. Each takes the text after its prefixes.
namespace topotriage {

// "iteration 120/3000 | lm loss: 2.6", "{'loss': 1.9, 'epoch': 0.4}", "step 12: 410 ms".
bool is_training_step(std::string_view text);

// The type in the last line of a Python traceback: "ValueError: no data" or "torch.FooError".
std::optional<std::string_view> python_exception_type(std::string_view text);

// A frame of a traceback in a library that only distributed jobs use.
bool is_frame_of_distributed_job(std::string_view text);

}  // namespace topotriage
