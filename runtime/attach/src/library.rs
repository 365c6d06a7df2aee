//! Puts the agent's file where a JVM can load it.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

use rustix::fs::{
    AtFlags, Mode, OFlags, StatVfsMountFlags, fchmod, fstat, fstatvfs, mkdirat, open, openat,
    renameat, unlinkat,
};
use rustix::io::Errno;

use crate::process::Process;
use crate::root::{AsOwner, Root, read_regular};
use crate::{Cause, Error, socket};

/// The agent's shared library.
#[derive(Clone, Copy)]
pub struct Library {
    /// Differs from build to build, since a JVM never loads one path twice.
    pub id: &'static str,
    pub bytes: &'static [u8],
}

impl Library {
    fn file_name(&self) -> String {
        format!("libjscript-{}.so", self.id)
    }

    /// Writes the file into `folder` in one step, unless it is already there.
    fn write_into(&self, folder: &OwnedFd) -> io::Result<()> {
        let name = self.file_name();
        let present =
            openat(folder, &name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty());
        let length = self.bytes.len() as u64 + 1;
        if present
            .is_ok_and(|file| read_regular(&file, length).is_ok_and(|bytes| bytes == self.bytes))
        {
            return Ok(());
        }
        let draft = socket::unique_name();
        let flags = OFlags::CREATE | OFlags::EXCL | OFlags::WRONLY | OFlags::CLOEXEC;
        let mut file = File::from(openat(folder, &draft, flags, Mode::RWXU)?);
        let written = file.write_all(self.bytes).and_then(|()| {
            fchmod(&file, Mode::from_raw_mode(0o755))?;
            Ok(renameat(folder, &draft, folder, &name)?)
        });
        if written.is_err() {
            let _ = unlinkat(folder, &draft, AtFlags::empty());
        }
        written
    }
}

/// Writes the agent to a lasting place for `-agentpath`: root's is one that services of any user can read.
pub fn install(library: &Library) -> Result<PathBuf, Error> {
    let data = match env::var_os("XDG_DATA_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => folder.into(),
        None if rustix::process::geteuid().is_root() => PathBuf::from("/var/lib"),
        None => env::home_dir().unwrap_or_default().join(".local/share"),
    };
    let folder = data.join("jscript/agent");
    let write = || {
        fs::DirBuilder::new().recursive(true).mode(0o755).create(&folder)?;
        library.write_into(&open(&folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?)?;
        path::absolute(folder.join(library.file_name()))
    };
    write().map_err(|error| Error::Install { folder: folder.clone(), error })
}

/// A folder that only the target's user can enter, with the agent in it. Paths are in the target's view.
pub(crate) struct Shelf {
    pub folder: PathBuf,
    pub agent: PathBuf,
}

impl Shelf {
    /// Uses the first of the target's usual folders that will do.
    pub fn stock(process: &Process, root: &Root, library: &Library) -> Result<Self, Cause> {
        let temporary = ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from);
        let own = [process.variable("HOME").map(PathBuf::from), process.working_folder()];
        let mut refusals = Vec::new();
        for parent in temporary
            .into_iter()
            .chain(own.into_iter().flatten().filter(|folder| fits_in_options(folder)))
        {
            match root.as_owner(|owner| Self::stock_in(owner, &parent, library))? {
                Ok(shelf) => return Ok(shelf),
                Err(error) => refusals.push(format!("{}: {error}", parent.display())),
            }
        }
        Err(Cause::NoFolder(refusals.join("; ")))
    }

    fn stock_in(owner: &AsOwner, parent: &Path, library: &Library) -> io::Result<Self> {
        let parent_folder = owner.locate(parent, OFlags::DIRECTORY)?;
        if fstatvfs(&parent_folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other("mounted noexec"));
        }
        let name = format!(".jscript-{}", owner.uid());
        match mkdirat(&parent_folder, &name, Mode::RWXU) {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(error) => return Err(error.into()),
        }
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let folder = openat(&parent_folder, &name, flags, Mode::empty())?;
        let status = fstat(&folder)?;
        if status.st_uid != owner.uid() || status.st_mode & 0o022 != 0 {
            return Err(io::Error::other(format!("another user can write {name}")));
        }
        library.write_into(&folder)?;
        let folder = parent.join(name);
        Ok(Self { agent: folder.join(library.file_name()), folder })
    }
}

/// Whether paths below `folder` need no quoting in a JVM's options, and fit a socket's address.
fn fits_in_options(folder: &Path) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || "/._-+@".contains(c);
    folder.is_absolute()
        && folder.to_str().is_some_and(|path| path.len() <= 60 && path.chars().all(plain))
}
