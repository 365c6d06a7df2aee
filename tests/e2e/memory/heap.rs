//! `leaks` and `heap`: what is strongly reachable, and by which chains.

use std::process::Command;

use jscript_harness::{Aggregation, Counts, Jdk, Jvm, Process, Report, Trace, is_root, jscript};

use super::counts;

pub(super) fn run(jvm: &Jvm, args: &[&str]) -> Report {
    let pid = jvm.pid().to_string();
    let args = [&["run"], args, &["--pid", &pid, "--format", "json"]].concat();
    Report::from(jscript(&args).success()).exact()
}

/// By chain, without the names of packages or the folded links, which depend on hash codes.
pub(super) fn chains(aggregation: &Aggregation) -> Counts {
    let short = |link: &str| {
        let link = link.split(" (linked").next().unwrap_or_default();
        ["java.util.", "java.lang.", "memory.Holders$", "memory."]
            .iter()
            .fold(link.to_owned(), |link, package| link.replace(package, ""))
    };
    aggregation
        .sum_by(|row| Some(row.path().into_iter().map(short).collect::<Vec<_>>().join(" > ")))
}

#[test]
fn leaks_follows_only_strong_references_and_folds_lists() {
    for jdk in Jdk::each(&[8, 17, 25]) {
        let mut holders = jdk.target("memory.Holders").start();
        let report = holders.trace_round(&["leaks", "types=Cached,Faint,Beside,Item"]).exact();
        let expected = counts([
            ("static Holders.list: Item (new)", 5000),
            (
                "thread: Thread > threadLocals: ThreadLocal$ThreadLocalMap \
                 > table: ThreadLocal$ThreadLocalMap$Entry[] > []: ThreadLocal$ThreadLocalMap$Entry \
                 > value: ArrayList > elementData: Object[] > []: Cached (new)",
                12,
            ),
            (
                "static Holders.REFERENCES: ArrayList > elementData: Object[] > []: Handle \
                 > strong: Beside (new)",
                1,
            ),
        ]);
        let held = report.aggregation("held");
        assert_eq!(chains(&held), expected, "{jdk}");
        assert!(held.rows[0].label().ends_with("(linked by next)"));
        let notice = report.stderr.find("will pause the JVM").expect("a notice");
        assert!(Some(notice) < report.stderr.find("Tracing "));
    }
}

#[test]
fn leaks_under_a_root_leaves_out_the_rest() {
    let mut holders = Jdk::any().target("memory.Holders").start();
    let report = holders.trace_round(&["leaks", "root=Holders.cache"]).exact();
    let expected = counts([("memory.Holders$Cached, memory.Holders.cache", 12)]);
    assert_eq!(report.aggregation("survivors").counts(), expected);
}

#[test]
fn a_launched_jvm_is_walked_as_it_exits() {
    let mut command = Trace::command(&["leaks", "types=Cached", "--format", "json", "--"]);
    command.args(Jdk::any().target("memory.Holders").flag("-Xcheck:jni").command_line());
    let report = Report::from(Process::spawn(&mut command).wait().success()).exact();
    let expected = counts([("memory.Holders$Cached, memory.Holders.main", 329)]);
    assert_eq!(report.aggregation("survivors").counts(), expected);
    assert!(!report.stderr.contains("in native method"), "{}", report.stderr);
}

#[test]
fn more_objects_than_a_ring_holds_all_reach_the_host() {
    let mut crowded = Jdk::any().target("memory.Crowded").arg(400_000).start();
    crowded.round();
    let script = r#"BEGIN { exit(); } object("Crowded$Cell") { @[class, size] = count(); }"#;
    assert_eq!(run(&crowded, &["-e", script, "--no-pushdown"]).aggregation("").total(), 400_000);
}

#[test]
fn more_rows_than_the_tables_hold_all_reach_the_host() {
    let mut crowded = Jdk::any().target("memory.Crowded").arg(100_000).start();
    crowded.round();
    let script = r#"BEGIN { exit(); }
        object("Crowded$Cell") { @[id(receiver), class, class, class, class, class] = count(); }
        END { print(@.len()); }"#;
    assert_eq!(run(&crowded, &["-e", script, "--memory", "4MiB"]).prints(), ["100000"]);
}

#[test]
fn a_slow_host_clause_loses_no_object() {
    let mut crowded = Jdk::any().target("memory.Crowded").arg(300_000).start();
    crowded.round();
    // The ring is full long before the first few actions, which take seconds together, have run.
    let script = r#"let seen = 0; BEGIN { exit(); }
        object("Crowded$Cell") {
            seen += 1;
            if seen < 0 { print([class, size, pid, ts]); }
            let start = timestamp();
            while seen <= 30 && start.elapsed < 0.1 { blob(100000); }
        }
        END { print(seen); }"#;
    assert_eq!(run(&crowded, &["-e", script]).prints(), ["300000"]);
}

