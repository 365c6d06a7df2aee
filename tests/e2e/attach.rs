//! Attaching works or names the cause, and either way the target survives and prints nothing.

use std::process::Command;
use std::{fs, thread};

use jscript_harness::{
    Classes, Finished, Jdk, Jvm, Process, Report, Signal, Trace, jscript, tool, wait_until,
};

/// Counts Shop's checkouts: 1,000 a round.
pub const CHECKOUTS: [&str; 2] = ["-e", r#"method-entry("work.Shop.checkout") { @ = count(); }"#];

pub fn checkouts(report: Report) -> i64 {
    report.exact().aggregation("").total()
}

#[track_caller]
pub fn refused(pid: u32) -> Finished {
    let finished =
        Process::spawn(Trace::command(&CHECKOUTS).args(["--pid", &pid.to_string()])).wait().code(1);
    assert_eq!(finished.stdout, "");
    finished.says(&format!("cannot trace pid {pid}: "))
}

/// Asserts that it still works and has printed nothing, but for the JDK's own warning about agents.
#[track_caller]
pub fn assert_undisturbed(mut jvm: Jvm) {
    jvm.round();
    let Finished { stdout, stderr, .. } = jvm.quit();
    let expected = [
        "ready ",
        "done ",
        "WARNING: A JVM TI agent",
        "WARNING: If a serv",
        "WARNING: Dynamic",
        "Picked up",
    ];
    let noise = |line: &&str| !expected.iter().any(|start| line.starts_with(start));
    assert_eq!(stdout.lines().chain(stderr.lines()).find(noise), None, "{stdout}{stderr}");
}

pub fn preload() -> String {
    format!("-agentpath:{}", jscript(&["agent-path"]).success().stdout.trim_end())
}

#[test]
fn every_jdk_takes_several_attaches_at_once_and_survives_a_deleted_socket() {
    for jdk in Jdk::all() {
        let mut shop = jdk.workload("Shop").start();
        let traces = thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(|| shop.trace(&CHECKOUTS))).map(|it| it.join())
        });
        shop.round();
        assert_eq!(traces.map(|trace| checkouts(trace.unwrap().stop())), [1000; 3], "{jdk}");
        assert!(!fs::exists(format!("/tmp/.attach_pid{}", shop.pid())).unwrap());

        fs::remove_file(format!("/tmp/.java_pid{}", shop.pid())).unwrap();
        if jdk.version == 8 {
            refused(shop.pid()).says("was deleted");
        } else {
            assert_eq!(checkouts(shop.trace_round(&CHECKOUTS)), 1000, "{jdk}");
        }
        assert_undisturbed(shop);
    }
}

#[test]
fn a_jvm_that_is_still_starting_is_waited_for() {
    for (jdk, counters) in Jdk::each(&[8, 25]).iter().flat_map(|jdk| [(jdk, "+"), (jdk, "-")]) {
        let mut shop = Process::spawn(
            &mut jdk.workload("Shop").flag(format!("-XX:{counters}UsePerfData")).command(),
        );
        let trace = Trace::start(Trace::command(&CHECKOUTS).args([
            "--format=json",
            "--pid",
            &shop.pid().to_string(),
        ]));
        shop.send("go");
        shop.await_stdout("done ");
        assert_eq!(checkouts(trace.stop()), 1000, "{jdk}");
        assert_eq!(shop.wait().success().stdout.lines().count(), 2, "{jdk} printed something");
    }
}

fn has_thread(pid: u32, name: &str) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let mut names = threads.filter_map(|it| fs::read_to_string(it.path().join("comm")).ok());
    names.any(|it| it.trim_end() == name)
}

