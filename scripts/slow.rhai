//! The call tree of each call that takes too long, and of no other.
//!
//!     $ jscript run slow --pid 4242 root=Shop.round over=10us
//!     2026-12-25 06:33:57.894 main: work.Shop.round() took 17.7ms
//!       calls   total       %    self      %
//!           1  17.7ms  100.0%   269us   1.5%  work.Shop.round
//!       1,000  17.4ms   97.8%  16.0ms  90.0%  ├ work.Shop.checkout
//!     ...
param classes = ":app";  /// Methods to show in the tree.
param root = classes;    /// The calls to time.
param over = 100ms;      /// How long a call may take.

method-return(root) /depth(root) == 1 && duration > over/ {
    let list = args.to_string();
    let what = `${name}(${list.sub_string(1, list.len() - 2)})`;
    let title = `${walltime} ${thread_name}: ${what} took ${fmt_time(duration)}`;
    if thrown != null { title += ` and threw ${thrown}` + if message != null { `: ${message}` }; }
    tree(calls([root, classes]), #{ title: title });
}
