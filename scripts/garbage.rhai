//! Where the whole JVM allocates, by sampling; cheap enough for production. JDK 11 and later.
//!
//! What the JDK allocates is charged to the application's line that called it.
//!
//!     $ jscript run garbage --pid 4242 --for 30s
//!     Bytes allocated, by line
//!           sum  site                                  line
//!        344MiB  org.h2.mvstore.Page.clone             392
//!        278MiB  org.h2.mvstore.Page$Leaf.setValue     1520
//!        234MiB  org.h2.mvstore.Page$NonLeaf.setChild  1197
//!     ...
//!
//!     $ jscript run garbage --pid 4242 --for 30s stacks=true -o garbage.svg
param every = 2MiB;    /// Bytes between samples, on average.
param root = "";       /// Count only what is allocated under this method.
param stacks = false;  /// Draw a flame graph in place of the tables.

alloc-sample(every) /!stacks && (root == "" || within(root))/ {
    @lines[site, line] = sum(weight);
    @classes[class] = sum(weight);
}

alloc-sample(every) /stacks && (root == "" || within(root))/ {
    @stacks[stack()] = sum(weight);
}

END {
    if stacks {
        flame(@stacks, #{ title: "Bytes allocated" });
    } else {
        table(@lines, #{ title: "Bytes allocated, by line", limit: 30 });
        table(@classes, #{ title: "Bytes allocated, by class", limit: 15 });
    }
}