#[test]
fn a_full_heap_is_named_and_the_jvm_lives_on() {
    for (jdk, counters) in Jdk::all().into_iter().zip(["+", "+", "-", "+", "+"]) {
        let full = jdk.target("safety.Full").flag("-Xmx16m").flag("-XX:+UseSerialGC");
        let mut jvm = full.flag(format!("-XX:{counters}UsePerfData")).start();
        let toggle = |jvm: &mut Jvm, state| {
            jvm.process.send("");
            jvm.process.await_stdout(state);
        };
        toggle(&mut jvm, "full");
        refused(jvm.pid()).says("its heap is full");
        assert!(!fs::exists(format!("/tmp/.attach_pid{}", jvm.pid())).unwrap());
        toggle(&mut jvm, "free");
        if jdk.version == 8 {
            refused(jvm.pid()).says("or was at an earlier attach");
            continue;
        }
        // Now the listener runs, and it is the agent's thread that finds no room.
        let attach = |jvm: &Jvm| jvm.trace(&["-e", "BEGIN { exit(); }"]).wait();
        attach(&jvm);
        wait_until("the agent's thread is gone", || !has_thread(jvm.pid(), "jscript"));
        toggle(&mut jvm, "full");
        refused(jvm.pid()).says("its heap is full");
        toggle(&mut jvm, "free");
        attach(&jvm);
        jvm.quit();
    }
}

#[test]
fn a_jvm_with_reduced_signals_is_never_signalled() {
    for jdk in Jdk::each(&[8, 25]) {
        let mut shop = jdk.workload("Shop").flag("-Xrs").start();
        assert_eq!(checkouts(shop.trace_round(&CHECKOUTS)), 1000, "{jdk}");
        fs::remove_file(format!("/tmp/.java_pid{}", shop.pid())).unwrap();
        refused(shop.pid()).says("was deleted");
        assert_undisturbed(shop);
    }
}

#[test]
fn disabled_attaching_is_noticed_however_it_was_set() {
    const DISABLE: &str = "-XX:+DisableAttachMechanism";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("options"), format!("# no tools\n\"{DISABLE}\"\n")).unwrap();
    let shop = Jdk::any().workload("Shop");
    let uncounted = || shop.clone().flag("-XX:-UsePerfData");
    let jvms = [
        shop.clone().flag(DISABLE).start(),
        uncounted().flag(DISABLE).start(),
        Jvm::start(uncounted().flag("@options").command().current_dir(&folder)),
        Jvm::start(uncounted().command().env("JAVA_TOOL_OPTIONS", DISABLE)),
    ];
    for jvm in jvms {
        refused(jvm.pid()).says(DISABLE).says("-agentpath:$(jscript agent-path)");
        assert_undisturbed(jvm);
    }
}

#[test]
fn where_loading_is_off_a_preloaded_agent_works_and_is_silent() {
    let Some(jdk) = Jdk::find(25) else { return };
    let shop = jdk.workload("Shop").flag("-XX:-EnableDynamicAgentLoading").start();
    refused(shop.pid())
        .says("-XX:-EnableDynamicAgentLoading")
        .says("-agentpath:$(jscript agent-path)");
    assert_undisturbed(shop);

    for (version, flag) in
        [(8, "-XX:+DisableAttachMechanism"), (25, "-XX:-EnableDynamicAgentLoading")]
    {
        let Some(jdk) = Jdk::find(version) else { continue };
        let mut shop = jdk.workload("Shop").flag(flag).flag(preload()).start();
        for _ in 0..2 {
            assert_eq!(checkouts(shop.trace_round(&CHECKOUTS)), 1000, "{jdk}");
        }
        let Finished { stdout, stderr, .. } = shop.quit();
        assert_eq!((stdout.lines().count(), stderr.as_str()), (3, ""), "{stdout}");
    }
}

