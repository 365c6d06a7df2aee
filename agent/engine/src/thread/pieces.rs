//! What a traced stack shares with other threads: contexts that it gives away, and pieces of work
//! that it does in another's.
//!
//! A piece's inherited frames go on top of the thread's own, so the tokens of those stay good.

use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::{Lease, lock};
use jscript_plan::CALLS_GATE;

use super::context::{CallContext, HandOff, LastingCall, Work};
use super::frame::{Entered, Frame, Root};
use super::recorder::{Recorder, Tree};
use super::stack::{NO_BOUNDARY, Stack};
use crate::engine::Engine;

/// A job that hands itself on for ever must not make its context grow for ever.
const MOST_HOPS: usize = 12;

pub(super) struct Pieces {
    /// Those that have begun and not ended, outermost first.
    open: Vec<Piece>,
    /// Outermost first, inherited ones too.
    lasting: Vec<Marked>,
    /// A loop hands off many jobs in one context.
    latest: Option<Arc<CallContext>>,
    /// The thread's CPU time in pieces that have ended.
    cpu_in_pieces: u64,
    room: Lease,
}

struct Marked {
    depth: usize,
    call: Arc<LastingCall>,
    /// See [`Stack::own_cpu_time`].
    cpu_start: Option<u64>,
}

pub struct Piece {
    /// `None` for work of no task, which must not be taken for that of the frames below.
    pub hand_off: Option<HandOff>,
    pub cpu_start: Option<u64>,
    /// Whoever began it may know it again by this.
    pub tag: u8,
    pub queued: u64,
    /// The same, until a call has told of it.
    untold: u64,
    /// The lane of its outermost calls on a timeline, and when those began and ended.
    pub kept: Option<Box<[u64; 3]>>,
    /// The stack's length without and with its inherited frames.
    below: u32,
    base: u32,
    aside: Aside,
}

/// What the thread was in before.
struct Aside {
    gate: u16,
    floor: u32,
    delegate: u64,
    roots: Box<[Root]>,
    recorder: Option<Box<Recorder>>,
}

impl Stack {
    fn shared(&mut self, engine: &Engine) -> &mut Pieces {
        self.pieces.get_or_insert_with(|| {
            let (open, lasting, latest, cpu_in_pieces) = Default::default();
            let room = Lease::new(&engine.budget);
            Box::new(Pieces { open, lasting, latest, cpu_in_pieces, room })
        })
    }

    pub fn pieces(&self) -> &[Piece] {
        self.pieces.as_ref().map_or(&[], |pieces| &pieces.open)
    }

    fn lasting(&self) -> &[Marked] {
        let all = self.pieces.as_ref().map_or(&[][..], |pieces| &pieces.lasting);
        &all[all.partition_point(|it| it.depth <= self.floor as usize)..]
    }

    /// The frames up to here were not entered in the current piece.
    pub fn base(&self) -> usize {
        self.pieces().last().map_or(0, |piece| piece.base as usize)
    }

    pub fn has_context(&self, engine: &Engine) -> bool {
        self.gate != 0 || engine.plan.needs.stack.whole && self.depth(None) > 0
    }

    pub fn has_own_task(&self) -> bool {
        self.lasting().iter().any(|it| it.call.is_task && it.depth > self.base())
    }

    /// Whether the next frame is the outermost of work that was handed off.
    #[inline(always)]
    pub(super) fn is_at_hand_off(&self) -> bool {
        self.len() == self.boundary as usize
            && self.pieces().last().is_some_and(|piece| {
                let kind = piece.hand_off.as_ref().map(|it| it.kind);
                self.len() == piece.base as usize && kind.is_some_and(|it| it != Work::Continuation)
            })
    }

    /// If the top frame was handed off, its wait in the queue. Only a piece's first call has any.
    #[inline(always)]
    pub fn take_wait(&mut self) -> Option<u64> {
        self.handed_piece().map(|piece| take(&mut piece.untold))
    }

    /// The same, but it stays to be told, and is 0 for any other frame.
    pub fn wait(&self) -> u64 {
        let is_apart = self.top().is_some_and(|top| top.entered == Entered::ByHandOff);
        self.pieces().last().filter(|_| is_apart).map_or(0, |piece| piece.untold)
    }

