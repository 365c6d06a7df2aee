//! Builds the agent, which the binary carries. `JSCRIPT_AGENT` names a prebuilt one instead.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const AGENT_SOURCES: [&str; 5] =
    ["../agent", "../lang/plan", "../usdt", "../Cargo.toml", "../Cargo.lock"];

fn main() {
    // The binary carries whatever is in this folder, too.
    println!("cargo::rerun-if-changed=../scripts");
    println!("cargo::rerun-if-env-changed=JSCRIPT_AGENT");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let agent = match env::var("JSCRIPT_AGENT") {
        Ok(prebuilt) => {
            println!("cargo::rerun-if-changed={prebuilt}");
            PathBuf::from(prebuilt)
        }
        Err(_) => build_agent(&out),
    };
    let bytes = fs::read(&agent).unwrap_or_else(|error| panic!("{}: {error}", agent.display()));
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    println!("cargo::rustc-env=AGENT_ID={:016x}", hasher.finish());
    fs::write(out.join("agent.so"), bytes).expect("OUT_DIR is writable");
}

fn build_agent(out: &Path) -> PathBuf {
    AGENT_SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let profile = if variable("PROFILE") == "release" { "agent" } else { "agent-dev" };
    let target = variable("TARGET");
    // Beside this package's folder, so that checks, tests and builds share one.
    let folder = out.ancestors().nth(2).unwrap_or(out).join("jscript-nested-agent");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--quiet", "--package", "jscript-agent", "--profile", profile])
        .args(["--target", &target, "--target-dir"])
        .arg(&folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        // Clippy lints the agent in its own right.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status();
    assert!(status.is_ok_and(|status| status.success()), "the agent did not build");
    folder.join(target).join(profile).join("libjscript_agent.so")
}
