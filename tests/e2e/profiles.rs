//! `cpu-sample` and `flame`: where running threads really are.

use std::fs;

use jscript_harness::{Aggregation, Jdk, Jvm, Launch, Signal, async_profiler, jscript, repository};

const DIVIDE: &str = "sampling.Burner.divide";

fn burner(jdk: &Jdk, kinds: &[&str]) -> Launch {
    kinds.iter().fold(jdk.target("sampling.Burner"), Launch::arg)
}

/// The samples whose stacks have frames that end in each of these.
fn samples(stacks: &Aggregation, wanted: &[&str]) -> i64 {
    let has_all =
        |path: Vec<&str>| wanted.iter().all(|end| path.iter().any(|it| it.ends_with(end)));
    stacks.rows.iter().filter(|row| has_all(row.path())).map(|row| row.count()).sum()
}

#[track_caller]
fn assert_divide_is_on_top(stacks: &Aggregation) {
    let (all, inlined) = (samples(stacks, &[".crunch"]), samples(stacks, &[".crunch", DIVIDE]));
    assert!(all >= 10 && inlined * 10 >= all * 8, "{inlined} of {all}: {:#?}", stacks.counts());
}

/// In milliseconds, as the kernel counts it.
fn cpu_time(jvm: &Jvm) -> i64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", jvm.pid())).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(11).take(2).map(|ticks| 10 * ticks.parse::<i64>().unwrap()).sum()
}

fn line_of(code: &str) -> usize {
    let source = fs::read_to_string(repository().join("tests/java/sampling/Burner.java")).unwrap();
    source.lines().position(|line| line.contains(code)).unwrap() + 1
}

#[test]
fn flame_shows_the_inlined_method_and_all_other_cpu_time_on_every_jdk() {
    for jdk in Jdk::each(&[8, 11, 17, 21, 22, 23, 24, 25]) {
        let kinds = ["java", "native", "kernel", "collector", "threads"];
        let mut jvm = burner(&jdk, &kinds).start();
        let before = cpu_time(&jvm);
        let trace = jvm.trace(&["flame", "every=1ms", "lines=true"]);
        let began = cpu_time(&jvm);
        jvm.round();
        let least = cpu_time(&jvm) - began;
        let report = trace.stop().exact();
        let most = cpu_time(&jvm) - before;

        let stacks = report.aggregation("stacks");
        let context = format!("{jdk}: {:#?}", stacks.counts());
        assert_divide_is_on_top(&stacks);
        assert_eq!(
            samples(&stacks, &[".crunch"]),
            samples(&stacks, &[".crunch", ".main"]) + samples(&stacks, &[".crunch", "$use$0"]),
            "{context}"
        );
        assert_eq!(samples(&stacks, &[".awaitReply"]), 0, "{context}");
        for wanted in [
            &["Deflater.deflate", "(native)"][..],
            &["FileInputStream.readBytes", "(kernel)"],
            &["(collector)"],
            &["(compiler)"],
        ] {
            assert!(samples(&stacks, wanted) > 0, "no {wanted:?} on {context}");
        }
        assert!(samples(&stacks, &["(unreadable)"]) * 50 <= stacks.total(), "{context}");
        // The kernel's figures are in steps of 10 ms, and each brief thread's count is rounded at random.
        assert!(
            (least - 60..most + 60).contains(&stacks.total()),
            "{least} to {most} ms on {context}"
        );

        let lines = report.aggregation("lines").counts();
        let in_divide = lines[&format!("{DIVIDE}, {}", line_of("return 7 /"))];
        assert_eq!(in_divide, samples(&stacks, &[DIVIDE]), "{jdk}: {lines:#?}");
    }
}

#[test]
fn interpreted_and_deep_stacks_are_read_too() {
    let mut jvm = burner(&Jdk::any(), &["deep"]).flag("-Xint").flag("-XX:+UseSerialGC").start();
    let script = r#"cpu-sample(1ms) /name == "sampling.Burner.divide"/ { @[stack()] = count(); @own[frame("*.batch")] = count(); }"#;
    let report = jvm.trace_round(&["-e", script]).exact();
    let [row] = &report.aggregation("").rows[..] else { panic!("one stack: {:?}", report.lines) };
    let path = row.path();
    assert_eq!((path.len(), path[0], path[1]), (1025, "(more frames)", "sampling.Burner.descend"));
    assert_eq!(path[1022..], ["sampling.Burner.crunch", "sampling.Burner.batch", DIVIDE]);
    let caller = format!("sampling.Burner.batch:{}", line_of("x = divide(x)"));
    assert_eq!(report.aggregation("own").counts(), [(caller, row.count())].into());
}

