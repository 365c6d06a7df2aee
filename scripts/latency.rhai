//! How long each method takes: a histogram with its median and tail.
//!
//!     $ jscript run latency --pid 4242 methods=Shop.checkout
//!     count     sum   min     avg     max    p50     p90     p99  name
//!      1000  33.6ms  54ns  33.6us  14.7ms  236ns  1.72us  61.7us  work.Shop.checkout
//!         [32ns, 64ns)   15  ██
//!        [64ns, 128ns)  382  ████████████████████████████████████████
//!       [128ns, 256ns)  120  █████████████
//!     ...
param methods = ":app";  /// Methods to time.

method-return(methods) {
    @latency[name] = hist(duration);
}
