//! A graph in Graphviz's language.

use dot_writer::{Attributes, DotWriter, Scope};
use rustc_hash::FxHashMap;

use super::{Flow, Graph, Vertex};
use crate::escape::one_line;
use crate::scale::{percent, share};
use crate::tree::hand_off_mark;
use crate::units::{counted, fmt_count};
use crate::{Aggregation, Options, View, names};

pub const FONT: &str = "Helvetica,Arial,sans-serif";
const LONGEST_NAME: usize = 60;
/// Graphviz refuses a string of 16 KiB.
const LONGEST_LINE: usize = 300;

pub fn source(view: View, data: &Aggregation, options: &Options) -> Vec<u8> {
    let graph = Graph::new(view, data, options);
    let mut heading = vec![options.title_for(data)];
    heading.extend(options.note.iter().flat_map(|note| note.lines().take(10).map(String::from)));
    heading.extend(graph.remarks.iter().cloned());

    // Into memory, because the library panics when a write fails.
    let mut source = Vec::new();
    let mut writer = DotWriter::from(&mut source);
    let mut scope = writer.digraph();
    scope
        .graph_attributes()
        .set("label", &(label(&heading, "\\l") + "\\l \\l"), true)
        .set("labelloc", "t", false)
        .set("labeljust", "l", false)
        .set("fontname", FONT, true)
        .set("nodesep", "0.25", false)
        .set("ranksep", "0.25", false)
        .set("pad", "0.25", false);
    scope
        .node_attributes()
        .set("shape", "box", false)
        .set("style", "rounded,filled", true)
        .set("color", "#8a94a3", true)
        .set("fontname", FONT, true);
    scope.edge_attributes().set("fontname", FONT, true).set("fontsize", "10", false).set(
        "arrowsize",
        "0.7",
        false,
    );
    write_vertices(&mut scope, &graph);
    write_edges(&mut scope, &graph);
    drop(scope);
    source
}

/// A box grows and reddens with what it spent itself, so the eye finds where the time goes.
fn write_vertices(scope: &mut Scope, graph: &Graph) {
    let heat = |it: &Vertex| graph.scale.weigh(it.own.unwrap_or(it.flow.total));
    let hottest = graph.vertices.iter().map(heat).fold(0.0, f64::max);
    // A short name that stands for two names is no use.
    let mut meaning: FxHashMap<String, Option<&str>> = FxHashMap::default();
    for Vertex { name, .. } in &graph.vertices {
        meaning.entry(names::short(name)).or_insert(Some(name)).take_if(|it| *it != &**name);
    }
    for (index, vertex) in graph.vertices.iter().enumerate() {
        let short = names::short(&vertex.name);
        let name = if meaning[&short].is_some() { &short } else { &*vertex.name };
        let mut lines = vec![names::clip(name, LONGEST_NAME)];
        lines.extend(figures(graph, vertex));
        let heat = share(heat(vertex), hottest);
        scope
            .node_named(format!("n{index}"))
            .set("label", &label(&lines, "\\n"), true)
            .set("tooltip", &label(&[vertex.name.to_string()], ""), true)
            .set("fontsize", &format!("{:.0}", 10.0 + 6.0 * heat), false)
            .set("fillcolor", &blend([248, 249, 251], [250, 160, 110], heat), true);
    }
}

fn figures(graph: &Graph, vertex: &Vertex) -> Vec<String> {
    let Graph { scale, whole, .. } = graph;
    let Flow { events, total, .. } = vertex.flow;
    let mut lines = Vec::new();
    if events > 0 && (!scale.counts || vertex.own.is_none()) {
        lines.push(counted(events, scale.event));
    }
    match vertex.own {
        Some(_) if vertex.is_overflow() && total.value == 0.0 => {}
        Some(own) => {
            let share = percent(scale.weigh(total), *whole);
            lines.push(format!("total {} ({share})", scale.show_weight(total)));
            if scale.weigh(own) > 0.0 {
                lines.push(format!("self {}", scale.show_weight(own)));
            }
        }
        None if scale.counts => {}
        None => lines.push(format!("total {}", scale.show_value(total.value))),
    }
    if vertex.folded > 0 {
        lines.push(format!("+{} folded", vertex.folded));
    }
    lines
}

fn write_edges(scope: &mut Scope, graph: &Graph) {
    for (&(from, to), &flow) in &graph.edges {
        let weight = share(graph.weight(flow), graph.whole).sqrt();
        let text = match graph.scale.counts || flow.events == 0 {
            true => graph.scale.show_weight(flow.total),
            false => format!("{}×", fmt_count(flow.events)),
        };
        let mark = hand_off_mark(flow.hand_offs, flow.events).map(|mark| format!("\\n {mark}"));
        let mut edge = scope.edge(format!("n{from}"), format!("n{to}")).attributes();
        if mark.is_some() {
            edge.set("style", "dashed", false);
        }
        edge.set("label", &format!(" {text}{}", mark.unwrap_or_default()), true)
            .set("penwidth", &format!("{:.1}", 0.7 + 4.3 * weight), false)
            .set("weight", &format!("{:.0}", 1.0 + 20.0 * weight), false)
            .set("color", &blend([150, 160, 175], [190, 65, 35], weight), true);
    }
}

/// The library escapes nothing, and Graphviz reads backslashes and HTML entities in a label.
pub fn label(lines: &[String], separator: &str) -> String {
    let escape = |line: &String| {
        let line = names::clip(&one_line(line), LONGEST_LINE);
        line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    lines.iter().map(escape).collect::<Vec<_>>().join(separator)
}

fn blend(cold: [u8; 3], hot: [u8; 3], heat: f64) -> String {
    let mix = |i: usize| (f64::from(cold[i]) * (1.0 - heat) + f64::from(hot[i]) * heat) as u8;
    format!("#{:02x}{:02x}{:02x}", mix(0), mix(1), mix(2))
}
