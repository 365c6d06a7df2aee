//! Lists JVMs, without disturbing them.

use std::fs;

use crate::process::Process;
use crate::target::Target;

/// A HotSpot JVM that the current user may trace. Its texts come from the JVM, so escape them.
#[derive(Clone, Debug)]
pub struct Jvm {
    pub pid: u32,
    /// The user's name on the host, or else the uid.
    pub user: String,
    pub version: Option<String>,
    /// The main class or jar, and its arguments.
    pub command: String,
}

impl Jvm {
    /// The main class or jar.
    pub fn name(&self) -> &str {
        self.command.split(' ').next().unwrap_or_default()
    }
}

/// Every such JVM, containers' too, by pid.
pub fn jvms() -> Vec<Jvm> {
    let users = fs::read_to_string("/etc/passwd").unwrap_or_default();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut pids: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    pids.sort_unstable();
    let describe = |pid| {
        let target = Target::of(Process::read(pid).ok()?).ok()?;
        let user = user_name(&users, target.process.owner.uid);
        Some(Jvm { pid, user, version: target.version(), command: target.command() })
    };
    pids.into_iter().filter_map(describe).collect()
}

fn user_name(passwd: &str, uid: u32) -> String {
    let uid = uid.to_string();
    let entry = passwd.lines().find(|line| line.split(':').nth(2) == Some(&uid));
    entry.and_then(|line| line.split(':').next()).map_or(uid, String::from)
}
