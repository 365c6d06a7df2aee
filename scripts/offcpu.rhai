//! Time off the CPU by Java call path: asleep, blocked or waiting for a core.
//!
//!     sudo jscript run offcpu --pid 4242 root=Shop.checkout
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
