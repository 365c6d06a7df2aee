//! What one `jscript add` put into the user's library: a folder of scripts, and a record of their origin.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FlockOperation, RenameFlags, flock, renameat_with};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::error::failed_to;
use super::source::Source;
use super::{Error, Folder};

const ORIGIN_FILE: &str = "origin.json";
const ORIGIN_VERSION: u32 = 1;

#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    pub(super) path: PathBuf,
    /// `None` if the record is missing or damaged; the scripts still run.
    origin: Option<Origin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Origin {
    version: u32,
    source: String,
    /// The branch, tag or commit that was asked for.
    revision: Option<String>,
    /// The commit that was fetched.
    commit: Option<String>,
}

impl Package {
    /// By name. Drafts and other hidden folders are left out.
    pub(super) fn all_in(home: &Path) -> Vec<Self> {
        let entries = fs::read_dir(home).into_iter().flatten().flatten();
        let names = entries
            .filter(|entry| entry.path().is_dir())
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut packages: Vec<_> =
            names.filter(|name| !name.starts_with('.')).map(|name| Self::at(home, name)).collect();
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        packages
    }

    fn at(home: &Path, name: String) -> Self {
        let path = home.join(&name);
        let origin = fs::read(path.join(ORIGIN_FILE))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        Self { name, path, origin }
    }

    /// Removes it in one step, so that no run sees half of it.
    pub fn remove(&self) -> Result<(), Error> {
        let bin = scratch_in(self.path.parent().unwrap_or(&self.path))?;
        fs::rename(&self.path, bin.path().join(&self.name)).map_err(failed_to("remove", &self.path))
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        let Some(Origin { source, revision, commit, .. }) = &self.origin else { return Ok(()) };
        write!(f, " from {source}")?;
        match (revision, commit) {
            (Some(revision), Some(commit)) if !commit.starts_with(revision) => {
                write!(f, " at {revision} ({commit:.12})")
            }
            (_, Some(commit)) => write!(f, " at {commit:.12}"),
            (_, None) => Ok(()),
        }
    }
}

/// A fetched package that is not in the library yet. Dropping it leaves no trace.
pub struct Draft {
    package: Package,
    home: PathBuf,
    _scratch: TempDir,
}

impl Draft {
    pub(super) fn fetch(home: &Path, source: &str, revision: Option<&str>) -> Result<Self, Error> {
        let source = Source::parse(source, revision)?;
        let name = source.name()?;
        fs::create_dir_all(home).map_err(failed_to("create", home))?;
        let scratch = scratch_in(home)?;
        let path = scratch.path().join("package");
        let commit = source.copy_scripts(&path, &scratch.path().join("clone"))?;
        let origin = Origin {
            version: ORIGIN_VERSION,
            source: source.to_string(),
            revision: revision.map(String::from),
            commit,
        };
        let json = serde_json::to_string_pretty(&origin).expect("strings and numbers make JSON");
        fs::write(path.join(ORIGIN_FILE), json + "\n").map_err(failed_to("write in", home))?;
        let package = Package { name, path, origin: Some(origin) };
        Ok(Self { package, home: home.into(), _scratch: scratch })
    }

    pub fn folder(&self) -> Folder {
        Folder::Added(self.package.clone())
    }

    /// Moves it into the library in one step, in place of an earlier copy from the same source.
    /// `scripts` are the names by which it will be run: no other library and no bundled script may have them.
    pub fn commit(self, scripts: &[String]) -> Result<Package, Error> {
        let lock = File::open(&self.home).map_err(failed_to("open", &self.home))?;
        flock(&lock, FlockOperation::LockExclusive).map_err(failed_to("lock", &self.home))?;

        let Package { name, path, origin } = &self.package;
        let (earlier, others): (Vec<_>, _) =
            Package::all_in(&self.home).into_iter().partition(|it| it.name == *name);
        if let Some(earlier) = earlier.first() {
            match (&earlier.origin, origin) {
                (Some(old), _) if old.version > ORIGIN_VERSION => {
                    return Err(Error::Newer(name.clone()));
                }
                (Some(old), Some(new)) if old.source == new.source => {}
                _ => {
                    return Err(Error::Clash {
                        name: name.clone(),
                        place: format!("the library {earlier}"),
                    });
                }
            }
        }
        for folder in others.into_iter().map(Folder::Added).chain([Folder::Bundled]) {
            if let Some(name) = scripts.iter().find(|name| folder.has(name)) {
                return Err(Error::Clash { name: name.clone(), place: folder.to_string() });
            }
        }
        let destination = self.home.join(name);
        if earlier.is_empty() {
            fs::rename(path, &destination)
        } else {
            replace(path, &destination)
        }
        .map_err(failed_to("create", &destination))?;
        Ok(Package::at(&self.home, name.clone()))
    }
}

fn replace(new: &Path, old: &Path) -> std::io::Result<()> {
    if renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // NFS cannot exchange.
    let aside = new.with_file_name("replaced");
    fs::rename(old, &aside)?;
    fs::rename(new, old).inspect_err(|_| drop(fs::rename(&aside, old)))
}

fn scratch_in(home: &Path) -> Result<TempDir, Error> {
    tempfile::Builder::new().prefix(".draft-").tempdir_in(home).map_err(failed_to("write in", home))
}
