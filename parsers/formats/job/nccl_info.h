#pragma once

#include "parsers/formats/job/job_recorder.h"

namespace topotriage {

// Reads what NCCL says at the level INFO of ranks, addresses and transports. `message` follows the level.
// True if the line told something new. Every rank prints hundreds of these, so no pattern is tried on them.
bool read_nccl_info(std::string_view message, const JobLine& parts, const Line& line, JobRecorder& job);

}  // namespace topotriage
