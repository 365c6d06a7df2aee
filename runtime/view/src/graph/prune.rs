//! Cuts a graph down to what a person can read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::Graph;
use crate::units::counted;

const EDGES_PER_VERTEX: usize = 3;

impl Graph {
    /// Keeps the `limit` heaviest boxes that can be reached from a root, and their heavier arrows.
    pub(super) fn prune(&mut self, limit: usize) {
        let reached_from = self.reach(limit);
        let mut vertices = Vec::new();
        let mut new_index = vec![None; self.vertices.len()];
        for &index in reached_from.keys() {
            new_index[index] = Some(vertices.len());
            vertices.push(self.vertices[index].clone());
        }

        let mut ranked = Vec::new();
        for (&(from, to), &flow) in &self.edges {
            match (new_index[from], new_index[to]) {
                (Some(new_from), Some(new_to)) => {
                    let holds_its_box = reached_from[&to] == Some(from);
                    let rank = Reverse((holds_its_box, self.weight(flow).to_bits()));
                    ranked.push((rank, (new_from, new_to), flow));
                }
                (Some(from), None) => vertices[from].folded += 1,
                (None, _) => {}
            }
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        ranked.truncate(limit.saturating_mul(EDGES_PER_VERTEX));

        let folded_vertices = (self.vertices.len() - vertices.len()) as u64;
        let folded_edges = (self.edges.len() - ranked.len()) as u64;
        if folded_vertices + folded_edges > 0 {
            self.remarks.push(format!(
                "{} and {} folded; the option `limit` or --format json shows them",
                counted(folded_vertices, "lighter node"),
                counted(folded_edges, "edge"),
            ));
        }
        self.vertices = vertices;
        self.edges = ranked.into_iter().map(|(_, ends, flow)| (ends, flow)).collect();
    }

    /// The vertices to keep, each with the one whose arrow led to it.
    fn reach(&self, limit: usize) -> BTreeMap<usize, Option<usize>> {
        // Weights are never negative, so their bits sort as they do.
        let weight = |vertex: usize| self.weight(self.vertices[vertex].flow).to_bits();
        // Vertices that are no roots come last: they open the cycles that no root leads to.
        let mut frontier: BinaryHeap<_> = (self.vertices.iter().enumerate())
            .map(|(index, vertex)| (vertex.is_root, weight(index), 0, Reverse(index), None))
            .collect();
        let mut reached = BTreeMap::new();
        while reached.len() < limit
            && let Some((.., Reverse(vertex), from)) = frontier.pop()
        {
            if reached.contains_key(&vertex) {
                continue;
            }
            reached.insert(vertex, from);
            for (&(_, to), &edge) in self.edges.range((vertex, 0)..(vertex + 1, 0)) {
                let edge = self.weight(edge).to_bits();
                frontier.push((true, weight(to), edge, Reverse(to), Some(vertex)));
            }
        }
        if let Some(overflow) = self.vertices.iter().position(|vertex| vertex.is_overflow()) {
            reached.entry(overflow).or_insert(None);
        }
        reached
    }
}
