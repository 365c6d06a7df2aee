//! Killed processes, full disks, and files that are cut, damaged or of another kind.

use std::process::Command;

use jscript_harness::{Jdk, Process, Signal, Trace, is_root, jscript, wait_until};

use super::{COUNT_QUERIES, Stored, orders};

fn chunk_starts(bytes: &[u8]) -> Vec<usize> {
    let next =
        |&at: &usize| Some(at + u64::from_be_bytes(*bytes[at + 8..].first_chunk()?) as usize);
    std::iter::successors(Some(0), |at| next(at).filter(|&next| next < bytes.len())).collect()
}

fn the_jdk_reads(stored: &Stored) -> String {
    Process::spawn(Jdk::any().command("jfr").args(["summary", &stored.path]))
        .wait()
        .success()
        .stdout
}

#[test]
fn a_recording_outlives_its_target_and_its_recorder() {
    let (mut jvm, stored) = (orders(10, 3).start(), Stored::named("run.jfr"));
    let mut recorder = stored.record(&jvm, &["calltree"]);
    jvm.round();
    wait_until("the round is on disk", || stored.queries() == 30);
    recorder.process.signal(Signal::KILL);
    recorder.process.wait();
    stored.try_run(&["calltree"]).success().says("was not closed");
    assert!(the_jdk_reads(&stored).contains("jscript.Call") && stored.queries() == 30);

    let recorder = stored.record(&jvm, &["calltree"]);
    assert_eq!(stored.queries(), 30, "the old file stays until there are events");
    jvm.round();
    jvm.round();
    jvm.process.signal(Signal::KILL);
    recorder.process.wait().success();
    assert_eq!(stored.queries(), 60);
}

#[test]
fn a_launch_that_fails_leaves_the_old_recording() {
    let stored = Stored::holding(b"an earlier one");
    let java = Jdk::any().program("java").display().to_string();
    jscript(&["record", "calltree", "classes=a.*", "-o", &stored.path, "--", &java, "a.Missing"])
        .code(1)
        .says("left as it was");
    assert_eq!(stored.bytes(), b"an earlier one");

    let mut command = Trace::jscript();
    let launched = command
        .args(["record", "calltree", "-o", &stored.path, "--"])
        .args(orders(2, 2).command_line());
    let mut recorder = Trace::start(launched);
    recorder.process.send("go");
    recorder.process.wait().success();
    assert_eq!(stored.queries(), 4);
}

#[test]
fn a_full_disk_ends_the_recording_and_leaves_it_whole() {
    if !is_root() {
        return;
    }
    let (mut jvm, kept, full) =
        (orders(1, 3000).start(), Stored::named("kept.jfr"), Stored::named("run.jfr"));
    let record = full.command(&jvm, &["calltree"]);
    let mut shell = Command::new("unshare");
    let on_small_disk = r#"to=$1; file=$2; shift 2; mount -t tmpfs -o size=64k tmpfs "${file%/*}"
        "$@"; status=$?; cp "$file" "$to"; exit $status"#;
    shell.args(["--mount", "sh", "-c", on_small_disk, "sh", &kept.path, &full.path]);
    let mut recorder = Trace::start(shell.arg(record.get_program()).args(record.get_args()));
    let inside = format!("/proc/{}/root{}", recorder.process.pid(), full.path);
    jvm.round();
    wait_until("a round is on disk", || {
        std::fs::metadata(&inside).is_ok_and(|it| it.len() > 30_000)
    });
    wait_until("the disk is full", || {
        jvm.round();
        !recorder.process.is_running()
    });
    recorder.process.wait().code(1).says("No space left on device").says("it is whole up to there");
    let report = kept.run(&["-e", COUNT_QUERIES]);
    assert!(report.summary["damaged"].is_null() && report.aggregation("").total() >= 2000);
    the_jdk_reads(&kept);
}

#[test]
fn a_cut_or_damaged_file_gives_its_whole_chunks_and_names_the_rest() {
    let (mut jvm, stored) = (orders(10, 3).start(), Stored::named("run.jfr"));
    let recorder = stored.record(&jvm, &["calltree"]);
    let mut ends = Vec::new();
    for round in 1..=3 {
        jvm.round();
        wait_until("the round is on disk", || stored.queries() == 30 * round);
        ends.push(stored.bytes().len());
    }
    recorder.interrupt().success();
    let whole = stored.bytes();
    let queries = |bytes: &[u8], cause: &str| {
        let finished = Stored::holding(bytes).try_run(&["-e", COUNT_QUERIES]).success().says(cause);
        let report = jscript_harness::Report::from(finished.says("cannot be read"));
        (report.aggregation("").total(), report.summary["damaged"].as_u64().unwrap() as usize)
    };
    assert_eq!(queries(&whole[..ends[1] + 100], "the file is cut short"), (60, 100));
    let without = |bytes: std::ops::Range<usize>| {
        Stored::holding(&[&whole[..bytes.start], &whole[bytes.end..]].concat())
    };
    let starts = chunk_starts(&whole);
    let second = ends[0]..*starts.iter().find(|&&start| start > ends[0]).unwrap();
    let (left, mut flipped) = (without(second.clone()).queries(), whole.clone());
    assert!((60..90).contains(&left));
    flipped[second.start + 900] ^= 1;
    assert_eq!(queries(&flipped, "checksum"), (left, second.len()));
    assert_eq!(queries(&[b"junk", &whole[..]].concat(), "do not start as a chunk does"), (90, 4));

    for (bytes, cause) in [
        (&b""[..], "it is empty"),
        (b"{\"type\":\"summary\"}", "it is not a JFR recording"),
        (b"\x1f\x8b\x08\0", "compressed with gzip"),
        (b"FLR\0\0\0\0\x09 and so on", "version 0 of JFR's format"),
        (&whole[..100], "no part of it is whole"),
    ] {
        Stored::holding(bytes).try_run(&["calltree"]).code(1).says(cause);
    }
    Stored::named("missing.jfr").try_run(&["calltree"]).code(1).says("No such file");
}
