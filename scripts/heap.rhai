//! Live objects by class; or, for some types, what holds them and what they hold. Pauses the JVM.
//!
//!     $ jscript run heap --pid 4242
//!     Live objects
//!       count  class
//!        8794  byte[]
//!        8715  java.lang.String
//!     ...
//!
//!     $ jscript run heap --pid 4242 types=com.acme.Session -o sessions.dot
param types = "";  /// Classes whose pattern of references to show.

BEGIN { exit(); }

object(if types == "" { "*" } else { types }) {
    @instances[class] = count();
    @bytes[class] = sum(size);
}

object(types) {
    @held_by[retainers()] = count();
    @holds[[class]] = count();
    for chain in holds() { @holds[chain] = count(); }
}

END {
    table(@instances, #{ title: "Live objects", limit: 30 });
    table(@bytes, #{ title: "Live bytes", limit: 30 });
    if types != "" {
        tree(@held_by, #{ title: "What holds them" });
        tree(@holds, #{ title: "What they hold" });
    }
}
