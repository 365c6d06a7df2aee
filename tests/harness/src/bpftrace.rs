//! The real bpftrace, attached to one process.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::{Counts, Process, Signal, is_root, repository, tool, wait_until};

/// Its tracepoints need tracefs, which is mounted where only bpftrace sees it.
const MOUNT_TRACEFS: &str =
    "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
    mount -t tmpfs none /sys/kernel/debug
    mkdir /sys/kernel/debug/tracing
    mount --bind /sys/kernel/tracing /sys/kernel/debug/tracing";
/// With this variable set, bpftrace prints its name once every probe is attached.
const ATTACHED: &str = "__BPFTRACE_NOTIFY_PROBES_ATTACHED";

/// A bpftrace whose probes are attached. Dropping it kills it.
pub struct Bpftrace(Process);

/// What bpftrace printed.
pub struct Maps(pub String);

impl Bpftrace {
    /// If it cannot run here, that is reported by [`crate::cannot_run`].
    pub fn can_run() -> bool {
        is_root() && tool("bpftrace").is_some()
    }

    #[track_caller]
    pub fn program(pid: u32, program: &str) -> Self {
        Self::start(r#"bpftrace -p "$1" -e "$2""#, &[&pid.to_string(), program])
    }

    /// Runs one of the `.bt` files in `usdt/`.
    #[track_caller]
    pub fn example(pid: u32, name: &str) -> Self {
        let file = repository().join("usdt").join(name);
        Self::start(r#"bpftrace -p "$1" "$2""#, &[&pid.to_string(), &file.to_string_lossy()])
    }

    /// Runs a shell command that starts with `bpftrace`. The arguments are its `$1` and on.
    #[track_caller]
    pub fn start(command: &str, arguments: &[&str]) -> Self {
        let mut unshare = Command::new("unshare");
        unshare.args(["--mount", "sh", "-ec", &format!("{MOUNT_TRACEFS}\nexec {command}"), "sh"]);
        let mut process = Process::spawn(unshare.args(arguments).env(ATTACHED, "1"));
        process.await_stderr(ATTACHED);
        Self(process)
    }

    /// Presses Ctrl-C and asserts success.
    #[track_caller]
    pub fn stop(mut self) -> Maps {
        // It misses a signal that comes just before it starts to wait for events.
        let mut pressed: Option<Instant> = None;
        wait_until("bpftrace ends", || {
            if pressed.is_none_or(|at| at.elapsed() > Duration::from_secs(3)) {
                self.0.signal(Signal::INT);
                pressed = Some(Instant::now());
            }
            !self.0.is_running()
        });
        Maps(self.0.wait().success().stdout)
    }
}

impl Maps {
    /// The numbers in `@name`, by key as bpftrace prints it; `""` if it has no key.
    pub fn counts(&self, name: &str) -> Counts {
        let row = |line: &str| {
            let (key, number) = line.strip_prefix('@')?.strip_prefix(name)?.rsplit_once(": ")?;
            let key =
                if key.is_empty() { key } else { key.strip_prefix('[')?.strip_suffix(']')? };
            Some((key.to_owned(), number.parse().ok()?))
        };
        self.0.lines().filter_map(row).collect()
    }

    /// How many values the histogram under this heading, such as `@nanos[a]`, holds.
    pub fn histogram_total(&self, heading: &str) -> i64 {
        let lines = self.0.lines().skip_while(|line| line.trim_end() != format!("{heading}:"));
        let count =
            |line: &str| line.split_once('|')?.0.split_whitespace().last()?.parse::<i64>().ok();
        lines.skip(1).map_while(count).sum()
    }
}
