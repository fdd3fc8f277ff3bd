<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="allocgauge compare" tests="22" failures="0" errors="0" skipped="1" time="0.000">
    <testcase classname="NVIDIA H100 80GB HBM3" name="inconclusive solver-loop/malloc-free" time="0.000">
      <skipped message="alloc_p50_ns 26.5 us -&#62; 22.9 us, -13% (-22% to -3%): too noisy to be sure of, among this many figures"/>
      <system-out>alloc_p50_ns 26.5 us -&#62; 22.9 us, -13% (-22% to -3%): too noisy to be sure of, among this many figures&#10;allocgauge bench --workload solver-loop --strategy malloc-free</system-out>
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="solver-loop/prealloc" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="solver-loop/arena" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="solver-loop/vmm" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="solver-loop/device-heap" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="solver-loop/driver-pool:threshold=0" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="solver-loop/driver-pool:threshold=max" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="grow/malloc-free" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="grow/prealloc" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="grow/arena" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="grow/vmm" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="grow/device-heap" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="churn:live=200,steps=1000/malloc-free" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="churn:live=200,steps=1000/prealloc" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="churn:live=200,steps=1000/arena" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="churn:live=200,steps=1000/vmm" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="churn:live=200,steps=1000/device-heap" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="churn:live=200,steps=1000/driver-pool:threshold=max" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="size-sweep:max=64MiB/malloc-free" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="size-sweep:max=64MiB/driver-pool:threshold=0" time="0.000">
    </testcase>
    <testcase classname="NVIDIA H100 80GB HBM3" name="size-sweep:max=64MiB/driver-pool:threshold=max" time="0.000">
    </testcase>
    <testcase classname="compare" name="enough evidence" time="0.000">
      <system-out>No regression. Findings: 0 gating, 0 waived, 1 other; threshold 10%.</system-out>
    </testcase>
  </testsuite>
</testsuites>
