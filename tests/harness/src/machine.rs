//! What this machine offers, and where the tests keep things.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, flock};

use crate::PATIENCE;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("the harness is two folders deep")
}

/// Where JDKs, jars and compiled classes are kept between runs.
pub fn cache() -> PathBuf {
    env::home_dir().expect("a home folder").join(".cache/jscript-dev")
}

/// Says that the calling test cannot run here; the caller then returns. In CI it fails instead.
pub fn cannot_run(reason: &str) {
    let message =
        format!("{} cannot run here: {reason}", thread::current().name().unwrap_or("this test"));
    assert!(!env::var("CI").is_ok_and(|ci| ci == "true"), "{message}");
    // The test runner would swallow `eprintln!`.
    writeln!(io::stderr(), "{message}").expect("standard error is open");
}

/// A program on the `PATH`, or that `tests/setup` unpacked. Its absence is reported by [`cannot_run`].
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path)
        .chain([cache().join("tools/usr/bin")])
        .map(|folder| folder.join(name))
        .find(|file| file.is_file());
    if found.is_none() {
        cannot_run(&format!("`{name}` is not on the PATH (tests/setup installs it)"));
    }
    found
}

/// Whether the tests run as root. If not, that is reported by [`cannot_run`].
pub fn is_root() -> bool {
    let root = rustix::process::geteuid().is_root();
    if !root {
        cannot_run("it needs root");
    }
    root
}

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// The cached folder `name`, which `fill` fills once however many threads and processes ask for it.
pub(crate) fn cached(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let folder = cache().join(name);
    if folder.exists() {
        return folder;
    }
    let _alone = lock(name);
    if !folder.exists() {
        let parent = folder.parent().expect("a folder below the cache");
        let draft = tempfile::tempdir_in(parent).expect("create a folder in the cache");
        fill(draft.path());
        fs::rename(draft.keep(), &folder).expect("move a folder within the cache");
    }
    folder
}

/// Waits for the machine-wide lock `name`, and holds it until the result is dropped.
pub(crate) fn lock(name: &str) -> File {
    let path = cache().join(format!("{name}.lock"));
    fs::create_dir_all(path.parent().expect("a file below the cache")).expect("create the cache");
    let file = File::create(path).expect("create a lock file");
    flock(&file, FlockOperation::LockExclusive).expect("lock the cache");
    file
}
