//! Other users' JVMs, in namespaces of their own.

use std::io::{ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use jscript_harness::{Classes, Jdk, Jvm, PATIENCE, Process, Trace, binary, is_root, jscript};
use rustix::process::Uid;

use crate::attach::{CHECKOUTS, assert_undisturbed, checkouts, refused};

const OWNER: u32 = 54_321;
const STRANGER: u32 = 54_322;

/// Shop, run by `OWNER` as pid 1 of new mount, PID and network namespaces.
struct Container {
    jvm: Jvm,
    /// As the host sees it.
    pid: u32,
}

impl Container {
    /// Its temporary folders are empty and its own. `prepare` is a shell command that runs in it as root, in `/mnt`.
    fn start(jdk: &Jdk, prepare: &str, flags: &str) -> Self {
        let script = format!(
            "mount -t tmpfs none /mnt; cd /mnt; mkdir jdk classes
             mount --bind \"$0\" jdk; mount --bind \"$1\" classes
             for folder in /tmp /var/tmp /dev/shm; do mount -t tmpfs none $folder; done
             chmod 755 /mnt; {prepare}
             exec setpriv --reuid {OWNER} --regid {OWNER} --clear-groups --pdeathsig KILL \
                 env -i jdk/bin/java -Xverify:all {flags} -cp classes work.Shop"
        );
        let mut unshare = Command::new("unshare");
        unshare.args([
            "--mount",
            "--pid",
            "--net",
            "--mount-proc",
            "--kill-child",
            "sh",
            "-ec",
            &script,
        ]);
        let jvm = Jvm::start(unshare.arg(&jdk.home).arg(Classes::of("work").folder));
        assert_eq!(jvm.process.stdout(), "ready 1\n");
        Self { pid: child_of(jvm.pid()), jvm }
    }

    fn path(&self, inside: &str) -> PathBuf {
        format!("/proc/{}/root{inside}", self.pid).into()
    }

    fn trace_round(&mut self, mut command: Command) -> i64 {
        command.arg("run").args(CHECKOUTS).args(["--format=json", "--pid", &self.pid.to_string()]);
        let trace = Trace::start(&mut command);
        self.jvm.round();
        checkouts(trace.stop())
    }
}

fn child_of(parent: u32) -> u32 {
    let pids = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let status = |pid: &u32| fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    pids.into_iter()
        .find(|pid| status(pid).contains(&format!("PPid:\t{parent}\n")))
        .expect("a child")
}

fn open_to_all(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
}

#[test]
fn root_traces_another_users_pid_1_even_if_tmp_is_noexec() {
    if !is_root() {
        return;
    }
    for (version, prepare, shelf) in
        [(8, "", "/tmp"), (25, "mount -o remount,noexec /tmp", "/var/tmp")]
    {
        let Some(jdk) = Jdk::find(version) else { continue };
        let mut container = Container::start(&jdk, prepare, "");
        let listing = jscript(&["ps"]).success().stdout;
        let row = listing
            .lines()
            .find(|line| line.starts_with(&format!("{} ", container.pid)))
            .expect("it is listed");
        assert!(row.contains(&format!(" {OWNER} ")) && row.ends_with("work.Shop"), "{row}");

        assert_eq!(container.trace_round(Trace::jscript()), 1000, "{jdk}");
        let folder = fs::metadata(container.path(&format!("{shelf}/.jscript-{OWNER}"))).unwrap();
        assert_eq!((folder.uid(), folder.mode() & 0o777), (OWNER, 0o700));
        assert_undisturbed(container.jvm);
    }
}

#[test]
fn cpu_samples_in_a_container_need_no_privilege_and_no_perf_event() {
    if !is_root() {
        return;
    }
    let mut container = Container::start(&Jdk::any(), "", "-Xint");
    let (script, pid) = ("cpu-sample(1ms) { @[stack()] = count(); }", container.pid.to_string());
    let trace = Trace::start(&mut Trace::command(&["-e", script, "--format=json", "--pid", &pid]));
    let mut nanos = 0;
    while nanos < 500_000_000 {
        nanos += container.jvm.round().nanos;
    }
    let open = fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
    let mut open = open.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    assert!(!open.any(|it| it.to_string_lossy().contains("perf_event")));
    let stacks = trace.stop().exact().aggregation("");
    let roots = stacks.sum_by(|row| row.key[0][0].as_str().map(String::from));
    assert!(2 * roots["work.Shop.main"] > stacks.total(), "{roots:#?}");
}

#[test]
fn a_container_with_no_usable_folder_is_refused_with_the_cause() {
    if !is_root() {
        return;
    }
    for (prepare, cause) in [
        ("mount -o remount,ro /tmp", "its /tmp cannot be written"),
        (
            "for it in /tmp /var/tmp /dev/shm; do mount -o remount,noexec $it; done",
            "/dev/shm: mounted noexec",
        ),
    ] {
        let container = Container::start(&Jdk::any(), prepare, "-XX:-UsePerfData");
        refused(container.pid).says(cause);
        assert_undisturbed(container.jvm);
    }
}

#[test]
fn root_follows_no_link_that_the_target_planted() {
    if !is_root() {
        return;
    }
    // The same path leads to an open folder both on the host and in the container.
    let outside = tempfile::tempdir().unwrap();
    let bait = outside.path().to_str().unwrap();
    let mut container = Container::start(&Jdk::any(), &format!("mkdir -p {bait}"), "");
    let folders = [outside.path().into(), container.path(bait)];
    let listeners = folders.clone().map(|folder| {
        open_to_all(&folder);
        let listener = UnixListener::bind(folder.join("socket")).unwrap();
        lchown(folder.join("socket"), Some(OWNER), None).unwrap();
        listener
    });
    let shelf = format!(".jscript-{OWNER}");
    for (link, to) in [
        (".attach_pid1", "/file"),
        (".java_pid1", "/socket"),
        (".jscript_pid1", "/socket"),
        (&shelf, ""),
    ] {
        let link = container.path(&format!("/tmp/{link}"));
        symlink(format!("{bait}{to}"), &link).unwrap();
        lchown(link, Some(OWNER), Some(OWNER)).unwrap();
    }

    assert_eq!(container.trace_round(Trace::jscript()), 1000);
    for (folder, listener) in folders.iter().zip(listeners) {
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1, "something was written in {folder:?}");
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
    assert_undisturbed(container.jvm);
}

#[test]
fn a_socket_that_another_process_listens_on_is_sent_nothing() {
    if !is_root() {
        return;
    }
    let container = Container::start(&Jdk::any(), "", "");
    let listener = UnixListener::bind(container.path("/tmp/.java_pid1")).unwrap();
    lchown(container.path("/tmp/.java_pid1"), Some(OWNER), None).unwrap();
    refused(container.pid).says("another process listens on /tmp/.java_pid1");
    assert_eq!(listener.accept().unwrap().0.read(&mut [0]).unwrap(), 0);
    assert_undisturbed(container.jvm);
}

#[test]
fn only_the_owner_and_root_get_in() {
    if !is_root() {
        return;
    }
    let public = tempfile::tempdir().unwrap();
    open_to_all(public.path());
    // Copied by another process: a child forked while we wrote the file would keep it busy.
    Process::spawn(Command::new("cp").arg(binary()).arg(public.path())).wait().success();
    let jscript_as = |user| {
        let mut command = Command::new(public.path().join("jscript"));
        command.uid(user).gid(user).current_dir("/");
        command
    };
    let agent = jscript(&["agent-path"]).success().stdout;
    let copy_agent = format!("cp {} libjscript.so", agent.trim_end());

    for flags in ["", "-agentpath:/mnt/libjscript.so"] {
        let mut container = Container::start(&Jdk::any(), &copy_agent, flags);
        let pid = container.pid.to_string();
        let attempt =
            Process::spawn(jscript_as(STRANGER).args(["run", "calltree", "--pid", &pid])).wait();
        attempt.code(1).says("permission denied").says(&format!("uid {OWNER}"));
        assert_eq!(Process::spawn(jscript_as(STRANGER).arg("ps")).wait().success().stdout, "");
        if !flags.is_empty() {
            assert_stranger_is_turned_away(&container);
        }
        assert_eq!(container.trace_round(jscript_as(OWNER)), 1000);
        assert_eq!(container.trace_round(Trace::jscript()), 1000);
        assert_undisturbed(container.jvm);
    }
}

/// The preloaded agent checks its peer, even if the socket's mode has been loosened.
fn assert_stranger_is_turned_away(container: &Container) {
    use std::os::fd::AsRawFd;

    open_to_all(&container.path("/tmp/.jscript_pid1"));
    let tmp = fs::File::open(container.path("/tmp")).unwrap();
    let connect = move || {
        rustix::thread::set_thread_res_uid(Uid::ROOT, Uid::from_raw(STRANGER), Uid::ROOT).unwrap();
        UnixStream::connect(format!("/proc/self/fd/{}/.jscript_pid1", tmp.as_raw_fd())).unwrap()
    };
    let mut stream = thread::spawn(connect).join().unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
}
