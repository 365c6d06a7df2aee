//! Live objects by class; or, for some types, what holds them and what they hold. Pauses the JVM.
//!
//! `retained` is what would be freed if all objects of the class went; `shallow` is their own size.
//!
//!     $ jscript run heap --pid 4242
//!     Live objects
//!       retained  shallow  objects  class
//!         503KiB  89.8KiB      924  java.lang.Object[]
//!         467KiB   168KiB     7173  java.lang.String
//!     ...
//!
//!     $ jscript run heap --pid 4242 types=com.acme.Session -o sessions.dot
param types = "";       /// Classes whose pattern of references to show.
param shallow = false;  /// Leave out retained sizes: a shorter pause, and far less memory.

const TYPES = if types == "" { "*" } else { types };

BEGIN { exit(); }

object(TYPES) {
    @instances[class] = count();
    @bytes[class] = sum(size);
}

object(TYPES) /!shallow && retained != null/ { @retained[class] = sum(retained); }

object(types) /self_retained != null/ { @held_by[retainers()] = stats(self_retained); }

object(types) {
    @holds[[class]] = count();
    for chain in holds() ?? [] { @holds[chain] = count(); }
}

END {
    let options = #{ title: "Live objects", limit: 30, headings: ["retained", "shallow", "objects"] };
    table([@retained, @bytes, @instances], options);
    if types != "" {
        tree(@held_by, #{ title: "What holds them, by the bytes that would be freed" });
        tree(@holds, #{ title: "What they hold, in objects" });
    }
}
