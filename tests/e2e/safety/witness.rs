//! Looks inside a JVM without jscript's help, through `witness.c`, `jstat` and `/proc`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jscript_harness::{Jdk, Jvm, Launch, Process, Signal, repository, wait_until};
use rustix::process::{Pid, kill_process};
use tempfile::TempDir;

/// The bytes of code in each class of a name.
pub type Code = BTreeMap<String, BTreeSet<u64>>;

pub struct Witness {
    folder: TempDir,
    pid: u32,
}

/// What a JVM holds.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub threads: usize,
    pub descriptors: usize,
    pub native_kib: u64,
    pub metaspace_kib: u64,
    /// The same without the blocks that HotSpot has freed and keeps for reuse. JDK 8 does not tell.
    pub live_metaspace_kib: u64,
}

impl Witness {
    pub fn start(launch: Launch) -> (Jvm, Witness) {
        let folder = TempDir::new().unwrap();
        let library = compile("witness", folder.path());
        let mut witness = Witness { folder, pid: 0 };
        let option = format!("-agentpath:{}={}", library.display(), witness.file().display());
        let jvm = launch.flag(option).start();
        witness.pid = jvm.pid();
        (jvm, witness)
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("report")
    }

    fn report(&self) -> String {
        kill_process(Pid::from_raw(self.pid as i32).unwrap(), Signal::QUIT).unwrap();
        wait_until("the witness reports", || self.file().exists());
        let report = fs::read(self.file()).unwrap();
        fs::remove_file(self.file()).unwrap();
        String::from_utf8_lossy(&report).into()
    }

    pub fn code(&self) -> Code {
        let mut code = Code::new();
        for (size, class) in self.report().lines().filter_map(|line| line.split_once(" L")) {
            let class = class.trim_end_matches(';').replace('/', ".");
            code.entry(class).or_default().insert(size.parse().unwrap());
        }
        code
    }

    /// The classes whose code is not of the size that it has in `original`.
    pub fn changed(&self, original: &Code) -> Vec<String> {
        let mut code = self.code();
        code.retain(|class, sizes| original.get(class).is_some_and(|old| !sizes.is_subset(old)));
        code.into_keys().collect()
    }

    pub fn await_idle(&self) {
        await_idle(self.pid);
    }

    #[track_caller]
    pub fn assert_restored(&self, original: &Code) {
        self.await_idle();
        assert_eq!(self.changed(original), [""; 0]);
    }

    pub fn usage(&self, jdk: &Jdk) -> Usage {
        self.await_idle();
        // One collection finds the old versions of classes, and the next frees them.
        let report = [(); 3].map(|()| self.report()).into_iter().next_back().unwrap();
        let (metaspace_kib, live_metaspace_kib) = metaspace_kib(jdk, self.pid);
        Usage {
            threads: list(self.pid, "task").len(),
            descriptors: list(self.pid, "fd").len(),
            native_kib: report.lines().next().unwrap().parse::<u64>().unwrap() >> 10,
            metaspace_kib,
            live_metaspace_kib,
        }
    }
}

/// What the JVM reports, and the part of that which is live.
pub fn metaspace_kib(jdk: &Jdk, pid: u32) -> (u64, u64) {
    let mut jstat = jdk.command("jstat");
    let table = Process::spawn(jstat.args(["-gc", &pid.to_string()])).wait().success();
    let mut rows = table.stdout.lines().map(str::split_whitespace);
    let mut columns = rows.next().unwrap().zip(rows.next().unwrap());
    let (_, metaspace) = columns.find(|&(name, _)| name == "MU").unwrap();
    let whole = |number: &str| number.split(['.', ',']).next().unwrap().parse::<u64>().unwrap();
    let details = jdk.jcmd(pid, &["VM.metaspace", "scale=K"]).stdout;
    let freed = details.split_once("Deallocated from chunks in use:");
    let freed = freed.map_or(0, |(_, rest)| whole(rest.trim_start()));
    (whole(metaspace), whole(metaspace).saturating_sub(freed))
}

/// Builds the C file of that name, which lies beside this one, as a library in `folder`.
pub fn compile(name: &str, folder: &Path) -> PathBuf {
    let (library, headers) = (folder.join(format!("{name}.so")), Jdk::any().home.join("include"));
    let mut cc = Command::new(std::env::var("JSCRIPT_TARGET_CC").unwrap_or("cc".into()));
    cc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&library);
    cc.arg("-isystem").arg(&headers).arg("-isystem").arg(headers.join("linux"));
    let source = repository().join(format!("tests/e2e/safety/{name}.c"));
    Process::spawn(cc.arg(source)).wait().success();
    library
}

/// Waits until no trace has a thread or shared memory in the JVM.
pub fn await_idle(pid: u32) {
    let is_of_trace = |thread: PathBuf| {
        fs::read_to_string(thread.join("comm")).is_ok_and(|name| name.starts_with("jscript"))
    };
    wait_until("every trace has left the JVM", || {
        let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
        !list(pid, "task").into_iter().any(is_of_trace) && !maps.contains("memfd:jscript")
    });
}

pub fn list(pid: u32, folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/{folder}")).unwrap();
    entries.flatten().map(|entry| entry.path()).collect()
}

/// Keeps the JVM from starting and ending threads of its own, so that they can be counted.
pub fn with_steady_threads(launch: Launch) -> Launch {
    launch.flag("-XX:+UseSerialGC").flag("-XX:-UseDynamicNumberOfCompilerThreads")
}
