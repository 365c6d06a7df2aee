//! Every probe with its arguments, fields and functions. The checker, its hints and the reference
//! page all follow this table.

use crate::{Field, PatternId, Probe, Unit};

#[derive(Debug)]
pub struct ProbeInfo {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    /// Beyond [`COMMON_FIELDS`] and, if it fires on a thread, [`THREAD_FIELDS`].
    pub fields: &'static [&'static str],
    /// The functions that only some probes have.
    pub functions: &'static [&'static str],
    pub origin: Origin,
    /// Makes the probe from one number for each parameter: a [`PatternId`] or a quantity.
    pub build: fn(&[u64]) -> Probe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Pattern { name: &'static str, default: Option<&'static str> },
    Quantity { unit: Unit, least: u64, example: &'static str, default: Option<u64> },
}

/// Where a probe's events come from, which settles what they can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The run loop.
    Host,
    /// The Java thread that the event is about.
    Thread,
    /// One thread that looks at another.
    Sampler,
    Kernel,
    /// An object, which remembers the call context of its allocation.
    Allocation,
    /// Whichever thread ends a task. It tells of the task's root.
    Task,
    /// The JVM as a whole.
    Jvm,
}

pub const COMMON_FIELDS: [&str; 4] = ["probe", "pid", "ts", "walltime"];
pub const THREAD_FIELDS: [&str; 2] = ["tid", "thread_name"];
pub const CONTEXT_FUNCTIONS: [&str; 6] = ["within", "depth", "path", "task", "stack", "frame"];

const METHODS: Parameter = Parameter::Pattern { name: "methods", default: None };
const TYPES: Parameter = Parameter::Pattern { name: "types", default: None };
const MAKERS: Parameter = Parameter::Pattern { name: "makers", default: Some("*") };
const MILLISECOND: u64 = 1_000_000;
const EXCEPTION_FIELDS: &[&str] = &["name", "line", "thrown", "message", "exception"];

const fn time(least: u64, example: &'static str, default: Option<u64>) -> Parameter {
    Parameter::Quantity { unit: Unit::Nanoseconds, least, example, default }
}

const fn id(argument: u64) -> PatternId {
    argument as PatternId
}

const fn bare(name: &'static str, origin: Origin, build: fn(&[u64]) -> Probe) -> ProbeInfo {
    ProbeInfo { name, parameters: &[], fields: &[], functions: &[], origin, build }
}

