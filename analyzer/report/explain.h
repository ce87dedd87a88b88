#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/report/terminal.h"
#include "analyzer/rules/gpu/explain_codes.h"

namespace topotriage {

// Every finding code with its severity, by area.
std::string catalogue_list(TerminalStyle style);

// The same with meanings and fixes: the page docs/findings.md.
std::string catalogue_markdown();

// The entry for a finding code or a typed error.
std::optional<CodeExplanation> explain_code(std::string_view code);

std::string explanation_text(const CodeExplanation& explanation, TerminalStyle style);

}  // namespace topotriage
