//! What an operation leaves behind, and what holds it. Pauses the JVM at the end.
//!
//! Start it, do the operation, then press Ctrl-C. Objects made meanwhile are marked `(new)`:
//! the leak is where a static field or an unmarked object holds a marked one.
//!
//!     $ jscript run leaks --pid 4242
//!     ...
//!     What holds them
//!       total      %   self      %
//!       1,000  60.3%      0   0.0%  static work.Churn.SESSIONS: work.Churn$Session[]
//!       1,000  60.3%  1,000  60.3%  └ []: work.Churn$Session (new)
//!         658  39.7%      0   0.0%  static work.Churn.LEAK: java.util.Hashtable
//!     ...
param types = ":app";  /// Classes and arrays to follow.
param makers = "*";    /// Methods in which arrays and the JDK's types are followed.
param root = "";       /// Follow only what is made under this method.

survivor(types, makers) /root == "" || within(root)/ {
    @survivors[class, site] = count();
    @held[retainers()] = count();
}

END {
    table(@survivors, #{ title: "Made during the trace and still reachable", limit: 30 });
    tree(@held, #{ title: "What holds them" });
}
