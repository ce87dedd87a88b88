#pragma once

#include <string>
#include <string_view>

// Each makes a customer's text safe for one destination, where it shows as text and does nothing.

namespace topotriage {

// Valid UTF-8 on one line. Control characters and those that hide or reorder text are spelled out, as in
// "\x1b".
std::string printable(std::string_view text);

// For HTML, SVG and XML, between tags or in a quoted attribute.
std::string escape_markup(std::string_view text);

// For running text or a table cell in Markdown: no emphasis, link, tag or mention.
std::string escape_markdown(std::string_view text);

// A quoted CSV cell that a spreadsheet will not run as a formula.
std::string csv_cell(std::string_view text);

}  // namespace topotriage
