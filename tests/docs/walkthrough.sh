#!/usr/bin/env bash
# Checks the listings of docs/walkthrough.md against what the page's own command writes.
#
# A listing is the block after a line "<!-- listing: PATH -->". PATH may be a pattern, and then the
# last match counts. For a folder, the block has the names of its files.
#
# Usage, in the checkout: tests/docs/walkthrough.sh PLANISH [--update]
set -euo pipefail
export LC_ALL=C

readonly PAGE="$PWD/docs/walkthrough.md"
planish="$(realpath "$1")"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
ln -s "$PWD/examples" "$scratch/examples"
cd "$scratch"

read -ra arguments < <(sed -n 's/^\$ planish //p' "$PAGE")
"$planish" "${arguments[@]}" >/dev/null

show() {
  local path
  path="$(compgen -G "$1" | sort | tail -n 1)" || { echo "nothing matches $1" >&2 && exit 1; }
  if [[ -d "$path" ]]; then ls "$path"; else expand "$path" | sed 's/ *$//'; fi
}

listings=0
while IFS= read -r line; do
  printf '%s\n' "$line"
  [[ "$line" =~ ^'<!-- listing: '(.*)' -->'$ ]] || continue
  IFS= read -r opening_fence
  printf '%s\n' "$opening_fence"
  show "${BASH_REMATCH[1]}"
  while IFS= read -r line && [[ "$line" != '```' ]]; do :; done
  echo '```'
  ((++listings))
done <"$PAGE" >page.md
((listings > 0))

if [[ "${2:-}" == --update ]]; then
  cp page.md "$PAGE"
elif ! diff -u "$PAGE" page.md; then
  echo "Run ./dev docs, and check that the text still describes the listings." >&2
  exit 1
fi
