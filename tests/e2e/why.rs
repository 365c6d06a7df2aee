//! `why`, `:hot` and `:entry`, on programs with faults that only these tests know of.

use jscript_harness::{Database, Jdk, Jvm, Launch, Report, Trace, jscript};

const WHY: [&str; 2] = ["why", "watch=2s"];

fn mill(jdk: &Jdk, args: &[&str]) -> Jvm {
    args.iter().fold(jdk.target("faults.Mill"), Launch::arg).start()
}

/// Has `client` run rounds until the trace ends by itself.
fn under_load(mut trace: Trace, client: &mut Jvm) -> Report {
    while trace.process.is_running() {
        client.round();
    }
    trace.wait().exact()
}

#[track_caller]
fn assert_finding(report: &Report, parts: &[&str]) {
    let lines = report.prints();
    let is_it = |line: &&str| parts.iter().all(|part| line.contains(part));
    assert!(lines.iter().any(is_it), "no {parts:?} in {lines:#?}\n{}", report.stderr);
}

/// The tasks in the tree, which its first line must tell, if they all begin at this root.
#[track_caller]
fn tasks(report: &Report, root: &str) -> i64 {
    let roots =
        report.aggregation("calls").sum_by(|row| (row.path().len() == 1).then(|| row.label()));
    assert_eq!(Vec::from_iter(roots.keys()), [root]);
    assert_finding(report, &[&format!("{} tasks ran under one set of methods", roots[root])]);
    roots[root]
}

fn calls(report: &Report, method: &str) -> i64 {
    report.aggregation("calls").calls().get(method).copied().unwrap_or(0)
}

/// Finds the fault in a program that has no entry point.
fn why_of_mill(version: u32, args: &[&str]) -> Option<(Report, i64)> {
    let jvm = mill(&Jdk::find(version)?, args);
    let report = jvm.trace(&WHY).wait().exact();
    assert!(report.stderr.contains("Searching") && report.stderr.contains("Settled on"));
    let tasks = tasks(&report, "faults.Mill.job");
    Some((report, tasks))
}

#[test]
fn a_sleep_is_found_behind_a_proxy_and_a_method_reference() {
    let Some((report, tasks)) = why_of_mill(8, &["sleep", "sift"]) else { return };
    assert_finding(&report, &["is in faults.Mill.cool: asleep in java.lang.Thread.sleep, at line"]);
    for method in ["Mill$Station.pass (proxy)", "Mill.sift", "Mill.cool"] {
        assert_eq!(calls(&report, &format!("faults.{method}")), tasks, "{method}");
    }
    // On a busy machine, samples may find the thread waiting for a core in one of the idle stations.
    assert!(["faults.Mill.grind", "faults.Mill.pack"].iter().any(|it| calls(&report, it) == 0));
}

#[test]
fn a_lock_is_found_behind_a_lambda() {
    let Some((report, tasks)) = why_of_mill(11, &["lock", "grind"]) else { return };
    assert_finding(&report, &["is in faults.Mill.fill: waiting for a lock"]);
    assert_eq!(calls(&report, "faults.Mill.fill"), tasks);
}

#[test]
fn a_path_that_one_task_in_twenty_takes_is_found() {
    let Some((report, tasks)) = why_of_mill(17, &["rare", "grind"]) else { return };
    assert_finding(&report, &["is in faults.Mill.clean: asleep", "It runs once in"]);
    let (rare, usual) = (calls(&report, "faults.Mill.clean"), calls(&report, "faults.Mill.cool"));
    assert!(rare + usual == tasks && (rare * 20 - tasks).abs() < 20, "{rare} + {usual} of {tasks}");
}

#[test]
fn a_repeated_remote_call_is_found_on_a_parked_virtual_thread() {
    let Some(jdk) = Jdk::find(21) else { return };
    let jvm = mill(&jdk, &["remote", "grind", "virtual"]);
    let report = jvm.trace(&[&WHY[..], &["root=Mill.job"]].concat()).wait().exact();
    assert_finding(&report, &["is in faults.Mill.weigh: ", "waiting for the network"]);
    assert_finding(
        &report,
        &["faults.Mill.weigh is called 12 times in each call of faults.Mill.work"],
    );
    assert_eq!(calls(&report, "faults.Mill.weigh"), 12 * tasks(&report, "faults.Mill.job"));
}

