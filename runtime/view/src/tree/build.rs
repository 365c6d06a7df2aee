//! From rows to a [`Tree`].

use std::sync::Arc;

use jscript_plan::{Key, Path};
use rustc_hash::FxHashMap;

use super::{Kind, Node, ROOT, Tree};
use crate::aggregation::{OVERFLOW, key_text};
use crate::scale::{Amount, Scale};
use crate::{Aggregation, Weight};

impl Tree {
    /// Each key adds to a row's branch in turn: a path its names, any other key one node.
    pub fn new(data: &Aggregation, weight: Weight) -> Self {
        let scale = Scale::of(data, weight);
        let has_path =
            data.unordered_rows().any(|row| row.key.iter().any(|it| matches!(it, Key::Path(_))));
        let inclusive = data.inclusive && has_path;
        let mut builder = Builder { nodes: vec![Node::default()], ..Builder::default() };
        for row in data.unordered_rows() {
            let mut amount = scale.amount(row.measure);
            let node = if row.key.contains(&Key::Overflow) {
                if inclusive {
                    // The time of these calls is already in their callers'.
                    amount.value = 0.0;
                }
                builder.child(ROOT, Kind::Overflow, OVERFLOW.into())
            } else {
                builder.branch(row.key, &data.keys)
            };
            builder.nodes[node].own += amount;
            builder.nodes[node].hand_offs += data.hand_offs(row.key).unwrap_or_default();
        }
        add_up(&mut builder.nodes, inclusive);
        Tree { nodes: in_reading_order(builder.nodes, &scale), scale, paths: data.len() }
    }
}

#[derive(Default)]
struct Builder {
    /// A node comes after its parent.
    nodes: Vec<Node>,
    children: FxHashMap<(usize, Kind, Arc<str>), usize>,
    /// Where a path leads from a node, so that a row costs its new names rather than its depth.
    paths: FxHashMap<(usize, Path), usize>,
}

impl Builder {
    fn branch(&mut self, keys: &[Key], headings: &[String]) -> usize {
        let mut node = ROOT;
        for (index, key) in keys.iter().enumerate() {
            node = match (key, headings.get(index)) {
                (Key::Path(path), _) => self.follow(node, path),
                (Key::Text(text), _) => self.child(node, Kind::Group, text.as_str().into()),
                (_, heading) => {
                    let name = format!("{}={}", heading.map_or("key", |it| it), key_text(key));
                    self.child(node, Kind::Group, name.into())
                }
            };
        }
        if node == ROOT { self.child(ROOT, Kind::Group, "(none)".into()) } else { node }
    }

    fn follow(&mut self, start: usize, mut path: &Path) -> usize {
        let mut unseen = Vec::new();
        let mut node = start;
        while let Some((name, parent)) = path.split_last() {
            if let Some(&known) = self.paths.get(&(start, path.clone())) {
                node = known;
                break;
            }
            unseen.push((name, path));
            path = parent;
        }
        for (name, path) in unseen.into_iter().rev() {
            node = self.child(node, Kind::Frame, name.clone());
            self.paths.insert((start, path.clone()), node);
        }
        node
    }

    fn child(&mut self, parent: usize, kind: Kind, name: Arc<str>) -> usize {
        *self.children.entry((parent, kind, name.clone())).or_insert_with(|| {
            let depth = self.nodes[parent].depth + 1;
            self.nodes.push(Node { name, kind, parent, depth, ..Node::default() });
            self.nodes.len() - 1
        })
    }
}

fn add_up(nodes: &mut [Node], inclusive: bool) {
    for index in (0..nodes.len()).rev() {
        let node = &mut nodes[index];
        if inclusive {
            // A call that has not returned has no time yet, though its callees may.
            node.own.value = (node.own.value - (node.total.value - node.elsewhere)).max(0.0);
        }
        node.total += node.own;
        let (parent, total, size): (_, Amount, _) = (node.parent, node.total, node.descendants + 1);
        let handed_off = if inclusive { node.hand_offs.value as f64 } else { 0.0 };
        let elsewhere = (node.elsewhere + handed_off).min(node.total.value);
        if index != ROOT {
            nodes[parent].elsewhere += elsewhere;
            nodes[parent].total += total;
            nodes[parent].descendants += size;
        }
    }
}

fn in_reading_order(nodes: Vec<Node>, scale: &Scale) -> Vec<Node> {
    let mut by_rank: Vec<usize> = (1..nodes.len()).collect();
    by_rank.sort_unstable_by(|&a, &b| {
        let (a, b) = (&nodes[a], &nodes[b]);
        (a.depth.cmp(&b.depth))
            .then(scale.weigh(b.total).total_cmp(&scale.weigh(a.total)))
            .then_with(|| (a.kind, &a.name).cmp(&(b.kind, &b.name)))
    });
    let mut place = vec![0; nodes.len()];
    let mut next_child_place = vec![1; nodes.len()];
    let mut ordered = vec![nodes[ROOT].clone(); nodes.len()];
    for index in by_rank {
        let node = &nodes[index];
        place[index] = next_child_place[node.parent];
        next_child_place[node.parent] += node.descendants + 1;
        next_child_place[index] = place[index] + 1;
        ordered[place[index]] = Node { parent: place[node.parent], ..node.clone() };
    }
    ordered
}