#[test]
fn a_pid_that_is_not_a_running_jvm_is_refused_and_survives() {
    let mut cat = Process::spawn(&mut Command::new("cat"));
    let pid = cat.pid();
    refused(pid).says("it is not a JVM (it is `cat`)");
    cat.send("alive");
    assert_eq!(cat.wait().success().stdout, "alive\n");
    refused(i32::MAX.unsigned_abs()).says("no such process");

    let mut shop = Jdk::any().workload("Shop").start();
    let pid = shop.pid();
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let mut ids =
        threads.map(|entry| entry.unwrap().file_name().to_str().unwrap().parse::<u32>().unwrap());
    refused(ids.find(|&id| id != pid).unwrap()).says(&format!("a thread of process {pid}"));

    shop.process.signal(Signal::STOP);
    wait_until("it stops", || {
        fs::read_to_string(format!("/proc/{pid}/status")).unwrap().contains("T (stopped)")
    });
    refused(pid).says("it is stopped");
    shop.process.signal(Signal::CONT);
    assert_undisturbed(shop);
}

/// No such JVM can be installed here, so a program that maps a `libjvm.so` stands in. SIGQUIT would kill it.
#[test]
fn musl_and_another_architecture_are_refused_before_any_signal() {
    const STAND_IN: &str = "#include <fcntl.h>\n#include <sys/mman.h>\n#include <unistd.h>\n\
        int main(void) { char c; mmap(0, 20, PROT_READ, MAP_PRIVATE, open(\"libjvm.so\", O_RDONLY), 0);\n\
        return write(1, \"ready \\n\", 7) != 7 || read(0, &c, 1) != 0; }\n";
    const ELF_FOR_S390: &[u8] = b"\x7fELF\x02\x02\x01\0\0\0\0\0\0\0\0\0\0\x03\0\x16";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.c"), STAND_IN).unwrap();
    fs::write(folder.path().join("libjvm.so"), ELF_FOR_S390).unwrap();
    for (compiler, cause) in
        [("musl-gcc", "it runs on musl"), ("cc", "another architecture (ELF machine 22")]
    {
        let Some(compiler) = tool(compiler) else { continue };
        Process::spawn(
            Command::new(compiler).args(["-Wall", "-Werror", "main.c"]).current_dir(&folder),
        )
        .wait()
        .success();
        let stand_in = Jvm::start(Command::new(folder.path().join("a.out")).current_dir(&folder));
        refused(stand_in.pid()).says(cause);
        stand_in.quit();
    }
}

/// This build's agent needs the glibc of this machine. `tests/packages.rs` traces the same JVM with a packaged one.
#[test]
fn a_jvm_on_an_older_glibc_is_refused_before_any_signal() {
    let scratch = tempfile::tempdir().unwrap();
    let Some(mut java) = Jdk::java_on_old_glibc(scratch.path()) else { return };
    let shop = Jvm::start(java.arg("-cp").arg(Classes::of("work").class_path()).arg("work.Shop"));
    refused(shop.pid()).says("its glibc is too old").says("packaged");
    assert!(!fs::exists(format!("/tmp/.java_pid{}", shop.pid())).unwrap());
    assert_undisturbed(shop);
}

#[test]
fn ps_lists_jvms_without_disturbing_them() {
    for (version, counters, shown) in [(8, "+", "1.8.0"), (25, "-", "25")] {
        let Some(jdk) = Jdk::find(version) else { continue };
        let shop = jdk
            .workload("Shop")
            .flag(format!("-XX:{counters}UsePerfData"))
            .arg("a\x1b[2J\nb")
            .start();
        let listing = jscript(&["ps"]).success().stdout;
        let mut rows = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        assert_eq!(rows.next().unwrap(), ["PID", "USER", "JAVA", "COMMAND"]);
        let row = rows.find(|row| row[0] == shop.pid().to_string()).expect("the JVM is listed");
        assert!(row[2].starts_with(shown) && row[3] == "work.Shop" && row[5] == "b", "{row:?}");
        assert!(!listing.contains('\x1b'));
        assert!(!fs::exists(format!("/tmp/.java_pid{}", shop.pid())).unwrap());
    }
}
