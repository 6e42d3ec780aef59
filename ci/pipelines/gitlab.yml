# Include from .gitlab-ci.yml, and copy gate.sh to ci/. The runner needs root, and ssdgate on its PATH.
# Set SSD_SERIAL in the project; give IMAGE and REVISION from the job that builds the firmware.
.firmware-gate:
  stage: test
  tags: [ssd-bench]
  # One job on a drive at a time, and never cancel one that may be flashing.
  resource_group: ssd-$SSD_SERIAL
  interruptible: false
  variables:
    DRIVE: $SSD_SERIAL
    BASELINES: /var/lib/ssdgate/$PLAN/$SSD_SERIAL
  script:
    - ci/gate.sh "$PLAN" --label "build=$CI_PIPELINE_IID" --label "commit=$CI_COMMIT_SHORT_SHA"
  # Exit 3 is the bench's fault and gets one more try. Exit 1 is the firmware's and gets none.
  retry:
    max: 1
    exit_codes: 3
  artifacts:
    when: always
    paths: [ssdgate-run/]
    reports:
      junit: ssdgate-run/junit.xml

# The time limits are enough for drives of up to 4 TB. `ssdgate run PLAN --dry-run` gives the time for yours.
firmware-gate:
  extends: .firmware-gate
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule"
  timeout: 48h
  variables:
    PLAN: release

firmware-nightly:
  extends: .firmware-gate
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  timeout: 22h
  variables:
    PLAN: nightly
