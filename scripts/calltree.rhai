//! Call tree below one method, with call counts and times.
//!
//!     jscript run calltree --pid 4242 root=Shop.checkout times=1000
param classes = ":app";  /// Methods to trace.
param root = classes;    /// Where the tree starts.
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

END { tree(@calls); }
