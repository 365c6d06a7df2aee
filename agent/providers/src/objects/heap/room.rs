//! How much memory a heap walk may take without putting the target at risk.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The names that one version of control groups gives to a group's memory.
struct Version {
    /// The least of these holds: beyond `memory.high` the kernel throttles the group.
    limits: &'static [&'static str],
    usage: &'static str,
    /// In `memory.stat`: the page cache, which gives way. Shared memory, where ZGC keeps its heap,
    /// does not, and is not among these.
    cache: [&'static str; 2],
}

const VERSION_1: Version = Version {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    cache: ["total_active_file ", "total_inactive_file "],
};
const VERSION_2: Version = Version {
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    cache: ["active_file ", "inactive_file "],
};

/// Half of what the machine and the target's container have to spare, in bytes.
pub fn spare_memory() -> usize {
    spare_below(Path::new("/")).unwrap_or(usize::MAX) / 2
}

fn spare_below(root: &Path) -> Option<usize> {
    let read = |file| read_to_string(root.join(file)).unwrap_or_default();
    let (groups, mounts) = (read("proc/self/cgroup"), read("proc/self/mountinfo"));
    let hierarchies = mounts.lines().filter_map(|mount| own_group(mount, &groups));
    let in_groups = hierarchies.flat_map(|(version, mount_point, group)| {
        let spare = |group| spare_in(&root.join(&mount_point).join(group), version);
        group.ancestors().filter_map(spare).min()
    });
    in_groups.chain(entry(&read("proc/meminfo"), "MemAvailable:").map(|kib| kib * 1024)).min()
}

/// For a line of `mountinfo` that mounts the memory controller: where, and this process's group
/// below that place. A container may see only its own part of the hierarchy.
fn own_group(mount: &str, groups: &str) -> Option<(&'static Version, PathBuf, PathBuf)> {
    let (places, kind) = mount.split_once(" - ")?;
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    let (version, is_first) = match kind.split(' ').collect::<Vec<_>>()[..] {
        ["cgroup", _, options] if has_memory(options) => (&VERSION_1, true),
        ["cgroup2", ..] => (&VERSION_2, false),
        _ => return None,
    };
    let group = groups.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        if is_first { has_memory(controllers) } else { controllers.is_empty() }.then_some(group)
    })?;
    // The file escapes backslashes, which systemd's names have.
    let mut places = places.split(' ').skip(3).map(|place| place.replace("\\134", "\\"));
    let (top, mount_point) = (places.next()?, places.next()?);
    let below = Path::new(group).strip_prefix(top).unwrap_or(Path::new(""));
    Some((version, mount_point.trim_start_matches('/').into(), below.into()))
}

fn spare_in(group: &Path, version: &Version) -> Option<usize> {
    let read = |file: &str| read_to_string(group.join(file)).unwrap_or_default();
    let statistics = read("memory.stat");
    // Version 1 also tells the limit of the groups above, which a container cannot see.
    let inherited = entry(&statistics, "hierarchical_memory_limit ");
    let limits = version.limits.iter().filter_map(|file| entry(&read(file), ""));
    let limit = limits.chain(inherited).min()?;
    let cache = version.cache.iter().filter_map(|name| entry(&statistics, name)).sum();
    Some(limit.saturating_sub(entry(&read(version.usage), "")?.saturating_sub(cache)))
}

/// The number after `name`, in a text of such lines.
fn entry(text: &str, name: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const V1_MOUNT: &str = "40 36 0:36 TOP /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory";
    const V1_STAT: &str = "total_rss 100\ntotal_shmem 600\ntotal_active_file 50\n\
                           total_inactive_file 150\nhierarchical_memory_limit 1000";

    fn spare(files: &[(&str, &str)]) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [("proc/meminfo", "MemAvailable:  4 kB")].iter().chain(files) {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        spare_below(root.path())
    }

    #[test]
    fn shared_memory_counts_as_used_and_a_parents_limit_holds() {
        let files = [
            ("proc/self/cgroup", "0::/pod/jvm"),
            ("proc/self/mountinfo", "30 2 0:2 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw"),
            ("sys/fs/cgroup/pod/jvm/memory.max", "max"),
            ("sys/fs/cgroup/pod/memory.max", "1000"),
            ("sys/fs/cgroup/pod/memory.current", "900"),
            ("sys/fs/cgroup/pod/memory.stat", "anon 100\nshmem 600\ninactive_file 200"),
        ];
        assert_eq!((spare(&files), spare(&files[..3])), (Some(300), Some(4096)));
    }

    #[test]
    fn version_1_reads_the_processs_own_group_however_it_is_mounted() {
        for (top, folder) in [("/", "docker/a\\x2db/"), ("/docker/a\\134x2db", "")] {
            let file = |name| format!("sys/fs/cgroup/memory/{folder}{name}");
            let files = [
                ("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/a\\x2db\n0::/"),
                ("proc/self/mountinfo", &V1_MOUNT.replace("TOP", top)),
                (&file("memory.limit_in_bytes"), "9223372036854771712"),
                (&file("memory.usage_in_bytes"), "900"),
                (&file("memory.stat"), V1_STAT),
            ];
            assert_eq!(spare(&files), Some(300), "{top}");
        }
    }
}