#[rustfmt::skip]
pub const PROBES: [ProbeInfo; 23] = [
    bare("BEGIN", Origin::Host, |_| Probe::Begin),
    bare("END", Origin::Host, |_| Probe::End),
    ProbeInfo {
        parameters: &[time(MILLISECOND, "1s", None)],
        ..bare("tick", Origin::Host, |a| Probe::Tick { every: a[0] })
    },
    ProbeInfo {
        parameters: &[METHODS],
        fields: &["name", "class", "method", "signature", "args", "receiver", "called_from"],
        functions: &["usdt"],
        ..bare("method-entry", Origin::Thread, |a| Probe::MethodEntry { methods: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[METHODS],
        fields: &[
            "name", "class", "method", "signature", "args", "receiver", "called_from",
            "retval", "thrown", "message", "duration", "self_time", "cpu_time",
        ],
        functions: &["calls", "usdt"],
        ..bare("method-return", Origin::Thread, |a| Probe::MethodReturn { methods: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[METHODS],
        fields: &[
            "name", "class", "method", "signature", "args", "receiver", "retval", "thrown",
            "message", "duration", "cpu_time", "queued", "task", "tid", "thread_name",
        ],
        functions: &["calls"],
        ..bare("task-end", Origin::Task, |a| Probe::TaskEnd { methods: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[METHODS],
        fields: EXCEPTION_FIELDS,
        ..bare("throw", Origin::Thread, |a| Probe::Throw { methods: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[METHODS],
        fields: EXCEPTION_FIELDS,
        ..bare("catch", Origin::Thread, |a| Probe::Catch { methods: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[METHODS],
        fields: &["name", "line", "locals"],
        ..bare("line", Origin::Thread, |a| Probe::Line { methods: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[TYPES, MAKERS],
        fields: &["class", "size", "site", "line", "receiver"],
        functions: &["usdt"],
        ..bare("alloc", Origin::Thread, |a| Probe::Alloc { types: id(a[0]), makers: id(a[1]) })
    },
    ProbeInfo {
        parameters: &[Parameter::Quantity {
            unit: Unit::Bytes, least: 0, example: "512KiB", default: Some(512 << 10),
        }],
        fields: &["class", "size", "site", "line", "weight"],
        ..bare("alloc-sample", Origin::Thread, |a| Probe::AllocSample { every: a[0] })
    },
    ProbeInfo {
        parameters: &[TYPES, MAKERS],
        fields: &["class", "size", "site", "lifetime", "gcs", "id(receiver)"],
        ..bare("free", Origin::Allocation, |a| Probe::Free { types: id(a[0]), makers: id(a[1]) })
    },
    ProbeInfo {
        parameters: &[TYPES, MAKERS],
        fields: &[
            "class", "size", "retained", "self_retained", "site", "lifetime", "gcs", "receiver",
        ],
        functions: &["retainers", "holds"],
        ..bare("survivor", Origin::Allocation, |a| {
            Probe::Survivor { types: id(a[0]), makers: id(a[1]) }
        })
    },
    ProbeInfo {
        parameters: &[TYPES],
        fields: &["class", "size", "retained", "self_retained", "receiver"],
        functions: &["retainers", "holds"],
        ..bare("object", Origin::Jvm, |a| Probe::Object { types: id(a[0]) })
    },
    ProbeInfo {
        fields: &["duration", "cause", "heap_used"],
        functions: &["usdt"],
        ..bare("gc", Origin::Jvm, |_| Probe::Gc)
    },
    ProbeInfo {
        fields: &["class", "duration", "owner"],
        ..bare("lock-wait", Origin::Thread, |_| Probe::LockWait)
    },
    bare("thread-start", Origin::Thread, |_| Probe::ThreadStart),
    bare("thread-end", Origin::Thread, |_| Probe::ThreadEnd),
    ProbeInfo {
        parameters: &[TYPES],
        fields: &["class", "loader", "source"],
        ..bare("class-load", Origin::Thread, |a| Probe::ClassLoad { types: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[time(MILLISECOND, "10ms", Some(10 * MILLISECOND))],
        fields: &["state", "cpu_time", "lock", "owner", "deadlocked", "is_virtual", "pinned"],
        ..bare("sample", Origin::Sampler, |a| Probe::Sample { every: a[0] })
    },
    ProbeInfo {
        parameters: &[time(MILLISECOND, "10ms", Some(10 * MILLISECOND))],
        fields: &["name", "line", "cpu_time"],
        ..bare("cpu-sample", Origin::Thread, |a| Probe::CpuSample { every: a[0] })
    },
    ProbeInfo {
        parameters: &[Parameter::Pattern { name: "names", default: None }],
        fields: &["name", "retval", "duration"],
        ..bare("syscall", Origin::Kernel, |a| Probe::Syscall { names: id(a[0]) })
    },
    ProbeInfo {
        parameters: &[time(0, "1ms", Some(MILLISECOND))],
        fields: &["duration"],
        ..bare("off-cpu", Origin::Kernel, |a| Probe::OffCpu { at_least: a[0] })
    },
];

const FIELDS: [(&str, Field); 35] = [
    ("pid", Field::Pid),
    ("ts", Field::Ts),
    ("walltime", Field::Walltime),
    ("tid", Field::Tid),
    ("thread_name", Field::ThreadName),
    ("name", Field::Name),
    ("class", Field::Class),
    ("method", Field::Method),
    ("signature", Field::Signature),
    ("called_from", Field::CalledFrom),
    ("thrown", Field::Thrown),
    ("message", Field::Message),
    ("duration", Field::Duration),
    ("self_time", Field::SelfTime),
    ("cpu_time", Field::CpuTime),
    ("queued", Field::Queued),
    ("task", Field::Task),
    ("line", Field::Line),
    ("size", Field::Size),
    ("retained", Field::Retained),
    ("self_retained", Field::SelfRetained),
    ("site", Field::Site),
    ("weight", Field::Weight),
    ("lifetime", Field::Lifetime),
    ("gcs", Field::Gcs),
    ("cause", Field::Cause),
    ("heap_used", Field::HeapUsed),
    ("owner", Field::Owner),
    ("loader", Field::Loader),
    ("source", Field::Source),
    ("state", Field::State),
    ("lock", Field::Lock),
    ("deadlocked", Field::Deadlocked),
    ("is_virtual", Field::IsVirtual),
    ("pinned", Field::Pinned),
];

impl ProbeInfo {
    pub fn named(name: &str) -> Option<&'static ProbeInfo> {
        PROBES.iter().find(|info| info.name == name)
    }

    pub fn has_thread(&self) -> bool {
        matches!(self.origin, Origin::Thread | Origin::Sampler | Origin::Kernel)
    }

    pub fn has_context(&self) -> bool {
        self.has_thread() || matches!(self.origin, Origin::Allocation | Origin::Task)
    }

    /// All that a clause may read as a variable, the probe's own first.
    pub fn all_fields(&self) -> impl Iterator<Item = &'static str> {
        let thread = THREAD_FIELDS.into_iter().filter(|_| self.has_thread());
        let caller = self.has_context().then_some("caller");
        self.fields.iter().copied().chain(thread).chain(caller).chain(COMMON_FIELDS)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.all_fields().any(|field| field == name)
    }

    pub fn has_function(&self, name: &str) -> bool {
        match name {
            "keep" => !matches!(self.origin, Origin::Host | Origin::Kernel | Origin::Task),
            "recorded" => !matches!(self.origin, Origin::Host | Origin::Kernel),
            "thread_local" | "mdc" => self.has_thread(),
            _ if CONTEXT_FUNCTIONS.contains(&name) => self.has_context(),
            _ => self.functions.contains(&name),
        }
    }
}

impl Probe {
    pub fn info(&self) -> &'static ProbeInfo {
        let kind = std::mem::discriminant(self);
        let is_it = |info: &&ProbeInfo| std::mem::discriminant(&(info.build)(&[0, 0])) == kind;
        PROBES.iter().find(is_it).expect("the table lists every probe")
    }
}

impl Field {
    pub fn named(name: &str) -> Option<Field> {
        FIELDS.iter().find(|(known, _)| *known == name).map(|(_, field)| *field)
    }

    pub fn name(self) -> &'static str {
        FIELDS.iter().find(|(_, field)| *field == self).map_or("", |(name, _)| name)
    }

    pub fn unit(self) -> Option<Unit> {
        match self {
            Field::Ts
            | Field::Duration
            | Field::SelfTime
            | Field::CpuTime
            | Field::Queued
            | Field::Lifetime => Some(Unit::Nanoseconds),
            Field::Size
            | Field::Retained
            | Field::SelfRetained
            | Field::Weight
            | Field::HeapUsed => Some(Unit::Bytes),
            _ => None,
        }
    }
}
