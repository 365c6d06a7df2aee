//! Records, for `calls()`, the tree of calls that one call makes.

use jscript_bus::Lease;
use jscript_plan::{CallNode, ContextId, HandOffs, Number, Stats};

use crate::engine::Engine;

/// The most paths in one tree. Calls on further paths are counted together.
const MAX_NODES: usize = 16_384;
/// The site of the node that does so.
const OVERFLOW: u32 = u32::MAX;
const OVERFLOW_NAME: &str = "(other calls)";
/// Nodes are taken from the budget this many at a time; each tree has its first ones for free.
const BATCH: usize = 64;

#[derive(Clone, Copy)]
struct Node {
    site: u32,
    parent: u32,
    /// These two are 0 for none, since the root is no one's child.
    first_child: u32,
    next_sibling: u32,
    count: u64,
    sum: u64,
    min: u64,
    max: u64,
    hand_offs: HandOffs,
}

impl Node {
    fn new(site: u32, parent: u32, next_sibling: u32) -> Self {
        let (first_child, count, sum, max, hand_offs) = Default::default();
        Node { site, parent, first_child, next_sibling, count, sum, min: u64::MAX, max, hand_offs }
    }

    fn add(&mut self, count: u64, sum: u64, min: u64, max: u64) {
        (self.count, self.sum) = (self.count + count, self.sum + sum);
        (self.min, self.max) = (self.min.min(min), self.max.max(max));
    }
}

pub struct Tree {
    nodes: Vec<Node>,
    current: u32,
    /// Frames open above an overflow node, whose time it already holds.
    hidden: usize,
    batches: usize,
    room: Option<Lease>,
}

/// One that gathers trees from several threads. Its root is no call.
impl Default for Tree {
    fn default() -> Self {
        Tree::new(0)
    }
}

impl Tree {
    fn new(site: u32) -> Self {
        Tree { nodes: vec![Node::new(site, 0, 0)], current: 0, hidden: 0, batches: 0, room: None }
    }

    fn child(&mut self, engine: &Engine, parent: u32, site: u32) -> u32 {
        let first = self.nodes[parent as usize].first_child;
        let mut at = first;
        while at != 0 {
            if self.nodes[at as usize].site == site {
                return at;
            }
            at = self.nodes[at as usize].next_sibling;
        }
        if site != OVERFLOW && !self.make_room(engine) {
            return self.child(engine, parent, OVERFLOW);
        }
        self.nodes.push(Node::new(site, parent, first));
        let new = self.nodes.len() as u32 - 1;
        self.nodes[parent as usize].first_child = new;
        new
    }

    fn make_room(&mut self, engine: &Engine) -> bool {
        if self.nodes.len() < (self.batches + 1) * BATCH {
            return true;
        }
        let room = self.room.get_or_insert_with(|| Lease::new(&engine.budget));
        let granted = self.nodes.len() < MAX_NODES
            && room.resize((self.batches + 1) * BATCH * size_of::<Node>());
        self.batches += usize::from(granted);
        granted
    }

    fn is_overflow(&self, node: u32) -> bool {
        self.nodes[node as usize].site == OVERFLOW
    }

    /// Adds a finished tree under the current node.
    fn adopt(&mut self, engine: &Engine, inner: &Tree) {
        let mut places: Vec<Option<u32>> = Vec::with_capacity(inner.nodes.len());
        for (at, node) in inner.nodes.iter().enumerate() {
            let parent = if at == 0 { Some(self.current) } else { places[node.parent as usize] };
            let parent = parent.filter(|&parent| !self.is_overflow(parent));
            let place = parent.map(|parent| self.child(engine, parent, node.site));
            if let Some(place) = place {
                self.nodes[place as usize].add(node.count, node.sum, node.min, node.max);
                self.nodes[place as usize].hand_offs += node.hand_offs;
            }
            places.push(place);
        }
    }

    /// Adds a finished tree at the end of this path of sites from the root.
    pub fn gather(&mut self, engine: &Engine, path: impl Iterator<Item = u32>, inner: &Tree) {
        self.current = path.fold(0, |node, site| match self.is_overflow(node) {
            true => node,
            false => self.child(engine, node, site),
        });
        self.adopt(engine, inner);
    }

    /// The root, and below it the calls of methods that match the context's pattern.
    pub fn of_root(&self, engine: &Engine, context: ContextId) -> Vec<CallNode> {
        self.from(0, engine, context)
    }

    /// The same for a tree that has gathered the parts of one call.
    pub fn of_only_call(&self, engine: &Engine, context: ContextId) -> Vec<CallNode> {
        self.from(1, engine, context)
    }

    fn from(&self, root: usize, engine: &Engine, context: ContextId) -> Vec<CallNode> {
        // For each node, the place in the result of itself or its nearest ancestor there, and
        // whether a hand-off lies between them.
        let (mut result, mut places) = (Vec::new(), vec![(0, false); root]);
        for (at, node) in self.nodes.iter().enumerate().skip(root) {
            let parent = (at != root).then(|| places[node.parent as usize]);
            let site = engine.sites.call(node.site as usize);
            let matches = site.is_none_or(|site| site.contexts & 1 << context != 0);
            if let Some((parent, is_apart)) = parent.filter(|_| !matches || node.count == 0) {
                places.push((parent, is_apart || node.hand_offs.count > 0));
                continue;
            }
            let time = |nanos: u64| Number::Int(nanos.into());
            let stats = Stats {
                count: node.count,
                sum: time(node.sum),
                min: time(node.min),
                max: time(node.max),
            };
            let hand_offs = match parent {
                None => HandOffs::default(),
                Some((_, false)) => node.hand_offs,
                Some((_, true)) => {
                    HandOffs { count: node.count, value: node.sum, ..node.hand_offs }
                }
            };
            let name = site.map_or(OVERFLOW_NAME, |site| &site.method.name.text).into();
            places.push((result.len(), false));
            result.push(CallNode { parent: parent.map(|(at, _)| at), name, stats, hand_offs });
        }
        result
    }
}

/// One tree for each open call whose rules read `calls()`, outermost first. In work that such a call
/// has handed off, the outermost call has one too.
#[derive(Default)]
pub struct Recorder(Vec<Tree>);

impl Recorder {
    pub fn enter(&mut self, engine: &Engine, site: u32, collects: bool) {
        match self.0.last_mut() {
            Some(tree) if !collects && tree.is_overflow(tree.current) => tree.hidden += 1,
            Some(tree) if !collects => tree.current = tree.child(engine, tree.current, site),
            _ => self.0.push(Tree::new(site)),
        }
    }

    pub fn complete(&mut self, duration: u64, queued: Option<u64>) {
        if let Some(tree) = self.0.last_mut().filter(|tree| tree.hidden == 0) {
            let node = &mut tree.nodes[tree.current as usize];
            node.add(1, duration, duration, duration);
            if let Some(queued) = queued {
                node.hand_offs += HandOffs { count: 1, value: duration, queued };
            }
        }
    }

    /// Gives the outermost tree, once that is finished.
    pub fn leave(&mut self, engine: &Engine) -> Option<Tree> {
        match self.0.last_mut()? {
            tree if tree.hidden > 0 => tree.hidden -= 1,
            tree if tree.current != 0 => tree.current = tree.nodes[tree.current as usize].parent,
            _ => match (self.0.pop()?, self.0.last_mut()) {
                (finished, Some(outer)) => outer.adopt(engine, &finished),
                (finished, None) => return Some(finished),
            },
        }
        None
    }

    pub fn innermost(&self) -> Option<&Tree> {
        self.0.last()
    }
}
