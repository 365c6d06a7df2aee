use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The format is unknown, or none of the script's views can fill it.
    #[error("{0}")]
    Format(String),
    /// The output cannot be opened. Nothing has been traced yet.
    #[error("cannot write to {path}: {cause}")]
    Open { path: String, cause: io::Error },
    /// A `--source` cannot be used. Nothing has been traced yet.
    #[error("cannot use --source {path}: {cause}; give a folder of source files, or a source jar")]
    Source { path: String, cause: io::Error },
    /// Whoever read the output has stopped, as `| head` does. This ends a trace, but is no fault.
    #[error("the output was closed")]
    Closed,
    /// A write failed: the disk is full, for one.
    #[error("cannot write to {path}: {cause}")]
    Write { path: String, cause: io::Error },
}
