#pragma once

#include "analyzer/rules/core/incidents.h"

namespace topotriage {

// Fills in the message, the brief, the fix and the commands of `entry` from the captures of its events. In a
// sentence a placeholder lists the values that they hold; a command is repeated for each, quoted for the
// shell.
void word_from_entry(const Rule& entry, const LogEvents& events, Finding& finding);

}  // namespace topotriage
