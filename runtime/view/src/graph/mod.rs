//! `graph()`: one box for each name, and one arrow for each pair of caller and callee.

pub mod dot;
pub mod graphviz;
mod prune;
pub mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use jscript_plan::{HandOffs, Key};
use rustc_hash::FxHashMap;

use crate::aggregation::{OVERFLOW, key_text};
use crate::scale::{Amount, Scale};
use crate::tree::{ROOT, Tree};
use crate::units::counted;
use crate::{Aggregation, Options, View};

const DEFAULT_LIMIT: usize = 60;

pub struct Graph {
    pub vertices: Vec<Vertex>,
    /// By the indices of their ends.
    pub edges: BTreeMap<(usize, usize), Flow>,
    pub scale: Scale,
    /// The weight that shares are of.
    pub whole: f64,
    /// What was seen, and what was folded.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Vertex {
    pub name: Arc<str>,
    pub flow: Flow,
    /// What it spent itself, where the data tells.
    pub own: Option<Amount>,
    /// Whether anything starts here.
    is_root: bool,
    /// How many of its callees are not drawn.
    pub folded: usize,
}

/// What passes through a box or along an arrow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    pub events: u64,
    /// With all below it. A recursion adds to this only at its outermost call.
    pub total: Amount,
    pub hand_offs: HandOffs,
}

impl Graph {
    /// The graph that a view draws: for `tree()`, a name has a box for each of its paths.
    pub fn new(view: View, data: &Aggregation, options: &Options) -> Self {
        let mut graph = Graph::unpruned(view, data, options);
        graph.prune(options.limit.unwrap_or(DEFAULT_LIMIT));
        graph
    }

    pub fn unpruned(view: View, data: &Aggregation, options: &Options) -> Self {
        let has_path = |key: &[Key]| key.iter().any(|key| matches!(key, Key::Path(_)));
        let pairs = data.keys.len() >= 2 && !data.unordered_rows().any(|row| has_path(row.key));
        match view {
            View::Graph if pairs => Graph::of_pairs(data, options),
            _ => Graph::of_tree(&Tree::new(data, options.weight), view == View::Graph),
        }
    }

    fn empty(scale: Scale) -> Self {
        Graph { vertices: vec![], edges: BTreeMap::new(), scale, whole: 0.0, remarks: vec![] }
    }

    fn add_vertex(&mut self, name: Arc<str>) -> usize {
        self.vertices.push(Vertex { name, ..Vertex::default() });
        self.vertices.len() - 1
    }

    pub fn of_tree(tree: &Tree, merge_names: bool) -> Self {
        let mut graph = Graph::empty(tree.scale);
        graph.whole = tree.weight(ROOT);
        graph.remarks.push(tree.closing_line());
        graph.remarks.extend(tree.about_hand_offs());
        let mut by_name = FxHashMap::default();
        let mut vertex_of = vec![0; tree.nodes.len()];
        // For a vertex (no caller) or an edge, the last node below its latest outermost occurrence.
        let mut covered: FxHashMap<(Option<usize>, usize), usize> = FxHashMap::default();
        for (index, node) in tree.nodes.iter().enumerate().skip(1) {
            let to = *by_name
                .entry((&node.name, if merge_names { 0 } else { index }))
                .or_insert_with(|| graph.add_vertex(node.name.clone()));
            vertex_of[index] = to;
            let mut add = |from: Option<usize>, flow: &mut Flow| {
                flow.events = flow.events.saturating_add(node.own.events);
                let until = covered.entry((from, to)).or_default();
                if index > *until {
                    *until = index + node.descendants;
                    flow.total += node.waited_for();
                }
                flow.hand_offs += node.hand_offs;
            };
            let vertex = &mut graph.vertices[to];
            add(None, &mut vertex.flow);
            *vertex.own.get_or_insert_default() += node.own;
            vertex.is_root |= node.parent == ROOT;
            if node.parent != ROOT {
                let from = vertex_of[node.parent];
                add(Some(from), graph.edges.entry((from, to)).or_default());
            }
        }
        graph
    }

    /// The last two keys are an arrow's ends. An empty first one, which is what `caller` gives at
    /// the bottom of the stack, makes no arrow.
    fn of_pairs(data: &Aggregation, options: &Options) -> Self {
        let mut graph = Graph::empty(Scale::of(data, options.weight));
        let mut by_name: FxHashMap<String, usize> = FxHashMap::default();
        let mut vertex = |graph: &mut Graph, key: &Key| {
            *by_name.entry(key_text(key)).or_insert_with_key(|it| graph.add_vertex((**it).into()))
        };
        let mut events = 0u64;
        for row in data.rows() {
            let [.., from, to] = row.key else { continue };
            let amount = graph.scale.amount(row.measure);
            let add = |flow: &mut Flow| {
                flow.events = flow.events.saturating_add(amount.events);
                flow.total += amount;
            };
            events = events.saturating_add(amount.events);
            let to = vertex(&mut graph, to);
            add(&mut graph.vertices[to].flow);
            if matches!(from, Key::Unit | Key::Overflow) || *from == Key::Text("".into()) {
                graph.vertices[to].is_root = true;
            } else {
                let from = vertex(&mut graph, from);
                add(graph.edges.entry((from, to)).or_default());
            }
        }
        // A box that nothing enters is as heavy as what leaves it.
        for (&(from, _), edge) in &graph.edges {
            let vertex = &mut graph.vertices[from];
            if vertex.flow.events == 0 {
                vertex.is_root = true;
                vertex.flow.total += edge.total;
            }
        }
        graph.whole = graph.vertices.iter().map(|it| graph.weight(it.flow)).fold(0.0, f64::max);
        let edges = counted(graph.edges.len() as u64, "edge");
        graph.remarks.push(format!("{} on {edges}", counted(events, graph.scale.event)));
        graph
    }

    pub fn weight(&self, flow: Flow) -> f64 {
        self.scale.weigh(flow.total)
    }
}

impl Vertex {
    fn is_overflow(&self) -> bool {
        &*self.name == OVERFLOW
    }
}
