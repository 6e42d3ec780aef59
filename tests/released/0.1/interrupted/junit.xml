<?xml version="1.0" encoding="utf-8"?>
<testsuites name="ssdgate">
  <testsuite name="SIMC4B4B642B747" timestamp="2026-12-25T15:48:55+00:00" tests="9" failures="0" errors="7" skipped="1">
    <properties>
      <property name="serial" value="SIMC4B4B642B747" />
      <property name="namespace" value="1" />
      <property name="model" value="ssdgate simulated SSD" />
      <property name="firmware" value="STEADY" />
      <property name="interface" value="nvme" />
      <property name="simulated" value="True" />
      <property name="verdict" value="inconclusive" />
      <property name="capacity_bytes" value="1000000000" />
      <property name="block_size" value="512" />
      <property name="write_cache" value="True" />
      <property name="firmware_sha256" value="null" />
      <property name="label.lot" value="7A" />
      <property name="label.slot" value="A1" />
      <property name="seed" value="1" />
    </properties>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_identity_and_health" time="0.000">
      <properties>
        <property name="outcome" value="pass" />
        <property name="no_media_errors.value" value="1.0" />
        <property name="no_media_errors.op" value="==" />
        <property name="no_media_errors.limit" value="1.0" />
        <property name="no_media_errors.unit" value="" />
        <property name="custom.boot.max_read.value" value="9.014628571428571e-05" />
        <property name="custom.boot.max_read.op" value="&lt;=" />
        <property name="custom.boot.max_read.limit" value="0.02" />
        <property name="custom.boot.max_read.unit" value="s" />
        <property name="health.max_new_media_errors.value" value="0.0" />
        <property name="health.max_new_media_errors.op" value="&lt;=" />
        <property name="health.max_new_media_errors.limit" value="0.0" />
        <property name="health.max_new_media_errors.unit" value="" />
        <property name="health.max_new_unsafe_shutdowns.value" value="0.0" />
        <property name="health.max_new_unsafe_shutdowns.op" value="&lt;=" />
        <property name="health.max_new_unsafe_shutdowns.limit" value="0.0" />
        <property name="health.max_new_unsafe_shutdowns.unit" value="" />
        <property name="health.max_new_wear_used_percent.value" value="0.0" />
        <property name="health.max_new_wear_used_percent.op" value="&lt;=" />
        <property name="health.max_new_wear_used_percent.limit" value="2.0" />
        <property name="health.max_new_wear_used_percent.unit" value="" />
        <property name="health.max_lost_spare_percent.value" value="0.0" />
        <property name="health.max_lost_spare_percent.op" value="&lt;=" />
        <property name="health.max_lost_spare_percent.limit" value="1.0" />
        <property name="health.max_lost_spare_percent.unit" value="" />
        <property name="health.max_new_critical_warnings.value" value="0.0" />
        <property name="health.max_new_critical_warnings.op" value="&lt;=" />
        <property name="health.max_new_critical_warnings.limit" value="0.0" />
        <property name="health.max_new_critical_warnings.unit" value="" />
        <property name="health.max_new_resets.value" value="0.0" />
        <property name="health.max_new_resets.op" value="&lt;=" />
        <property name="health.max_new_resets.limit" value="0.0" />
        <property name="health.max_new_resets.unit" value="" />
        <property name="health.max_new_device_errors.value" value="0.0" />
        <property name="health.max_new_device_errors.op" value="&lt;=" />
        <property name="health.max_new_device_errors.limit" value="0.0" />
        <property name="health.max_new_device_errors.unit" value="" />
      </properties>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_a_known_bug" time="0.001">
      <properties>
        <property name="outcome" value="fail" />
        <property name="known_bug.value" value="0.0" />
        <property name="known_bug.op" value="==" />
        <property name="known_bug.limit" value="1.0" />
        <property name="known_bug.unit" value="" />
        <property name="health.max_new_media_errors.value" value="0.0" />
        <property name="health.max_new_media_errors.op" value="&lt;=" />
        <property name="health.max_new_media_errors.limit" value="0.0" />
        <property name="health.max_new_media_errors.unit" value="" />
        <property name="health.max_new_unsafe_shutdowns.value" value="0.0" />
        <property name="health.max_new_unsafe_shutdowns.op" value="&lt;=" />
        <property name="health.max_new_unsafe_shutdowns.limit" value="0.0" />
        <property name="health.max_new_unsafe_shutdowns.unit" value="" />
        <property name="health.max_new_wear_used_percent.value" value="0.0" />
        <property name="health.max_new_wear_used_percent.op" value="&lt;=" />
        <property name="health.max_new_wear_used_percent.limit" value="2.0" />
        <property name="health.max_new_wear_used_percent.unit" value="" />
        <property name="health.max_lost_spare_percent.value" value="0.0" />
        <property name="health.max_lost_spare_percent.op" value="&lt;=" />
        <property name="health.max_lost_spare_percent.limit" value="1.0" />
        <property name="health.max_lost_spare_percent.unit" value="" />
        <property name="health.max_new_critical_warnings.value" value="0.0" />
        <property name="health.max_new_critical_warnings.op" value="&lt;=" />
        <property name="health.max_new_critical_warnings.limit" value="0.0" />
        <property name="health.max_new_critical_warnings.unit" value="" />
        <property name="health.max_new_resets.value" value="0.0" />
        <property name="health.max_new_resets.op" value="&lt;=" />
        <property name="health.max_new_resets.limit" value="0.0" />
        <property name="health.max_new_resets.unit" value="" />
        <property name="health.max_new_device_errors.value" value="0.0" />
        <property name="health.max_new_device_errors.op" value="&lt;=" />
        <property name="health.max_new_device_errors.limit" value="0.0" />
        <property name="health.max_new_device_errors.unit" value="" />
      </properties>
      <skipped type="fail" message="known_bug: the policy waives this (waived: bug 412)">known_bug: the policy waives this (waived: bug 412)</skipped>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_the_host_may_crash" time="0.000">
      <properties>
        <property name="outcome" value="inconclusive" />
      </properties>
      <error type="inconclusive" message="the run was interrupted during this test">the run was interrupted during this test</error>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_stamps" time="0.000">
      <properties>
        <property name="outcome" value="not-run" />
      </properties>
      <error type="not-run" message="the run ended before this test">the run ended before this test</error>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_raw_commands" time="0.000">
      <properties>
        <property name="outcome" value="not-run" />
      </properties>
      <error type="not-run" message="the run ended before this test">the run ended before this test</error>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_an_unsupported_feature" time="0.000">
      <properties>
        <property name="outcome" value="not-run" />
      </properties>
      <error type="not-run" message="the run ended before this test">the run ended before this test</error>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_workloads[spare=0%]" time="0.000">
      <properties>
        <property name="outcome" value="not-run" />
      </properties>
      <error type="not-run" message="the run ended before this test">the run ended before this test</error>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_a_fio_job" time="0.000">
      <properties>
        <property name="outcome" value="not-run" />
      </properties>
      <error type="not-run" message="the run ended before this test">the run ended before this test</error>
    </testcase>
    <testcase classname="SIMC4B4B642B747.user_plan" name="user_plan.py::test_writes_continue_during_trim" time="0.000">
      <properties>
        <property name="outcome" value="not-run" />
      </properties>
      <error type="not-run" message="the run ended before this test">the run ended before this test</error>
    </testcase>
  </testsuite>
</testsuites>
