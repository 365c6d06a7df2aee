//! One place that holds scripts.

use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use jscript_lang::MAX_SCRIPT_BYTES;

use super::error::failed_to;
use super::{EXTENSION, Error, Package};

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../scripts");

#[derive(Clone, Debug)]
pub enum Folder {
    /// The folder of a script that was given as a file.
    Beside(PathBuf),
    OnPath(PathBuf),
    Added(Package),
    Bundled,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub source: jscript_lang::Script,
    /// Where its imports are looked for first.
    pub folder: Option<Folder>,
}

impl Script {
    pub fn inline(text: &str) -> Self {
        Self { source: jscript_lang::Script::new("-e", text), folder: None }
    }

    pub(super) fn from_file(path: &Path) -> Result<Self, Error> {
        // A script that is run through a link finds its modules beside the real file.
        let folder =
            path.canonicalize().ok().and_then(|file| Some(Folder::Beside(file.parent()?.into())));
        Ok(Self {
            source: jscript_lang::Script::new(path.display().to_string(), read_script(path)?),
            folder,
        })
    }
}

impl Folder {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::Beside(path) | Self::OnPath(path) => Some(path),
            Self::Added(package) => Some(&package.path),
            Self::Bundled => None,
        }
    }

    pub fn package(&self) -> Option<&Package> {
        if let Self::Added(package) = self { Some(package) } else { None }
    }

    /// The names of the scripts and modules at its top, in order.
    pub fn names(&self) -> Vec<String> {
        let files: Vec<PathBuf> = match self.path() {
            Some(path) => fs::read_dir(path)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect(),
            None => BUNDLED.files().map(|file| file.path().into()).collect(),
        };
        let stems =
            files.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix(EXTENSION));
        let mut names: Vec<_> = stems
            .filter(|name| !name.starts_with('.') && self.has(name))
            .map(String::from)
            .collect();
        names.sort();
        names
    }

    pub fn has(&self, name: &str) -> bool {
        match self.path() {
            Some(path) => path.join(file_name(name)).is_file(),
            None => BUNDLED.get_file(file_name(name)).is_some(),
        }
    }

    /// Reads a file that it [has](Self::has).
    pub fn read(&self, name: &str) -> Result<Script, Error> {
        let file_name = file_name(name);
        let (label, bytes) = match self.path() {
            Some(path) => {
                let file = path.join(&file_name);
                let shown =
                    self.package().map_or(path, |package| Path::new(&package.name)).join(file_name);
                (shown.display().to_string(), read_script(&confined(&file, path)?)?)
            }
            None => {
                let file =
                    BUNDLED.get_file(&file_name).ok_or_else(|| Error::NoModule(name.into()))?;
                (file_name, file.contents().into())
            }
        };
        Ok(Script { source: jscript_lang::Script::new(label, bytes), folder: Some(self.clone()) })
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Beside(path) => write!(f, "the scripts in {}", path.display()),
            Self::OnPath(path) => write!(f, "the scripts in {} (JSCRIPT_PATH)", path.display()),
            Self::Added(package) => write!(f, "the library {package}"),
            Self::Bundled => write!(f, "the bundled scripts"),
        }
    }
}

fn file_name(name: &str) -> String {
    format!("{}{EXTENSION}", name.trim_start_matches("./").trim_end_matches(EXTENSION))
}

/// The real path of `file`, unless a link takes it out of `folder`.
pub(super) fn confined(file: &Path, folder: &Path) -> Result<PathBuf, Error> {
    let real = file.canonicalize().map_err(failed_to("read", file))?;
    if real.starts_with(folder.canonicalize().map_err(failed_to("read", folder))?) {
        Ok(real)
    } else {
        Err(Error::Outside(file.strip_prefix(folder).unwrap_or(file).display().to_string()))
    }
}

/// Stops one byte past the largest script, which the compiler then refuses.
pub(super) fn read_script(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(failed_to("read", path))
}
