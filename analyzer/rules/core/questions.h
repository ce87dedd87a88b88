#pragma once

#include "analyzer/rules/core/diagnosis.h"

namespace topotriage {

// Fills `unchecked` and `requests`: all that the input lacks, whether or not it matters.
void list_all_that_is_lacking(Diagnosis& diagnosis);

// The part of it that is worth a customer's time.
Questions choose_questions(const Diagnosis& diagnosis, const Rulebook& rulebook);

}  // namespace topotriage
