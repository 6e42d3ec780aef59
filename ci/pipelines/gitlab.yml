# Include from .gitlab-ci.yml, and copy gate.sh to ci/. The runner needs root, and ssdgate on its PATH.
# Set SSD_SERIAL in the project; give IMAGE and REVISION from the job that builds the firmware.
firmware-gate:
  stage: test
  tags: [ssd-bench]
  # One job on a drive at a time, and never cancel one that may be flashing.
  resource_group: ssd-$SSD_SERIAL
  interruptible: false
  timeout: 24h
  variables:
    DRIVE: $SSD_SERIAL
    BASELINES: /var/lib/ssdgate/baselines/$SSD_SERIAL
  script:
    - ci/gate.sh release
  # Exit 3 is the bench's fault and gets one more try. Exit 1 is the firmware's and gets none.
  retry:
    max: 1
    exit_codes: 3
  artifacts:
    when: always
    paths: [ssdgate-run/]
    reports:
      junit: ssdgate-run/junit.xml
