# shellcheck shell=bash
# Records a stage's results in the folder $results: `counts` has a line of passed, failed and
# skipped for each program that ran, `skips` the reasons, and `failures` the logs.

: "${results:=}"

# Sums Check's summaries and those of script tests. A program with neither is one test. A bad
# status is a failure even if the summaries show none, and so is a suite that ran nothing.
count_results() {
    awk -v status="$1" '
        /^[0-9]+%: Checks: [0-9]+, Failures: [0-9]+, Errors: [0-9]+$/ {
            summaries++; passed += $3 - $5 - $7; failed += $5 + $7
        }
        /^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/ { summaries++; passed += $1; failed += $3 }
        /^SKIP / { skipped++ }
        END {
            if (status != 0 && !failed && !(status == 77 && skipped)) failed = 1
            if (status == 0 && !summaries && !skipped) passed = 1
            if (passed + failed + skipped == 0) failed = 1
            print passed + 0, failed + 0, skipped + 0
        }' "$2"
}

# tally NAME STATUS LOG: fails if the program did.
tally() {
    local passed failed skipped
    read -r passed failed skipped < <(count_results "$2" "$3")
    echo "$passed $failed $skipped" >>"$results/counts"
    grep -a '^SKIP ' "$3" >>"$results/skips" || true
    ((failed > 0)) || return 0
    { echo "--- $1 failed with status $2" && grep -av '^\[[0-9]*/[0-9]*\] ' "$3" | tail -n 200; } \
        >>"$results/failures"
    return 1
}

# check NAME COMMAND...: runs a test. The stage goes on if it fails.
check() {
    local status=0
    "${@:2}" >"$results/$1.log" 2>&1 || status=$?
    tally "$1" "$status" "$results/$1.log" || true
}

# check_with_meson FOLDER [OPTION...]: runs the tests that meson knows, which must be built.
check_with_meson() {
    local log=$1/meson-logs/testlog.json status=0 all_passed=true entry name
    rm -f "$log"
    # Stages run side by side, and the limits are there only to catch hangs.
    meson test -C "$1" --no-rebuild --timeout-multiplier 10 "${@:2}" || status=$?
    [[ -s $log ]] || return 1
    while read -r entry; do
        name=$(jq -r '.name | gsub("[^\\w.]+"; "-")' <<<"$entry")
        jq -r '.stdout, .stderr // ""' <<<"$entry" >"$results/$name.log"
        tally "$name" "$(jq .returncode <<<"$entry")" "$results/$name.log" || all_passed=false
    done <"$log"
    ! $all_passed || return "$status"
}

# Prints the sum of the given `counts` files.
summarize() {
    awk '{ passed += $1; failed += $2; skipped += $3 }
        END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' "$@"
}
