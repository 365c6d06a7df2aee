//! `flame()`: folded stacks, a flame graph, and a pprof profile.

pub mod pprof;
pub mod svg;

use std::io::{self, Write};

use crate::escape::one_line;
use crate::tree::Tree;
use crate::{Aggregation, Options};

/// One line for each path, `a;b;c 42`, with the weight that is its own. Nothing is pruned.
pub fn folded(out: &mut dyn Write, data: &Aggregation, options: &Options) -> io::Result<()> {
    let tree = Tree::new(data, options.weight);
    let mut line = String::new();
    // Where the line ends at each depth above the current node.
    let mut ends = vec![0];
    for node in &tree.nodes[1..] {
        ends.truncate(node.depth);
        line.truncate(ends[node.depth - 1]);
        if node.depth > 1 {
            line.push(';');
        }
        line.push_str(&one_line(&node.name).replace(';', ":"));
        ends.push(line.len());
        if node.own.events > 0 {
            writeln!(out, "{line} {:.0}", tree.scale.weigh(node.own))?;
        }
    }
    Ok(())
}
