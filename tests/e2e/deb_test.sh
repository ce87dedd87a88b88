#!/bin/bash
# The Debian package, installed by dpkg under a root of its own.
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

for program in dpkg-shlibdeps file; do
  command -v $program >/dev/null || skip "$program is not installed"
done
[ ! -d "$project/build-conda/include/boost" ] || skip "a build with conda-forge's libraries makes no package"

expect_exit 0 cpack --config "$build/CPackConfig.cmake" -B packages
package=$(echo "$PWD"/packages/topotriage_*.deb)
dpkg-deb --field "$package" Depends >depends
expect_text depends libre2
expect_exit 0 apt-get --simulate install "$package"

# That root holds no libraries; apt has just found the system's sufficient.
mkdir -p root/var/lib/dpkg/{info,updates}
touch root/var/lib/dpkg/status
PATH=$PATH:/usr/sbin:/sbin
expect_exit 0 dpkg --root="$PWD/root" --log=dpkg.log --force-depends,not-root --install "$package"
expect_diagnoses root/usr/bin/topotriage
expect_exit 0 root/usr/bin/topotriage-collect --help
