#!/bin/sh
# Flashes a candidate, runs a plan, compares it with the shipped firmware, and follows the trend. Exits as
# ssdgate does: 0 pass, 1 the firmware failed, 2 refused, 3 no verdict, or only a part of the plan ran.
#
#   DRIVE      the drive's serial number. Its data is destroyed
#   IMAGE      the candidate firmware
#   REVISION   what the drive must report after the flash
#   BASELINES  a folder that outlives the job, one for each plan. It holds the runs of the shipped firmware,
#              those of earlier releases in .retired, and the latest other runs in .nights
#   NIGHTS     how many of those other runs are kept (default: 30)
#   OUT        where the record and the trend go (default: ssdgate-run)
#   PROMOTE    "true": if the run passes, its firmware is the shipped one
#
# Arguments go to `ssdgate run`: a plan or suites, --policy, --set, --label.
set -eu

for name in DRIVE IMAGE REVISION BASELINES; do
    [ -n "$(printenv "$name")" ] || { echo "gate: $name is not set. See the top of $0." >&2; exit 2; }
done
OUT=${OUT:-ssdgate-run}
NIGHTS=${NIGHTS:-30}
[ ! -e "$OUT/result.json" ] || { echo "gate: $OUT already holds a run. Remove it, or set OUT." >&2; exit 2; }
[ "$NIGHTS" -gt 0 ] 2>/dev/null || { echo "gate: NIGHTS must be a whole number above 0." >&2; exit 2; }

compared=
for run in "$BASELINES"/*/; do
    if [ -f "$run/result.json" ]; then
        set -- "--baseline=$run" "$@"
        compared=yes
    fi
done
# A wrong path must not switch the comparison off.
if [ -z "$compared" ] && [ "${PROMOTE:-}" != true ]; then
    echo "gate: $BASELINES holds no run. Run the shipped firmware once with PROMOTE=true." >&2
    exit 2
fi

status=0
ssdgate run "--drive=$DRIVE" "--allow-erase=$DRIVE" "--allow-firmware=$DRIVE" \
    "--firmware=$IMAGE" "--expect-firmware=$REVISION" "--out=$OUT" "$@" || status=$?

recorded() { grep -qs "^ $1,\$" "$OUT/result.json"; }

# `--help` exits 0 too, and measures nothing.
if [ "$status" = 0 ] && ! recorded '"verdict": "pass"'; then status=3; fi
# -k and its like, perhaps from PYTEST_ADDOPTS, leave tests out.
if [ "$status" = 0 ] && ! recorded '"partial": false'; then
    echo "gate: only a part of the plan ran. Name whole suites, and take -k and its like out of PYTEST_ADDOPTS."
    status=3
fi

# Each promotion may lose less than the tolerance, so the history reaches back to the first release.
follow_trend() {
    set -- "$OUT"
    for run in "$BASELINES"/.retired/*/ "$BASELINES"/*/ "$BASELINES"/.nights/*/; do
        if [ -f "$run/result.json" ]; then set -- "$@" "$run"; fi
    done
    trend=0
    ssdgate trend "--out=$OUT/trend.html" -- "$@" || trend=$?
    if [ ! -f "$OUT/trend.html" ]; then
        [ "$status" = 1 ] || status=3
    elif [ "$trend" = 1 ]; then
        status=1 see=$OUT/trend.html
    fi
}

# The copy gets its name last, so that a job that is killed leaves no half of a run.
store() {
    stamp=$(date -u +%Y%m%d-%H%M%S)-$$
    mkdir -p "$1" && cp -R "$OUT" "$1/.$stamp" && rm -f "$1/.$stamp"/trend.* && mv "$1/.$stamp" "$1/$stamp"
}

# Runs of one image add up.
promote() {
    image=$(grep -m1 -o '"firmware_sha256": "[0-9a-f]*"' "$OUT/result.json") || return
    store "$BASELINES" && mkdir -p "$BASELINES/.retired" || return
    for run in "$BASELINES"/*/; do
        grep -qsF "$image" "$run/result.json" || mv "$run" "$BASELINES/.retired" || return
    done
}

keep_night() {
    store "$BASELINES/.nights" || return
    set -- "$BASELINES"/.nights/*/
    while [ $# -gt "$NIGHTS" ]; do
        rm -r "$1" || return
        shift
    done
}

see=$OUT/report.html
judged=
if { [ "$status" = 0 ] || [ "$status" = 1 ]; } && recorded '"finished": true'; then judged=yes; fi
if [ -n "$judged" ] && [ -n "$compared" ]; then
    own=$status
    follow_trend
    [ "$own" = 0 ] || see=$OUT/report.html
fi

case $status in
0) echo "gate: the firmware passed." ;;
1) echo "gate: the firmware FAILED. See $see." ;;
2) echo "gate: refused before any write. Fix the job; the firmware was not tested." ;;
*) status=3 && echo "gate: NO VERDICT. Mend the cause that is named above, and run again; the firmware is neither blamed nor cleared." ;;
esac

unstored() {
    echo "gate: the run could not be stored in $BASELINES." >&2
    [ "$status" = 1 ] || status=3
}
if [ "$status" = 0 ] && [ "${PROMOTE:-}" = true ]; then
    if promote; then echo "gate: this run is now the baseline."; else unstored; fi
elif [ -n "$judged" ] && [ -n "$compared" ]; then
    keep_night || unstored
fi
exit "$status"
