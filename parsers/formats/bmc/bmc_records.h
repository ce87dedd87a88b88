#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parsers/formats/text_parser.h"

// What the BMC's formats share.
namespace topotriage {

// The trimmed cells of a row that "|" divides.
std::vector<std::string_view> bmc_cells(std::string_view row);

// "02/25/2025", "12/14/22", "25.02.2025", "2025-02-25" or "Feb-25-2025", and "23:09:44" or "04:50:09 PM EST".
// Empty if they are no such thing. ipmitool follows the locale, so a date with slashes may have its day
// first.
Moment parse_bmc_time(std::string_view date, std::string_view time, bool is_day_first = false);

// Whether the date can only be read with its day first.
bool shows_day_first(std::string_view date);

// Drops the time of a clock that was never set, and leaves out what --since and --until exclude.
void add_bmc_record(BmcRecord record, TextContext& context);

}  // namespace topotriage
