//! Compiles the eBPF programs, if the `ebpf` feature is on. `CLANG` names the compiler.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=bpf");
    println!("cargo::rerun-if-env-changed=CLANG");
    if env::var_os("CARGO_FEATURE_EBPF").is_none() {
        return;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let status = Command::new(env::var_os("CLANG").unwrap_or_else(|| "clang".into()))
        // The debug information holds the types that CO-RE relocates.
        .args(["-target", "bpfel", "-O2", "-g", "-fdebug-compilation-dir=."])
        .args(["-Wall", "-Wextra", "-Werror", "-c", "bpf/watch.bpf.c", "-o"])
        .arg(out.join("watch.bpf.o"))
        .status()
        .unwrap_or_else(|error| panic!("the ebpf feature needs clang, which did not run: {error}"));
    assert!(status.success(), "clang could not compile the eBPF programs");
}
