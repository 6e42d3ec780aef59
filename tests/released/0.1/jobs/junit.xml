<?xml version="1.0" encoding="utf-8"?>
<testsuites name="ssdgate">
  <testsuite name="SIMC4B4B642B747" timestamp="2026-12-30T10:59:45+00:00" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="serial" value="SIMC4B4B642B747" />
      <property name="namespace" value="1" />
      <property name="model" value="ssdgate simulated SSD" />
      <property name="firmware" value="STEADY" />
      <property name="interface" value="nvme" />
      <property name="simulated" value="True" />
      <property name="verdict" value="pass" />
      <property name="capacity_bytes" value="1000000000" />
      <property name="block_size" value="512" />
      <property name="write_cache" value="True" />
      <property name="firmware_sha256" value="null" />
      <property name="seed" value="1" />
    </properties>
    <testcase classname="SIMC4B4B642B747.job" name="job.fio::test_job" time="2.000">
      <properties>
        <property name="outcome" value="pass" />
        <property name="stalls.max_stall.value" value="0.0" />
        <property name="stalls.max_stall.op" value="&lt;=" />
        <property name="stalls.max_stall.limit" value="0.5" />
        <property name="stalls.max_stall.unit" value="s" />
        <property name="stalls.max_recurring_stall.value" value="0.0" />
        <property name="stalls.max_recurring_stall.op" value="&lt;=" />
        <property name="stalls.max_recurring_stall.limit" value="0.1" />
        <property name="stalls.max_recurring_stall.unit" value="s" />
        <property name="stalls.max_latency.value" value="0.0003635079106859997" />
        <property name="stalls.max_latency.op" value="&lt;=" />
        <property name="stalls.max_latency.limit" value="2.0" />
        <property name="stalls.max_latency.unit" value="s" />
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
    <testcase classname="SIMC4B4B642B747.clones" name="clones.fio::test_job" time="0.060">
      <properties>
        <property name="outcome" value="pass" />
        <property name="stalls.max_stall.value" value="0.0" />
        <property name="stalls.max_stall.op" value="&lt;=" />
        <property name="stalls.max_stall.limit" value="0.5" />
        <property name="stalls.max_stall.unit" value="s" />
        <property name="stalls.max_recurring_stall.value" value="0.0" />
        <property name="stalls.max_recurring_stall.op" value="&lt;=" />
        <property name="stalls.max_recurring_stall.limit" value="0.1" />
        <property name="stalls.max_recurring_stall.unit" value="s" />
        <property name="stalls.max_latency.value" value="0.001181282634245299" />
        <property name="stalls.max_latency.op" value="&lt;=" />
        <property name="stalls.max_latency.limit" value="2.0" />
        <property name="stalls.max_latency.unit" value="s" />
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
  </testsuite>
</testsuites>
