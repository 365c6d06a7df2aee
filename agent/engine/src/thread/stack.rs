//! A thread's traced stack.

use std::mem::replace;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::{NameId, NodeId, Slot, Tally, lock};
use jscript_plan::{CALLS_GATE, CallNode, ContextId, PASSED_GATE};

use super::answers::Answers;
use super::frame::{Entered, Frame, Root};
use super::pieces::Pieces;
use super::recorder::Recorder;
use crate::engine::Engine;
use crate::handle::SITES;
use crate::names::Name;
use crate::sites::CallSite;

const FIRST_CAPACITY: usize = 4;

/// No length of a stack is near it.
pub(super) const NO_BOUNDARY: u32 = u32::MAX;

pub struct Stack {
    pub(super) frames: Vec<Frame>,
    pub(super) gate: u16,
    /// The bit of a task that is passed over; 0 if none is.
    passed: u16,
    /// See [`Self::reach`].
    pub(super) reach: u32,
    /// The frames below this belong to work that the thread has set aside.
    pub(super) floor: u32,
    /// The depth of the innermost frame that other threads know of. It and its direct callees are
    /// kept off the fast path.
    pub(super) boundary: u32,
    pub(super) roots: Box<[Root]>,
    pub slot: Slot<'static>,
    pub(super) recorder: Option<Box<Recorder>>,
    pub(super) answers: Option<Box<Answers>>,
    pub(super) pieces: Option<Box<Pieces>>,
}

impl Stack {
    pub fn new(engine: &Engine, slot: Slot<'static>) -> Self {
        Stack {
            frames: Vec::new(),
            gate: 0,
            passed: engine.draw.plan.map_or(0, |_| PASSED_GATE),
            reach: 0,
            floor: 0,
            boundary: NO_BOUNDARY,
            roots: vec![Root::default(); engine.plan.contexts.len()].into(),
            slot,
            recorder: None,
            answers: super::answers::blank(engine, slot),
            pieces: None,
        }
    }

