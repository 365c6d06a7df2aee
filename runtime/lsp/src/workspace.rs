//! Watches the workspace for its newest result and its source files. Few editors report changes to
//! files that they do not have open, so the server looks for itself.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::document::Language;
use crate::results::Results;

/// Where the editor's own traces go, in the workspace's first folder.
pub const TRACES: &str = ".jscript";

const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// A pause is this many times as long as the walk before it, so a large workspace costs no more.
const PAUSE_PER_WALK: u32 = 100;

#[derive(Clone, Default)]
pub struct Workspace {
    pub results: Option<Arc<Results>>,
    /// The Java and Kotlin files, in order.
    pub sources: Vec<PathBuf>,
}

pub struct Watcher {
    /// The workspace at first, and after each change.
    pub changes: Receiver<Workspace>,
    wake: Sender<()>,
}

/// A file as it was when last written.
type Version = (SystemTime, u64, PathBuf);

impl Watcher {
    /// It ends when dropped.
    pub fn start(roots: Vec<PathBuf>) -> Self {
        let ((changed, changes), (wake, woken)) = (unbounded(), bounded(1));
        thread::spawn(move || {
            let (mut newest, mut last) = (Newest::default(), None);
            loop {
                let began = Instant::now();
                let (sources, candidates) = walk(&roots);
                let pause = LEAST_PAUSE.max(began.elapsed() * PAUSE_PER_WALK);
                if newest.update(candidates) || last.as_ref() != Some(&sources) {
                    let results = newest.found.as_ref().map(|(_, results)| results.clone());
                    let _ = changed.send(Workspace { results, sources: sources.clone() });
                    last = Some(sources);
                }
                if woken.recv_timeout(pause) == Err(RecvTimeoutError::Disconnected) {
                    return;
                }
            }
        });
        Watcher { changes, wake }
    }

    pub fn look_now(&self) {
        let _ = self.wake.try_send(());
    }
}

/// The source files, and the files that may be results.
fn walk(roots: &[PathBuf]) -> (Vec<PathBuf>, Vec<Version>) {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name == TRACES || !name.starts_with('.') && name != "node_modules"
    };
    let entries =
        roots.iter().flat_map(|root| WalkDir::new(root).into_iter().filter_entry(is_wanted));
    let (mut sources, mut candidates) = (Vec::new(), Vec::new());
    for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        let path = entry.into_path();
        if matches!(Language::of_file(&path), Some(Language::Java | Language::Kotlin)) {
            sources.push(path);
        } else if path.extension().is_some_and(|it| it == "json" || it == "jsonl" || it == "ndjson")
        {
            candidates.extend(version(&path));
        }
    }
    sources.sort();
    (sources, candidates)
}

fn version(path: &Path) -> Option<Version> {
    let facts = path.metadata().ok()?;
    Some((facts.modified().ok()?, facts.len(), path.into()))
}

#[derive(Default)]
struct Newest {
    found: Option<(Version, Arc<Results>)>,
    /// Files that proved to be no results, and need not be read again.
    rejected: FxHashSet<Version>,
}

impl Newest {
    /// Tells whether the newest result is now another.
    fn update(&mut self, mut candidates: Vec<Version>) -> bool {
        candidates.sort_by_key(|(modified, ..)| Reverse(*modified));
        let rejected_before = std::mem::take(&mut self.rejected);
        for file in candidates {
            if self.found.as_ref().is_some_and(|(found, _)| *found == file) {
                return false;
            }
            if !rejected_before.contains(&file)
                && let Some(results) = Results::read(&file.2)
            {
                self.found = Some((file, Arc::new(results)));
                return true;
            }
            self.rejected.insert(file);
        }
        self.found.take().is_some()
    }
}
