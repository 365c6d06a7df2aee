//! Finds the Java frames in a snapshot.
//!
//! From one call to the next, each frame's size is known. But the thread may have been stopped while
//! its innermost frame was half built, or in a stub. There the likely ways out are tried in turn, and
//! one counts only if it leads, frame by frame, to where the JVM began the thread's Java code.

use std::ops::Range;
use std::sync::Arc;

use crate::code::{Blob, Code, Kind, Scope};
use crate::debug_info::DebugInfo;
use crate::layout::{Found, StubLayout, ThreadLayout};
use crate::memory::Memory;
use crate::methods::{Frame, Method, Methods};
use crate::signals::Snapshots;
use crate::snapshot::{Registers, Snapshot};

// In an interpreted frame, in words from the frame pointer.
const CALLER_SP: i64 = -1;
/// Not 0 while the frame is in a call.
const LAST_SP: i64 = -2;
const METHOD: i64 = -3;
/// The current bytecode is at one of these, by the JDK and the processor.
const BYTECODE: [i64; 3] = [-7, -8, -9];

/// How far a return address is looked for, in words.
const SEARCH_IN_NATIVE_CODE: u64 = 512;
const SEARCH_IN_JAVA_CODE: u64 = 8;
/// A walk that is cut short proves less than one that ends, so it has to be this long.
const LEAST_FRAMES_IF_CUT: usize = 8;
/// Above it, AArch64 may sign a return address.
const ADDRESS_MASK: u64 = (1 << 48) - 1;
const IS_X86: bool = cfg!(target_arch = "x86_64");
const POP_FRAME_POINTER: u8 = 0x5D;
const SYSTEM_CALL: &[u8] = if IS_X86 { &[0x0F, 0x05] } else { &[0x01, 0x00, 0x00, 0xD4] };

/// What kind of code the thread was running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Java,
    /// The JVM's own, such as class loading or a slow allocation.
    Jvm,
    Native,
    /// In a system call. Page faults and interrupts count for the code that they interrupt.
    Kernel,
}

#[derive(Default)]
pub struct Unwound {
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// There are more, further out.
    pub is_cut: bool,
    /// The innermost compiled method, if it tells what is inlined into it only at safepoints.
    pub rough: Option<Arc<Method>>,
}

pub struct Unwinder {
    memory: Arc<Memory>,
    threads: ThreadLayout,
    stubs: StubLayout,
    interpreter: Range<u64>,
    call_stub_return: u64,
    code: Code,
    methods: Methods,
    /// For what it remembers of code and methods.
    room: usize,
    _debug_info: Option<DebugInfo>,
}

enum Step {
    To(Registers),
    End,
    Cut,
}

impl Unwinder {
    pub fn new(snapshots: &Snapshots, jdk: u32, room: usize) -> Result<Self, String> {
        Self::find(snapshots, jdk, room).map_err(|it| format!("this JVM does not export {it}"))
    }

    fn find(snapshots: &Snapshots, jdk: u32, room: usize) -> Found<Self> {
        let ((memory, threads), stubs) = (snapshots.memory(), StubLayout::find()?);
        let interpreter = memory.field(0, stubs.interpreter).and_then(|queue| {
            let start = memory.field(queue, stubs.queue_start)?;
            Some(start..start + memory.field(queue, stubs.queue_len)?)
        });
        Ok(Unwinder {
            interpreter: interpreter.ok_or("its interpreter")?,
            call_stub_return: memory.field(0, stubs.call_stub_return).ok_or("its call stub")?,
            code: Code::new(memory.clone())?,
            methods: Methods::new(memory.clone(), jdk)?,
            _debug_info: DebugInfo::request(&memory),
            memory,
            threads,
            stubs,
            room,
        })
    }

    /// Call it before each batch of snapshots: code and classes may have gone since the last.
    pub fn refresh(&mut self) {
        self.code.doubt();
        self.methods.doubt();
    }

    pub fn line(&self, frame: &Frame) -> Option<u32> {
        self.methods.line(frame)
    }

    pub fn place(&self, snapshot: &Snapshot) -> Place {
        let (pc, len) = (snapshot.head.registers.pc, SYSTEM_CALL.len() as u64);
        if self.code.contains(pc) {
            Place::Java
        } else if self.memory.bytes(pc.wrapping_sub(len), len).as_deref() == Some(SYSTEM_CALL) {
            // The signal came on the way back.
            Place::Kernel
        } else if snapshot.head.state == self.threads.in_native {
            Place::Native
        } else {
            Place::Jvm
        }
    }

    /// `None` if the frames cannot be told.
    pub fn unwind(&mut self, snapshot: &Snapshot) -> Option<Unwound> {
        if self.code.bytes + self.methods.bytes > self.room {
            self.code.clear();
            self.methods.clear();
        }
        let (head, now) = (snapshot.head, snapshot.head.registers);
        if head.anchor.sp != 0 {
            return self.walk(snapshot, &[], resume(snapshot, head.anchor)?);
        }
        if head.state != self.threads.in_java {
            return Some(Unwound::default());
        }
        if self.interpreter.contains(&now.pc) {
            return self.leave_interpreter(snapshot);
        }
        match self.code.blob(now.pc) {
            Some(blob @ Blob { kind: Kind::Compiled(_), .. }) => {
                self.leave_compiled(snapshot, blob)
            }
            _ => self.leave_stub(snapshot),
        }
    }

