# shellcheck shell=sh
# Sourced by the recipes, after they set $recipes to this folder. docs/cluster.md has the settings.

settings=${TOPOTRIAGE_SETTINGS:-/etc/default/topotriage}
# shellcheck source=/dev/null
[ ! -f "$settings" ] || . "$settings"
: "${TOPOTRIAGE:=topotriage}" "${TOPOTRIAGE_COLLECT:=topotriage-collect}" "${TOPOTRIAGE_OPTIONS:=}"
: "${TOPOTRIAGE_DRAIN_ON:=reconfigure restart-service reset-gpu reboot power-cycle inspect-hardware replace}"

# Slurm gives its scripts no PATH, and an installation may be under any prefix.
export PATH="${PATH:-/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin}"
case ${recipes:?} in */share/topotriage/recipes) PATH=${recipes%/share/topotriage/recipes}/bin:$PATH ;; esac

# shellcheck disable=SC2086 # the settings hold several words
# collect SECONDS COLLECTOR-OPTION...: writes $bundle, which is removed at exit.
collect() {
  seconds=$1 && shift
  scratch=$(mktemp -d) || return
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 2' HUP INT TERM
  bundle=$scratch/bundle.tar.gz
  timeout -k 2 "$seconds" $TOPOTRIAGE_COLLECT "$@" -o "$bundle" 2>"$scratch/messages" && return
  cat "$scratch/messages" >&2
  return 1
}

# shellcheck disable=SC2086
analyze() {
  timeout -k 2 "${TOPOTRIAGE_ANALYZE_SECONDS:-10}" "$TOPOTRIAGE" analyze $TOPOTRIAGE_OPTIONS "$@" -- "$bundle"
}

# Sets $line, and $health to one of these, within the minute that Slurm allows:
#   broken   an error whose action is in TOPOTRIAGE_DRAIN_ON
#   clean    checks passed and none failed
#   usable   there are findings, but none of that kind
#   unknown  inconclusive, or the check itself failed
# shellcheck disable=SC2034 # the recipes read $health
judge_node() {
  health=unknown line='the check failed to run'
  collect 40 --timeout 10 --no-bmc || return 0
  # The line names one finding. An error of a job's own must not hide the node's, so it is set aside.
  set --
  while [ $# -le 6 ]; do
    answer=$(analyze --format line --fail-on error "$@") && status=0 || status=$?
    case "$status ${answer:+answered}" in [013]' answered') ;; *) return 0 ;; esac
    case "$status $TOPOTRIAGE_DRAIN_ON " in
      1*" ${answer##* } "*) health=broken line=$answer && return ;;
      1*) [ $# -gt 0 ] || health=usable line=$answer ;;
      *) break ;;
    esac
    set -- "$@" --ignore "${answer%% *}"
  done
  [ $# -eq 0 ] || return 0
  line=$answer
  case "$status $answer" in '0 clean') health=clean ;; '0 '*) health=usable ;; esac
}