#[test]
fn a_sample_has_the_context_and_the_self_of_its_own_moment() {
    let script = r#"
        self.customer = "";
        method-entry("Burner.checkout") { self.customer = args[0]; }
        method-return("Burner.checkout") { self.customer = ""; }
        cpu-sample(1ms) /name == "sampling.Burner.divide"/ {
            @[frame("Burner.for*, Burner.browse"), within("Burner.checkout"), path(), self.customer] = count();
            @threads[thread_name] = count();
        }"#;
    let runs = [
        (17, "requests", "main", &[][..]),
        (11, "requests", "main", &["--no-pushdown"]),
        (21, "virtual", "", &[]),
        (25, "virtual", "", &[]),
    ];
    for (version, kind, thread, options) in runs {
        let Some(jdk) = Jdk::find(version) else { continue };
        let mut jvm = burner(&jdk, &[kind]).start();
        let report = jvm.trace_round(&[&["-e", script], options].concat()).exact();
        let mut keys: Vec<_> = report.aggregation("").rows.into_iter().map(|row| row.key).collect();
        keys.sort_by_key(|key| key[0].to_string());
        let at = |method: &str| {
            format!("sampling.Burner.{method}:{}", line_of(&format!("void {method}(")) + 1)
        };
        let checkout = ["sampling.Burner.checkout"];
        let expected = serde_json::json!([
            [at("browse"), false, [], ""],
            [at("forAnn"), true, checkout, "Ann of the long name, which is no inline text"],
            [at("forBob"), true, checkout, "Bob"],
        ]);
        assert_eq!(serde_json::json!(keys), expected, "{jdk}");
        assert_eq!(Vec::from_iter(report.aggregation("threads").counts().into_keys()), [thread]);
    }
}

#[test]
fn a_signal_that_comes_after_the_trace_is_harmless_and_no_timer_is_left() {
    let mut jvm = burner(&Jdk::any(), &["java"]).start();
    let proc = |jvm: &Jvm, file| fs::read_to_string(format!("/proc/{}/{file}", jvm.pid())).unwrap();
    let handled = |jvm: &Jvm| {
        let status = proc(jvm, "status");
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap()
    };
    let before = handled(&jvm);
    for _ in 0..2 {
        assert_divide_is_on_top(&jvm.trace_round(&["flame"]).exact().aggregation("stacks"));
    }
    let added = handled(&jvm) & !before;
    let signal = added.trailing_zeros() + 1;
    assert!(added.is_power_of_two() && signal > 34, "one real-time signal, not {added:x}");
    assert_eq!(proc(&jvm, "timers"), "");
    jvm.begin_round();
    for value in ["0", "1", "123456"] {
        let mut kill = std::process::Command::new("/bin/kill");
        kill.args([&format!("-{signal}"), "-q", value, &jvm.pid().to_string()]);
        assert!(kill.status().unwrap().success());
    }
    jvm.finish_round();

    let mut killed = jvm.trace(&["flame", "every=1ms"]);
    killed.process.signal(Signal::KILL);
    jvm.round();
    jvm.quit();
}

#[test]
fn it_works_beside_async_profiler_jfr_and_itself() {
    let folder = tempfile::tempdir().unwrap();
    let [theirs, recording] = ["theirs.txt", "recording.jfr"].map(|it| folder.path().join(it));
    let agent = format!(
        "-agentpath:{}=start,event=itimer,collapsed,file={}",
        async_profiler().display(),
        theirs.display()
    );
    let jdk = Jdk::any();
    let jfr = format!("-XX:StartFlightRecording=settings=profile,filename={}", recording.display());
    let mut jvm = burner(&jdk, &["java"]).flag(agent).flag(jfr).start();
    let other = jvm.trace(&["flame", "every=3ms"]);
    assert_divide_is_on_top(
        &jvm.trace_round(&["flame", "every=1ms"]).exact().aggregation("stacks"),
    );
    assert_divide_is_on_top(&other.stop().exact().aggregation("stacks"));
    jvm.quit();
    assert!(fs::read_to_string(theirs).unwrap().contains("Burner.divide"));
    let printed =
        jdk.command("jfr").args(["print", "--events", "ExecutionSample"]).arg(recording).output();
    assert!(String::from_utf8_lossy(&printed.unwrap().stdout).contains("Burner.batch"));
}

