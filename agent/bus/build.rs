//! Derives the protocol's version from the sources that define it.

#[path = "../fingerprint.rs"]
mod fingerprint;

fn main() {
    let version = fingerprint::fingerprint(&["src", "../../lang/plan/src"]);
    println!("cargo::rustc-env=PROTOCOL={version:016x}");
}
