#!/bin/bash
# A site's rule file, as the manual and the shipped example have it.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

example=$project/tools/package/site-rules.toml
expect_exit 0 topotriage rules "$example"
expect_text out '4 entries, 8 examples passed; it defines site-lustre-evicted'

# manual_block N: the Nth block of TOML in the manual.
manual_block() {
  awk -v wanted="$1" '/^```$/ { inside = 0 } inside && seen == wanted; /^```toml$/ { inside = 1; seen++ }' \
    "$project/docs/rules.md"
}
manual_block 1 >site.toml
manual_block 2 >harmless.toml

cp -r "$fixtures/hgx-h100" node
expect_exit 0 topotriage node
echo '[ 9000.000001] LustreError: 167-0: scratch-OST0004-osc: This client was evicted by scratch-OST0004; in progress' >evicted.log
expect_exit 3 topotriage node evicted.log --format json
expect_json out '.findings[0].code == "unexplained-error"'
expect_exit 1 topotriage node evicted.log --rules site.toml --format json
expect_json out '.findings[0] | .code == "site-lustre-evicted" and .blames == "network" and .evidence[0].line == 1'
expect_json out '.action == "reconfigure"'

echo 'rules = site.toml' >policy.conf
expect_exit 0 topotriage node evicted.log --config policy.conf --severity site-lustre-evicted=info
expect_exit 1 topotriage fleet evicted.log --rules site.toml
expect_text out site-lustre-evicted
expect_exit 0 topotriage explain site-lustre-evicted --rules site.toml
expect_text out 'A Lustre server evicted this client'

echo '[ 9000.000001] nfs: server backup01 not responding, timed out' >nfs.log
expect_exit 3 topotriage node nfs.log
expect_exit 0 topotriage node nfs.log --rules harmless.toml --rules site.toml

# As Notepad saves it.
{ printf '\xef\xbb\xbf'; sed 's/$/\r/' site.toml; } >windows.toml
expect_exit 0 topotriage rules windows.toml

sed 's/^severity/severty/' site.toml >typo.toml
expect_exit 2 topotriage rules typo.toml
expect_text err "typo.toml:4: unknown key 'severty'; did you mean 'severity'?"
expect_exit 2 topotriage node --rules typo.toml
expect_text err 'typo.toml:4:'
expect_exit 2 topotriage rules absent.toml
