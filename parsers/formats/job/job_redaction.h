#pragma once

#include <string>
#include <string_view>

namespace topotriage {

// The line with `mark` in place of its paths and of the values of environment variables. They name users,
// projects and data, and may hold tokens.
std::string without_job_secrets(std::string_view line, std::string_view mark);

// A line of sacct, scontrol or sinfo with the names of users, accounts and jobs crossed out. Columns keep
// their widths.
std::string without_slurm_owners(std::string_view line, std::string_view mark);

}  // namespace topotriage
