//! Who calls a method, by caller and line.
//!
//!     jscript run callers --pid 4242 methods=Shop.audit --for 30s
param methods = ":app";  /// Methods whose callers to count. Each call costs a short stack walk.

method-entry(methods) {
    @callers[called_from, name] = count();
}
