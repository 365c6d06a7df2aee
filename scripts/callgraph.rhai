//! Call graph below one method, in DOT, weighted by time.
//!
//!     jscript run callgraph --pid 4242 root=Shop.checkout times=1000 -o calls.dot
param classes = ":app";  /// Methods to trace.
param root = classes;    /// Where the graph starts.
param depth = 64;        /// Deepest level to keep.
param times = 0;         /// Stop after this many calls of root; 0 for no limit.

method-return([root, classes])
/within(root) && depth(root) <= depth && (times == 0 || task(root) <= times)/ {
    @calls[path(root)] = stats(duration);
}

// On several threads, calls may end in another order than they began.
let finished = 0;

method-return(root) /times > 0 && depth(root) == 1 && task(root) <= times/ {
    finished += 1;
    if finished == times { exit(); }
}

END { graph(@calls); }
