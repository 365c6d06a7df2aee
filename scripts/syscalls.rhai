//! System calls by Java call path, with counts and times. Needs root.
//!
//!     $ jscript run syscalls --pid 4242 root=Journal.commit
//!       events   total       %    self      %
//!            -   303us  100.0%     0ns   0.0%  kernel.Journal.commit
//!            2   266us   87.7%   266us  87.7%  ├ futex
//!            -  25.1us    8.3%     0ns   0.0%  ├ kernel.Journal.append
//!           70  25.1us    8.3%  25.1us   8.3%  │ └ write
//!            -  8.93us    2.9%     0ns   0.0%  ├ kernel.Journal.verify
//!           20  8.93us    2.9%  8.93us   2.9%  │ └ read
//!           10  3.29us    1.1%  3.29us   1.1%  └ write
param classes = ":app";  /// Methods that the paths show.
param root = classes;    /// Where the paths start.
param names = "*";       /// System calls to watch, such as "read, write, f*sync".
param flame = false;     /// Draw a flame graph in place of the tree.

// Puts these methods on the traced stack.
method-entry(classes) /within(root)/ {}

syscall(names) /within(root)/ {
    @syscalls[path(root), name] = stats(duration);
}

END {
    if flame { flame(@syscalls); } else { tree(@syscalls); }
}
