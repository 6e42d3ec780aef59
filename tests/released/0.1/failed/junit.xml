<?xml version="1.0" encoding="utf-8"?>
<testsuites name="ssdgate">
  <testsuite name="SIM7BE1B65E6EE6" timestamp="2026-12-25T15:48:50+00:00" tests="4" failures="2" errors="0" skipped="0">
    <properties>
      <property name="serial" value="SIM7BE1B65E6EE6" />
      <property name="namespace" value="null" />
      <property name="model" value="ssdgate simulated SSD" />
      <property name="firmware" value="LAZY-GC" />
      <property name="interface" value="sata" />
      <property name="simulated" value="True" />
      <property name="verdict" value="fail" />
      <property name="capacity_bytes" value="1000000000" />
      <property name="block_size" value="512" />
      <property name="write_cache" value="True" />
      <property name="firmware_sha256" value="null" />
      <property name="seed" value="1" />
    </properties>
    <testcase classname="SIM7BE1B65E6EE6.pts" name="pts::test_latency[profile=enterprise]" time="12.191">
      <properties>
        <property name="outcome" value="pass" />
        <property name="pts.max_stall.value" value="0.20045391883076635" />
        <property name="pts.max_stall.op" value="&lt;=" />
        <property name="pts.max_stall.limit" value="2.0" />
        <property name="pts.max_stall.unit" value="s" />
        <property name="pts.enterprise.latency.4k_r0.max_mean_latency.value" value="2.9444010367243584e-05" />
        <property name="pts.enterprise.latency.4k_r0.max_mean_latency.op" value="&lt;=" />
        <property name="pts.enterprise.latency.4k_r0.max_mean_latency.limit" value="1.0" />
        <property name="pts.enterprise.latency.4k_r0.max_mean_latency.unit" value="s" />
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
    <testcase classname="SIM7BE1B65E6EE6.powerloss" name="powerloss::test_cuts_after_a_flush" time="7.112">
      <properties>
        <property name="outcome" value="pass" />
        <property name="powerloss.flushed_data_survives.value" value="0.0" />
        <property name="powerloss.flushed_data_survives.op" value="&lt;=" />
        <property name="powerloss.flushed_data_survives.limit" value="0.0" />
        <property name="powerloss.flushed_data_survives.unit" value="" />
        <property name="powerloss.unflushed_data_is_old_or_new.value" value="0.0" />
        <property name="powerloss.unflushed_data_is_old_or_new.op" value="&lt;=" />
        <property name="powerloss.unflushed_data_is_old_or_new.limit" value="0.0" />
        <property name="powerloss.unflushed_data_is_old_or_new.unit" value="" />
        <property name="powerloss.data_at_rest_survives.value" value="0.0" />
        <property name="powerloss.data_at_rest_survives.op" value="&lt;=" />
        <property name="powerloss.data_at_rest_survives.limit" value="0.0" />
        <property name="powerloss.data_at_rest_survives.unit" value="" />
        <property name="powerloss.max_time_to_ready.value" value="2.000100966037735" />
        <property name="powerloss.max_time_to_ready.op" value="&lt;=" />
        <property name="powerloss.max_time_to_ready.limit" value="30.0" />
        <property name="powerloss.max_time_to_ready.unit" value="s" />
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
    <testcase classname="SIM7BE1B65E6EE6.consistency" name="consistency::test_sustained_random_write[spare=0%]" time="25.097">
      <properties>
        <property name="outcome" value="fail" />
        <property name="consistency.min_iops.value" value="0.0" />
        <property name="consistency.min_iops.op" value="&gt;=" />
        <property name="consistency.min_iops.limit" value="1000.0" />
        <property name="consistency.min_iops.unit" value="IOPS" />
        <property name="consistency.max_stall.value" value="1.8365978515079593" />
        <property name="consistency.max_stall.op" value="&lt;=" />
        <property name="consistency.max_stall.limit" value="0.5" />
        <property name="consistency.max_stall.unit" value="s" />
        <property name="consistency.max_stall.requirement" value="ACME-4.2" />
        <property name="consistency.max_latency.value" value="1.8372352603556161" />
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
      <failure type="fail" message="consistency.min_iops: 0 IOPS, limit 1,000 IOPS. The slowest second began at t=12 s; 4 of 10 seconds had no I/O.">consistency.min_iops: 0 IOPS, limit 1,000 IOPS. The slowest second began at t=12 s; 4 of 10 seconds had no I/O.
consistency.max_stall [ACME-4.2]: 1.84 s, limit 500 ms. Writes stopped at t=5.9 s with 32 in flight; 10 such stalls.</failure>
    </testcase>
    <testcase classname="SIM7BE1B65E6EE6.ssdgate" name="comparison" time="0.000">
      <properties>
        <property name="outcome" value="fail" />
      </properties>
      <failure type="fail" message="regressed against the baseline: consistency::test_sustained_random_write[spare=0%] (a new failure: consistency.min_iops, consistency.max_stall) and 7 more">regressed against the baseline: consistency::test_sustained_random_write[spare=0%] (a new failure: consistency.min_iops, consistency.max_stall) and 7 more
regressed: consistency::test_sustained_random_write[spare=0%]: outcome: a new failure: consistency.min_iops, consistency.max_stall
regressed: consistency::test_sustained_random_write[spare=0%]: mean_iops: 20,232 IOPS to 6,872 IOPS (-66.0 %)
regressed: consistency::test_sustained_random_write[spare=0%]: min_iops: 19,968 IOPS to 0 IOPS (-100.0 %)
regressed: consistency::test_sustained_random_write[spare=0%]: consistency: 98.69 % to 0 % (-100.0 %)
regressed: consistency::test_sustained_random_write[spare=0%]: max_stall_s: 0 s to 1.84 s
regressed: consistency::test_sustained_random_write[spare=0%]: mean_latency_s: 1.51 ms to 3.12 ms (+107.0 %)
regressed: consistency::test_sustained_random_write[spare=0%]: p99.9_latency_s: 3.88 ms to 1.63 s (+41,947.4 %)
regressed: consistency::test_sustained_random_write[spare=0%]: max_latency_s: 5.26 ms to 1.84 s (+34,817.9 %)
improved: consistency::test_sustained_random_write[spare=0%]: p99_latency_s: 2.96 ms to 1.25 ms (-57.9 %)
the baseline did not measure pts::test_latency[profile=enterprise] and 1 more</failure>
    </testcase>
  </testsuite>
</testsuites>
