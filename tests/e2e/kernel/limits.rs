//! What the kernel probes need, what they drop and what they leave behind.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use jscript_harness::{Jdk, Process, Signal, Trace, binary, is_root, tool, wait_until};

#[test]
fn without_privilege_or_btf_the_error_names_it_and_all_else_works() {
    if !is_root() {
        return;
    }
    let without_btf = r#"mount -t tmpfs none /sys/kernel/btf; exec "$@""#;
    let hindrances: [(&[&str], &str); 2] = [
        (&["setpriv", "--bounding-set=-bpf,-perfmon,-sys_admin"], "need root"),
        (&["unshare", "--mount", "sh", "-ec", without_btf, "sh"], "CONFIG_DEBUG_INFO_BTF"),
    ];
    let mut shop = Jdk::any().workload("Shop").start();
    let pid = shop.pid().to_string();
    for (wrapper, message) in hindrances {
        let run = |script: &[&str]| {
            let mut command = Command::new(wrapper[0]);
            command.args(&wrapper[1..]).arg(binary()).arg("run").args(script);
            command.args(["--format=json", "--pid", &pid]);
            command
        };
        Process::spawn(&mut run(&["-e", "off-cpu { @ = count(); }"])).wait().code(1).says(message);
        let trace = Trace::start(&mut run(&["-e", r#"method-entry("audit") { @ = count(); }"#]));
        shop.round();
        assert_eq!(trace.stop().exact().aggregation("").total(), 1010);
    }
}

#[test]
fn events_that_find_the_ring_full_are_counted() {
    const WRITES: i64 = 250_000;
    if !is_root() {
        return;
    }
    let mut flood = Jdk::any().target("kernel.Flood").arg(WRITES).arg("/dev/null").start();
    let mut trace = flood.trace(&["-e", r#"syscall("write") /within("pour")/ { @ = count(); }"#]);
    trace.process.signal(Signal::STOP);
    flood.round();
    trace.process.signal(Signal::CONT);
    let report = trace.stop();
    let dropped = report.summary["dropped"].as_i64().unwrap();
    assert!(dropped > 0 && report.stderr.contains("the kernel is dropping events"));
    assert_eq!(report.aggregation("").total() + dropped, WRITES);
}

#[test]
fn no_program_outlives_a_killed_host() {
    let Some(bpftool) = tool("bpftool").filter(|_| is_root()) else { return };
    let mut journal = Jdk::any().target("kernel.Journal").start();
    let script = r#"syscall("write"), off-cpu(1ms) { @[path("commit")] = count(); }"#;
    let mut trace = journal.trace(&["-e", script]);
    let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", trace.process.pid())).unwrap();
    let infos: String =
        descriptors.filter_map(|it| fs::read_to_string(it.ok()?.path()).ok()).collect();
    let programs: BTreeSet<_> =
        infos.lines().filter_map(|line| Some(line.strip_prefix("prog_id:")?.trim())).collect();
    let is_loaded = |id: &&str| {
        Process::spawn(Command::new(&bpftool).args(["prog", "show", "id", id]))
            .wait()
            .status
            .success()
    };
    assert_eq!(programs.iter().copied().filter(is_loaded).count(), 3);
    trace.process.signal(Signal::KILL);
    wait_until("the programs are unloaded", || !programs.iter().any(is_loaded));
    journal.round();
    journal.quit();
}
