//! Feeds bpftrace: arms the USDT probes for chosen methods and types.
//!
//!     $ jscript run usdt --pid 4242 methods=Shop.audit root=Shop.checkout
//!     To read the USDT probes, run this as root:
//!       bpftrace -p 4242 -e '
//!         usdt:/tmp/.jscript-0/libjscript-1d312608916f6221.so:jscript:method_entry { @calls[str(arg0), str(arg1)] = count(); }
//!     ...
param methods = ":app";  /// Methods that fire method_entry and method_return.
param types = "";        /// Types whose new objects fire alloc.
param root = "";         /// Fire those probes only during calls of this method.

method-entry(methods), method-return(methods), alloc(types) /root == "" || within(root)/ {
    usdt();
}

gc { usdt(); }
