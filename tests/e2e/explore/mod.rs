//! `keep()`, `timeline()` and the HTML page, which is driven in headless Chromium and Firefox.

mod bank;
mod calls;
mod exports;
mod keyboard;
mod objects;
mod page;
mod search;
mod slices;
mod source;
mod views;

use std::path::{Path, PathBuf};

use jscript_harness::{Jdk, Jvm};
use tempfile::TempDir;

/// A file for results, which goes when this does.
struct Results {
    _folder: TempDir,
    path: PathBuf,
}

impl Results {
    fn new(name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        Results { path: folder.path().join(name), _folder: folder }
    }

    /// Traces one round. Nothing may be dropped or lost.
    #[track_caller]
    fn of_round(jvm: &mut Jvm, args: &[&str], name: &str) -> Self {
        let results = Results::new(name);
        let trace = jvm.trace_as_given(&[args, &["-o", results.path.to_str().unwrap()]].concat());
        jvm.round();
        // `explore` ends by itself.
        let ends = args.iter().any(|arg| arg.starts_with("times="));
        let said = if ends { trace.process.wait() } else { trace.interrupt() }.success().stderr;
        assert!(!said.contains("dropped") && !said.contains(" lost"), "{said}");
        results
    }

    /// The three tasks of `explore.Bank`, each with 127 calls and that many of `tick`.
    #[track_caller]
    fn of_bank(ticks: u32, more: &[&str]) -> Self {
        let mut jvm = Jdk::any().target("explore.Bank").arg(ticks).start();
        let args = ["explore", "root=Bank.serve", "classes=explore.*", "times=3"];
        Results::of_round(&mut jvm, &[&args, more].concat(), "bank.html")
    }

    fn path(&self) -> &Path {
        &self.path
    }
}