#[test]
fn a_graph_that_the_container_has_no_room_for_is_left_out() {
    if !is_root() {
        return;
    }
    // Mock control groups in a private mount namespace: all but 1 MiB is taken by shared memory.
    let script = r#"mount -t tmpfs none /sys/fs/cgroup
        own=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
        if [ -z "$own" ]; then own=$(sed -n 's/^0:://p' /proc/self/cgroup); else
            top=$(awk '$5 == "/sys/fs/cgroup/memory" { print $4 }' /proc/self/mountinfo)
            own=memory/${own#"$top"}
        fi
        mkdir -p "/sys/fs/cgroup/$own"; cd "/sys/fs/cgroup/$own"
        echo 1001000000 | tee memory.max > memory.limit_in_bytes
        echo 1000000000 | tee memory.current > memory.usage_in_bytes
        printf 'anon 1
shmem 999999999
total_rss 1
total_shmem 999999999
' > memory.stat
        cd /; exec "$@""#;
    let java = Jdk::any().target("memory.Crowded").arg(100_000).command_line();
    let mut unshare = Command::new("unshare");
    let mut crowded = Jvm::start(unshare.args(["--mount", "sh", "-ec", script, "sh"]).args(java));
    crowded.round();
    let report = run(&crowded, &["heap", "types=Crowded$Cell"]);
    assert!(report.stderr.contains("container's free memory"), "{}", report.stderr);
    assert_eq!(report.aggregation("instances").total(), 100_000);
    assert!(report.aggregation("retained").rows.is_empty());
}

#[test]
fn counting_alone_finds_what_a_walk_for_chains_does() {
    let jvms = Jdk::all().into_iter().map(|jdk| (jdk, "G1"));
    let collectors = Jdk::find(25).into_iter().flat_map(|it| [(it.clone(), "Z"), (it, "Serial")]);
    for (jdk, collector) in jvms.chain(collectors) {
        let assorted = jdk.target("memory.Assorted").flag(format!("-XX:+Use{collector}GC")).start();
        let [counting, chaining] = ["", "@chains[retainers()] = count();"].map(|more| {
            let action = format!("@objects[class] = count(); @bytes[class] = sum(size); {more}");
            let script = format!(r#"BEGIN {{ exit(); }} object("*") {{ {action} }}"#);
            let report = run(&assorted, &["-e", &script]);
            assert!(!report.stderr.contains("addresses"), "{}", report.stderr);
            assert!(report.aggregation("objects").counts()["java.lang.Class"] > 400);
            ["objects", "bytes"].map(|aggregation| {
                report.aggregation(aggregation).sum_by(|row| {
                    let class = row.key[0].as_str()?.strip_prefix("memory.Assorted$")?;
                    (!class.contains("Lambda")).then(|| class.into())
                })
            })
        });
        let expected = counts([("Derived", 2), ("Base[]", 2), ("OnStack", 3)]);
        assert_eq!(counting[0], expected, "{jdk}, {collector}");
        assert_eq!(counting, chaining, "{jdk}, {collector}");
    }
}

#[test]
fn heap_shows_a_types_pattern_of_references() {
    let mut holders = Jdk::any().target("memory.Holders").start();
    holders.round();
    let report = run(&holders, &["heap", "types=Registry"]);
    assert!(report.stderr.contains("will pause the JVM"), "{}", report.stderr);
    let held_by = counts([("static Holders.REGISTRY: Registry", 1)]);
    assert_eq!(chains(&report.aggregation("held_by")), held_by);
    let entries = "Registry > table: Hashtable > table: Hashtable$Entry[] > []: Hashtable$Entry";
    let holds = counts([
        ("Registry", 1),
        ("Registry > table: Hashtable", 1),
        ("Registry > table: Hashtable > table: Hashtable$Entry[]", 1),
        (entries, 329),
        (&format!("{entries} > key: String"), 329),
        (&format!("{entries} > key: String > value: byte[]"), 329),
        (&format!("{entries} > value: Cached"), 329),
    ]);
    assert_eq!(chains(&report.aggregation("holds")), holds);

    let pid = holders.pid().to_string();
    let dot =
        jscript(&["run", "heap", "types=Registry", "--pid", &pid, "--format", "dot"]).success();
    assert!(dot.stdout.starts_with("digraph") && dot.stdout.contains("329"), "{}", dot.stdout);

    let misspelt = run(&holders, &["heap", "types=Registri"]).stderr;
    assert!(misspelt.contains("matches no class yet") && misspelt.contains("Holders$Registry"));

    let script = r#"BEGIN { exit(); } object("Cached") { @sum = sum(receiver.number); }"#;
    assert_eq!(run(&holders, &["-e", script]).aggregation("sum").total(), (0..12).sum::<i64>());
    jscript(&["run", "-e", r#"object("@Timed") { @ = count(); }"#, "--pid", &pid])
        .code(1)
        .says("cannot choose types by annotation");
}

#[test]
fn heap_agrees_with_the_jvms_histogram_and_tracing_keeps_nothing_alive() {
    for jdk in Jdk::each(&[11, 25]) {
        let mut churn = jdk.workload("Churn").start();
        let following = churn.trace(&["lifetimes"]);
        churn.round();
        churn.round();
        let histogram = jdk.jcmd(churn.pid(), &["GC.class_histogram"]).success().stdout;
        let column = |at: usize| -> Counts {
            let rows = histogram.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
            let ours =
                rows.filter(|row| row.get(3).is_some_and(|name| name.contains("work.Churn$")));
            let name = |name: &str| match name.strip_prefix("[L") {
                Some(element) => element.replace(';', "[]"),
                None => name.into(),
            };
            let named = ours.filter(|row| !row[3].contains("Lambda"));
            named.map(|row| (name(row[3]), row[at].parse().unwrap())).collect()
        };
        let script = r#"
            BEGIN { exit(); }
            object("*") { @instances[class] = count(); @bytes[class] = sum(size); }"#;
        let report = run(&churn, &["-e", script]);
        for (aggregation, at) in [("instances", 1), ("bytes", 2)] {
            let mut ours = report.aggregation(aggregation).counts();
            ours.retain(|class, _| class.starts_with("work.Churn$") && !class.contains("Lambda"));
            assert_eq!(ours, column(at), "{jdk}");
        }
        assert_eq!(column(1).get("work.Churn$Shape"), None);
        assert_eq!(run(&churn, &["heap"]).aggregation("instances").counts()["work.Churn$Key"], 658);
        following.stop().exact();
    }
}
