//! The library that runs inside the traced JVM.
