//! How much memory a heap walk may take without putting the target at risk.

use std::fs::read_to_string;

/// Half of what the machine and the target's container have to spare, in bytes.
pub fn spare_memory() -> usize {
    let machine = entry("/proc/meminfo", "MemAvailable:").map(|kib| kib * 1024);
    let container = |limit: &str, statistics: &str, used: &str| {
        let limit: usize = read_to_string(limit).ok()?.trim().parse().ok()?;
        // The page cache gives way, so only anonymous memory counts as used.
        Some(limit.saturating_sub(entry(statistics, used)?))
    };
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    let version_2 = std::path::Path::new(own_group).ancestors().map(|group| {
        let folder = format!("/sys/fs/cgroup{}", group.display());
        container(&format!("{folder}/memory.max"), &format!("{folder}/memory.stat"), "anon ")
    });
    let version_1 = container(
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
        "/sys/fs/cgroup/memory/memory.stat",
        "total_rss ",
    );
    version_2.chain([version_1, machine]).flatten().min().unwrap_or(usize::MAX) / 2
}

/// The number after `name` in a file of such lines.
fn entry(file: &str, name: &str) -> Option<usize> {
    let text = read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
