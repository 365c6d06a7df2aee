//! Records, for `calls()`, the tree of calls that one call makes.

use jscript_plan::{CallNode, ContextId, Number, Stats};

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
}

impl Node {
    fn new(site: u32, parent: u32, next_sibling: u32) -> Self {
        Node { site, parent, first_child: 0, next_sibling, count: 0, sum: 0, min: u64::MAX, max: 0 }
    }

    fn add(&mut self, count: u64, sum: u64, min: u64, max: u64) {
        (self.count, self.sum) = (self.count + count, self.sum + sum);
        (self.min, self.max) = (self.min.min(min), self.max.max(max));
    }
}

struct Tree {
    nodes: Vec<Node>,
    current: u32,
    /// Frames open above an overflow node, whose time it already holds.
    hidden: usize,
    batches: usize,
}

impl Tree {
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
        let granted = self.nodes.len() < MAX_NODES && engine.budget.take(BATCH * size_of::<Node>());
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
            }
            places.push(place);
        }
    }
}

/// One tree for each open call whose rules read `calls()`, outermost first.
#[derive(Default)]
pub struct Recorder(Vec<Tree>);

impl Recorder {
    pub fn enter(&mut self, engine: &Engine, site: u32, collects: bool) {
        match self.0.last_mut() {
            Some(tree) if !collects && tree.is_overflow(tree.current) => tree.hidden += 1,
            Some(tree) if !collects => tree.current = tree.child(engine, tree.current, site),
            _ => self.0.push(Tree {
                nodes: vec![Node::new(site, 0, 0)],
                current: 0,
                hidden: 0,
                batches: 0,
            }),
        }
    }

    pub fn complete(&mut self, duration: u64) {
        if let Some(tree) = self.0.last_mut().filter(|tree| tree.hidden == 0) {
            tree.nodes[tree.current as usize].add(1, duration, duration, duration);
        }
    }

    pub fn leave(&mut self, engine: &Engine) {
        match self.0.last_mut() {
            Some(tree) if tree.hidden > 0 => tree.hidden -= 1,
            Some(tree) if tree.current != 0 => {
                tree.current = tree.nodes[tree.current as usize].parent
            }
            _ => {
                let Some(finished) = self.0.pop() else { return };
                engine.budget.give_back(finished.batches * BATCH * size_of::<Node>());
                if let Some(outer) = self.0.last_mut() {
                    outer.adopt(engine, &finished);
                }
            }
        }
    }

    /// The returning call, and below it the calls of methods that match the context's pattern.
    pub fn tree(&self, engine: &Engine, context: ContextId) -> Vec<CallNode> {
        let nodes = self.0.last().map_or(&[][..], |tree| &tree.nodes);
        // For each node, the place in the result of itself or its nearest ancestor there.
        let (mut result, mut places) = (Vec::new(), Vec::with_capacity(nodes.len()));
        for (at, node) in nodes.iter().enumerate() {
            let parent = (at != 0).then(|| places[node.parent as usize]);
            let site = engine.sites.call(node.site as usize);
            let matches = site.is_none_or(|site| site.contexts & 1 << context != 0);
            if let Some(parent) = parent.filter(|_| !matches || node.count == 0) {
                places.push(parent);
                continue;
            }
            let time = |nanos: u64| Number::Int(nanos.into());
            let stats = Stats {
                count: node.count,
                sum: time(node.sum),
                min: time(node.min),
                max: time(node.max),
            };
            let name = site.map_or(OVERFLOW_NAME, |site| &site.method.name.text).into();
            places.push(result.len());
            result.push(CallNode { parent, name, stats });
        }
        result
    }
}
