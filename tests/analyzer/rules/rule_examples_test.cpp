#include "analyzer/pipeline/rule_examples.h"

#include "tests/support/diagnose.h"

namespace topotriage {

TEST_CASE("every built-in entry fires on its examples, and on none of its near misses") {
  for (const Rule& entry : builtin_rulebook().entries()) {
    const std::optional<std::string> failure = failed_example(entry, builtin_rulebook());
    CHECK_MESSAGE(!failure, failure.value_or(""));
  }
}

}  // namespace topotriage
