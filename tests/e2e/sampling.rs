//! `sample`, live and from thread dumps, and the scripts on it.

use jscript_harness::{Counts, Jdk, Jvm, Report, Trace, jscript, repository};

const BURNING: [&str; 3] =
    ["work.Stuck.burnCpu", "work.Stuck.handleRequest", "work.Stuck.renderReport"];
const DEADLOCK: [&str; 3] = [
    "Deadlock: transfer-ab -> transfer-ba -> transfer-ab",
    "transfer-ab waits in work.Stuck.debitThenCredit for a work.Stuck$CreditLock that transfer-ba holds",
    "transfer-ba waits in work.Stuck.creditThenDebit for a work.Stuck$DebitLock that transfer-ab holds",
];
/// What every dialect and every JDK must tell of Stuck's threads.
const FACTS: &str = r#"
    let rounds = 0;
    sample(20ms) /matches(thread_name, "*-1") || matches(thread_name, "*-ab")/ {
        let own = stack().filter(|frame| frame.starts_with("work.") && !frame.contains("$$"));
        @facts[thread_name, state, lock, owner, deadlocked, own] = count();
        if thread_name == "transfer-ab" { rounds += 1; }
        if rounds == 3 { exit(); }
    }"#;

/// Added to a bundled script, says when it has seen three rounds of samples.
const ENOUGH: &str = r#"
    let rounds = 0;
    sample(every) /thread_name == "main"/ { rounds += 1; if rounds == 3 { print("enough"); } }"#;

fn assert_facts(report: Report) {
    let mut facts: Vec<_> =
        report.exact().aggregation("facts").rows.into_iter().map(|row| row.key).collect();
    facts.sort_by_key(|key| key[0].to_string());
    let expected = serde_json::json!([
        ["http-exec-1", "RUNNABLE", null, null, false, [BURNING[1], BURNING[2], BURNING[0]]],
        ["idle-1", "WAITING", "work.Stuck$JobQueue", null, false, ["work.Stuck.awaitJob"]],
        [
            "transfer-ab",
            "BLOCKED",
            "work.Stuck$CreditLock",
            "transfer-ba",
            true,
            ["work.Stuck.debitThenCredit"]
        ],
    ]);
    assert_eq!(serde_json::json!(facts), expected);
}

fn assert_cloud(report: Report) {
    let words = report.aggregation("words");
    let top: Vec<_> = words.rows.iter().take(3).map(|row| row.label()).collect();
    assert_eq!(top, BURNING);
    let counts = words.counts();
    assert_eq!(counts[BURNING[0]], 4 * counts["work.Stuck.debitThenCredit"]);
    assert!(
        !counts.keys().any(|word| word.contains("Object.wait") || word.contains("Thread.run")),
        "{counts:?}"
    );
    DEADLOCK.iter().for_each(|line| assert!(report.stderr.contains(line), "{}", report.stderr));
    report.exact();
}

fn on_dumps(script: &[&str], path: &std::path::Path) -> Report {
    Trace::start(Trace::command(script).args(["--format", "json", "--dumps"]).arg(path)).wait()
}

fn stuck(jdk: &Jdk) -> Jvm {
    let mut stuck = jdk.workload("Stuck").start();
    stuck.round();
    stuck
}

#[test]
fn stuck_looks_the_same_live_and_in_its_dumps_on_every_jdk() {
    for jdk in Jdk::all() {
        let mut stuck = stuck(&jdk);
        let live = stuck.trace(&["-e", FACTS]).wait();
        let dump = jdk.command("jstack").arg(stuck.pid().to_string()).output().unwrap().stdout;
        stuck.round();
        drop(stuck);

        assert_facts(live);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, dump.repeat(2)).unwrap();
        assert_facts(on_dumps(&["-e", FACTS], file.path()));
        assert_cloud(on_dumps(&["wordcloud"], file.path()));
    }
}

