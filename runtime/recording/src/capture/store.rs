//! Where chunks go: to the file as they come, or to a window that is written at the end. The file
//! holds whole chunks only, so every reader of JFR can open it however the trace ends.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

/// A reader holds one chunk at a time.
const MOST_CHUNK_BYTES: usize = 4 << 20;
/// A window gives up one chunk at a time, so it has at least this many.
const CHUNKS_IN_WINDOW: usize = 8;

/// The end of a trace that a flight recorder keeps.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub last: Duration,
    pub most_bytes: usize,
}

pub struct Piece {
    pub bytes: Vec<u8>,
    pub span: Range<u64>,
    pub calls: u64,
    pub events: u64,
}

/// What the file holds.
#[derive(Debug, Default)]
pub struct Written {
    pub bytes: u64,
    pub calls: u64,
    /// Of other probes.
    pub events: u64,
    /// In nanoseconds since tracing began.
    pub span: Option<Range<u64>>,
    /// Whether the window's size, rather than its time, ended it.
    pub is_short: bool,
    /// Whether the file is as it was before.
    pub is_spared: bool,
    pub error: Option<io::Error>,
}

pub struct Store {
    file: File,
    /// Its name until it replaces the file of the other.
    draft: Option<(TempPath, PathBuf)>,
    window: Option<Window>,
    kept: VecDeque<Piece>,
    kept_bytes: usize,
    /// The end of the last chunk that there was no room for.
    crowded_until: Option<u64>,
    written: Written,
}

impl Store {
    pub fn open(path: &Path, window: Option<Window>) -> io::Result<Self> {
        if path.file_name().is_none() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::Error::other("that is not the name of a file"));
        }
        // Opening it shows that it may be written, and changes nothing.
        let (file, draft) = match OpenOptions::new().append(true).open(path) {
            Ok(stream) if !stream.metadata()?.is_file() => (stream, None),
            Ok(_) => draft_for(path.canonicalize()?)?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                draft_for(std::path::absolute(path)?)?
            }
            Err(error) => return Err(error),
        };
        let (kept, written) = Default::default();
        Ok(Store { file, draft, window, kept, kept_bytes: 0, crowded_until: None, written })
    }

    pub fn most_chunk_bytes(&self) -> usize {
        let share = self.window.map(|window| window.most_bytes / CHUNKS_IN_WINDOW);
        share.unwrap_or(usize::MAX).min(MOST_CHUNK_BYTES)
    }

    /// False once nothing more can be written.
    pub fn add(&mut self, piece: Piece) -> bool {
        let Some(window) = self.window else { return self.write(piece) };
        let oldest = piece.span.end.saturating_sub(window.last.as_nanos() as u64);
        self.kept_bytes += piece.bytes.len();
        self.kept.push_back(piece);
        while self.kept.len() > 1
            && (self.kept[0].span.end < oldest || self.kept_bytes > window.most_bytes)
            && let Some(first) = self.kept.pop_front()
        {
            self.kept_bytes -= first.bytes.len();
            self.crowded_until = Some(first.span.end);
        }
        self.written.is_short = self.crowded_until.is_some_and(|until| until >= oldest);
        true
    }

    pub fn finish(mut self, last: Piece, has_target_failed: bool) -> Written {
        let is_whole =
            self.add(last) && std::mem::take(&mut self.kept).into_iter().all(|it| self.write(it));
        if is_whole && self.written.error.is_none() {
            let placed = if has_target_failed { Ok(()) } else { self.place() };
            // Some file systems tell of a full disk only now. A pipe has nothing to sync.
            let synced = self.file.sync_data().or_else(|error| match error.kind() {
                ErrorKind::InvalidInput => Ok(()),
                _ => Err(error),
            });
            self.written.error = placed.and(synced).err();
        }
        self.abandon()
    }

    pub fn abandon(self) -> Written {
        Written { is_spared: self.draft.is_some(), ..self.written }
    }

    fn write(&mut self, piece: Piece) -> bool {
        if let Err(error) = self.file.write_all(&piece.bytes) {
            // If this fails too, our own reader still takes the whole chunks.
            let _ = self.file.set_len(self.written.bytes);
            self.written.error = Some(error);
            return false;
        }
        let Written { bytes, calls, events, span, .. } = &mut self.written;
        *bytes += piece.bytes.len() as u64;
        (*calls, *events) = (*calls + piece.calls, *events + piece.events);
        span.get_or_insert(piece.span.clone()).end = piece.span.end;
        let costs_nothing = self.draft.as_ref().is_some_and(|(_, path)| !path.exists());
        if *calls + *events > 0 || costs_nothing {
            self.written.error = self.place().err();
        }
        self.written.error.is_none()
    }

    fn place(&mut self) -> io::Result<()> {
        let Some((draft, path)) = self.draft.take() else { return Ok(()) };
        draft.persist(path).map_err(|failed| {
            let kept = failed.path.keep().map(|at| format!("; it is in {}", at.display()));
            io::Error::other(format!("{}{}", failed.error, kept.unwrap_or_default()))
        })
    }
}

/// A new file beside it, which only its owner may read.
fn draft_for(path: PathBuf) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let folder = path.parent().unwrap_or(Path::new("/"));
    let draft = tempfile::Builder::new().prefix(".jscript-").tempfile_in(folder);
    let in_folder =
        |error: io::Error| io::Error::other(format!("{} in {}", error.kind(), folder.display()));
    let (file, draft) = draft.map_err(in_folder)?.into_parts();
    Ok((file, Some((draft, path))))
}
