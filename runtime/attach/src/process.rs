//! What `/proc` says about a process.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::process::Signal;
use rustix::time::{ClockId, clock_gettime};

use crate::Cause;
use crate::error::failed_to;

const LONGEST_THREAD_NAME: usize = 15;

/// A snapshot of one process.
pub(crate) struct Process {
    pub pid: u32,
    /// Its pid in its own PID namespace.
    pub inner_pid: u32,
    pub name: String,
    pub owner: Owner,
    pub stopped: bool,
    pub catches_quit: bool,
    /// The files that it has mapped, as it would name them.
    mapped: Vec<PathBuf>,
}

/// Effective ids, in the host's user namespace.
#[derive(Clone)]
pub(crate) struct Owner {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
}

pub(crate) struct Thread {
    /// At most 15 bytes.
    pub name: String,
    folder: PathBuf,
}

impl Thread {
    /// HotSpot shortens a long name at its end, or from JDK 26 on in its middle: `Signal ..atcher`.
    pub fn is_named(&self, full: &str) -> bool {
        match self.name.split_once("..") {
            _ if self.name.len() < LONGEST_THREAD_NAME => self.name == full,
            Some((start, end)) => full.starts_with(start) && full.ends_with(end),
            None => full.starts_with(&self.name),
        }
    }

    /// To files, pipes and terminals alike. `None` if the kernel does not count them.
    pub fn bytes_written(&self) -> Option<u64> {
        let counts = fs::read_to_string(self.folder.join("io")).ok()?;
        counts.lines().find_map(|line| line.strip_prefix("wchar: "))?.parse().ok()
    }
}

impl Process {
    pub fn read(pid: u32) -> Result<Self, Cause> {
        let status = text(pid, "status").map_err(|_| Cause::NoProcess)?;
        let field = |name| {
            status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim()
        };
        let numbers =
            |name| field(name).split_whitespace().filter_map(|word| word.parse::<u32>().ok());
        if field("State:").starts_with(['Z', 'X']) {
            return Err(Cause::NoProcess);
        }
        if let Some(leader) = numbers("Tgid:").find(|&leader| leader != pid) {
            return Err(Cause::Thread(leader));
        }
        let (Some(uid), Some(gid)) = (numbers("Uid:").nth(1), numbers("Gid:").nth(1)) else {
            return Err(Cause::NoProcess);
        };
        let mapped = mapped_files(pid).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => Cause::Denied { uid, gid },
            io::ErrorKind::NotFound => Cause::NoProcess,
            _ => failed_to("read its memory map")(error),
        })?;
        let caught = u64::from_str_radix(field("SigCgt:"), 16).unwrap_or(0);
        Ok(Self {
            pid,
            inner_pid: numbers("NSpid:").next_back().unwrap_or(pid),
            name: field("Name:").into(),
            owner: Owner { uid, gid, groups: numbers("Groups:").collect() },
            stopped: field("State:").starts_with('T'),
            catches_quit: caught >> (Signal::QUIT.as_raw() - 1) & 1 == 1,
            mapped,
        })
    }

    /// The first mapped file whose name passes `test`.
    pub fn library(&self, test: impl Fn(&str) -> bool) -> Option<&Path> {
        self.mapped().find(|path| path.file_name().and_then(OsStr::to_str).is_some_and(&test))
    }

    pub fn mapped(&self) -> impl Iterator<Item = &Path> {
        self.mapped.iter().map(PathBuf::as_path)
    }

    pub fn libjvm(&self) -> Option<&Path> {
        self.library(|name| name == "libjvm.so")
    }

    pub fn threads(&self) -> Vec<Thread> {
        let folders = fs::read_dir(entry(self.pid, "task")).into_iter().flatten().flatten();
        let thread = |folder: PathBuf| {
            let name = fs::read_to_string(folder.join("comm")).ok()?.trim_end().into();
            Some(Thread { name, folder })
        };
        folders.filter_map(|folder| thread(folder.path())).collect()
    }

    pub fn arguments(&self) -> Vec<String> {
        text(self.pid, "cmdline")
            .unwrap_or_default()
            .split_terminator('\0')
            .map(String::from)
            .collect()
    }

    /// A variable of the environment that it started with.
    pub fn variable(&self, name: &str) -> Option<String> {
        let environment = text(self.pid, "environ").ok()?;
        environment
            .split('\0')
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
            .map(String::from)
    }

    /// Its working folder, as it would name it.
    pub fn working_folder(&self) -> Option<PathBuf> {
        let folder = fs::read_link(entry(self.pid, "cwd")).ok()?;
        Some(inside(&root_of(self.pid), &folder))
    }

    pub fn age(&self) -> Duration {
        let started = || {
            let stat = text(self.pid, "stat").ok()?;
            let ticks: u64 = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
            Some(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()))
        };
        let now = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
        now.saturating_sub(started().unwrap_or_default())
    }
}

pub(crate) fn entry(pid: u32, name: &str) -> PathBuf {
    format!("/proc/{pid}/{name}").into()
}

fn text(pid: u32, name: &str) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(entry(pid, name))?).into_owned())
}

fn mapped_files(pid: u32) -> io::Result<Vec<PathBuf>> {
    let maps = fs::read(entry(pid, "maps"))?;
    let root = root_of(pid);
    let paths = maps.split(|&byte| byte == b'\n').filter_map(|line| {
        let path = &line[line.iter().position(|&byte| byte == b'/')?..];
        Some(inside(
            &root,
            Path::new(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path))),
        ))
    });
    let mut paths: Vec<_> = paths.collect();
    paths.dedup();
    Ok(paths)
}

fn root_of(pid: u32) -> PathBuf {
    fs::read_link(entry(pid, "root")).unwrap_or_else(|_| "/".into())
}

/// The kernel shows us a chrooted process's paths with its root in front.
fn inside(root: &Path, path: &Path) -> PathBuf {
    Path::new("/").join(path.strip_prefix(root).unwrap_or(path))
}
