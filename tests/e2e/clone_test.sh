#!/bin/bash
# A stranger's way in: clone, tools/run, install. It builds everything again, which is quick only with ccache.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

[ -n "${TOPOTRIAGE_CLONE_TEST:-}" ] || skip "set TOPOTRIAGE_CLONE_TEST=1 to build a clone"

# What a commit of the working tree would hold.
git init --quiet --bare origin.git
git --git-dir=origin.git --work-tree="$project" add --all
git --git-dir=origin.git --work-tree="$project" -c user.name=test -c user.email=test@example.org commit --quiet -m all
git clone --quiet "file://$PWD/origin.git" clone

expect_exit 1 clone/tools/run clone/fixtures/hgx-h100-gpu-off-bus
expect_text out gpu-off-bus
expect_exit 0 cmake --install clone/build --prefix prefix
rm -rf clone/{analyzer,build,fixtures,parsers,tools}
expect_diagnoses prefix/bin/topotriage
