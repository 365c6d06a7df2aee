use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no file or script is called `{wanted}`; {}", hint(near))]
    NoScript { wanted: String, near: Option<String> },
    #[error(
        "no module `{0}` beside the script, in JSCRIPT_PATH, in your library or among the bundled scripts"
    )]
    NoModule(String),
    #[error(
        "`{0}` leads out of its folder; put the file inside, or add its folder to JSCRIPT_PATH"
    )]
    Outside(String),
    #[error("cannot {action} {}: {error}", path.display())]
    Io { action: &'static str, path: PathBuf, error: io::Error },
    #[error("there is no home folder to keep a library in; set XDG_DATA_HOME")]
    NoHome,
    #[error("`{0}` is not a file, a folder or a git URL")]
    NoSource(String),
    #[error("cannot name a library after `{0}`; use letters, digits, `-`, `_` and `.`")]
    BadName(String),
    #[error("{0} has no .rhai file at its top or in scripts/")]
    Empty(String),
    #[error("git cannot fetch {address}: {reason}")]
    Git { address: String, reason: String },
    #[error("`{name}` is already taken by {place}; rename one of them, or remove the other first")]
    Clash { name: String, place: String },
    #[error(
        "`{0}` was added by a later release of jscript; update it with that release, or remove it first"
    )]
    Newer(String),
    #[error("nothing called `{0}` was added; `jscript list` shows what was")]
    NoPackage(String),
    #[error("`{name}` came with other scripts; `jscript remove {package}` removes them all")]
    PartOf { name: String, package: String },
    #[error("`{name}` was not added by `jscript add`: it is one of {place}")]
    NotAdded { name: String, place: String },
}

fn hint(near: &Option<String>) -> String {
    near.as_ref()
        .map_or("`jscript list` shows the scripts".into(), |name| format!("did you mean `{name}`?"))
}

/// For `map_err`: names what was being done to which file.
pub(super) fn failed_to<E: Into<io::Error>>(
    action: &'static str,
    path: &Path,
) -> impl FnOnce(E) -> Error {
    move |error| Error::Io { action, path: path.into(), error: error.into() }
}