    /// As [`Self::capture`], but the frames of one more hop may be left out.
    pub fn capture_for_hand_off(&mut self, engine: &Engine) -> Option<Arc<CallContext>> {
        let (inherited, own) = self.frames.split_at(self.base());
        let hops =
            inherited[self.floor as usize..].iter().filter(|it| it.entered == Entered::ByHandOff);
        let is_enough =
            own.is_empty() || hops.count() >= MOST_HOPS && own.iter().all(|it| it.opened == 0);
        match self.pieces().last().and_then(|piece| piece.hand_off.as_ref()) {
            Some(hand_off) if is_enough => Some(hand_off.context.clone()),
            _ => self.capture(engine),
        }
    }

    /// `None` if there is no room for it.
    pub fn capture(&mut self, engine: &Engine) -> Option<Arc<CallContext>> {
        let latest = self.pieces.as_ref().and_then(|pieces| pieces.latest.as_ref());
        if let Some(latest) = latest.filter(|it| self.is_in(it)) {
            return Some(latest.clone());
        }
        let (floor, mut room) = (self.floor as usize, Lease::new(&engine.budget));
        let lasting: Box<[_]> =
            self.lasting().iter().map(|it| (it.depth - floor, it.call.clone())).collect();
        let (frames, roots): (Box<[_]>, Box<[_]>) =
            (self.frames[floor..].into(), self.open_roots().collect());
        let parts = size_of_val(&*frames) + size_of_val(&*roots);
        let bytes = size_of::<CallContext>() + parts + lasting.len() * size_of::<LastingCall>();
        room.resize(bytes + 64).then_some(())?;
        for (_, call) in lasting.iter().filter(|(_, call)| call.collects) {
            lock(&call.progress).tree.get_or_insert_default();
        }
        let context =
            Arc::new(CallContext { frames, gate: self.gate, roots, lasting, _room: room });
        self.shared(engine).latest = Some(context.clone());
        Some(context)
    }

    /// As a context holds them.
    fn open_roots(&self) -> impl Iterator<Item = Root> {
        self.roots.iter().enumerate().map(|(context, root)| match self.gate >> context & 1 {
            0 => Root::default(),
            _ => Root { index: root.index - self.floor, ..*root },
        })
    }

    fn is_in(&self, context: &CallContext) -> bool {
        let frame = |frame: &Frame| (frame.site, frame.entered);
        let lasting = self.lasting().iter().map(|it| Arc::as_ptr(&it.call));
        self.gate == context.gate
            && self.frames[self.floor as usize..]
                .iter()
                .map(frame)
                .eq(context.frames.iter().map(frame))
            && self.open_roots().eq(context.roots.iter().copied())
            && lasting.eq(context.lasting.iter().map(|(_, call)| Arc::as_ptr(call)))
    }

    /// Whether the thread is in this very context, with no frame of its own above it.
    pub fn has_only(&self, hand_off: &HandOff) -> bool {
        let current = self.pieces().last().and_then(|piece| piece.hand_off.as_ref());
        self.len() == self.base()
            && current.is_some_and(|it| {
                let is_alike =
                    (it.kind == Work::Continuation) == (hand_off.kind == Work::Continuation);
                is_alike && Arc::ptr_eq(&it.context, &hand_off.context)
            })
    }

    /// False if [`Self::begin_piece`] would pass the bound on memory.
    pub fn make_room_for(&mut self, engine: &Engine, hand_off: Option<&HandOff>) -> bool {
        let inherited = hand_off.map_or(0, |it| it.context.frames.len());
        while self.frames.capacity() < self.len() + usize::from(self.len() > 0) + inherited {
            if !self.grow(engine) {
                return false;
            }
        }
        let pieces = self.shared(engine);
        pieces.open.reserve_exact(1);
        pieces.lasting.reserve_exact(hand_off.map_or(0, |it| it.context.lasting.len()));
        let open = pieces.open.capacity() * size_of::<Piece>();
        pieces
            .room
            .resize(size_of::<Pieces>() + open + pieces.lasting.capacity() * size_of::<Marked>())
    }

