//! Exact counts and bytes of new objects, by class and by the method that made them.
//!
//!     $ jscript run allocs --pid 4242
//!     Objects made
//!       count  class
//!       10000  work.Churn$Shape
//!        4000  work.Churn$Circle
//!     ...
//!     Top sites
//!       count  site                   class
//!       10000  work.Churn.shortLived  work.Churn$Shape
//!     ...
param types = ":app";  /// Classes and arrays to count.
param makers = "*";    /// Methods in which arrays and the JDK's types are counted.
param root = "";       /// Count only what is made under this method.
param lines = false;   /// Also count by line, which a page with --source shows beside the code.

alloc(types, makers) /root == "" || within(root)/ {
    @objects[class] = count();
    @bytes[class] = sum(size);
    @sites[site, class] = count();
}

alloc(types, makers) /lines && (root == "" || within(root))/ { @lines[site, line] = count(); }

END {
    table(@objects, #{ title: "Objects made" });
    table(@bytes, #{ title: "Bytes allocated" });
    table(@sites, #{ title: "Top sites", limit: 20 });
    if lines { table(@lines, #{ title: "Objects, by line", limit: 20 }); }
}
