#!/usr/bin/env bash
# Saves models of the example and their estimates, for check_windows.py to compare with: save_models.sh FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
example=$root/resources/example.xlsx
mkdir -p "$1"
for method in auto bp boostforest rf; do
    python3 "$root/run.py" train "$example" --target BOD5 --model $method --out "$1/$method.wqmodel" >/dev/null
    python3 "$root/run.py" predict "$1/$method.wqmodel" "$example" --limit 150 --json >"$1/$method.json"
done
