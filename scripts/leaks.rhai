//! What an operation leaves behind, and what holds it. Pauses the JVM at the end.
//!
//! Start it, do the operation, then press Ctrl-C. Objects made meanwhile are marked `(new)`:
//! the leak is where a static field or an unmarked object holds a marked one.
//!
//!     $ jscript run leaks --pid 4242
//!     Made during the trace and still reachable
//!       retained  shallow  objects  class               site
//!        23.4KiB  23.4KiB     1000  work.Churn$Session  work.Churn.longLived
//!     ...
//!     What holds them, by the bytes that would be freed
//!       events    total      %     self      %
//!            -  23.4KiB  53.3%       0B   0.0%  static work.Churn.SESSIONS: work.Churn$Session[]
//!        1,000  23.4KiB  53.3%  23.4KiB  53.3%  └ []: work.Churn$Session (new)
//!     ...
param types = ":app";  /// Classes and arrays to follow.
param makers = "*";    /// Methods in which arrays and the JDK's types are followed.
param root = "";       /// Follow only what is made under this method.

survivor(types, makers) /root == "" || within(root)/ {
    @survivors[class, site] = count();
    @bytes[class, site] = sum(size);
    if retained != null { @retained[class, site] = sum(retained); }
    if self_retained != null { @held[retainers()] = stats(self_retained); }
}

END {
    table([@retained, @bytes, @survivors], #{
        title: "Made during the trace and still reachable",
        headings: ["retained", "shallow", "objects"],
        limit: 30,
    });
    tree(@held, #{ title: "What holds them, by the bytes that would be freed" });
}
