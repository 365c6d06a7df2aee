//! Who calls a method, by caller and line.
//!
//!     $ jscript run callers --pid 4242 methods=Shop.audit
//!     count  called_from            name
//!       900  work.Shop.checkout:95  work.Shop.audit
//!       100  work.Shop.checkout:91  work.Shop.audit
//!        10  work.Shop.report:104   work.Shop.audit
param methods = ":app";  /// Methods whose callers to count. Each call costs a short stack walk.

method-entry(methods) {
    @callers[called_from, name] = count();
}