#[test]
fn the_scripts_show_the_burning_threads_and_name_the_deadlock() {
    let stuck = stuck(&Jdk::any());
    let after_rounds = |script: &str, params: &[&str]| {
        let text = jscript(&["show", script]).success().stdout + ENOUGH;
        let mut trace = stuck.trace(&[&["-e", &text, "every=20ms"], params].concat());
        trace.process.await_stdout("enough");
        trace.stop()
    };
    assert_cloud(after_rounds("wordcloud", &[]));

    let flame = after_rounds("flame", &["wall=true"]).exact().aggregation("stacks");
    assert_eq!(flame.rows[0].path(), [BURNING[1], BURNING[2], BURNING[0]]);

    let mut threads = stuck.trace_as_given(&["threads", "every=200ms"]);
    threads.process.await_stdout(DEADLOCK[2]);
    let screen = threads.interrupt().success().stdout;
    let row = |name| {
        screen
            .lines()
            .rfind(|line| line.contains(name) && !line.contains("waits in") && !line.contains("->"))
            .unwrap()
    };
    assert!(
        row("http-exec-4").contains("s  RUNNABLE") && row("http-exec-4").contains(BURNING[0]),
        "{screen}"
    );
    assert!(row("debitThenCredit").contains("s  DEADLOCKED"), "{screen}");
}

#[test]
fn a_cpu_threshold_samples_only_while_the_load_lasts() {
    // Low, because other tests leave the spinner only a part of a core.
    let script = r#"
        let samples = 0;
        let quiet = 0;
        sample(10ms) /process_cpu() > 8/ { samples += 1; if thread_name == "spinner" { print("spinning"); } }
        tick(50ms) { quiet = if samples == 0 { quiet + 1 } else { 0 }; samples = 0; if quiet == 10 { print("quiet"); } }"#;
    let mut burst = Jdk::any().target("sampling.Burst").start();
    let mut trace = burst.trace(&["-e", script]);
    trace.process.await_stdout("quiet");
    burst.round();
    trace.process.await_stdout("spinning");
    burst.round();
    trace.process.await_stdout("quiet");
    trace.stop().exact();
}

#[test]
fn a_carrier_shows_its_virtual_threads_frames() {
    for jdk in Jdk::each(&[21, 25]) {
        let mut burst = jdk.target("sampling.Burst").arg("virtual").start();
        burst.round();
        let script = r#"sample(10ms) /state == "RUNNABLE" && matches(thread_name, "ForkJoin*")/ { @[stack()] = count(); exit(); }"#;
        let stacks = burst.trace(&["-e", script]).wait().exact().aggregation("");
        let stack = stacks.rows[0].path();
        assert_eq!(
            (stack[0], stack[stack.len() - 1]),
            ("java.util.concurrent.ForkJoinWorkerThread.run", "sampling.Burst.spin")
        );
    }
}

#[test]
fn a_thread_has_one_self_for_its_samples_and_its_calls() {
    let script = r#"
        self.calls = 0;
        method-entry("work.Shop.round") { self.calls += 1; }
        sample(10ms) /self.calls == 1/ { @[thread_name] = count(); exit(); }"#;
    let mut shop = Jdk::any().workload("Shop").start();
    let trace = shop.trace(&["-e", script]);
    shop.round();
    assert_eq!(trace.wait().aggregation("").counts(), Counts::from([("main".into(), 1)]));
}

fn dump_at(clock: &str, cpu_ms: u32, age_s: u32) -> String {
    format!(
        "2025-03-04 {clock}\nFull thread dump\n\n\"a\" #7 prio=5 cpu={cpu_ms}.00ms elapsed={age_s}.00s tid=0x1 nid=0x2 runnable\n\
         \tat a.B.inner(B.java:1)\n\tat a.B.outer(B.java:2)\n\nJNI global refs: 1\n"
    )
}

#[test]
fn dumps_from_standard_input_keep_their_own_time() {
    let script = r#"
        sample(10ms), sample(1s) { print(`${walltime} ${ts} ${tid} ${cpu_time} ${process_cpu()} ${stack(1)}`); }
        tick(2s) { print("tick"); }"#;
    let mut trace =
        Trace::start(&mut Trace::command(&["-e", script, "--format", "json", "--dumps", "-"]));
    trace.process.send(&[dump_at("10:20:30", 500, 10), dump_at("10:20:35", 4500, 15)].concat());
    let report = trace.wait().exact();
    let expected = [
        r#"2025-03-04 10:20:30 0 7 500000000 5.0 ["a.B.inner"]"#,
        "tick",
        r#"2025-03-04 10:20:35 5000000000 7 4000000000 80.0 ["a.B.inner"]"#,
    ];
    assert_eq!(report.prints(), expected);
}