#[test]
fn wordcloud_has_true_top_frames_and_keeps_to_its_root() {
    for (version, kind) in [(8, "requests"), (17, "requests"), (25, "virtual")] {
        let Some(jdk) = Jdk::find(version) else { continue };
        let mut jvm = burner(&jdk, &[kind, kind]).start();
        let report = jvm.trace_round(&["wordcloud", "every=2ms", "root=Burner.checkout"]).exact();
        let words = report.aggregation("words").counts();
        let count =
            |method: &str| words.get(&format!("sampling.Burner.{method}")).copied().unwrap_or(0);
        assert!(
            count("divide") >= 5 && count("divide") * 10 >= count("crunch") * 7,
            "{jdk}: {words:#?}"
        );
        // A thread that was not running Java code is looked at a moment after its stack.
        assert!(count("browse") * 10 <= count("checkout"), "{jdk}: {words:#?}");
        assert!(
            count("awaitReply") == 0 && count("serve") >= count("checkout"),
            "{jdk}: {words:#?}"
        );
    }
}

#[test]
fn code_that_was_compiled_before_the_trace_is_named_and_no_sample_pauses_the_jvm() {
    const ROUGH: &str = "which was compiled before the trace";
    let log = tempfile::NamedTempFile::new().unwrap();
    let warm = |flags: &[&str]| {
        let launch = burner(&Jdk::any(), &["java"]).flag("-Xbatch");
        let mut jvm = flags.iter().copied().fold(launch, Launch::flag).start();
        jvm.round();
        jvm.trace_round(&["flame", "every=1ms"]).exact()
    };
    let late = warm(&[&format!("-Xlog:safepoint:file={}", log.path().display())]);
    assert!(
        late.stderr.contains("fell in sampling.Burner.") && late.stderr.contains(ROUGH),
        "{}",
        late.stderr
    );
    let pauses = fs::read_to_string(log.path()).unwrap();
    assert!(pauses.lines().count() < 10, "{pauses}");

    let prepared = warm(&["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]);
    assert!(!prepared.stderr.contains(ROUGH), "{}", prepared.stderr);
    assert_divide_is_on_top(&prepared.aggregation("stacks"));
}

#[test]
fn a_newer_jdk_is_refused_with_the_cure() {
    let Some(jdk) = Jdk::newer() else { return };
    let mut jvm = burner(&jdk, &["java"]).start();
    jscript(&["run", "flame", "--pid", &jvm.pid().to_string()])
        .code(1)
        .says("`flame wall=true` can");
    let report = jvm.trace_round(&["flame", "wall=true", "every=5ms"]).exact();
    assert!(samples(&report.aggregation("stacks"), &[".crunch"]) > 0);
    assert!(report.stderr.contains("at its next safepoint"), "{}", report.stderr);
}

#[test]
fn a_root_takes_in_the_work_that_it_hands_off_and_no_other() {
    for jdk in Jdk::each(&[8, 25]) {
        let mut jvm = burner(&jdk, &["pool"]).start();
        let paths = jvm.trace(&["-e", r#"cpu-sample(1ms) /frame("Burner.forAnn") != ()/ { @[path("Burner.handOff")] = count(); }"#]);
        let report = jvm.trace_round(&["flame", "every=1ms", "root=Burner.handOff"]).exact();
        let stacks = report.aggregation("stacks");
        let found = (samples(&stacks, &[".forAnn"]) >= 10, samples(&stacks, &[".browse"]));
        assert_eq!(found, (true, 0), "{jdk}: {:#?}", stacks.counts());
        let paths = paths.stop().exact().aggregation("");
        assert_eq!(
            Vec::from_iter(paths.rows.iter().map(|row| row.path()[0])),
            ["sampling.Burner.handOff"]
        );
    }
}
