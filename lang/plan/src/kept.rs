//! What `keep()` reads of an event.

use crate::{Field, Form, Probe, Read, Root, Rule, Stmt};

impl Rule {
    /// Whether its action may call `keep()`.
    pub fn keeps(&self) -> bool {
        fn any_keeps(stmts: &[Stmt]) -> bool {
            stmts.iter().any(|stmt| match stmt {
                Stmt::If { then, otherwise, .. } => any_keeps(then) || any_keeps(otherwise),
                other => *other == Stmt::Keep,
            })
        }
        any_keeps(&self.action)
    }
}

impl Probe {
    /// Whether its events are about one object each.
    pub fn is_about_objects(self) -> bool {
        use Probe::*;
        matches!(self, Alloc { .. } | Free { .. } | Survivor { .. } | Object { .. })
    }

    /// The values that the timeline needs of a kept event. Calls are kept in a form of their own,
    /// and events of the host or the kernel not at all.
    pub fn kept_reads(self) -> Vec<Read> {
        use Field::*;
        let fields: &[Field] = match self {
            Probe::Begin | Probe::End | Probe::Tick { .. } => &[],
            Probe::Syscall { .. } | Probe::OffCpu { .. } => &[],
            Probe::MethodReturn { .. } | Probe::TaskEnd { .. } => &[],
            Probe::MethodEntry { .. } => &[Ts, ThreadName, Name],
            Probe::Throw { .. } | Probe::Catch { .. } => {
                &[Ts, ThreadName, Thrown, Message, Name, Line]
            }
            Probe::Line { .. } => &[Ts, ThreadName, Name, Line],
            Probe::Alloc { .. } => &[Ts, Class, Size, Site],
            Probe::AllocSample { .. } => &[Ts, ThreadName, Class, Size, Site, Line, Weight],
            Probe::Free { .. } | Probe::Survivor { .. } | Probe::Object { .. } => &[Class, Size],
            Probe::Gc => &[Ts, Duration, Cause, HeapUsed],
            Probe::LockWait => &[Ts, ThreadName, Duration, Class, Owner],
            Probe::ThreadStart | Probe::ThreadEnd => &[Ts, ThreadName],
            Probe::ClassLoad { .. } => &[Ts, ThreadName, Class, Loader, Source],
            Probe::Sample { .. } => &[Ts, ThreadName, State, Lock, Owner, Deadlocked],
            Probe::CpuSample { .. } => &[Ts, ThreadName, Name, Line],
        };
        let mut reads: Vec<Read> = fields.iter().copied().map(Read::Field).collect();
        if self.is_about_objects() {
            reads.push(Read::Target { root: Root::Receiver, steps: Vec::new(), form: Form::Id });
        }
        match self {
            Probe::Survivor { .. } | Probe::Object { .. } => {
                reads.extend([Read::Retainers, Read::Holds]);
            }
            Probe::Sample { .. } => reads.push(Read::Stack { innermost: Some(1) }),
            _ => {}
        }
        reads
    }
}
