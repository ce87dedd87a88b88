#!/bin/bash
# A site's rule file, as the manual and the shipped example have it.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"
