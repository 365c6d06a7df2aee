//! Running threads where they really are, and not at their next safepoint.

mod notes;

use std::sync::{Arc, Mutex};

use compact_str::format_compact;
use jscript_bus::control::Declaration;
use jscript_bus::{Lease, NameId, lock};
use jscript_engine::Engine;
use jscript_hotspot::{Frame, Method, Place, Snapshot, Snapshots, Unwinder};
use jscript_jvm::{Jni, ThreadFinder, is_known_jdk, jdk_version};
use jscript_plan::{PatternId, Value, java_type_name};

use crate::classes::is_hidden_symbol;
use crate::inspector::Inspector;
use crate::stacks::{Stacks, tell_sources};
use notes::Notary;
pub use notes::Notes;

const BUFFER_BYTES_FOR_A_CORE: usize = 1 << 20;
const LEAST_BYTES: usize = 512 << 10;
const UNWINDER_BYTES: usize = 4 << 20;

pub struct Running {
    pub snapshots: Snapshots,
    unwinder: Mutex<Unwinder>,
    stacks: Arc<Stacks>,
    _room: Lease,
}

/// One thread at one moment.
pub struct Moment {
    pub os_thread: u32,
    pub intervals: u64,
    pub notes: Notes,
    pub place: Place,
    /// Those that a stack trace would show, innermost first. `None` if they could not be told.
    pub frames: Option<Vec<(NameId, Frame)>>,
    /// There are more, further out.
    pub is_cut: bool,
    /// The compiled method that it was in, if that tells its lines and inlined methods only roughly.
    pub rough: Option<Arc<Method>>,
}

impl Running {
    /// Also gives the means to find the threads that it is to look at. The error is a clause that says
    /// why this JVM cannot be read so.
    pub fn new(inspector: &Inspector, jni: Jni) -> Result<(Self, ThreadFinder), String> {
        let (threads, stacks) = (&inspector.threads, inspector.stacks.clone());
        let finder = ThreadFinder::new(&inspector.tool, jni).ok_or(match is_known_jdk() {
            true => "this JVM may not read /proc/self/mem, as after setcap, or is no HotSpot",
            false => "this JDK is newer than any whose stacks jscript can read",
        })?;
        let (engine, cores) = (&stacks.engine, std::thread::available_parallelism());
        let share = |wanted: usize| wanted.min(engine.budget.left() / 6).max(LEAST_BYTES);
        let buffer = share(cores.map_or(1, usize::from).max(2) * BUFFER_BYTES_FOR_A_CORE);
        let (remembered, mut room) = (share(UNWINDER_BYTES), Lease::new(&engine.budget));
        if !room.resize(buffer + remembered) {
            return Err("this trace has too little memory; raise --memory".into());
        }
        let notary = Notary { engine: engine.clone(), os_threads: threads.os_threads };
        let snapshots = Snapshots::new(buffer, Box::new(notary))?;
        let unwinder = Unwinder::new(&snapshots, jdk_version(), remembered)?;
        Ok((Running { snapshots, unwinder: Mutex::new(unwinder), stacks, _room: room }, finder))
    }

    /// Those since the last call, for one thread at a time.
    pub fn drain(&self, mut read: impl FnMut(Moment)) {
        lock(&self.unwinder).refresh();
        self.snapshots.drain(|snapshot| read(self.moment(snapshot)));
    }

    fn moment(&self, snapshot: &Snapshot) -> Moment {
        let (engine, unwinder) = (&*self.stacks.engine, &mut *lock(&self.unwinder));
        let unwound = unwinder.unwind(snapshot);
        let named = |frame: Frame| {
            let name = frame.method.number.get_or_init(|| name(engine, unwinder, &frame.method));
            Some(((*name)?, frame))
        };
        Moment {
            os_thread: snapshot.thread(),
            intervals: snapshot.intervals(),
            notes: Notes::parse(engine, snapshot.notes),
            place: unwinder.place(snapshot),
            is_cut: unwound.as_ref().is_some_and(|it| it.is_cut),
            rough: unwound.as_ref().and_then(|it| it.rough.clone()),
            frames: unwound.map(|it| it.frames.into_iter().filter_map(named).collect()),
        }
    }

    pub fn line(&self, frame: &Frame) -> Option<u16> {
        let told = lock(&self.unwinder).line(frame)? as u16;
        self.stacks.source_line_in(&frame.method.class, told)
    }

    /// `frame(pattern)`, by the methods' names alone.
    pub fn first_match(&self, frames: &[(NameId, Frame)], pattern: PatternId) -> Option<Value> {
        let pattern = &self.stacks.engine.patterns[pattern];
        let mut named = frames.iter().map(|(_, frame)| (full_name(&frame.method), frame));
        let (name, frame) = named.find(|(name, _)| pattern.matches_frame(name))?;
        let with_line = self.line(frame).map(|line| format_compact!("{name}:{line}"));
        Some(Value::Text(with_line.unwrap_or(name.into())))
    }
}

fn class_name(method: &Method) -> String {
    java_type_name(&format!("L{};", method.class))
}

pub fn full_name(method: &Method) -> String {
    format!("{}.{}", class_name(method), method.name)
}

/// For a method that is met for the first time. `None` if no stack trace shows it.
fn name(engine: &Engine, unwinder: &Unwinder, method: &Arc<Method>) -> Option<NameId> {
    if is_hidden_symbol(&method.class) {
        return None;
    }
    if let Some(file) = method.source_file.clone() {
        let line = unwinder.line(&Frame { method: method.clone(), location: 0 });
        let (name, descriptor) = (method.name.clone(), method.descriptor.clone());
        tell_sources(
            engine,
            class_name(method),
            file,
            vec![Declaration { name, descriptor, line }],
        );
    }
    Some(engine.names.intern_or_unknown(&full_name(method)).id)
}
