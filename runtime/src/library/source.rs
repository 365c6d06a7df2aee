//! What `jscript add` copies scripts from.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use super::error::failed_to;
use super::folder::{confined, read_script};
use super::{EXTENSION, Error, Folder};

pub(super) enum Source {
    File(PathBuf),
    Folder(PathBuf),
    Git { address: String, revision: Option<String> },
}

impl Source {
    pub fn parse(text: &str, revision: Option<&str>) -> Result<Self, Error> {
        let git = |address: String| Self::Git { address, revision: revision.map(String::from) };
        match Path::new(text).canonicalize() {
            Ok(path) if revision.is_some() || path.join("HEAD").is_file() => {
                Ok(git(path.display().to_string()))
            }
            Ok(path) if path.is_dir() => Ok(Self::Folder(path)),
            Ok(path) => Ok(Self::File(path)),
            Err(_) if text.contains(':') => Ok(git(text.trim_end_matches('/').into())),
            Err(_) => Err(Error::NoSource(text.into())),
        }
    }

    /// The last part of its path, which becomes the package's name.
    pub fn name(&self) -> Result<String, Error> {
        let text = self.to_string();
        let last = text.trim_end_matches("/.git").rsplit(['/', ':']).next().unwrap_or_default();
        let name = last.trim_end_matches(".git").trim_end_matches(EXTENSION);
        let plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_. ".contains(letter));
        if plain && name.starts_with(char::is_alphanumeric) {
            Ok(name.into())
        } else {
            Err(Error::BadName(last.into()))
        }
    }

    /// Copies its `.rhai` files, and nothing else, into the new folder `to`. Git works in `scratch`,
    /// and gives the commit.
    pub fn copy_scripts(&self, to: &Path, scratch: &Path) -> Result<Option<String>, Error> {
        let (root, commit) = match self {
            Self::File(path) => {
                return copy(path, &to.join(self.name()? + EXTENSION)).map(|()| None);
            }
            Self::Folder(path) => (path.as_path(), None),
            Self::Git { address, revision } => {
                let commit = clone(address, revision.as_deref(), scratch);
                (
                    scratch,
                    Some(
                        commit
                            .map_err(|reason| Error::Git { address: self.to_string(), reason })?,
                    ),
                )
            }
        };
        let has_scripts = |folder: &PathBuf| !Folder::Beside(folder.clone()).names().is_empty();
        let top = [root.into(), root.join("scripts")].into_iter().find(has_scripts);
        let top = confined(&top.ok_or_else(|| Error::Empty(self.to_string()))?, root)?;
        for file in &files_below(&top, "")? {
            copy(&confined(&top.join(file), &top)?, &to.join(file))?;
        }
        Ok(commit)
    }
}

/// A URL's password or token is left out, since this text is stored and shown.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) | Self::Folder(path) => path.display().fmt(f),
            Self::Git { address, .. } => match address.split_once("://") {
                Some((scheme @ ("http" | "https"), rest)) => {
                    let login = rest.split('/').next().and_then(|host| host.rfind('@'));
                    write!(f, "{scheme}://{}", &rest[login.map_or(0, |at| at + 1)..])
                }
                _ => address.fmt(f),
            },
        }
    }
}

/// The `.rhai` files below `top`/`prefix`, in order. Hidden entries and links to folders are passed over.
fn files_below(top: &Path, prefix: &str) -> Result<Vec<String>, Error> {
    let folder = top.join(prefix);
    let mut files = Vec::new();
    for entry in fs::read_dir(&folder).map_err(failed_to("read", &folder))? {
        let entry = entry.map_err(failed_to("read", &folder))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(files_below(top, &format!("{prefix}{name}/"))?);
        } else if name.ends_with(EXTENSION) && entry.path().is_file() {
            files.push(format!("{prefix}{name}"));
        }
    }
    files.sort();
    Ok(files)
}

fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    let bytes = read_script(from)?;
    to.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(to, bytes))
        .map_err(failed_to("write", to))
}

/// Checks out `revision`, or else the default branch, into `folder`, and gives its commit.
fn clone(address: &str, revision: Option<&str>, folder: &Path) -> Result<String, String> {
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder).args(["-c", "protocol.ext.allow=never"]).args(arguments);
        // Inside a git hook these would point at another repository.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let output =
            command.output().map_err(|error| format!("cannot run git ({error}); install it"))?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    };
    fs::create_dir(folder).map_err(|error| error.to_string())?;
    let history = if revision.is_some() { "--no-single-branch" } else { "--depth=1" };
    git(&["clone", "--quiet", "--no-checkout", "--origin=origin", history, "--", address, "."])?;
    let revision = revision.unwrap_or("HEAD");
    let resolve = |name: &str| {
        git(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
    };
    let commit = resolve(revision).or_else(|_| resolve(&format!("origin/{revision}")));
    let commit = commit.map_err(|_| format!("it has no branch, tag or commit `{revision}`"))?;
    git(&["checkout", "--quiet", "--detach", &commit])?;
    Ok(commit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_a_safe_name_and_hides_its_secret() {
        for (address, name, shown) in [
            (
                "https://me:token@example.com/team/probes.git/",
                Some("probes"),
                "https://example.com/team/probes.git",
            ),
            ("git@example.com:probes", Some("probes"), "git@example.com:probes"),
            (
                "ssh://git@example.com/probes/.git",
                Some("probes"),
                "ssh://git@example.com/probes/.git",
            ),
            ("https://example.com/..", None, "https://example.com/.."),
        ] {
            let source = Source::parse(address, None).unwrap();
            assert_eq!((source.name().ok().as_deref(), source.to_string().as_str()), (name, shown));
        }
    }
}
