//! An aggregation's keys as a tree, which `tree()`, `graph()` and `flame()` all draw.
//!
//! Nothing here recurses: a path may be as deep as a stack overflow.

mod brief;
mod build;
pub mod text;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use crate::scale::{Amount, Scale};
use crate::units::counted;

pub struct Tree {
    /// Each node is followed by all below it, heaviest child first. [`ROOT`] has no name, and
    /// holds the totals.
    pub nodes: Vec<Node>,
    pub scale: Scale,
    /// How many rows went into it.
    pub paths: usize,
}

pub const ROOT: usize = 0;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: Arc<str>,
    pub kind: Kind,
    pub parent: usize,
    /// 1 for a child of the root.
    pub depth: usize,
    /// How many nodes lie below it.
    pub descendants: usize,
    /// The events with just this path, and the value that no longer path accounts for.
    pub own: Amount,
    /// With all below it.
    pub total: Amount,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A name in a path.
    #[default]
    Frame,
    /// Another key, such as a thread's name.
    Group,
    Overflow,
}

impl Tree {
    pub fn weight(&self, node: usize) -> f64 {
        self.scale.weigh(self.nodes[node].total)
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let last = parent + self.nodes[parent].descendants;
        let within = move |node: usize| (node <= last).then_some(node);
        let next = move |&child: &usize| within(child + self.nodes[child].descendants + 1);
        std::iter::successors(within(parent + 1), next)
    }

    /// The node, then each above it, short of the root.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent))
            .take_while(|&node| node != ROOT)
    }

    /// Marks the `limit` heaviest nodes. They hang together, and the overflow row is never cut.
    pub fn heaviest(&self, limit: usize) -> Vec<bool> {
        let mut kept: Vec<bool> = self.nodes.iter().map(|it| it.kind == Kind::Overflow).collect();
        // Weights are never negative, so their bits sort as they do.
        let entry = |node: usize| (self.weight(node).to_bits(), Reverse(node));
        let mut frontier = BinaryHeap::from([entry(ROOT)]);
        for _ in 0..=limit {
            let Some((_, Reverse(node))) = frontier.pop() else { break };
            kept[node] = true;
            frontier.extend(self.children(node).map(entry));
        }
        kept
    }

    /// `4,600,000 calls on 21,637 paths; the deepest is work.Click.m7, at depth 40`
    pub fn closing_line(&self) -> String {
        let mut frames = vec![0; self.nodes.len()];
        let mut deepest = ROOT;
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            frames[index] = frames[node.parent] + usize::from(node.kind == Kind::Frame);
            if frames[index] > frames[deepest] {
                deepest = index;
            }
        }
        let events = counted(self.nodes[ROOT].total.events, self.scale.event);
        let seen = format!("{events} on {}", counted(self.paths as u64, "path"));
        match frames[deepest] {
            0 => seen,
            depth => {
                format!("{seen}; the deepest is {}, at depth {depth}", self.nodes[deepest].name)
            }
        }
    }
}
