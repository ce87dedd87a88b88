# shellcheck shell=sh
# Sourced by the scripts beside it, after they set $project.
#
# What is missing comes from apt where there is one and root is at hand, else from conda-forge into build-conda/.
# TOPOTRIAGE_SETUP=conda takes it all from conda-forge, and TOPOTRIAGE_SETUP=none installs nothing.

# Debian's and Ubuntu's name, conda-forge's, and the program or <header> that shows it on other systems.
build_packages='
g++                           gxx=16               c++
cmake                         cmake=4              cmake
ninja-build                   ninja                ninja
libboost-filesystem-dev       libboost-devel=1.91  <boost/filesystem.hpp>
libboost-program-options-dev  libboost-devel=1.91  <boost/program_options.hpp>
libre2-dev                    re2=2025             <re2/re2.h>
nlohmann-json3-dev            nlohmann_json=3.12   <nlohmann/json.hpp>
libarchive-dev                libarchive           <archive.h>
libacl1-dev                   libarchive           <archive.h>
libbz2-dev                    libarchive           <archive.h>
liblz4-dev                    libarchive           <archive.h>
liblzma-dev                   libarchive           <archive.h>
libzstd-dev                   libarchive           <archive.h>
nettle-dev                    libarchive           <archive.h>
libisal-dev                   isa-l                <isa-l/igzip_lib.h>
zlib1g-dev                    zlib                 <zlib.h>
libfmt-dev                    fmt=12               <fmt/format.h>
libexpat1-dev                 expat                <expat.h>
libtomlplusplus-dev           tomlplusplus=3       <toml++/toml.h>
doctest-dev                   doctest              <doctest/doctest.h>'
# A package with no row is not taken from conda-forge, and its program has its name.
other_packages='
bzip2                         bzip2                bzip2
dpkg-dev                      -                    dpkg-shlibdeps
jq                            jq                   jq
libxml2-utils                 libxml2              xmllint
pciutils                      -                    lspci
python3-jsonschema            jsonschema           jsonschema
shellcheck                    shellcheck           shellcheck
xz-utils                      xz                   xz
zip                           zip                  zip
zstd                          zstd                 zstd'

conda_prefix=${project:?}/build-conda

has() { command -v "$1" >/dev/null; }

# column_of NUMBER PACKAGE
column_of() {
  printf '%s\n' "$build_packages" "$other_packages" "$2 - $2" |
    awk -v number="$1" -v package="$2" '$1 == package && !seen++ { print $number }'
}

is_installed() {
  if grep -qsxF "$1" "$conda_prefix/provides"; then
    return 0
  elif [ "${TOPOTRIAGE_SETUP:-}" = conda ] && [ "$(column_of 2 "$1")" != - ]; then
    return 1
  elif has dpkg-query; then
    dpkg-query -W -f '${Status}\n' "$1" 2>/dev/null | grep -q 'ok installed'
    return
  fi
  sign=$(column_of 3 "$1")
  case $sign in
    '<'*) printf '#if !__has_include(%s)\n#error\n#endif\n' "$sign" | "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1 ;;
    *) has "$sign" ;;
  esac
}

# Sets $missing to those of the packages that are not installed, and succeeds if there is none.
all_installed() {
  missing=
  for package; do is_installed "$package" || missing="$missing $package"; done
  [ -z "$missing" ]
}

install_with_apt() {
  if [ -n "${TOPOTRIAGE_SETUP:-}" ] || ! has apt-get || ! has dpkg-query; then return 1; fi
  as_root=
  if [ "$(id -u)" -ne 0 ]; then
    has sudo || return 1
    # sudo may ask for a password only where someone can answer.
    sudo -n true 2>/dev/null || { [ -t 2 ] && sudo -v; } || return 1
    as_root=sudo
  fi
  echo "Installing missing packages${as_root:+ with sudo}: $*" >&2
  # One broken source must not stop us: the others' lists are still fetched.
  $as_root apt-get -qq update </dev/null >&2 || true
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" </dev/null >/dev/null
}

# conda_install FOLDER SPECIFICATION...
conda_install() {
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  environment=$1 verb=create
  shift
  [ ! -d "$environment/conda-meta" ] || verb=install
  echo "Installing from conda-forge into $environment: $*" >&2
  "$conda" "$verb" --yes --quiet --prefix "$environment" --override-channels --channel conda-forge "$@" </dev/null >&2
}

# shellcheck disable=SC2086 # one word for each package
install_with_conda() {
  [ "${TOPOTRIAGE_SETUP:-}" != none ] || return 1
  offered='' specifications=''
  for package; do
    specification=$(column_of 2 "$package")
    [ "$specification" = - ] || offered="$offered $package" specifications="$specifications $specification"
  done
  [ -n "$offered" ] || return 1
  conda_install "$conda_prefix" $specifications || return 1
  printf '%s\n' $offered >>"$conda_prefix/provides"
}

# use_conda_compiler FOLDER
use_conda_compiler() {
  export CXX="$1/bin/g++" CMAKE_PREFIX_PATH="$1" CXXFLAGS="-isystem '$1/include'" LDFLAGS="'-Wl,-rpath,$1/lib'"
}

use_conda_packages() {
  [ -f "$conda_prefix/provides" ] || return 0
  case :$PATH: in *":$conda_prefix/bin:"*) ;; *) PATH=$conda_prefix/bin:$PATH ;; esac
  if grep -qxF g++ "$conda_prefix/provides"; then
    use_conda_compiler "$conda_prefix"
  fi
}

# Installs those of the named packages that are missing. What needs one that cannot be had is skipped or fails.
# shellcheck disable=SC2086 # one word for each package
install_missing() {
  all_installed "$@" || install_with_apt $missing || install_with_conda $missing || true
  use_conda_packages
  all_installed "$@" || echo "Going on without these (Debian's names):$missing" >&2
}

# Installs all that the build needs, or exits with 2, and then the named packages.
# shellcheck disable=SC2086 # one word for each package
install_build_packages() {
  needed=$(printf '%s\n' "$build_packages" | awk '{ print $1 }')
  # conda-forge's compiler and the system's libraries do not mix, so it gives all or none.
  if ! all_installed $needed && ! install_with_apt $missing && ! install_with_conda $needed; then
    echo "The build needs these, by their Debian names:$missing" >&2
    echo "Install them, or put micromamba or conda on PATH to get them from conda-forge without root." >&2
    exit 2
  fi
  install_missing "$@"
}

install_test_packages() {
  install_build_packages busybox bzip2 dpkg-dev file jq libxml2-utils pciutils python3-jsonschema xz-utils zip zstd
}

# configure_preset PRESET FOLDER: sets $folder to its path.
configure_preset() {
  folder=$project/$2
  if [ ! -f "$folder/build.ninja" ] && [ ! -f "$folder/Makefile" ]; then
    echo "Building in $folder; the first time takes a few minutes." >&2
    cmake -S "$project" --preset "$1" -DTOPOTRIAGE_WERROR="${TOPOTRIAGE_WERROR:-OFF}" --log-level=WARNING </dev/null >/dev/null
  fi
}

# build_preset PRESET FOLDER [OPTION...]: all that it prints goes to standard error.
build_preset() {
  configure_preset "$1" "$2" || return
  shift 2
  if [ -x "$folder/topotriage" ]; then
    build_log=$(cmake --build "$folder" --parallel "$(nproc)" "$@" </dev/null 2>&1) || {
      printf '%s\n' "$build_log" >&2
      return 1
    }
  else
    cmake --build "$folder" --parallel "$(nproc)" "$@" </dev/null >&2
  fi
}
