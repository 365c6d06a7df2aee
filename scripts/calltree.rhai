//! Call tree below one method, with call counts and times.
//!
//!     $ jscript run calltree --pid 4242 root=Pricing.total times=900
//!     calls   total       %    self      %
//!       900  8.54ms  100.0%  8.11ms  94.9%  work.Shop$Pricing.total
//!       900   421us    4.9%   308us   3.6%  ├ work.Shop$Pricing.price
//!       900   114us    1.3%   114us   1.3%  │ └ work.Shop$Pricing.price
//!       200  16.5us    0.2%  16.5us   0.2%  └ work.Shop$Pricing.discount
//!     2,900 calls on 4 paths; the deepest is work.Shop$Pricing.price, at depth 3
param classes = ":app";  /// Methods to trace.
param root = classes;    /// Where the tree starts.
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

END { tree(@calls, levels::cut(@calls, depth)); }
