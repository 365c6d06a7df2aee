//! Which of the JDK's and async-profiler's events stand for which probe.

/// The events of a probe, and the values that they have.
pub struct Kind {
    pub probe: &'static str,
    /// The types of the first group that the file has events of.
    pub groups: &'static [&'static [&'static str]],
    pub values: &'static [&'static str],
}

pub const METHOD_TRACE: &str = "jdk.MethodTrace";
pub const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
pub const THREAD_PARK: &str = "jdk.ThreadPark";
pub const WALL_SAMPLE: &str = "profiler.WallClockSample";

/// What the tools cannot tell of a sampled thread is null, as in a thread dump.
const OF_SAMPLES: &[&str] = &[
    "stack()",
    "name",
    "line",
    "state",
    "cpu_time",
    "lock",
    "owner",
    "deadlocked",
    "is_virtual",
    "pinned",
];

pub const KINDS: [Kind; 10] = [
    Kind { probe: "method-entry", groups: &[&[METHOD_TRACE]], values: &[] },
    Kind { probe: "method-return", groups: &[&[METHOD_TRACE]], values: &[] },
    Kind {
        probe: "cpu-sample",
        groups: &[&["jdk.CPUTimeSample"], &[EXECUTION_SAMPLE], &[WALL_SAMPLE]],
        values: OF_SAMPLES,
    },
    Kind {
        probe: "sample",
        groups: &[
            &[WALL_SAMPLE],
            &[EXECUTION_SAMPLE, "jdk.NativeMethodSample"],
            &["jdk.CPUTimeSample"],
        ],
        values: OF_SAMPLES,
    },
    Kind {
        probe: "alloc-sample",
        groups: &[
            &["jdk.ObjectAllocationSample"],
            &["jdk.ObjectAllocationInNewTLAB", "jdk.ObjectAllocationOutsideTLAB"],
        ],
        values: &["stack()", "class", "size", "site", "line", "weight"],
    },
    Kind {
        probe: "lock-wait",
        groups: &[&["jdk.JavaMonitorEnter", THREAD_PARK]],
        values: &["stack()", "class", "duration", "owner"],
    },
    Kind {
        probe: "gc",
        groups: &[&["jdk.GCPhasePause"]],
        values: &["duration", "cause", "heap_used"],
    },
    Kind {
        probe: "thread-start",
        groups: &[&["jdk.ThreadStart", "jdk.VirtualThreadStart"]],
        values: &[],
    },
    Kind {
        probe: "thread-end",
        groups: &[&["jdk.ThreadEnd", "jdk.VirtualThreadEnd"]],
        values: &[],
    },
    Kind {
        probe: "class-load",
        groups: &[&["jdk.ClassLoad"]],
        values: &["stack()", "class", "loader"],
    },
];
