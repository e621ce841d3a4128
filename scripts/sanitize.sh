#!/usr/bin/env bash
# Runs the tester's default cases under compute-sanitizer's memcheck and initcheck, with a process on each core.
# The status is 1 if either tool reports anything or a case fails, and 2 if the run cannot start.
set -euo pipefail

device=cuda
if [ "${1-}" = --device ] && [ $# -gt 1 ]; then device=$2 && shift 2; fi
[[ ${1--} != -* ]] || { echo "usage: scripts/sanitize.sh [--device NAME] BINARY [ROUTINE...]" >&2 && exit 2; }
anyblas=$1 && shift
PATH=$PATH:${CUDA_PATH:-/usr/local/cuda}/bin
hash compute-sanitizer || exit 2

# The tester expands families and levels. Sorting puts together the routines of one type, which share kernels.
routines=$("$anyblas" test --device cpu --case 0 --json "$@" | sed -n 's/^ *"routine": "\(.*\)",$/\1/p' | sort) || exit 2
logs=$(mktemp -d)

check() {
    local tool=$1 jobs=$2 log=$logs/$1-$3.log && shift 2
    if compute-sanitizer --tool "$tool" --error-exitcode 1 --show-backtrace no --print-limit 4 \
        "$anyblas" test --device "$device" --jobs "$jobs" "$@" > "$log" 2>&1; then
        echo "$tool is clean: $*"
    else
        printf '%s FAILED: %s\n%s\n' "$tool" "$*" "$(tail -n 40 "$log")"
        return 1
    fi
}
export -f check
export anyblas device logs

# initcheck gives false reports when several threads launch kernels.
if xargs -n 6 <<< "$routines" | sed 's/.*/memcheck 4 &\ninitcheck 1 &/' |
    xargs -L 1 -P "$(nproc)" bash -c 'check "$@"' check; then
    rm -r "$logs"
    echo "Both tools are clean on $(wc -l <<< "$routines") routines, after $SECONDS s."
else
    echo "Not clean, after $SECONDS s. The logs are in $logs." && exit 1
fi
