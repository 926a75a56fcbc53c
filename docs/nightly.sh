#!/usr/bin/env bash
# Retrain, gate, score. Usage: nightly.sh HISTORY.csv NEW.csv
set -euo pipefail

status=0
regress tune "$1" --target sales --refit --out live.joblib --json \
  --require 'r2>=0.8' --fail-on target_leak >last-run.json || status=$?

case $status in
  0) ;;
  4) echo "The new model failed its gate; keeping the old one." >&2 ;;
  *) exit "$status" ;;
esac

regress predict live.joblib "$2" --interval 0.9 --out scored.csv
