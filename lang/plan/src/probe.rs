//! Probes and the fields of their events.

use serde::{Deserialize, Serialize};

/// An index into the plan's `patterns`.
pub type PatternId = usize;

/// A probe with its arguments. Times are in nanoseconds and sizes in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Probe {
    Begin,
    End,
    Tick { every: u64 },
    MethodEntry { methods: PatternId },
    MethodReturn { methods: PatternId },
    TaskEnd { methods: PatternId },
    Throw { methods: PatternId },
    Catch { methods: PatternId },
    Line { methods: PatternId },
    Alloc { types: PatternId, makers: PatternId },
    AllocSample { every: u64 },
    Free { types: PatternId, makers: PatternId },
    Survivor { types: PatternId, makers: PatternId },
    Object { types: PatternId },
    Gc,
    LockWait,
    ThreadStart,
    ThreadEnd,
    ClassLoad { types: PatternId },
    Sample { every: u64 },
    CpuSample { every: u64 },
    Syscall { names: PatternId },
    OffCpu { at_least: u64 },
}

/// A field that holds a plain value. Those that hold the target's own values are [`crate::Root`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Field {
    Pid,
    Ts,
    Walltime,
    Tid,
    ThreadName,
    Name,
    Class,
    Method,
    Signature,
    CalledFrom,
    Thrown,
    Message,
    Duration,
    SelfTime,
    CpuTime,
    Queued,
    Task,
    Line,
    Size,
    Retained,
    SelfRetained,
    Site,
    Weight,
    Lifetime,
    Gcs,
    Cause,
    HeapUsed,
    Owner,
    Loader,
    Source,
    State,
    Lock,
    Deadlocked,
    IsVirtual,
    Pinned,
}
