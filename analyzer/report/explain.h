#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/report/explain_codes.h"
#include "analyzer/report/terminal.h"
#include "parsers/rulebook/rulebook.h"

namespace topotriage {

// Every finding code with its severity, by area.
std::string catalogue_list(const Rulebook& rulebook, TerminalStyle style);

// The same with meanings and fixes: the page docs/findings.md.
std::string catalogue_markdown(const Rulebook& rulebook);

// The entry for a finding code or a typed error.
std::optional<CodeExplanation> explain_code(const Rulebook& rulebook, std::string_view code);

std::string explanation_text(const CodeExplanation& explanation, TerminalStyle style);

}  // namespace topotriage
