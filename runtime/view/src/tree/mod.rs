//! An aggregation's keys as a tree, which `tree()`, `graph()` and `flame()` all draw.
//!
//! Nothing here recurses: a path may be as deep as a stack overflow.

mod brief;
mod build;
pub mod text;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use jscript_plan::HandOffs;

use crate::scale::{Amount, Scale};
use crate::units::{counted, fmt_count, fmt_time};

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
    /// Those of its own events that were calls which had been handed off.
    pub hand_offs: HandOffs,
    /// The part of its total that is work which it, or a call below it, handed off.
    pub elsewhere: f64,
}

impl Node {
    /// Its total on its own threads, which is how long its calls took.
    pub fn waited_for(&self) -> Amount {
        Amount { value: self.total.value - self.elsewhere, ..self.total }
    }

    /// Its name, and that it was handed off if it was.
    pub fn label(&self) -> String {
        match hand_off_mark(self.hand_offs, self.own.events) {
            Some(mark) => format!("{} ({mark})", self.name),
            None => self.name.to_string(),
        }
    }
}

/// `handed off, queued 1.2ms`, with the number first if not all of so many calls were.
pub fn hand_off_mark(HandOffs { count, queued, .. }: HandOffs, calls: u64) -> Option<String> {
    let some = if count < calls { fmt_count(count) + " " } else { String::new() };
    let wait = (queued > 0).then(|| format!(", queued {}", fmt_time(queued as f64 / count as f64)));
    (count > 0).then(|| format!("{some}handed off{}", wait.unwrap_or_default()))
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

    pub fn about_hand_offs(&self) -> Option<String> {
        let about = "A total leaves out work that was handed off; % is of the time on all threads.";
        (self.nodes[ROOT].elsewhere > 0.0).then(|| about.into())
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
