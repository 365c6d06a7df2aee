//! Compiles the helper class, and names it after this build.

mod fingerprint;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    // With the sources in the helper's name, agents of different versions can share a JVM.
    let sources = [".", "../lang/plan/src", "../usdt/src"];
    println!(
        "cargo::rustc-env=HELPER_NAME=Jscript{:08x}",
        fingerprint::fingerprint(&sources) as u32
    );

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let sources =
        fs::read_dir("java").expect("the helper's sources").flatten().map(|file| file.path());
    let javac = env::var_os("JAVA_HOME")
        .map(|home| PathBuf::from(home).join("bin/javac"))
        .filter(|javac| javac.exists())
        .unwrap_or_else(|| "javac".into());
    let version = Command::new(&javac).arg("-version").output().unwrap_or_else(|error| {
        panic!("cannot run javac ({error}): install a JDK, and put it on PATH or in JAVA_HOME")
    });
    // JDK 8 has no --release; later ones warn that 8 is old.
    let is_jdk_8 = version.stderr.starts_with(b"javac 1.8");
    let release: &[&str] = if is_jdk_8 { &[] } else { &["--release", "8"] };
    let status = Command::new(&javac)
        .args(release)
        .args(["-Xlint:all,-options", "-Werror", "-g:none", "-d"])
        .arg(out)
        .args(sources)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "javac could not compile the helper");
}
