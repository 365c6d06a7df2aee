//! `graph()` as a list of its arrows.

use std::io::{self, Write};

use super::Graph;
use crate::escape::one_line;
use crate::table::grid::Grid;
use crate::tree::hand_off_mark;
use crate::units::fmt_count;
use crate::{Aggregation, Options, View};

pub fn write(out: &mut dyn Write, data: &Aggregation, options: &Options) -> io::Result<()> {
    writeln!(out, "{}", one_line(&options.title_for(data)))?;
    if data.is_empty() {
        return writeln!(out, "  (no events)");
    }
    let graph = Graph::new(View::Graph, data, options);
    let name = |vertex: usize| &*graph.vertices[vertex].name;
    let roots = graph.vertices.iter().filter(|it| it.is_root).map(|it| (it.flow, "", &*it.name));
    let edges = graph.edges.iter().map(|(&(from, to), &flow)| (flow, name(from), name(to)));
    let mut lines: Vec<_> = roots.chain(edges).collect();
    lines.sort_by(|a, b| graph.weight(b.0).total_cmp(&graph.weight(a.0)));

    let skipped = usize::from(graph.scale.counts);
    let mut grid = Grid::new(2 - skipped);
    let events = format!("{}s", graph.scale.event);
    grid.push([&events, "total", "from", "", "to"].into_iter().skip(skipped));
    for (flow, from, to) in lines {
        let (events, total) = (fmt_count(flow.events), graph.scale.show_value(flow.total.value));
        let arrow = if from.is_empty() { "" } else { "->" };
        let mark = hand_off_mark(flow.hand_offs, flow.events).filter(|_| !from.is_empty());
        let to = &*mark.map_or(to.into(), |mark| format!("{to} ({mark})"));
        grid.push([&events, &total, from, arrow, to].into_iter().skip(skipped));
    }
    grid.write(out)?;
    graph.remarks.iter().rev().try_for_each(|remark| writeln!(out, "{}", one_line(remark)))
}