    pub fn begin_piece(
        &mut self,
        engine: &Engine,
        hand_off: Option<HandOff>,
        queued: u64,
        cpu_start: Option<u64>,
        tag: u8,
    ) {
        let below = self.len() as u32;
        let aside = Aside {
            gate: self.gate,
            floor: self.floor,
            delegate: self.slot.delegate().load(Relaxed),
            roots: if self.gate == 0 { Box::default() } else { self.roots.clone() },
            recorder: self.recorder.take_if(|_| self.gate & CALLS_GATE != 0),
        };
        self.slot.delegate().store(0, Relaxed);
        self.frames.extend((below > 0).then_some(Frame::BARRIER));
        let (floor, context) = (self.len(), hand_off.as_ref().map(|it| &*it.context));
        if let Some(context) = context {
            self.frames.extend_from_slice(&context.frames);
            for (own, root) in self.roots.iter_mut().zip(&context.roots) {
                *own = Root { index: root.index + floor as u32, ..*root };
            }
            self.shared(engine).lasting.extend(context.lasting.iter().map(|(depth, call)| {
                Marked { depth: floor + depth, call: call.clone(), cpu_start: None }
            }));
        }
        self.floor = floor as u32;
        self.set_gate(hand_off.as_ref().map_or(0, |it| engine.gate_for(it, it.context.gate)));
        let (base, untold, kept) = (self.len() as u32, queued, None);
        let piece = Piece { hand_off, cpu_start, tag, queued, untold, kept, below, base, aside };
        self.shared(engine).open.push(piece);
        self.find_boundary();
        self.changed(engine);
    }

    /// Goes back to what the thread was in before its innermost piece.
    pub fn end_piece(&mut self, engine: &Engine) -> Option<Piece> {
        self.pieces().last()?;
        self.lose_above(engine, 0);
        let pieces = self.pieces.as_mut()?;
        let mut piece = pieces.open.pop()?;
        let (below, aside) = (piece.below as usize, &mut piece.aside);
        pieces.lasting.truncate(pieces.lasting.partition_point(|it| it.depth <= below));
        pieces.latest = None;
        self.frames.truncate(below);
        if aside.gate != 0 {
            self.roots = take(&mut aside.roots);
        }
        self.recorder = aside.recorder.take().or(self.recorder.take());
        self.floor = aside.floor;
        self.slot.delegate().store(aside.delegate, Relaxed);
        self.set_gate(aside.gate);
        self.find_boundary();
        self.changed(engine);
        Some(piece)
    }

    /// Makes the innermost inherited frame the thread's own, in order to end it. `now` is on the
    /// thread's own clock.
    pub fn take_over(&mut self, engine: &Engine, now: i64, queued: u64) -> Option<()> {
        let call = self.top_lasting()?.clone();
        let has_caller = self.depth(None) > 1;
        let caller = self.lasting().iter().nth_back(1).filter(|it| it.depth + 1 == self.len());
        // Unless its caller has suspended with it, that one has gone on without it.
        let is_apart = has_caller && !caller.is_some_and(|it| it.call.suspends);
        let (frame, mut progress) = (self.frames.last_mut()?, lock(&call.progress));
        frame.start = now.wrapping_sub(engine.clock.ticks().saturating_sub(call.began) as i64);
        frame.in_callees = progress.in_callees;
        progress.holds += 1;
        if is_apart {
            frame.entered = Entered::ByHandOff;
        }
        if self.gate & CALLS_GATE != 0 {
            self.recorder.get_or_insert_default().enter(engine, call.site, true);
        }
        let piece = self.pieces.as_mut()?.open.last_mut()?;
        (piece.base, piece.queued, piece.untold) = (piece.base - 1, queued, queued);
        Some(())
    }

    /// The thread's CPU time, less that in pieces that have ended.
    pub fn own_cpu_time(&self, whole: Option<u64>) -> Option<u64> {
        whole?.checked_sub(self.pieces.as_ref().map_or(0, |pieces| pieces.cpu_in_pieces))
    }

