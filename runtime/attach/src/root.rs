//! The one doorway to the target's files: inside its root folder, and with its user's rights.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::thread;

use rustix::fs::{FileType, Mode, OFlags, ResolveFlags, fstat, open, openat, openat2};
use rustix::io::Errno;
use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

use crate::Cause;
use crate::error::failed_to;
use crate::process::{Owner, Process, entry};

/// The most that is read of any file of the target's.
const LARGEST_FILE: u64 = 16 << 20;

/// The file system as one process sees it.
pub(crate) struct Root {
    pid: u32,
    folder: OwnedFd,
    owner: Owner,
}

/// Proof that the current thread has the rights of the target's user, and no more.
pub(crate) struct AsOwner<'a>(&'a Root);

impl Root {
    pub fn of(process: &Process) -> Result<Self, Cause> {
        let Owner { uid, gid, .. } = process.owner;
        match open(entry(process.pid, "root"), OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            Ok(folder) => Ok(Self { pid: process.pid, folder, owner: process.owner.clone() }),
            Err(Errno::NOENT | Errno::SRCH) => Err(Cause::NoProcess),
            Err(_) => Err(Cause::Denied { uid, gid }),
        }
    }

    /// Runs `work` as the target's user. Linux keeps credentials for each thread, so no other is affected.
    pub fn as_owner<T: Send>(&self, work: impl FnOnce(&AsOwner) -> T + Send) -> Result<T, Cause> {
        let Owner { uid, gid, groups } = &self.owner;
        if (geteuid().as_raw(), getegid().as_raw()) == (*uid, *gid) {
            return Ok(work(&AsOwner(self)));
        }
        if !geteuid().is_root() {
            return Err(Cause::Denied { uid: *uid, gid: *gid });
        }
        let switch_and_work = || {
            // The real and saved ids stay, so that the user cannot signal or trace this thread.
            set_thread_groups(&groups.iter().copied().map(Gid::from_raw).collect::<Vec<_>>())?;
            set_thread_res_gid(getegid(), Gid::from_raw(*gid), getegid())?;
            set_thread_res_uid(Uid::ROOT, Uid::from_raw(*uid), Uid::ROOT)?;
            Ok::<T, Errno>(work(&AsOwner(self)))
        };
        let joined = thread::scope(|scope| scope.spawn(switch_and_work).join());
        joined
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map_err(failed_to("switch to its user"))
    }

    /// The start of a regular file, if the target's user can read it.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.read_up_to(path, LARGEST_FILE)
    }

    pub fn read_up_to(&self, path: &Path, length: u64) -> Option<Vec<u8>> {
        self.as_owner(|owner| read_regular(&owner.locate(path, OFlags::empty())?, length))
            .ok()?
            .ok()
    }

    /// The name by which the host can open the target's `path`.
    pub fn host_path(&self, path: &Path) -> PathBuf {
        let through_proc = entry(self.pid, "root").join(path.strip_prefix("/").unwrap_or(path));
        let identity = |path: &Path| fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
        if identity(path) == identity(&through_proc) { path.into() } else { through_proc }
    }
}

impl AsOwner<'_> {
    pub fn uid(&self) -> u32 {
        self.0.owner.uid
    }

    /// Finds `path` without opening it, since opening a pipe or a device has effects. No link leads out of the root.
    pub fn locate(&self, path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
        let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
        let resolve = ResolveFlags::IN_ROOT | ResolveFlags::NO_MAGICLINKS;
        match openat2(&self.0.folder, path, flags, Mode::empty(), resolve) {
            // Linux before 5.6, a container's system-call filter, or a rename elsewhere at that instant.
            Err(Errno::NOSYS | Errno::PERM | Errno::AGAIN) => {
                self.locate_without_links(path, flags)
            }
            located => Ok(located?),
        }
    }

    fn locate_without_links(&self, path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
        path.components().try_fold(
            self.0.folder.try_clone()?,
            |parent, component| match component {
                Component::Normal(name) => {
                    Ok(openat(parent, name, flags | OFlags::NOFOLLOW, Mode::empty())?)
                }
                Component::ParentDir => Err(Errno::ACCESS.into()),
                _ => Ok(parent),
            },
        )
    }
}

/// A short name for a located file, which no rename or link can redirect.
pub(crate) fn pinned(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

pub(crate) fn read_regular(file: &OwnedFd, length: u64) -> io::Result<Vec<u8>> {
    if !FileType::from_raw_mode(fstat(file)?.st_mode).is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::new();
    File::open(pinned(file))?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root at `folder`, as a container would have.
    fn rooted_at(folder: &Path) -> Root {
        let root = Root::of(&Process::read(std::process::id()).unwrap()).unwrap();
        Root { folder: open(folder, OFlags::PATH, Mode::empty()).unwrap(), ..root }
    }

    #[test]
    fn links_do_not_lead_out_of_the_root() {
        let outside = tempfile::tempdir().unwrap();
        let inside = outside.path().join("container");
        fs::create_dir(&inside).unwrap();
        fs::write(outside.path().join("secret"), "host").unwrap();
        fs::write(inside.join("own"), "target").unwrap();
        std::os::unix::fs::symlink(outside.path(), inside.join("absolute")).unwrap();
        std::os::unix::fs::symlink("..", inside.join("relative")).unwrap();

        let root = rooted_at(&inside);
        let without_links = |path: &str| {
            read_regular(
                &AsOwner(&root).locate_without_links(Path::new(path), OFlags::PATH).ok()?,
                100,
            )
            .ok()
        };
        for path in ["/absolute/secret", "/relative/secret", "/../secret"] {
            assert_eq!((root.read(Path::new(path)), without_links(path)), (None, None), "{path}");
        }
        assert_eq!(root.read(Path::new("/own")).unwrap(), b"target");
        assert_eq!(without_links("/own").unwrap(), b"target");
    }

    #[test]
    fn a_pipe_is_not_opened() {
        let folder = tempfile::tempdir().unwrap();
        rustix::fs::mknodat(
            rustix::fs::CWD,
            folder.path().join("pipe"),
            FileType::Fifo,
            Mode::RWXU,
            0,
        )
        .unwrap();
        assert_eq!(rooted_at(folder.path()).read(Path::new("/pipe")), None);
    }
}
