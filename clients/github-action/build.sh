#!/usr/bin/env bash
# The one step of the GitHub Action. action.yml sets its environment.
set -euo pipefail

# GitHub does not enforce "required", and a secret that is not set is an empty text.
if [[ -z ${GFXKILN_URL//[[:space:]]/} ]]; then
  echo "::error::The gfxkiln action needs its url input: the URL of your gfxkiln service."
  exit 2
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
arguments=(
  "--accept=$INPUT_ACCEPT" "--timeout=$INPUT_TIMEOUT" "--junit=$INPUT_JUNIT" "--markdown=$scratch/summary.md" --json
  "--label=commit=$GITHUB_SHA" "--label=ref=$GITHUB_REF"
  "--label=pipeline=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
)
if [[ -n $INPUT_CHIPS ]]; then
  arguments+=("--chip=$INPUT_CHIPS")
fi
if [[ -n $INPUT_TAG ]]; then
  arguments+=("--tag=$INPUT_TAG")
elif [[ $GITHUB_EVENT_NAME == pull_request* || $GITHUB_EVENT_NAME == merge_group ]]; then
  arguments+=(--no-tag)
fi
while read -r line; do
  if [[ -n $line ]]; then
    arguments+=("$line")
  fi
done <<<"${INPUT_ARGUMENTS//$'\r'/}"

status=0
"${INPUT_COMMAND:-$GITHUB_ACTION_PATH/../../gfxkiln}" build "${arguments[@]}" -- "$INPUT_PATH" >"$scratch/build.json" || status=$?
if [[ -f $scratch/summary.md ]]; then
  cat "$scratch/summary.md" >>"$GITHUB_STEP_SUMMARY"
  python3 -I -c 'import json, sys; print("id={id}\nversion={version}".format_map(json.load(sys.stdin)))' \
    <"$scratch/build.json" >>"$GITHUB_OUTPUT"
fi
exit "$status"
