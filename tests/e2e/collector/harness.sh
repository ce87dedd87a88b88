# shellcheck shell=bash
# Runs the collector on a mock machine, and makes assertions about the bundle. A case runs in an
# empty folder with mock_machine.sh loaded and $collector, $shell and $utilities set.

# link_utilities SHELL FOLDER: all that is on PATH besides the mocks, so no real tool is reached.
link_utilities() {
  local name
  mkdir -p "$2"
  for name in awk cat chown cp date find grep gzip mkdir mktemp mv readlink rm sed setsid sleep \
    tail tar tr uname wc xargs; do
    if [[ $1 == busybox ]]; then
      ln -s "$(command -v busybox)" "$2/$name"
    else
      ln -s "$(command -v "$name")" "$2/$name"
    fi
  done
  ln -s "$(command -v "$1")" "$2/sh"
}

# Every path has a space in it, and the bundle's has a colon, which tar would take for a host.
set_up_case() {
  mock_root "$PWD/mock root"
  mock_commands "$PWD/mock commands"
  bundle='out put/node:17.tar.gz'
  mkdir 'out put' 'temp files'
  touch calls
  launch=(env -i "PATH=$commands:${utilities:?}" "TMPDIR=$PWD/temp files" "CALLS=$PWD/calls"
    "$utilities/sh" "${collector:?}" --root 'mock root')
}

fail() {
  printf '%s\n' "$@"
  [[ ! -f messages ]] || sed 's/^/  collector: /' messages
  exit 1
}

# collect ARGUMENT...: runs the collector, which must succeed tidily, and unpacks into got/.
collect() {
  "${launch[@]}" -o "$bundle" --timeout 10 "$@" >messages 2>&1 || fail "exit status $?"
  ! grep -qv '^topotriage-collect: ' messages || fail 'stray messages'
  same "$(ls -A 'temp files')" ''
  same "$(ls -A 'out put')" "${bundle##*/}"
  rm -rf got
  mkdir got
  tar -xzf - -C got <"$bundle"
}

same() { [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"; }
holds() { same "$(cat "got/$1")" "$(shift && printf '%s\n' "$@")"; }
copied() { cmp "${mock:?}/$1" "got/$1" || fail "$1 was not copied exactly"; }
lacks() { [[ ! -e got/$1 && ! -L got/$1 ]] || fail "$1 is in the bundle"; }
empty_folder() { [[ -d got/$1 && -z $(ls -A "got/$1") ]] || fail "$1 is not an empty folder"; }
said() { grep -qF -- "$1" messages || fail "no message holds '$1'"; }
calls_of() { grep -c "^$1 " calls || true; }

value() { awk -F '\t' -v key="$1" '$1 == key { print $2 }' got/topotriage-manifest.txt; }

# item PATH: its outcome, exit status and line count.
item() {
  awk -F '\t' -v path="$1" '$1 == "item" && $2 == path { print $3, $4, $5 }' \
    got/topotriage-manifest.txt
}

# eventually COMMAND...
eventually() {
  local attempt
  for ((attempt = 0; attempt < 200; attempt++)); do
    "$@" && return
    sleep 0.05
  done
  fail "never true: $*"
}

# A killed process whose parent is gone may stay a zombie in a container.
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
