#!/bin/bash
# Each fixture gives its recorded result. After a change on purpose: build/topotriage regress fixtures --update
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

topotriage regress "$fixtures"
