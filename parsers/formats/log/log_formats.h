#pragma once

#include <cstdint>

#include "parsers/formats/format.h"
#include "parsers/formats/log/log_message.h"
#include "parsers/rulebook/rule.h"

namespace topotriage {

// What the report and `redact` call a line that the log reader took. `rule` is null for a line that only
// shows whose log this is. `lines_above` are earlier parts of a wrapped message: at most two.
const Format& log_format_of(const LogMessage& message, const Rule* rule, uint64_t lines_above = 0);

// nvidia-installer.log, and a make.log of DKMS.
const Format& install_log_format();

}  // namespace topotriage