#[test]
fn ctrl_c_gives_the_dumps_that_a_pipe_has_brought_so_far() {
    let script = "sample(1s) { print(tid); @[tid] = count(); }";
    let mut trace =
        Trace::start(&mut Trace::command(&["-e", script, "--format", "json", "--dumps", "-"]));
    trace.process.send(&(dump_at("10:20:30", 1, 1) + "Full thread dump"));
    trace.process.await_stdout("print");
    assert_eq!(trace.stop().aggregation("").total(), 1);
}

#[test]
fn a_wrong_file_is_an_error_and_a_cut_one_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let run =
        |script, dumps: &str| jscript(&["run", script, "-o", &path("out.txt"), "--dumps", dumps]);
    std::fs::write(path("out.txt"), "old").unwrap();
    run("wordcloud", &path("missing")).code(1).says("cannot read");
    run("wordcloud", repository().join("Cargo.toml").to_str().unwrap())
        .code(1)
        .says("no thread dump in");
    run("locks", &path("missing")).code(2).says("needs a live JVM");
    assert_eq!(std::fs::read_to_string(path("out.txt")).unwrap(), "old");

    let dumps = dump_at("10:20:30", 1, 1).repeat(2);
    std::fs::write(path("cut"), &dumps[..dumps.rfind("outer").unwrap()]).unwrap();
    run("wordcloud", &path("cut")).success().says("is cut short");
    assert_eq!(std::fs::read_to_string(path("out.txt")).unwrap(), "a.B.inner:1\na.B.outer:1\n");
}

fn awkward(name: &str) -> std::path::PathBuf {
    repository().join("runtime/dumps/tests/awkward").join(name)
}

#[test]
fn each_jvms_cpu_time_is_counted_once_in_any_order() {
    let script = ["-e", "sample(1s) { print(cpu_time / 1s); }"];
    assert_eq!(on_dumps(&script, &awkward("two-jvms")).exact().prints(), ["40", "50"]);

    let of_other = |dump: String| dump.replace("tid=0x1", "tid=0x9");
    let dumps = [
        (dump_at("10:20:30", 1000, 10), "1"),
        (of_other(dump_at("10:20:31", 20_000, 50)), "20"),
        (dump_at("10:20:40", 5000, 20), "4"),
        (of_other(dump_at("10:20:41", 23_000, 60)), "3"),
        // Out of order; then in order; then restarted, at the same address.
        (dump_at("10:20:35", 2000, 15), "0"),
        (dump_at("10:20:45", 7000, 25), "2"),
        (dump_at("10:20:59", 6000, 9), "6"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, dumps.iter().map(|(dump, _)| &**dump).collect::<String>()).unwrap();
    assert_eq!(on_dumps(&script, file.path()).exact().prints(), dumps.map(|(_, seconds)| seconds));
}

#[test]
fn a_request_whose_stack_was_cut_is_not_taken_for_idle() {
    let request = std::fs::read_to_string(awkward("cut-at-eight.txt")).unwrap();
    let worker = request.replace("Id=14", "Id=15").replace("shop.", "java.util.concurrent.");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, request + &worker).unwrap();

    let cloud = on_dumps(&["wordcloud"], file.path());
    for said in ["the dumps cut 2 stacks short", "Left out: 1 of idle threads"] {
        assert!(cloud.stderr.contains(said), "{}", cloud.stderr);
    }
    let words = cloud.exact().aggregation("words");
    assert_eq!((words.total(), words.counts()["shop.Pool.borrowConnection"]), (8, 1));
    let stacks = on_dumps(&["flame"], file.path()).exact().aggregation("stacks");
    assert_eq!(stacks.rows[0].path()[..2], ["(truncated)", "shop.Orders.list"]);
}
