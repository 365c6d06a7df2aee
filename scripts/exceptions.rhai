//! Which exceptions are thrown, with what root cause, and where they are caught or swallowed.
//!
//!     $ jscript run exceptions --pid 4242
//!     Thrown
//!       count  thrown                at
//!         100  work.Shop$OutOfStock  work.Shop$Stock.take:66
//!     Caught, and so swallowed unless the handler throws
//!       count  thrown                at
//!         100  work.Shop$OutOfStock  work.Shop.checkout:89
//!     ...
param methods = ":app";  /// Methods to watch.
param lines = true;      /// Tell the lines of a method apart.

throw(methods) {
    let at = if lines { `${name}:${line}` } else { name };
    @thrown[thrown, at] = count();
    @messages[thrown, message] = count();
    if exception.cause != null {
        let root_cause = class_of(exception.root_cause);
        let message = exception.root_cause.detailMessage;
        @root_causes[thrown, root_cause, message] = count();
    }
}

catch(methods) {
    let at = if lines { `${name}:${line}` } else { name };
    @caught[thrown, at] = count();
}

END {
    table(@thrown, #{ title: "Thrown" });
    table(@caught, #{ title: "Caught, and so swallowed unless the handler throws" });
    table(@messages, #{ title: "Messages", limit: 10 });
    if @root_causes.len() > 0 { table(@root_causes, #{ title: "Root causes", limit: 10 }); }
}