    fn leave_compiled(&mut self, snapshot: &Snapshot, blob: Blob) -> Option<Unwound> {
        let now = snapshot.head.registers;
        let Scope { frames, is_rough } = self.code.scope(&mut self.methods, blob, now.pc)?;
        // A whole frame is aligned, and so is one that has only its frame pointer left.
        let is_left = IS_X86 && self.memory.array(now.pc) == Some([POP_FRAME_POINTER]);
        let is_whole = now.pc >= blob.frame_complete && now.sp.is_multiple_of(16) && !is_left;
        let whole = caller_at(snapshot, now.sp + blob.frame_size);
        let likely =
            [whole.filter(|_| is_whole), frameless(snapshot), caller_at(snapshot, now.sp + 16)];
        let others = search(snapshot, blob.frame_size / 8 + SEARCH_IN_JAVA_CODE);
        let ways = likely.into_iter().flatten().chain(whole).chain(others);
        let rough = frames.last().filter(|_| is_rough).map(|frame| frame.method.clone());
        Some(Unwound { rough, ..self.first_walk(snapshot, &frames, ways)? })
    }

    /// The frame pointer is the caller's until a frame is built. A compiled caller keeps anything there.
    fn leave_interpreter(&mut self, snapshot: &Snapshot) -> Option<Unwound> {
        let (head, now) = (snapshot.head, snapshot.head.registers);
        let is_built = now.sp.saturating_add(8 * BYTECODE[0].unsigned_abs()) <= now.fp;
        let is_calling = snapshot.word(now.fp, LAST_SP) != Some(0);
        let half_built =
            snapshot.word(now.fp, CALLER_SP).zip(caller_at(snapshot, now.fp.wrapping_add(16)));
        let half_built =
            half_built.map(|(sp, caller)| Registers { sp, ..caller }).filter(|_| !is_built);
        let likely = [Some(now).filter(|_| is_built && !is_calling), half_built];
        let ways = likely.into_iter().flatten().chain(entering(snapshot)).chain([now]);
        let mut unwound = self.first_walk(snapshot, &[], ways.chain(search(snapshot, 3)))?;
        // The frame has the current bytecode only during a call.
        let innermost = unwound.frames.first_mut()?;
        if innermost.method.bytecode.contains(&head.bytecode) {
            innermost.location = (head.bytecode - innermost.method.bytecode.start) as u32;
        }
        Some(unwound)
    }

    /// Java code calls stubs and parts of the JVM with no note of its last frame. Most keep frame pointers.
    fn leave_stub(&mut self, snapshot: &Snapshot) -> Option<Unwound> {
        let now = snapshot.head.registers;
        let outward = |frame: &Registers| {
            caller_at(snapshot, frame.fp.checked_add(16)?).filter(|it| it.sp > frame.sp)
        };
        let chain = || std::iter::successors(Some(now), outward);
        let is_called_from_java = |(_, caller): &(_, Registers)| self.code.contains(caller.pc);
        let chained = chain().zip(chain().skip(1)).find(is_called_from_java);
        // Code that keeps no frame pointer may still have that of some interpreted frame.
        let chained = chained.filter(|(callee, _)| self.interpreted(snapshot, callee.fp).is_none());
        let likely = frameless(snapshot).into_iter().chain(chained.map(|(_, caller)| caller));
        let ways = likely.chain(entering(snapshot)).chain(search(snapshot, SEARCH_IN_NATIVE_CODE));
        self.first_walk(snapshot, &[], ways)
    }

    fn first_walk(
        &mut self,
        snapshot: &Snapshot,
        innermost: &[Frame],
        mut ways: impl Iterator<Item = Registers>,
    ) -> Option<Unwound> {
        ways.find_map(|way| {
            self.code.contains(way.pc).then(|| self.walk(snapshot, innermost, way))?
        })
    }

    fn walk(
        &mut self,
        snapshot: &Snapshot,
        innermost: &[Frame],
        mut at: Registers,
    ) -> Option<Unwound> {
        let mut frames = innermost.to_vec();
        loop {
            match self.step(snapshot, at, &mut frames)? {
                Step::To(caller) => at = Some(caller).filter(|caller| caller.sp > at.sp)?,
                _ if frames.is_empty() => return None,
                Step::End => return Some(Unwound { frames, is_cut: false, rough: None }),
                Step::Cut => return Some(Unwound { frames, is_cut: true, rough: None }),
            }
        }
    }

