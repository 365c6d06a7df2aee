//! Call graph below one method, in DOT, weighted by time.
//!
//!     $ jscript run callgraph --pid 4242 root=Pricing.total times=900
//!     digraph {
//!       ...
//!       n0 -> n1 [label=" 900×", penwidth=3.8, weight=15, color="#b25c4b"];
//!       n0 -> n2 [label=" 200×", penwidth=1.3, weight=4, color="#9b939d"];
//!       n1 -> n1 [label=" 900×", penwidth=2.2, weight=8, color="#a47e7d"];
//!     }
param classes = ":app";  /// Methods to trace.
param root = classes;    /// Where the graph starts.
param depth = 64;        /// Deepest level to keep.
param times = 0;         /// Stop after this many calls of root; 0 for no limit.

import "lib/depth" as levels;

// One level more shows whether there is more.
method-return([root, classes])
/within(root) && depth(root) <= depth + 1 && (times == 0 || task(root) <= times)/ {
    @calls[path(root)] = stats(duration);
}

// On several threads, tasks may end in another order than they began.
let finished = 0;

task-end(root) /times > 0 && task <= times/ {
    finished += 1;
    if finished == times { exit(); }
}

END { graph(@calls, levels::cut(@calls, depth)); }
