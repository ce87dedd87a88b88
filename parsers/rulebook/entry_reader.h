#pragma once

#include "parsers/rulebook/rule.h"
#include "parsers/rulebook/rule_store.h"
#include "parsers/rulebook/rule_table.h"

// From one table of a rule file to its struct. Whatever can be judged without the other entries is judged
// here.
namespace topotriage {

// Its code and its event, which say what it inherits from.
Rule name_entry(const RuleValue& entry);

// `parent` is the entry that it inherits from, or null.
Rule read_entry(const RuleValue& entry, size_t position, const Rule* parent, RuleStore& store);

// A [[cause]] row, or an item of `explains`, whose cause is its entry.
CauseRule read_cause_row(const RuleValue& row, RuleStore& store);
CauseRule read_explained(const RuleValue& item, const Rule& cause, RuleStore& store);

}  // namespace topotriage
