//! A comparison as a call graph: the edges that changed most, and those that lead to them.

use std::collections::{BTreeMap, BTreeSet};

use dot_writer::{Attributes, DotWriter};

use super::compare::{By, Comparison, Verdict};
use crate::graph::dot::{FONT, label};
use crate::names;

pub fn source(table: &Comparison, by: By, top: usize) -> Vec<u8> {
    let measure = table.measure(by);
    let mut edges = BTreeMap::<[&str; 2], [Option<f64>; 2]>::new();
    let (mut shown, mut vertices) = (BTreeSet::new(), BTreeSet::new());
    let paths = table.changes.iter().filter_map(|change| Some((change, change.path()?.names())));
    for (rank, (change, path)) in paths.enumerate() {
        let steps: Vec<_> = path.windows(2).map(|pair| [pair[0], pair[1]]).collect();
        // A call's row is about its last step, and a stack's about each step once.
        let own = &steps[if table.inclusive { steps.len().saturating_sub(1) } else { 0 }..];
        for edge in BTreeSet::from_iter(own) {
            for (sum, amount) in
                edges.entry(*edge).or_default().iter_mut().zip(change.amounts(measure))
            {
                *sum = amount.map(|amount| amount + sum.unwrap_or(0.0)).or(*sum);
            }
        }
        if rank < top {
            shown.extend(steps);
            vertices.extend(path);
        }
    }
    let numbers: BTreeMap<_, _> = vertices.into_iter().zip(0..).collect();
    let id = |name: &str| format!("n{}", numbers[name]);
    let legend = format!("Red grew and blue shrank, in {}.", table.measure_name(measure));

    let mut source = Vec::new();
    let mut writer = DotWriter::from(&mut source);
    let mut scope = writer.digraph();
    let heading = label(&[table.title(), legend], "\\l") + "\\l";
    scope
        .graph_attributes()
        .set("label", &heading, true)
        .set("labelloc", "t", false)
        .set("fontname", FONT, true);
    scope
        .node_attributes()
        .set("shape", "box", false)
        .set("style", "rounded", true)
        .set("fontname", FONT, true);
    scope.edge_attributes().set("fontname", FONT, true).set("fontsize", "10", false);
    for name in numbers.keys() {
        let [short, full] = [names::short(name), name.to_string()].map(|it| label(&[it], ""));
        scope.node_named(id(name)).set("label", &short, true).set("tooltip", &full, true);
    }
    for edge in shown {
        let amounts = edges.get(&edge).copied().unwrap_or_default();
        let (verdict, [before, after, _]) = (Verdict::of(amounts), table.cells(amounts, measure));
        let is_same = verdict == Verdict::Same;
        let text = if is_same { format!(" {after}") } else { format!(" {before} → {after}") };
        scope
            .edge(id(edge[0]), id(edge[1]))
            .attributes()
            .set("label", &text, true)
            .set("color", verdict.colour(), true)
            .set("fontcolor", verdict.colour(), true)
            .set("penwidth", if is_same { "1" } else { "3" }, false)
            .set("style", if verdict == Verdict::Vanished { "dashed" } else { "solid" }, false);
    }
    drop(scope);
    source
}