    /// What its frames have taken from the budget.
    pub fn bytes(&self) -> usize {
        self.frames.capacity() * size_of::<Frame>()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    #[inline(always)]
    pub fn top(&self) -> Option<&Frame> {
        self.frames.last()
    }

    /// `None` unless the top frame has its node already.
    #[inline(always)]
    pub fn top_node(&self) -> Option<NodeId> {
        match self.frames[..] {
            [] | [.., Frame { node: 0, .. }] => None,
            [.., Frame { node, .. }] => Some(node),
        }
    }

    /// The top frame, the first time that this is asked for it.
    #[inline]
    pub fn keep_top(&mut self) -> Option<Frame> {
        let top = self.frames.last_mut()?;
        (!replace(&mut top.is_kept, true)).then_some(*top)
    }

    /// False if there is no room for the frame.
    #[inline(always)]
    pub fn push(
        &mut self,
        engine: &Engine,
        id: usize,
        site: &CallSite,
        entered: Entered,
        start: i64,
    ) -> bool {
        if self.frames.len() == self.frames.capacity() && !self.grow(engine) {
            return false;
        }
        let entered = if self.is_at_hand_off() { Entered::ByHandOff } else { entered };
        if entered == Entered::ByHandOff {
            engine.notice_hand_off(&site.method);
        }
        let collects = site.collects(site.opens & !self.gate);
        self.push_frame(engine, id, site.name, site.opens, entered, start);
        if self.gate & CALLS_GATE != 0 {
            self.recorder.get_or_insert_default().enter(engine, id as u32, collects);
        }
        self.changed(engine);
        true
    }

    /// Whether [`Self::push_frame`] is all that a push would take.
    #[inline(always)]
    pub fn can_push_plainly(&self) -> bool {
        let len = self.frames.len();
        len != self.frames.capacity()
            && self.gate & CALLS_GATE == 0
            && len != self.boundary as usize
    }

    /// Whether the top frame is at the boundary, or a direct callee of the one that is.
    #[inline(always)]
    pub fn is_at_boundary(&self) -> bool {
        self.frames.len().wrapping_sub(self.boundary as usize) <= 1
    }

    /// Notes, until the gate next changes, that frames are in the tree's scope down to this depth.
    #[inline]
    pub fn reach(&mut self, from: Option<ContextId>, deepest: Option<i64>) {
        // With no root open, every frame has depth 0.
        let is_open = from.is_none_or(|context| self.root(context).is_some());
        let deepest = deepest.filter(|_| is_open && self.gate & CALLS_GATE == 0);
        let len = deepest.map_or(0, |deepest| self.start(from).saturating_add(deepest as usize));
        self.reach = len.min(self.frames.capacity()) as u32;
    }

    /// Whether the next frame is known to be in the tree's scope, and can be pushed plainly.
    #[inline(always)]
    pub fn is_within_reach(&self) -> bool {
        self.frames.len() < self.reach as usize
    }

    /// Whether a frame that sets these gate bits would change the gate.
    #[inline(always)]
    pub fn would_open(&self, opens: u16) -> bool {
        opens & !self.gate != 0
    }

    /// As [`Self::push_frame`], for a call that opens nothing. Gives its depth, if there is room.
    #[inline(always)]
    pub fn push_plain(
        &mut self,
        id: usize,
        name: NameId,
        node: NodeId,
        start: i64,
    ) -> Option<usize> {
        let (site, entered, depth) = (id as u32, Entered::ByCall, self.frames.len() + 1);
        if self.frames.len() == self.frames.capacity() {
            return None;
        }
        let frame =
            Frame { in_callees: 0, opened: 0, entered, is_kept: false, node, site, name, start };
        self.frames.push(frame);
        Some(depth)
    }

    #[inline(always)]
    pub fn push_frame(
        &mut self,
        engine: &Engine,
        id: usize,
        name: NameId,
        opens: u16,
        entered: Entered,
        start: i64,
    ) {
        let mut opened = opens & !self.gate;
        if opened != 0 && engine.plan.search.is_some() {
            opened = engine.admit_above(&self.frames[self.floor as usize..], id, opened);
        } else if opened != 0 {
            opened = engine.draw.admit(opened);
        }
        self.frames.push(Frame {
            site: id as u32,
            name,
            node: 0,
            opened,
            entered,
            is_kept: false,
            start,
            in_callees: 0,
        });
        if opened != 0 {
            self.open(engine, opened);
        }
    }

    #[cold]
    pub(super) fn grow(&mut self, engine: &Engine) -> bool {
        let (capacity, more) = (self.frames.capacity(), self.frames.capacity().max(FIRST_CAPACITY));
        let has_room = capacity + more < SITES && engine.budget.take(more * size_of::<Frame>());
        if has_room {
            self.frames.reserve_exact(capacity + more - self.frames.len());
        }
        has_room
    }

    #[inline(always)]
    fn open(&mut self, engine: &Engine, opened: u16) {
        let mut left = opened & !CALLS_GATE;
        while left != 0 {
            let context = left.trailing_zeros() as usize;
            left &= left - 1;
            let Some(root) = self.roots.get_mut(context) else { break };
            root.index = self.frames.len() as u32 - 1;
            if engine.plan.needs.stack.numbered & 1 << context != 0 {
                root.task = engine.tasks[context].fetch_add(1, Relaxed) + 1;
            }
        }
        self.set_gate(self.gate | opened);
    }

    #[inline(always)]
    pub(super) fn set_gate(&mut self, gate: u16) {
        (self.gate, self.reach) = (gate, 0);
        let shown = if gate & self.passed == 0 { gate } else { self.passed };
        self.slot.gate().store(shown.into(), Relaxed);
    }

    /// Counts the top frame's call as made, before its rules run.
    #[inline(always)]
    pub fn complete(&mut self, duration: u64, queued: Option<u64>) {
        if self.gate & CALLS_GATE != 0
            && let Some(recorder) = &mut self.recorder
        {
            recorder.complete(duration, queued);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self, engine: &Engine, duration: u64) {
        if self.gate & CALLS_GATE != 0
            && let Some(recorder) = &mut self.recorder
            && let Some(finished) = recorder.leave(engine)
        {
            self.pass_on(engine, &finished);
        }
        if self.is_at_boundary() {
            self.leave_boundary(duration);
        }
        if self.top().is_some_and(|top| top.entered == Entered::DuringDelegation) {
            self.slot.delegate().store(u64::MAX, Relaxed);
        }
        self.pop_frame(duration);
        self.changed(engine);
    }

    /// As [`Self::pop_frame`], if the top frame has this depth and a caller, opened nothing, and
    /// gets its duration from `report`. Gives its site.
    #[inline(always)]
    pub fn pop_plain(
        &mut self,
        depth: usize,
        report: impl FnOnce(&Frame) -> Option<u64>,
    ) -> Option<u32> {
        let last_two = self.frames.get_mut(depth.wrapping_sub(2)..)?;
        let [caller, frame @ Frame { opened: 0, .. }] = last_two else { return None };
        caller.in_callees = report(frame)?.wrapping_add(caller.in_callees);
        let site = frame.site;
        self.frames.truncate(depth - 1);
        Some(site)
    }

    #[inline(always)]
    pub fn pop_frame(&mut self, duration: u64) {
        let Some(frame) = self.frames.pop() else { return };
        if let Some(caller) = self.frames.last_mut() {
            caller.in_callees = caller.in_callees.wrapping_add(duration);
        }
        if frame.opened != 0 {
            self.set_gate(self.gate & !frame.opened);
        }
    }

    /// Drops frames of the current piece of work whose exits were never seen, down to this depth.
    #[cold]
    pub fn lose_above(&mut self, engine: &Engine, depth: usize) {
        while self.frames.len() > depth.max(self.base()) {
            engine.bus.count(Tally::Lost, 1);
            self.slot.delegate().store(0, Relaxed);
            self.pop(engine, 0);
        }
    }

    /// The index of the outermost frame that a path or depth counts; the length if there is none.
    #[inline(always)]
    fn start(&self, from: Option<ContextId>) -> usize {
        match from {
            None => self.floor as usize,
            Some(context) => {
                self.root(context).map_or(self.frames.len(), |root| root.index as usize)
            }
        }
    }

    #[inline(always)]
    fn root(&self, context: ContextId) -> Option<&Root> {
        self.roots.get(context).filter(|_| self.gate >> (context % 16) & 1 != 0)
    }

    #[inline(always)]
    pub fn depth(&self, from: Option<ContextId>) -> usize {
        self.frames.len() - self.start(from)
    }

    #[inline(always)]
    pub fn task(&self, context: ContextId) -> u64 {
        self.root(context).map_or(0, |root| root.task)
    }

    /// As they would be after `more` frames that open nothing.
    #[inline(always)]
    pub fn depth_and_task(&self, context: ContextId, more: usize) -> (usize, u64) {
        let len = self.frames.len() + more;
        self.root(context).map_or((0, 0), |root| (len - root.index as usize, root.task))
    }

    pub fn names(&self, from: Option<ContextId>) -> impl Iterator<Item = NameId> {
        self.frames[self.start(from)..].iter().map(|frame| frame.name)
    }

    /// Those of the frames that this thread has entered in the current piece of work.
    pub fn own_names(&self) -> impl Iterator<Item = NameId> {
        self.frames[self.base()..].iter().map(|frame| frame.name)
    }

    pub fn caller<'t>(&self, engine: &'t Engine) -> Option<&'t Name> {
        let below = self.frames.iter().nth_back(1)?;
        Some(&engine.sites.call(below.site as usize)?.method.name)
    }

