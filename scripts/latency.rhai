//! How long each method takes: a histogram with its median and tail.
//!
//!     jscript run latency --pid 4242 methods=Shop.checkout --for 30s
param methods = ":app";  /// Methods to time.

method-return(methods) {
    @latency[name] = hist(duration);
}
