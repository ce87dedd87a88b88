#pragma once

#include <string>
#include <string_view>

namespace topotriage {

// Appends a row of a config space dump if it is the next one, and says whether the text is such a row. Rows
// are lspci's ("10: de 10 30 23 ..."), od's ("000010 de 10 ...") or xxd's ("00000010: de10 3023 ...").
bool read_config_row(std::string_view text, std::string& config);

}  // namespace topotriage
