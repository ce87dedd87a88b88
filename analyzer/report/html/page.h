#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/report/html/markup.h"
#include "analyzer/report/tables.h"

// The parts that the pages for one machine and for a fleet share.

namespace topotriage {

// A whole document, with its styles and script inside. Its policy forbids loading anything.
std::string html_page(std::string_view title, const Markup& body);

// The band at the top.
Markup html_header(std::string_view title, std::string_view subtitle, Verdict verdict,
                   std::string_view summary);

// These are empty when they have no content.
Markup html_section(std::string_view title, const Markup& content);
Markup html_table(const Table& table);
Markup html_list(const std::vector<std::string>& items);
Markup html_fold(std::string_view summary, const Markup& content);
Markup html_commands(const std::vector<std::string>& commands);
Markup html_boot_argument(const std::string& argument);

Markup html_evidence(std::string_view place, std::string_view text);

std::string_view sign_of(Verdict verdict);

}  // namespace topotriage
