//! A thread's traced stack.

use std::mem::replace;
use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::{NameId, NodeId, Slot, Tally};
use jscript_plan::{CALLS_GATE, CallNode, ContextId};

use super::answers::Answers;
use super::context::CallContext;
use super::recorder::Recorder;
use crate::engine::Engine;
use crate::handle::SITES;
use crate::names::Name;
use crate::sites::CallSite;

const FIRST_CAPACITY: usize = 4;

/// How a frame relates to the one below it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entered {
    ByCall,
    /// By `super(...)` or `this(...)`. No handler of the caller covers that, so an exception here
    /// ends the caller's frame too.
    ByDelegation,
    /// From an untraced constructor that the caller is delegating to.
    DuringDelegation,
}

/// In an order that lets a new frame's zeros be one store.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    /// In nanoseconds.
    pub in_callees: u64,
    /// The gate bits that it set.
    opened: u16,
    pub entered: Entered,
    is_kept: bool,
    /// Its node of the cached path, or 0 until that is asked for.
    pub node: NodeId,
    pub site: u32,
    pub name: NameId,
    /// On the thread's own clock, in ticks.
    start: i64,
}

impl Frame {
    /// The thread's clock is only right on average, so a call is at least as long as its callees.
    #[inline(always)]
    pub fn duration(&self, engine: &Engine, now: i64) -> u64 {
        engine.clock.span_to_nanos(now.wrapping_sub(self.start)).max(self.in_callees as i64) as u64
    }

    /// In nanoseconds since tracing began.
    #[inline]
    pub fn began(&self, engine: &Engine) -> u64 {
        engine.clock.to_nanos(self.start.max(0) as u64)
    }
}

/// Where a context pattern's outermost frame is, while its gate bit is set.
#[derive(Clone, Copy, Default)]
pub(super) struct Root {
    index: u32,
    task: u64,
}

pub struct Stack {
    frames: Vec<Frame>,
    gate: u16,
    /// See [`Self::reach`].
    reach: u32,
    roots: Box<[Root]>,
    pub slot: Slot<'static>,
    recorder: Option<Box<Recorder>>,
    pub(super) answers: Option<Box<Answers>>,
}

impl Stack {
    pub fn new(engine: &Engine, slot: Slot<'static>) -> Self {
        let roots = vec![Root::default(); engine.plan.contexts.len()].into();
        let answers = super::answers::blank(engine, slot);
        Stack { frames: Vec::new(), gate: 0, reach: 0, roots, slot, recorder: None, answers }
    }

    pub(super) fn context(&self) -> CallContext {
        CallContext { frames: self.frames.clone(), gate: self.gate, roots: self.roots.clone() }
    }

    /// Takes up these, and gives the old ones.
    pub(super) fn exchange(
        &mut self,
        engine: &Engine,
        new: CallContext,
        recorder: Option<Box<Recorder>>,
    ) -> (CallContext, Option<Box<Recorder>>) {
        let (frames, roots) =
            (replace(&mut self.frames, new.frames), replace(&mut self.roots, new.roots));
        let old = CallContext { frames, gate: self.gate, roots };
        self.set_gate(new.gate);
        self.changed(engine);
        (old, replace(&mut self.recorder, recorder))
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
        self.push_frame(engine, id, site.name, site.opens, entered, start);
        if self.gate & CALLS_GATE != 0 {
            let collects = site.opens & CALLS_GATE != 0;
            self.recorder.get_or_insert_default().enter(engine, id as u32, collects);
        }
        self.changed(engine);
        true
    }

    /// Whether [`Self::push_frame`] is all that a push would take.
    #[inline(always)]
    pub fn can_push_plainly(&self) -> bool {
        self.frames.len() != self.frames.capacity() && self.gate & CALLS_GATE == 0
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
        let opened = opens & !self.gate & engine.may_open.load(Relaxed);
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
    fn grow(&mut self, engine: &Engine) -> bool {
        let more = self.frames.len().max(FIRST_CAPACITY);
        let has_room =
            self.frames.len() + more < SITES && engine.budget.take(more * size_of::<Frame>());
        if has_room {
            self.frames.reserve_exact(more);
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
    fn set_gate(&mut self, gate: u16) {
        (self.gate, self.reach) = (gate, 0);
        self.slot.gate().store(gate.into(), Relaxed);
    }

    /// Counts the top frame's call as made, before its rules run.
    #[inline(always)]
    pub fn complete(&mut self, duration: u64) {
        if self.gate & CALLS_GATE != 0
            && let Some(recorder) = &mut self.recorder
        {
            recorder.complete(duration);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self, engine: &Engine, duration: u64) {
        if self.gate & CALLS_GATE != 0
            && let Some(recorder) = &mut self.recorder
        {
            recorder.leave(engine);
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

    /// Drops frames whose exits were never seen, down to this depth.
    #[cold]
    pub fn lose_above(&mut self, engine: &Engine, depth: usize) {
        while self.frames.len() > depth {
            engine.bus.count(Tally::Lost, 1);
            self.slot.delegate().store(0, Relaxed);
            self.pop(engine, 0);
        }
    }

    /// The index of the outermost frame that a path or depth counts; the length if there is none.
    #[inline(always)]
    fn start(&self, from: Option<ContextId>) -> usize {
        match from {
            None => 0,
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
        self.recorder.as_ref().map(|recorder| recorder.tree(engine, context)).unwrap_or_default()
    }
}
