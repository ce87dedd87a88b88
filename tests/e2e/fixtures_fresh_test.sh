#!/bin/bash
# Fails when a folder of fixtures/ is not what its description generates. With --update, rewrites it.
set -euo pipefail
shopt -s nullglob

fixtures=$(cd "$(dirname "$0")/../../fixtures" && pwd)
generate=${TOPOTRIAGE_BUILD:-$fixtures/../build}/topotriage-generate
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

checked=0
stale=0
for description in "$fixtures"/*.machine "$fixtures"/*.job; do
  name=$(basename "${description%.*}")
  if [[ $description == *.job ]]; then
    xargs "$generate" -o "$scratch/$name" <"$description" >/dev/null
  else
    "$generate" "$description" --as text -o "$scratch/$name"
  fi
  if [[ ${1:-} == --update ]]; then
    mkdir -p "$fixtures/$name"
    find "$fixtures/$name" -type f ! -name expected.json -delete
    cp "$scratch/$name"/* "$fixtures/$name"
  fi
  if ! diff -ru --exclude=expected.json "$fixtures/$name" "$scratch/$name"; then
    echo "fixtures/$name is stale: run tests/e2e/fixtures_fresh_test.sh --update" >&2
    stale=$((stale + 1))
  fi
  checked=$((checked + 1))
done

echo "$checked fixtures, $stale stale"
((checked > 0 && stale == 0))
