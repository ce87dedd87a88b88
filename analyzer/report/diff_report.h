#pragma once

#include <string>

#include "analyzer/compare/diff.h"
#include "analyzer/report/terminal.h"

namespace topotriage {

// `title` names both sides, as in "before.tar.gz -> after.tar.gz".
std::string diff_text(const Difference& difference, const std::string& title, TerminalStyle style);
std::string diff_markdown(const Difference& difference, const std::string& title);
std::string diff_junit(const Difference& difference, const std::string& title);
std::string diff_json(const Difference& difference);

}  // namespace topotriage