    /// `None` if the path is new and the tree is full.
    pub fn node(&mut self, engine: &Engine, from: Option<ContextId>) -> Option<NodeId> {
        if engine.plan.needs.stack.cached_path == Some(from) {
            return self.cached_node(engine);
        }
        let paths = engine.paths.as_ref()?;
        self.names(from).try_fold(0, |node, name| paths.child(node, name))
    }

    #[inline(always)]
    pub fn cached_node(&mut self, engine: &Engine) -> Option<NodeId> {
        // A frame has a node only if it is on the path, so then the top one is too.
        match &mut self.frames[..] {
            [.., top] if top.node != 0 => Some(top.node),
            [.., below, top] if below.node != 0 => {
                top.node = engine.paths.as_ref()?.child(below.node, top.name)?;
                Some(top.node)
            }
            _ => self.find_nodes(engine),
        }
    }

    #[inline(never)]
    fn find_nodes(&mut self, engine: &Engine) -> Option<NodeId> {
        let (paths, start) =
            (engine.paths.as_ref()?, self.start(engine.plan.needs.stack.cached_path?));
        let path = &mut self.frames[start..];
        let known = path.iter().rposition(|frame| frame.node != 0);
        let mut node = known.map_or(0, |known| path[known].node);
        for frame in &mut path[known.map_or(0, |known| known + 1)..] {
            node = paths.child(node, frame.name)?;
            frame.node = node;
        }
        Some(node)
    }

    pub fn calls(&self, engine: &Engine, context: ContextId) -> Vec<CallNode> {
        let shared = self.top_lasting().and_then(|call| {
            Some(lock(&call.progress).tree.as_ref()?.of_only_call(engine, context))
        });
        let own = || Some(self.recorder.as_ref()?.innermost()?.of_root(engine, context));
        shared.or_else(own).unwrap_or_default()
    }
}
