//! `keep()`, `timeline()` and the HTML page, which is driven in headless Chromium.

mod calls;
mod exports;
mod objects;
mod page;
mod views;

use std::path::{Path, PathBuf};

use jscript_harness::Jvm;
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

    fn path(&self) -> &Path {
        &self.path
    }
}
