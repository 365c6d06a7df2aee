//! Module: keeps calltree and callgraph to their depth, and says when that cut them.

// `calls` goes one level deeper than `depth`. Takes that level off, and gives the view's options.
fn cut(calls, depth) {
    let deeper = calls.prune(depth);
    if deeper == 0 { return #{}; }
    let cut = if deeper == 1 { "1 call" } else { `${deeper} calls` };
    #{ note: `depth=${depth} left out ${cut} at depth ${depth + 1}, and all below. Their time shows as their callers' own.` }
}
