//! System calls by Java call path, with counts and times.
//!
//!     sudo jscript run syscalls --pid 4242 root=Journal.commit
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