#[test]
fn a_hot_loop_is_found_and_its_tiny_method_is_left_untimed() {
    let Some((report, tasks)) = why_of_mill(25, &["loop", "grind"]) else { return };
    assert_finding(&report, &["is in faults.Mill.turn: on the CPU"]);
    assert_eq!(calls(&report, "faults.Mill.turn"), tasks);
    assert_eq!(calls(&report, "faults.Mill.notch"), 0);
}

#[test]
fn a_fault_on_another_thread_comes_before_the_wait_for_it() {
    let Some((report, tasks)) = why_of_mill(17, &["sleep", "pack"]) else { return };
    let first = report.prints().into_iter().find(|line| line.contains("% is in")).unwrap();
    assert!(first.contains("is in faults.Mill.cool: asleep"), "{first}");
    assert_finding(&report, &["is in faults.Mill.job: waiting for other threads"]);
    assert_eq!(calls(&report, "faults.Mill.cool"), tasks);
}

#[test]
fn work_that_is_handed_off_across_the_start_of_a_round_is_no_task() {
    let Some((report, tasks)) = why_of_mill(21, &["late", "pack"]) else { return };
    assert_eq!(calls(&report, "faults.Mill.cool"), tasks);
}

#[test]
fn webflux_s_blocking_call_and_asynchronous_wait_are_named() {
    let mut site = Jdk::any().target("flux17.Quotes").flag("-XX:TieredStopAtLevel=1").start();
    site.round();
    let report = under_load(site.trace(&WHY), &mut site);
    assert_finding(&report, &["is in flux17.Quotes.lookUp: asleep"]);
    assert_finding(&report, &["waits for a thread or a timer"]);
    assert_eq!(calls(&report, "flux17.Quotes.lookUp"), tasks(&report, "flux17.Quotes.quote"));
}

#[test]
fn tasks_that_outlast_a_round_leave_nothing_in_the_tree() {
    let jvm = mill(&Jdk::any(), &["long", "pack"]);
    let report = jvm.trace(&[&WHY[..], &["root=Mill.job"]].concat()).wait().exact();
    let (tasks, calls) = (tasks(&report, "faults.Mill.job"), calls(&report, "faults.Mill.cool"));
    // On a slow machine the last tasks may also outlast the trace, which it must then say.
    let are_cut = report.stderr.contains("still in a task");
    assert!(calls == 500 * tasks || are_cut, "{calls} calls in {tasks} tasks");
}

#[test]
fn two_jvms_are_searched_at_once() {
    let [one, other] = [["sleep", "sift"], ["lock", "grind"]].map(|it| mill(&Jdk::any(), &it));
    let report =
        one.trace(&[&WHY[..], &["--pid", &other.pid().to_string()]].concat()).wait().exact();
    assert_finding(&report, &["is in faults.Mill.fill: waiting for a lock"]);
    let stations = calls(&report, "faults.Mill.sift") + calls(&report, "faults.Mill.fill");
    assert_eq!(stations, tasks(&report, "faults.Mill.job"));
}

#[test]
fn stopped_early_it_gives_what_it_has_and_other_scripts_wait_for_the_search() {
    let jvm = mill(&Jdk::any(), &["sleep", "grind"]);
    let without_search = jvm.trace(&["latency", "methods=:entry"]).stop();
    assert!(without_search.stderr.contains("`:entry` matches no method yet"));

    let report = jvm.trace(&["why", "root=Mill.job", "--for", "1500ms"]).wait().exact();
    assert_finding(&report, &["The search had not settled"]);
    assert_finding(&report, &["is in faults.Mill.job: asleep", "at faults.Mill.cool:"]);
    assert!(tasks(&report, "faults.Mill.job") > 0);

    let report =
        jvm.trace(&["calltree", "root=Mill.job", "classes=:hot", "times=7"]).wait().exact();
    assert_eq!(
        ["job", "grind", "cool"].map(|it| calls(&report, &format!("faults.Mill.{it}"))),
        [7; 3]
    );
}

#[test]
fn a_task_that_hung_before_the_trace_is_told_of() {
    let jvm = mill(&Jdk::any(), &["hang", "grind"]);
    let mut trace = jvm.trace(&["why", "root=Mill.job"]);
    trace.process.await_stderr("threads are busy");
    let report = trace.stop();
    assert_finding(&report, &["No task ran"]);
    assert_finding(
        &report,
        &[
            "is in faults.Mill.jam: waiting for other threads in java.util.concurrent.CompletableFuture.join",
        ],
    );
}

