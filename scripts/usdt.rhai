//! Feeds bpftrace: arms the USDT probes for chosen methods and types.
//!
//!     jscript run usdt --pid 4242 methods=Shop.audit root=Shop.checkout
//!
//! It prints a bpftrace command to paste into another terminal.
param methods = ":app";  /// Methods that fire method_entry and method_return.
param types = "";        /// Types whose new objects fire alloc.
param root = "";         /// Fire those probes only during calls of this method.

method-entry(methods), method-return(methods), alloc(types) /root == "" || within(root)/ {
    usdt();
}

gc { usdt(); }
