<?xml version="1.0" encoding="utf-8"?>
<testsuites name="ssdgate">
  <testsuite name="SIMAC5912C63996" timestamp="2026-12-25T15:48:46+00:00" tests="1" failures="0" errors="0" skipped="0">
    <properties>
      <property name="serial" value="SIMAC5912C63996" />
      <property name="namespace" value="null" />
      <property name="model" value="ssdgate simulated SSD" />
      <property name="firmware" value="STEADY" />
      <property name="interface" value="sata" />
      <property name="simulated" value="True" />
      <property name="verdict" value="pass" />
      <property name="capacity_bytes" value="1000000000" />
      <property name="block_size" value="512" />
      <property name="write_cache" value="True" />
      <property name="firmware_sha256" value="null" />
      <property name="seed" value="1" />
    </properties>
    <testcase classname="SIMAC5912C63996.consistency" name="consistency::test_sustained_random_write[spare=0%]" time="36.899">
      <properties>
        <property name="outcome" value="pass" />
        <property name="consistency.min_iops.value" value="19968.0" />
        <property name="consistency.min_iops.op" value="&gt;=" />
        <property name="consistency.min_iops.limit" value="1000.0" />
        <property name="consistency.min_iops.unit" value="IOPS" />
        <property name="consistency.max_stall.value" value="0.0" />
        <property name="consistency.max_stall.op" value="&lt;=" />
        <property name="consistency.max_stall.limit" value="0.5" />
        <property name="consistency.max_stall.unit" value="s" />
        <property name="consistency.max_stall.requirement" value="ACME-4.2" />
        <property name="consistency.max_latency.value" value="0.005261585718756645" />
        <property name="consistency.max_latency.op" value="&lt;=" />
        <property name="consistency.max_latency.limit" value="2.0" />
        <property name="consistency.max_latency.unit" value="s" />
        <property name="health.max_new_media_errors.value" value="0.0" />
        <property name="health.max_new_media_errors.op" value="&lt;=" />
        <property name="health.max_new_media_errors.limit" value="0.0" />
        <property name="health.max_new_media_errors.unit" value="" />
        <property name="health.max_new_reallocated_sectors.value" value="0.0" />
        <property name="health.max_new_reallocated_sectors.op" value="&lt;=" />
        <property name="health.max_new_reallocated_sectors.limit" value="0.0" />
        <property name="health.max_new_reallocated_sectors.unit" value="" />
        <property name="health.max_new_pending_sectors.value" value="0.0" />
        <property name="health.max_new_pending_sectors.op" value="&lt;=" />
        <property name="health.max_new_pending_sectors.limit" value="0.0" />
        <property name="health.max_new_pending_sectors.unit" value="" />
        <property name="health.max_new_crc_errors.value" value="0.0" />
        <property name="health.max_new_crc_errors.op" value="&lt;=" />
        <property name="health.max_new_crc_errors.limit" value="1.0" />
        <property name="health.max_new_crc_errors.unit" value="" />
        <property name="health.max_new_unsafe_shutdowns.value" value="0.0" />
        <property name="health.max_new_unsafe_shutdowns.op" value="&lt;=" />
        <property name="health.max_new_unsafe_shutdowns.limit" value="0.0" />
        <property name="health.max_new_unsafe_shutdowns.unit" value="" />
        <property name="health.max_new_wear_used_percent.value" value="0.0" />
        <property name="health.max_new_wear_used_percent.op" value="&lt;=" />
        <property name="health.max_new_wear_used_percent.limit" value="2.0" />
        <property name="health.max_new_wear_used_percent.unit" value="" />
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
