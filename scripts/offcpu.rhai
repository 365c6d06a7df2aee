//! Time off the CPU by Java call path: asleep, blocked or waiting for a core. Needs root.
//!
//!     $ jscript run offcpu --pid 4242 root=Journal.round over=1ms
//!       events  total       %   self       %
//!            -  300ms  100.0%    0ns    0.0%  kernel.Journal.round
//!            4  300ms  100.0%  300ms  100.0%  └ kernel.Journal.nap
param classes = ":app";  /// Methods that the paths show.
param root = classes;    /// Where the paths start.
param over = 0;          /// Leave out waits shorter than this, such as 1ms.
param flame = false;     /// Draw a flame graph in place of the tree.

// Puts these methods on the traced stack.
method-entry(classes) /within(root)/ {}

off-cpu(over) /within(root)/ {
    @offcpu[path(root)] = stats(duration);
}

END {
    if flame { flame(@offcpu); } else { tree(@offcpu); }
}