    /// Adds the Java frames that this one stands for. `None` if it is no frame.
    fn step(
        &mut self,
        snapshot: &Snapshot,
        at: Registers,
        frames: &mut Vec<Frame>,
    ) -> Option<Step> {
        let is_long = frames.len() >= LEAST_FRAMES_IF_CUT;
        let is_cut_at = |address| is_long && snapshot.is_cut_at(address);
        let is_entry = at.pc == self.call_stub_return;
        if is_entry || self.interpreter.contains(&at.pc) {
            if is_cut_at(at.fp) {
                return Some(Step::Cut);
            }
            (at.fp >= at.sp).then_some(())?;
            if is_entry {
                return self.leave_entry(snapshot, at.fp);
            }
            frames.push(self.interpreted(snapshot, at.fp)?);
            let caller = caller_at(snapshot, at.fp + 16)?;
            return Some(Step::To(Registers { sp: snapshot.word(at.fp, CALLER_SP)?, ..caller }));
        }
        let blob = self.code.blob(at.pc)?;
        let caller_sp = at.sp.checked_add(blob.frame_size)?;
        match blob.kind {
            Kind::Gateway => return Some(Step::Cut),
            _ if is_cut_at(caller_sp) => return Some(Step::Cut),
            Kind::Compiled(compiled) => {
                let original = snapshot.word(at.sp.wrapping_add(compiled.original_pc), 0);
                let is_deoptimised =
                    |pc: &u64| at.pc >= compiled.stubs && (blob.code..compiled.stubs).contains(pc);
                let pc = original.filter(is_deoptimised).unwrap_or(at.pc);
                let found = self.code.scope(&mut self.methods, blob, pc)?.frames;
                // A virtual thread's own stack begins above this.
                if found[0].method.name == "enterSpecial"
                    && found[0].method.class.ends_with("/vm/Continuation")
                {
                    return Some(Step::End);
                }
                frames.extend_from_slice(&found);
            }
            Kind::Stub => {}
        }
        caller_at(snapshot, caller_sp).map(Step::To)
    }

    fn interpreted(&mut self, snapshot: &Snapshot, fp: u64) -> Option<Frame> {
        let method = self.methods.at(snapshot.word(fp, METHOD)?)?;
        let mut words = BYTECODE.iter().filter_map(|&at| snapshot.word(fp, at));
        let location = match words.find(|word| method.bytecode.contains(word)) {
            Some(bytecode) => bytecode - method.bytecode.start,
            // A native method has none.
            None => method.bytecode.is_empty().then_some(0)?,
        };
        Some(Frame { method, location: location as u32 })
    }

    /// The JVM called Java code here, and noted the Java frame that it had itself come from.
    fn leave_entry(&self, snapshot: &Snapshot, fp: u64) -> Option<Step> {
        let wrapper = snapshot.word(fp, self.stubs.call_wrapper).filter(|&it| it > fp)?;
        let (anchor, layout) =
            (wrapper.checked_add(self.stubs.wrapper_anchor)?, self.threads.last_frame);
        if snapshot.is_cut_at(anchor.saturating_add(8)) {
            return Some(Step::Cut);
        }
        let word = |offset| snapshot.word(anchor.checked_add(offset)?, 0);
        match (Registers { pc: word(layout.pc)?, sp: word(layout.sp)?, fp: word(layout.fp)? }) {
            Registers { sp: 0, .. } => Some(Step::End),
            last if snapshot.is_cut_at(last.sp) => Some(Step::Cut),
            last => resume(snapshot, last).map(Step::To),
        }
    }
}

/// An anchor may leave its address to be found on the stack.
fn resume(snapshot: &Snapshot, anchor: Registers) -> Option<Registers> {
    let pc = if anchor.pc == 0 { snapshot.word(anchor.sp, -1)? } else { anchor.pc };
    Some(Registers { pc: pc & ADDRESS_MASK, ..anchor })
}

/// The frame that begins here, from the two words that its callee has saved below it.
fn caller_at(snapshot: &Snapshot, sp: u64) -> Option<Registers> {
    Some(Registers { pc: snapshot.word(sp, -1)? & ADDRESS_MASK, sp, fp: snapshot.word(sp, -2)? })
}

/// The caller, if the code that runs has put nothing on the stack.
fn frameless(snapshot: &Snapshot) -> Option<Registers> {
    let (head, now) = (snapshot.head, snapshot.head.registers);
    Some(match IS_X86 {
        true => Registers { pc: snapshot.word(now.sp, 0)?, sp: now.sp + 8, ..now },
        false => Registers { pc: head.link & ADDRESS_MASK, ..now },
    })
}

/// The caller, if arguments are being moved for an interpreted method.
fn entering(snapshot: &Snapshot) -> impl Iterator<Item = Registers> {
    let (head, now) = (snapshot.head, snapshot.head.registers);
    let caller = move |pc| Registers { pc, sp: head.caller_sp, fp: now.fp };
    let pcs = snapshot.word(now.sp, 0).into_iter().chain([head.link & ADDRESS_MASK]);
    pcs.map(caller).filter(move |caller| snapshot.word(caller.sp, 0).is_some())
}

/// Takes each of the innermost words for a return address.
fn search(snapshot: &Snapshot, words: u64) -> impl Iterator<Item = Registers> {
    let now = snapshot.head.registers;
    let callers = (1..=words).map_while(move |at| caller_at(snapshot, now.sp.checked_add(8 * at)?));
    callers.flat_map(move |caller| [caller, Registers { fp: now.fp, ..caller }])
}
