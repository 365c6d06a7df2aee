//! How long new objects live, by class and site, and how many still do. Pauses the JVM at the end.
//!
//!     $ jscript run lifetimes --pid 4242 types=Circle,Session
//!     Time until collected
//!       count    sum     min     avg     max     p50     p90     p99  class              site
//!        4000  31.7s  5.39ms  7.92ms  10.6ms  7.90ms  10.0ms  10.6ms  work.Churn$Circle  work.Churn.shortLived
//!     ...
//!     Still alive
//!       count  class               site
//!        1000  work.Churn$Session  work.Churn.longLived
param types = ":app";  /// Classes and arrays to follow.
param makers = "*";    /// Methods in which arrays and the JDK's types are followed.
param root = "";       /// Follow only what is made under this method.

free(types, makers) /root == "" || within(root)/ {
    @lifetime[class, site] = hist(lifetime);
    @collections[class, site] = lhist(gcs, 0, 16, 1);
}

survivor(types, makers) /root == "" || within(root)/ {
    @alive[class, site] = count();
}

END {
    table(@lifetime, #{ title: "Time until collected" });
    table(@collections, #{ title: "Collections survived" });
    table(@alive, #{ title: "Still alive" });
}
