//! Merges one thread's calls by path, keeping counts and times exact. Nothing here recurses: it
//! may run on a Java thread whose stack is nearly full.

use rustc_hash::FxHashMap;

use super::Call;

/// Which calls may be merged: those on one path that lie within one cell of time.
#[derive(Clone, Copy, Debug)]
pub struct Grain {
    /// A cell is two to this power of nanoseconds long.
    pub cell_bits: u32,
    /// Calls that began before this stay as they are.
    pub exact_until: u64,
}

impl Grain {
    pub const COARSEST: Grain = Grain { cell_bits: 63, exact_until: 0 };
    pub const NONE: Grain = Grain { cell_bits: 0, exact_until: u64::MAX };

    fn cell_of(self, call: &Call) -> Option<u64> {
        let cell = call.start >> self.cell_bits;
        (call.start >= self.exact_until && call.end >> self.cell_bits == cell).then_some(cell)
    }
}

const NO_PARENT: u32 = u32::MAX;

pub struct Tree {
    calls: Vec<Call>,
    parents: Vec<u32>,
}

impl Tree {
    /// `ended` is in the order in which the calls ended.
    pub fn new(ended: &[Call], grain: Grain) -> Tree {
        let mut tree = Tree { calls: Vec::new(), parents: Vec::new() };
        let mut mergeable = FxHashMap::default();
        // Read backwards, a caller comes before its callees.
        let mut callers: Vec<(&Call, u32)> = Vec::new();
        for call in ended.iter().rev() {
            while callers
                .pop_if(|(it, _)| it.depth >= call.depth || it.start > call.start)
                .is_some()
            {}
            let parent = callers.last().map_or(NO_PARENT, |(_, node)| *node);
            let new = tree.calls.len() as u32;
            let node = grain.cell_of(call).map_or(new, |cell| {
                *mergeable
                    .entry((parent, call.method, call.depth, call.thrown, cell))
                    .or_insert(new)
            });
            match tree.calls.get_mut(node as usize) {
                Some(merged) => absorb(merged, call),
                None => {
                    tree.calls.push(*call);
                    tree.parents.push(parent);
                }
            }
            callers.push((call, node));
        }
        tree
    }

    pub fn in_order_of_ending(&self) -> Vec<Call> {
        let mut ended = Vec::with_capacity(self.calls.len());
        let mut open: Vec<Call> = Vec::new();
        self.walk(|level, call| {
            ended.extend(open.drain(level..).rev());
            open.push(*call);
        });
        ended.extend(open.into_iter().rev());
        ended
    }

    /// Visits a caller before its callees, and siblings in the order in which they began. A call's
    /// level is the number of kept calls around it.
    pub fn walk(&self, mut visit: impl FnMut(usize, &Call)) {
        // Latest first, so that each list of children ends up with the earliest at its head.
        let mut order: Vec<u32> = (0..self.calls.len() as u32).collect();
        order.sort_by_key(|&node| std::cmp::Reverse(self.calls[node as usize].start));
        let roots = self.calls.len();
        let (mut first_child, mut next) = (vec![None; roots + 1], vec![None; roots]);
        for node in order {
            let parent = (self.parents[node as usize] as usize).min(roots);
            next[node as usize] = first_child[parent].replace(node);
        }
        let mut pending = vec![first_child[roots]];
        while let Some(cursor) = pending.pop() {
            let Some(node) = cursor.map(|node| node as usize) else { continue };
            visit(pending.len(), &self.calls[node]);
            pending.extend([next[node], first_child[node]]);
        }
    }
}

fn absorb(merged: &mut Call, call: &Call) {
    merged.start = merged.start.min(call.start);
    merged.end = merged.end.max(call.end);
    merged.count = merged.count.saturating_add(call.count);
    merged.total = merged.total.saturating_add(call.total);
    if merged.receiver != call.receiver {
        merged.receiver = 0;
    }
}
