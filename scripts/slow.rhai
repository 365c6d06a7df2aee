//! The call tree of each call that takes too long, and of no other.
//!
//!     jscript run slow --pid 4242 root=Shop.checkout over=20ms
param classes = ":app";  /// Methods to show in the tree.
param root = classes;    /// The calls to time.
param over = 100ms;      /// How long a call may take.

method-return(root) /depth(root) == 1 && duration > over/ {
    let title = `${walltime} ${thread_name}: ${name} took ${fmt_time(duration)}`;
    tree(calls([root, classes]), #{ title: title });
}