    pub fn spend_in_piece(&mut self, cpu_time: u64) {
        self.pieces.iter_mut().for_each(|pieces| pieces.cpu_in_pieces += cpu_time);
    }

    /// Lets other threads add to the top frame's call.
    pub fn mark_top(&mut self, engine: &Engine, call: LastingCall, cpu_start: Option<u64>) {
        let marked = Marked { depth: self.len(), call: Arc::new(call), cpu_start };
        self.shared(engine).lasting.push(marked);
        self.find_boundary();
    }

    pub fn top_lasting(&self) -> Option<&Arc<LastingCall>> {
        self.lasting().last().filter(|it| it.depth == self.len()).map(|it| &it.call)
    }

    /// When the top frame, a lasting one, began on this thread, by [`Self::own_cpu_time`].
    pub fn top_cpu_start(&self) -> Option<u64> {
        self.lasting().last()?.cpu_start
    }

    /// Adds what this thread has recorded of the top frame's call to what others have.
    pub fn gather_top(&self, engine: &Engine) -> Option<()> {
        let (call, own) = (self.top_lasting()?, self.recorder.as_ref()?.innermost()?);
        lock(&call.progress).tree.as_mut()?.gather(engine, std::iter::empty(), own);
        Some(())
    }

    /// The outermost call of a piece ends, and inherited calls that read `calls()` get its tree.
    #[cold]
    pub(super) fn pass_on(&self, engine: &Engine, finished: &Tree) {
        for Marked { depth, call, .. } in self.lasting().iter().filter(|it| it.depth < self.len()) {
            if let Some(tree) = &mut lock(&call.progress).tree {
                let path = self.frames[depth - 1..self.len() - 1].iter().map(|frame| frame.site);
                tree.gather(engine, path, finished);
            }
        }
    }

    /// Before the top frame is popped.
    #[cold]
    pub(super) fn leave_boundary(&mut self, duration: u64) {
        let (len, is_apart) =
            (self.len(), self.top().map(|it| it.entered) == Some(Entered::ByHandOff));
        let Some(pieces) = &mut self.pieces else { return };
        if pieces.lasting.pop_if(|it| it.depth == len).is_some() {
            pieces.latest = None;
        }
        if let Some(caller) = pieces.lasting.last().filter(|it| it.depth + 1 == len)
            && caller.call.suspends
            && !is_apart
        {
            lock(&caller.call.progress).in_callees += duration;
        }
        self.find_boundary();
    }

    fn find_boundary(&mut self) {
        let lasting = self.lasting().last().map_or(0, |it| it.depth);
        let boundary = lasting.max(self.base()) as u32;
        (self.boundary, self.reach) = (if boundary == 0 { NO_BOUNDARY } else { boundary }, 0);
    }

    /// Where the top frame goes on a timeline: the lane of its coroutine, if it is in one, and its
    /// depth there. A coroutine has a lane of its own, since its calls overlap a thread's others.
    pub fn place(&self) -> (Option<u64>, usize) {
        if self.pieces.is_none() {
            return (None, self.len());
        }
        let is_apart = |frame: &Frame| frame.entered == Entered::ByHandOff;
        let hop = self.frames.iter().rposition(is_apart).unwrap_or(0);
        match self.lasting().iter().find(|it| it.depth > hop && it.call.suspends) {
            Some(it) => (Some(it.call.number), self.len() + 1 - it.depth),
            None => {
                let inherited =
                    self.pieces().iter().map(|piece| (piece.base - piece.below) as usize);
                (None, self.len() - inherited.sum::<usize>())
            }
        }
    }

    /// Where the current piece came from, if the frames up to this depth are all inherited.
    pub fn origin_at(&self, depth: usize) -> Option<(u64, u64)> {
        let hand_off = self.pieces().last()?.hand_off.as_ref()?;
        (depth == self.base() && hand_off.kind != Work::Continuation).then_some(hand_off.origin)
    }

    /// The current piece, if the top frame is one of its outermost.
    #[inline]
    pub fn handed_piece(&mut self) -> Option<&mut Piece> {
        (self.top()?.entered == Entered::ByHandOff).then_some(())?;
        self.pieces.as_mut()?.open.last_mut()
    }
}
