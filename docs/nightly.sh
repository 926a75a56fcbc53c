#!/usr/bin/env bash
# Retrain, gate, score.
set -euo pipefail
history=${1:?Usage: nightly.sh HISTORY.csv NEW.csv}
new=${2:?Usage: nightly.sh HISTORY.csv NEW.csv}

status=0
report=$(regress tune "$history" --target sales --refit --out live.joblib --json \
  --require 'r2>=0.8' --fail-on target_leak) || status=$?

if [ -n "$report" ]; then
  printf '%s\n' "$report" >last-run.json
fi
if [ $status -eq 4 ] && [ -f live.joblib ]; then
  echo "The new model failed its gate; keeping the old one." >&2
elif [ $status -ne 0 ]; then
  exit $status
fi

regress predict live.joblib "$new" --interval 0.9 --out scored.csv
