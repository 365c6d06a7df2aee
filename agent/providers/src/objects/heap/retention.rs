//! The bytes that would be freed if a group of objects went, for many groups at once.
//!
//! A group retains an object if every path from a root to that object goes through the group. That
//! is more than its members' dominator trees, which miss what only the members share.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::graph::{Graph, NONE, Node};

pub type Group = u32;
/// The index of a set's last member in [`Sets`].
type Set = u32;

const EMPTY: Set = 0;
/// With its places in the tables of [`Sets`].
const BYTES_PER_ENTRY: usize = 32;

/// For each member of a group, by node: its own size, and that of the objects that its group
/// retains and that are nearer to it than to another member. `None` if `room` bytes do not do.
pub fn shares(
    graph: &Graph,
    permanent_classes: &[Node],
    group_of: impl Fn(Node) -> Option<Group>,
    room: usize,
) -> Option<Vec<u64>> {
    let roots = || graph.roots().chain(permanent_classes.iter().copied());
    let (sets, retainers) = retaining_groups(graph, roots(), &group_of, room)?;

    enum Visit {
        Enter(Node),
        Leave { group: Group, outer: Node },
    }
    let (mut shares, mut is_seen) = (vec![0; graph.len()], vec![false; graph.len()]);
    let mut enter = |node: Node| {
        (!std::mem::replace(&mut is_seen[node as usize], true)).then_some(Visit::Enter(node))
    };
    let mut pending: Vec<_> = roots().filter_map(&mut enter).collect();
    // By group: its last member on the path that the search has taken. Any path will do, since a
    // retaining group has a member on each.
    let mut nearest = Vec::new();
    while let Some(visit) = pending.pop() {
        match visit {
            Visit::Leave { group, outer } => nearest[group as usize] = outer,
            Visit::Enter(node) => {
                if let Some(group) = group_of(node) {
                    nearest.resize(nearest.len().max(group as usize + 1), NONE);
                    let outer = std::mem::replace(&mut nearest[group as usize], node);
                    pending.push(Visit::Leave { group, outer });
                }
                for group in sets.members(retainers[node as usize]) {
                    shares[nearest[group as usize] as usize] += graph.size(node);
                }
                pending.extend(graph.references(node).filter_map(|(_, to)| enter(to)));
            }
        }
    }
    Some(shares)
}

/// By node, the groups on every path to it, its own included. A node's set only ever shrinks.
fn retaining_groups(
    graph: &Graph,
    roots: impl Iterator<Item = Node>,
    group_of: impl Fn(Node) -> Option<Group>,
    room: usize,
) -> Option<(Sets, Vec<Set>)> {
    let (mut sets, mut by_node) = (Sets::new(), vec![NONE; graph.len()]);
    let (mut queue, mut is_queued) = (VecDeque::new(), vec![false; graph.len()]);
    let (mut targets, mut above): (Vec<_>, _) = (roots.collect(), EMPTY);
    loop {
        for to in targets.drain(..) {
            let by_this_path = group_of(to).map_or(above, |group| sets.with(above, group));
            let set = match by_node[to as usize] {
                NONE => by_this_path,
                known => sets.common(known, by_this_path),
            };
            let has_changed = std::mem::replace(&mut by_node[to as usize], set) != set;
            if has_changed && !std::mem::replace(&mut is_queued[to as usize], true) {
                queue.push_back(to);
            }
        }
        if sets.bytes() > room {
            return None;
        }
        let Some(from) = queue.pop_front() else { return Some((sets, by_node)) };
        is_queued[from as usize] = false;
        above = by_node[from as usize];
        targets.extend(graph.references(from).map(|(_, to)| to));
    }
}

/// Sets of groups, each a smaller set and one more member. Objects that are held alike share one.
struct Sets {
    entries: Vec<(Set, Group)>,
    extensions: FxHashMap<(Set, Group), Set>,
    intersections: FxHashMap<(Set, Set), Set>,
}

impl Sets {
    fn new() -> Self {
        let (extensions, intersections) = Default::default();
        Sets { entries: vec![(EMPTY, NONE)], extensions, intersections }
    }

    fn bytes(&self) -> usize {
        (self.extensions.capacity() + self.intersections.capacity()) * BYTES_PER_ENTRY
    }

    /// The latest first.
    fn members(&self, mut set: Set) -> impl Iterator<Item = Group> {
        std::iter::from_fn(move || {
            let (smaller, group) = self.entries[set as usize];
            (std::mem::replace(&mut set, smaller) != EMPTY).then_some(group)
        })
    }

    fn with(&mut self, set: Set, group: Group) -> Set {
        if let Some(&known) = self.extensions.get(&(set, group)) {
            return known;
        }
        let mut larger = set;
        if self.members(set).all(|member| member != group) {
            larger = self.entries.len() as Set;
            self.entries.push((set, group));
        }
        self.extensions.insert((set, group), larger);
        larger
    }

    /// It keeps the order of `one`, and so is `one` itself if nothing is taken out.
    fn common(&mut self, one: Set, other: Set) -> Set {
        if one == other || one == EMPTY {
            return one;
        }
        if let Some(&known) = self.intersections.get(&(one, other)) {
            return known;
        }
        let mut others: Vec<_> = self.members(other).collect();
        others.sort_unstable();
        let kept: Vec<_> =
            self.members(one).filter(|group| others.binary_search(group).is_ok()).collect();
        let common = kept.into_iter().rfold(EMPTY, |set, group| self.with(set, group));
        self.intersections.insert((one, other), common);
        common
    }
}

#[cfg(test)]
mod tests {
    use super::super::graph::Via;
    use super::*;

    /// The bytes that can be reached without going into that group.
    fn reachable(graph: &Graph, without: Option<Group>) -> u64 {
        let (mut is_seen, mut pending) = (vec![false; graph.len()], Vec::from_iter(graph.roots()));
        let mut bytes = 0;
        while let Some(node) = pending.pop() {
            if graph.class(node) != without && !std::mem::replace(&mut is_seen[node as usize], true)
            {
                bytes += graph.size(node);
                pending.extend(graph.references(node).map(|(_, to)| to));
            }
        }
        bytes
    }

    #[test]
    fn a_groups_shares_add_up_to_what_goes_with_it() {
        for seed in 0..500 {
            let (mut random, mut graph) = (fastrand::Rng::with_seed(seed), Graph::default());
            let (nodes, groups) = (random.u32(1..60), random.u32(1..8));
            for node in 0..nodes {
                graph.add();
                graph.reach(node, random.u32(..groups), 8 * random.u64(2..100));
                let holder = (node > 0 && random.u8(..20) > 0).then(|| random.u32(..node));
                graph.connect(holder, Via::Element, node);
            }
            for _ in 0..random.u32(..nodes) {
                graph.connect(Some(random.u32(..nodes)), Via::Element, random.u32(..nodes));
            }
            let shares = shares(&graph, &[], |node| graph.class(node), usize::MAX).unwrap();
            for group in (0..groups).map(Some) {
                let members = (0..nodes).filter(|&node| graph.class(node) == group);
                let freed = reachable(&graph, None) - reachable(&graph, group);
                assert_eq!(members.map(|it| shares[it as usize]).sum::<u64>(), freed, "{seed}");
            }
        }
    }
}
