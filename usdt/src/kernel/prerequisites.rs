//! What must hold before the programs can load, and how the kernel knows the target.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use rustix::thread::{CapabilitySet, capabilities};

use super::Error;

pub fn check() -> Result<(), Error> {
    let held = capabilities(None).map_or(CapabilitySet::empty(), |sets| sets.effective);
    if !held.contains(CapabilitySet::SYS_ADMIN)
        && !held.contains(CapabilitySet::BPF | CapabilitySet::PERFMON)
    {
        return Err(Error::NoPrivilege);
    }
    if Path::new("/sys/kernel/btf/vmlinux").exists() { Ok(()) } else { Err(Error::NoBtf) }
}

/// The device and inode of the process's PID namespace, and its pid there. These mean the same to
/// the kernel whichever namespace the host is in.
pub fn identity(pid: u32) -> io::Result<[u64; 3]> {
    let namespace = fs::metadata(format!("/proc/{pid}/ns/pid"))?;
    let status = fs::read(format!("/proc/{pid}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
    let inner = pids.and_then(|pids| pids.split_whitespace().last()?.parse().ok());
    // The kernel packs a device's two numbers otherwise than `stat` does.
    let device = rustix::fs::major(namespace.dev()) << 20 | rustix::fs::minor(namespace.dev());
    Ok([device.into(), namespace.ino(), inner.unwrap_or(pid.into())])
}
