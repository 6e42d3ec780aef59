#!/bin/sh
# Flashes a candidate, runs a plan, and compares it with the stored baseline. Exits as ssdgate does:
# 0 pass, 1 the firmware failed, 2 refused, 3 no verdict, or only a part of the plan ran.
#
#   DRIVE      the drive's serial number. Its data is destroyed
#   IMAGE      the candidate firmware
#   REVISION   what the drive must report after the flash
#   BASELINES  a folder that outlives the job; each folder in it is a run of the shipped firmware
#   OUT        where the record goes (default: ssdgate-run)
#   PROMOTE    "true": a run that passes becomes the baseline
#
# Arguments go to `ssdgate run`: suites, --policy, --set.
set -eu

for name in DRIVE IMAGE REVISION BASELINES; do
    [ -n "$(printenv "$name")" ] || { echo "gate: $name is not set. See the top of $0." >&2; exit 2; }
done
OUT=${OUT:-ssdgate-run}
[ ! -e "$OUT/result.json" ] || { echo "gate: $OUT already holds a run. Remove it, or set OUT." >&2; exit 2; }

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

# `--help` exits 0 too, and measures nothing.
if [ "$status" = 0 ] && ! grep -qs '^ "verdict": "pass",$' "$OUT/result.json"; then status=3; fi
# -k and its like, perhaps from PYTEST_ADDOPTS, leave tests out.
if [ "$status" = 0 ] && ! grep -qs '^ "partial": false,$' "$OUT/result.json"; then
    echo "gate: only a part of the plan ran. Name whole suites, and take -k and its like out of PYTEST_ADDOPTS."
    status=3
fi

case $status in
0) echo "gate: the firmware passed." ;;
1) echo "gate: the firmware FAILED. See $OUT/report.html." ;;
2) echo "gate: refused before any write. Fix the job; the firmware was not tested." ;;
*) status=3 && echo "gate: NO VERDICT. Mend the cause that is named above, and run again; the firmware is neither blamed nor cleared." ;;
esac

if [ "$status" = 0 ] && [ "${PROMOTE:-}" = true ]; then
    stamp=$(date +%Y%m%d-%H%M%S)-$$
    # The old baseline is kept, out of the pattern's sight.
    {
        mkdir -p "$BASELINES/.retired" && cp -R "$OUT" "$BASELINES/.$stamp" &&
            find "$BASELINES" -mindepth 1 -maxdepth 1 -type d ! -name '.*' -exec mv -t "$BASELINES/.retired" {} + &&
            mv "$BASELINES/.$stamp" "$BASELINES/$stamp"
    } || { echo "gate: the run could not be stored in $BASELINES." >&2 && exit 3; }
    echo "gate: this run is now the baseline."
fi
exit "$status"
