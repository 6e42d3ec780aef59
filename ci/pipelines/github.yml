# Copy to .github/workflows/, and gate.sh to ci/. The runner needs root, and ssdgate on its PATH.
# Set the variable SSD_SERIAL. Never let pull requests from forks reach this runner.
name: firmware gate

on:
  workflow_dispatch:
    inputs:
      image:
        description: The candidate image, as a path in the repository or on the bench
        required: true
        type: string
      revision:
        description: The revision that the drive must report
        required: true
        type: string
      plan:
        description: Each plan has its own baselines
        type: choice
        options: [release, nightly]
        default: release
      promote:
        description: If the run passes, this is the shipped firmware
        type: boolean
        default: false

permissions:
  contents: read

# One job on a drive at a time, and never cancel one that may be flashing.
concurrency:
  group: ssd-${{ vars.SSD_SERIAL }}
  cancel-in-progress: false

jobs:
  gate:
    runs-on: [self-hosted, ssd-bench]
    # Enough for drives of up to 4 TB. `ssdgate run PLAN --dry-run` gives the time for yours.
    timeout-minutes: ${{ inputs.plan == 'nightly' && 1320 || 2880 }}
    steps:
      - uses: actions/checkout@v4
      - name: Flash, run and compare
        id: gate
        env:
          DRIVE: ${{ vars.SSD_SERIAL }}
          IMAGE: ${{ inputs.image }}
          REVISION: ${{ inputs.revision }}
          PROMOTE: ${{ inputs.promote }}
          PLAN: ${{ inputs.plan }}
          BASELINES: /var/lib/ssdgate/${{ inputs.plan }}/${{ vars.SSD_SERIAL }}
        run: |
          status=0
          ci/gate.sh "$PLAN" --label "build=$GITHUB_RUN_NUMBER" --label "commit=$GITHUB_SHA" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          if [ -f ssdgate-run/summary.md ]; then cat ssdgate-run/summary.md >> "$GITHUB_STEP_SUMMARY"; fi
      - name: Publish the report, the trend, junit.xml and the evidence
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: ssdgate-run
          path: ssdgate-run
      - name: The firmware failed
        if: steps.gate.outputs.status == '1'
        run: echo "::error title=The firmware failed::See report.html and trend.html" && exit 1
      - name: No verdict
        if: steps.gate.outputs.status != '0' && steps.gate.outputs.status != '1'
        run: echo "::error title=No verdict::The job or the bench is at fault, not the firmware" && exit 3
