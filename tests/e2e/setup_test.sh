#!/bin/bash
# tools/run and tools/test on systems of each kind. The package managers, the compiler and CMake are mocks.
# shellcheck disable=SC2016 # the mocks expand their own text
# shellcheck source=tests/e2e/support.sh
. "$(dirname "$0")/support.sh"

mock() {
  printf '#!/bin/sh\necho "${0##*/} $*" >>"$HOME/calls"\n%s\n' "${2:-}" >"bin/$1"
  chmod +x "bin/$1"
}

# new_system NAME USER-ID: a copy of the scripts, on a PATH with no package manager and no compiler.
new_system() {
  mkdir -p "$scratch/$1"/{bin,tools,build}
  cd "$scratch/$1"
  cp "$project"/tools/{run,test,setup.sh} tools
  for name in awk cat dirname env grep mkdir nproc; do ln -s "$(command -v $name)" bin; done
  mock id "echo $2"
  mock cmake 'echo "CXX=${CXX:-}" >>"$HOME/calls"'
  mock ctest
  mock topotriage 'echo analyzed'
  mv bin/topotriage build
  touch calls absent
}

# with_apt ABSENT...
with_apt() {
  printf '%s\n' "$@" >absent
  mock dpkg-query '! grep -qxF "$4" "$HOME/absent" && echo install ok installed'
  mock apt-get '[ "$2" = update ] || : >"$HOME/absent"'
}

with_conda() { mock "$1" 'mkdir -p "$5/conda-meta" "$5/bin"'; }
as_user() { env -i HOME="$PWD" PATH="$PWD/bin" "$@"; }

new_system debian-complete 0
with_apt
expect_exit 0 as_user tools/run
expect_text out analyzed
expect_no_text calls apt-get

new_system debian-root 0
with_apt libre2-dev jq
with_conda micromamba
expect_exit 0 as_user tools/run
grep -qx 'apt-get -qq install --no-install-recommends libre2-dev' calls || fail "$(cat calls)"
expect_no_text calls micromamba

new_system ubuntu-sudo 1000
with_apt jq
mock sudo '[ "$1" = -n ] || "$@"'
expect_exit 0 as_user tools/test
expect_text calls 'sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends jq'

new_system release-that-lacks-a-package 0
with_apt libtomlplusplus-dev
mock apt-get '[ "$2" = update ] || exit 100'
with_conda conda
expect_exit 0 as_user tools/run
expect_text calls "conda create --yes --quiet --prefix $PWD/build-conda --override-channels --channel conda-forge gxx="
expect_text calls "CXX=$PWD/build-conda/bin/g++"

new_system debian-no-root 1000
with_apt libre2-dev jq busybox
mock sudo 'exit 1'
with_conda micromamba
expect_exit 0 as_user tools/run
expect_no_text calls apt-get
expect_text calls ' re2='
: >calls
expect_exit 0 as_user tools/run
expect_no_text calls micromamba
expect_text calls "CXX=$PWD/build-conda/bin/g++"
expect_exit 0 as_user tools/test
grep -q '^micromamba install .* conda-forge jq$' calls || fail "$(cat calls)"
expect_text err "Going on without these (Debian's names): busybox"

new_system only-a-test-tool-is-missing 1000
with_apt jq
with_conda micromamba
expect_exit 0 as_user tools/test
grep -qx CXX= calls || fail "the system's compiler was not kept: $(cat calls)"

new_system other-complete 1000
mock c++ 'cat >/dev/null'
mock ninja
with_conda micromamba
expect_exit 0 as_user tools/run
expect_no_text calls micromamba
expect_exit 0 as_user TOPOTRIAGE_SETUP=conda tools/run
expect_text calls 'micromamba create'

new_system other-with-no-way 1000
mock c++ '! grep -q re2/re2.h'
expect_exit 2 as_user tools/run
expect_text err 'The build needs these, by their Debian names: ninja-build libre2-dev'
expect_no_text out analyzed

new_system told-not-to-install 0
with_apt libre2-dev
with_conda micromamba
expect_exit 2 as_user TOPOTRIAGE_SETUP=none tools/run
expect_no_text calls apt-get
expect_no_text calls micromamba

# With the real ctest, a test that skips fails the run only under --no-skips.
new_system skipping 0
with_apt
ln -sf "$(command -v ctest)" bin/ctest
printf '%s\n' 'add_test(shy /bin/sh -c "exit 77")' 'set_tests_properties(shy PROPERTIES SKIP_RETURN_CODE 77)' \
  'add_test(bold /bin/sh -c "exit 0")' >build/CTestTestfile.cmake
expect_exit 0 as_user tools/test
expect_exit 1 as_user tools/test --no-skips
expect_text err 'name="shy"'
expect_exit 0 as_user tools/test --no-skips -R bold
