//! What one CPU sample tells.

use std::time::{Duration, SystemTime};

use jscript_engine::Datum;
use jscript_hotspot::{Frame, Place};
use jscript_inspect::{Inspector, Moment, Notes, Running, Subject, full_name};
use jscript_jvm::Jni;
use jscript_plan::{Field, Read, Value, walltime};

use super::accounts::Identity;

// What stands in a stack for code that is no Java method.
pub const COLLECTOR: &str = "(collector)";
const COMPILER: &str = "(compiler)";
const JVM: &str = "(JVM)";
const NATIVE: &str = "(native)";
const KERNEL: &str = "(kernel)";
const OURS: &str = "(jscript)";
const UNREADABLE: &str = "(unreadable)";
const UNSAMPLED: &str = "(unsampled)";

/// How the names of the JVM's own threads begin.
#[rustfmt::skip]
const THREADS: [(&str, &[&str]); 4] = [
    (COLLECTOR, &[
        "GC ", "G1 ", "ParGC", "CMS ", "Shenandoah", "StringDedup", "StrDedup", "Gang worker",
        "ZWorker", "ZDriver", "ZDirector", "ZStat", "ZUn", "XWorker", "XDriver", "XDirector", "XStat", "XUn",
    ]),
    (COMPILER, &["C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper thread"]),
    (JVM, &["VM ", "Service Thread", "Monitor Deflati", "JFR ", "RuntimeWorker", "ArchiveWorker"]),
    (OURS, &["jscript"]),
];

/// For time that no snapshot stands for.
pub fn work_of(identity: &Identity) -> &'static str {
    let Identity::Other(name) = identity else { return UNSAMPLED };
    let known = THREADS.iter().find(|(_, starts)| starts.iter().any(|it| name.starts_with(it)));
    known.map_or(NATIVE, |(work, _)| work)
}

pub enum Where<'s> {
    In(&'s Moment),
    Only(&'static str),
}

pub struct Sample<'s> {
    pub identity: &'s Identity,
    pub at: Where<'s>,
    pub every: u64,
    pub running: &'s Running,
}

impl Sample<'_> {
    fn notes(&self) -> Option<&Notes> {
        if let Where::In(moment) = self.at { Some(&moment.notes) } else { None }
    }

    fn mounted(&self) -> Option<&(u64, Value)> {
        self.notes()?.mounted.as_ref()
    }

    pub fn tid(&self) -> Option<u64> {
        let Identity::Java(thread) = self.identity else { return None };
        Some(self.mounted().map_or(thread.tid, |&(tid, _)| tid))
    }

    pub fn variables(&self) -> &[Value] {
        self.notes().map_or(&[], |notes| &notes.variables)
    }

    fn thread_name(&self, inspector: &Inspector, jni: Jni) -> Value {
        match (self.mounted(), self.identity) {
            (Some((_, name)), _) => name.clone(),
            (None, Identity::Other(name)) => (**name).into(),
            (None, Identity::Java(thread)) => {
                let now = |jni: Jni| {
                    inspector.tool.thread_name(jni, jni.upgrade(thread.object.as_ref()?)?)
                };
                jni.frame(now).as_deref().unwrap_or(&thread.name).into()
            }
        }
    }

    fn frames(&self) -> &[(u32, Frame)] {
        if let Where::In(Moment { frames: Some(frames), .. }) = self.at { frames } else { &[] }
    }

    /// What lies above the Java frames, innermost first.
    fn beyond_java(&self) -> impl Iterator<Item = &'static str> {
        let (place, is_unreadable) = match self.at {
            Where::Only(work) => (Some(work), false),
            Where::In(moment) => {
                let place = match moment.place {
                    _ if moment.notes.is_in_probe => Some(OURS),
                    Place::Java => moment.frames.as_ref().is_some_and(Vec::is_empty).then_some(JVM),
                    Place::Jvm => Some(JVM),
                    Place::Native => Some(NATIVE),
                    Place::Kernel => Some(KERNEL),
                };
                (place, moment.frames.is_none())
            }
        };
        place.into_iter().chain(is_unreadable.then_some(UNREADABLE))
    }
}

impl<'a> Subject<'a> for Sample<'_> {
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let innermost = self.frames().first().map(|(_, frame)| frame);
        Some(match *read {
            Read::Stack { innermost } => {
                let beyond = self.beyond_java().map(|it| inspector.names.intern_or_unknown(it).id);
                let names = beyond.chain(self.frames().iter().map(|&(name, _)| name));
                let is_cut = matches!(self.at, Where::In(Moment { is_cut: true, .. }));
                Datum::Stack(inspector.stacks.stack_from(names, innermost, is_cut))
            }
            Read::Frame(pattern) => {
                Datum::Value(self.running.first_match(self.frames(), pattern).unwrap_or_default())
            }
            Read::Context(question) => self.notes()?.context.answer(inspector, question)?,
            Read::Field(Field::Name) => match innermost {
                Some(frame) => Datum::of(full_name(&frame.method).as_str()),
                None => Datum::of(self.beyond_java().last()),
            },
            Read::Field(Field::Line) => {
                Datum::of(innermost.and_then(|frame| self.running.line(frame)).map(i64::from))
            }
            Read::Field(Field::CpuTime) => Datum::of(self.every as i64),
            Read::Field(Field::Ts) => Datum::of(self.notes()?.ts as i64),
            Read::Field(Field::Walltime) => {
                let age = inspector.clock.timestamp().saturating_sub(self.notes()?.ts);
                let then = SystemTime::now() - Duration::from_nanos(age);
                Datum::Value(walltime(then, inspector.settings.utc_offset))
            }
            Read::Field(Field::Tid) => Datum::of(self.tid().map(|tid| tid as i64)),
            Read::Field(Field::ThreadName) => Datum::Value(self.thread_name(inspector, jni)),
            _ => return None,
        })
    }
}
