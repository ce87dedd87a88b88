#!/bin/bash
# redact as a user runs it. What it replaces is tested in tests/parsers.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

mkdir -p cases/ticket spool
export TMPDIR=$PWD/spool
host=$(topotriage analyze --format json --fail-on never "$fixtures/hgx-a100-fm-mismatch" | jq -r .host)
expect_exit 0 topotriage redact "$fixtures/hgx-a100-fm-mismatch" -o cases/ticket/copy.tar.gz
expect_text err "Replaced 1 host name, "
expect_text err "Not promised: "
expect_text err "the same diagnosis"
expect_no_text err "$host"
gzip -dc cases/ticket/copy.tar.gz >copy.tar
expect_no_text copy.tar "$host"

# A ticket becomes a test.
expect_exit 0 topotriage regress cases --update
expect_exit 0 topotriage regress cases
expect_json cases/ticket/expected.json 'any(.findings[]; .code == "fm-version-mismatch") and .errors == []'

# A cut log in a pipe is still cut, also when it is redacted twice.
for i in $(seq 300); do
  echo "Mar  3 18:39:18 saturn kernel: NVRM: Xid (PCI:0000:3b:00): 13, pid=$i, name=train, Ch 00000008"
done | gzip >log.gz
head -c -8 log.gz | topotriage redact - -o - >once.tar.gz 2>err
expect_text err input-truncated
expect_exit 0 topotriage redact once.tar.gz -o twice.tar.gz
expect_exit 3 topotriage analyze --format json --fail-on never twice.tar.gz
expect_json out '.host == "host1" and .events[0].count == 300 and [.errors[].type] == ["input-truncated"]'

# The folders above the input are no part of the copy, and sys/ may be the input itself.
mkdir -p acme/sys/class/dmi/id
echo "G8" >acme/sys/class/dmi/id/product_name
expect_exit 0 topotriage redact "$PWD/acme/sys" -o sys.tar.gz
[ "$(tar -tzf sys.tar.gz | head -1)" = sys/class/dmi/id/product_name ] || fail "$(tar -tzf sys.tar.gz)"

# A failure leaves the old file, and nothing else.
echo old >kept
echo "Dear support" >prose.txt
expect_exit 2 topotriage redact prose.txt -o kept
expect_text err input-unrecognized
echo "BOOT_IMAGE=/vmlinuz ip=10.0.0.1:10.0.0.2:10.0.0.3" >cmdline.txt
expect_exit 2 topotriage redact cmdline.txt -o kept --max-records 2
expect_text err limit-exceeded
[ "$(cat kept*)" = old ] || fail "the old file is gone, or a part is left"
[ -z "$(ls spool)" ] || fail "temporary files are left"
expect_exit 2 topotriage redact log.gz -o log.gz
expect_exit 2 topotriage redact log.gz
