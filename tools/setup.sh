# shellcheck shell=sh
# Sourced by tools/run, tools/test and tools/lint, after they set $project.

build_packages="g++ cmake ninja-build libboost-filesystem-dev libboost-program-options-dev libre2-dev
  nlohmann-json3-dev libarchive-dev libisal-dev zlib1g-dev libfmt-dev libexpat1-dev libtomlplusplus-dev doctest-dev"

# Installs those of the named Debian packages that are missing.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system; make sure that the equivalents of these are installed: $*" >&2
    return
  fi
  missing=
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  as_root=
  [ "$(id -u)" -eq 0 ] || as_root=sudo
  echo "Installing missing packages${as_root:+ with sudo}:$missing" >&2
  $as_root apt-get -qq update </dev/null >&2
  # shellcheck disable=SC2086 # one word for each package
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing </dev/null >/dev/null
}

install_build_packages() {
  # shellcheck disable=SC2086 # one word for each package
  install_missing $build_packages "$@"
}

# build_preset PRESET FOLDER [OPTION...]: all that it prints goes to standard error.
build_preset() {
  preset=$1
  folder=${project:?}/$2
  shift 2
  if [ ! -f "$folder/build.ninja" ] && [ ! -f "$folder/Makefile" ]; then
    echo "Building in $folder; the first time takes a few minutes." >&2
    cmake -S "$project" --preset "$preset" -DTOPOTRIAGE_WERROR="${TOPOTRIAGE_WERROR:-OFF}" --log-level=WARNING </dev/null >/dev/null
  fi
  if [ -x "$folder/topotriage" ]; then
    build_log=$(cmake --build "$folder" --parallel "$(nproc)" "$@" </dev/null 2>&1) || {
      printf '%s\n' "$build_log" >&2
      return 1
    }
  else
    cmake --build "$folder" --parallel "$(nproc)" "$@" </dev/null >&2
  fi
}