#[test]
fn spring_boot_s_n_plus_one_query_and_rare_wait_are_named() {
    let Some(postgres) = Database::postgres() else { return };
    let launch = Jdk::any().target("boot17.Bookshop").flag("-XX:TieredStopAtLevel=1");
    let mut shop = launch.arg(40).arg(&postgres.url).start();
    let listed = jscript(&["probes", "--pid", &shop.pid().to_string(), ":entry"]).success();
    assert!(
        listed.stdout.contains("boot17.Bookshop.books()") && !listed.stderr.contains("warning")
    );

    let report = under_load(shop.trace(&WHY), &mut shop);
    assert_finding(&report, &["boot17.Author.getName (proxy) is called 40 times", "an N+1 query"]);
    assert_finding(&report, &["is in boot17.Catalog.refreshPrices: asleep", "It runs once in"]);
    let requests = tasks(&report, "org.apache.catalina.core.ApplicationFilterChain.doFilter");
    assert_eq!(calls(&report, "boot17.Bookshop.books"), requests);
    // Which of the methods that each query passes are traced depends on their shares.
    let all = report.aggregation("calls").calls();
    assert!(all.values().any(|&calls| calls == 41 * requests), "{requests} requests: {all:#?}");
    assert_eq!(calls(&report, "boot17.Author.getName (proxy)"), 40 * requests);
    report.assert_no_warning();
}

#[test]
fn each_kind_of_entry_point_begins_a_task() {
    let mut doors = Jdk::any().target("entries17.Doors").flag("-XX:TieredStopAtLevel=1").start();
    let script = r#"method-entry("Doors.serve") { @[args[0], path(":entry")] = count(); }"#;
    let expected = [
        ("gRPC", "$Rpc.invoke"),
        ("Netty", "$Inbound.channelRead0"),
        ("JMS", "$Listener.onMessage"),
        ("Quartz", "$Nightly.execute"),
        ("HttpServer", ".onRequest"),
        ("@KafkaListener", ".onRecord"),
        ("@JmsListener", ".onOrder"),
        ("@Scheduled", ".onTime"),
    ];
    let path = |(door, entry)| format!("{door}, entries17.Doors{entry} -> entries17.Doors.serve");
    let counts = doors.trace_round(&["-e", script]).exact().aggregation("").counts();
    assert_eq!(counts, expected.map(|it| (path(it), 3)).into());
}

#[test]
fn a_plain_kafka_consumer_s_work_is_told_from_its_polling() {
    let folder = tempfile::tempdir().unwrap();
    let quick = |main| Jdk::any().target(main).flag("-XX:TieredStopAtLevel=1");
    let mut broker = quick("kafka17.Broker").unverified().arg(folder.path().display()).start();
    let said = broker.process.stdout();
    let address = said.lines().find_map(|line| line.strip_prefix("address ")).unwrap();
    let billing = quick("kafka17.Billing").arg(address).start();
    broker.round();
    let report = under_load(billing.trace(&WHY), &mut broker);
    assert_finding(&report, &["is in kafka17.Billing.checkCredit: asleep"]);
    assert_eq!(
        calls(&report, "kafka17.Billing.checkCredit"),
        calls(&report, "kafka17.Billing.bill")
    );
}

#[test]
fn h2_is_drilled_into_and_its_tree_fits_a_screen() {
    let mut h2 = Jdk::any().target("real.Database").flag("-XX:TieredStopAtLevel=1").start();
    let mut trace = h2.trace_as_given(&[&WHY[..], &["root=Database.round"]].concat());
    while trace.process.is_running() {
        h2.round();
    }
    let text = trace.process.wait().success().stdout;
    let line = |name| text.lines().find(|line| line.contains('%') && line.ends_with(name));
    let cells = |name| Vec::from_iter(line(name).expect(&text).split_whitespace());
    assert_eq!(cells("real.Database.deposit")[0], "1", "{text}");
    assert_eq!(cells("org.h2.jdbc.JdbcStatement.executeUpdate")[0], "1", "{text}");
    assert!(text.lines().count() <= 36 && text.contains("on the CPU"), "{text}");
}
