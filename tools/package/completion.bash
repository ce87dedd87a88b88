# shellcheck shell=bash
# Bash completion for topotriage. Commands, options and codes come from the program's own help.

_topotriage() {
  local program=$1 word=$2 previous=$3 commands command=analyze choices=
  commands=$("$program" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p')
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
    command=${COMP_WORDS[1]}
  fi

  if [[ $previous == --format ]]; then
    choices=$("$program" "$command" --help | grep -A1 -e --format | grep -oE 'text|json|csv|html|markdown|junit|prometheus|line')
  elif [[ $previous == --fail-on ]]; then
    choices='warning error never'
  elif [[ $previous == --ignore || $previous == --severity || $previous == --action || $previous == explain ]]; then
    choices=$("$program" explain | sed -n 's/^  \([a-z0-9-]\{1,\}\) .*/\1/p')
    [[ $previous != explain ]] || choices+=' xid sxid cuda'
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help | grep -E '^  -' | grep -oE -e '--[a-z-]+')
  elif ((COMP_CWORD == 1)); then
    choices=$commands
    compopt -o plusdirs 2>/dev/null
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _topotriage topotriage
