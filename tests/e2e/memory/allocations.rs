//! `alloc`, `free` and `survivor`: which objects are seen, and what is known of them.

use jscript_harness::{Jdk, Truth};

use super::counts;

#[test]
fn an_object_counts_once_however_it_is_made() {
    for jdk in Jdk::each(&[8, 25]) {
        let mut makers = jdk.target("memory.Makers").start();
        let script = r#"
            alloc("+memory.Makers$Part") {
                @sites[class, site] = count();
                @numbers[receiver.number] = count();
            }
            alloc("+java.util.Map, Part[], Part[][]", "memory.*") { @others[class] = count(); }"#;
        let report = makers.trace_round(&["-e", script]).exact();
        let sites = counts([
            ("memory.Makers$Part, memory.Makers.plainly", 2),
            ("memory.Makers$Spare, memory.Makers.plainly", 1),
            ("memory.Makers$Part, memory.Makers$Spare.<init>", 1),
            ("memory.Makers$Part, memory.Makers.indirectly", 1),
            ("memory.Makers$Part, memory.Makers$Part.parse", 2),
            ("memory.Makers$Part, memory.Makers.byReflection", 40),
            ("memory.Makers$Part, memory.Makers.byReference", 5),
        ]);
        assert_eq!(report.aggregation("sites").counts(), sites, "{jdk}");
        assert_eq!(report.aggregation("numbers").counts(), counts([("1", 1), ("7", 50), ("8", 1)]));
        let others = counts([
            ("java.util.HashMap", 1),
            ("memory.Makers$Part[][]", 1),
            ("memory.Makers$Part[]", 2),
        ]);
        assert_eq!(report.aggregation("others").counts(), others, "{jdk}");
    }
}

#[test]
fn a_plain_count_is_exact_and_weaves_only_the_classes_that_can_make_a_match() {
    let mut churn = Jdk::any().workload("Churn").start();
    let count = |types| format!(r#"alloc("{types}") {{ @objects[class] = count(); }}"#);
    let shapes = churn.trace_round(&["-e", &count("+work.Churn$Shape")]).exact();
    let expected = counts([("work.Churn$Shape", 10_000), ("work.Churn$Circle", 4_000)]);
    assert_eq!(shapes.aggregation("objects").counts(), expected);
    assert_eq!(shapes.summary["classes"], 2);

    let ints = churn.trace_round(&["-e", &count("int[]")]).exact();
    assert_eq!(ints.aggregation("objects").counts(), counts([("int[]", 300)]));
    assert_eq!(ints.summary["classes"], 1);

    for pushdown in [&[][..], &["--no-pushdown", "--lossless"]] {
        let report = churn.trace_round(&[&["-e", &count("*")], pushdown].concat()).exact();
        assert_eq!(
            report.aggregation("objects").counts(),
            Truth::of("Churn").counts("allocations")
        );
    }
}

#[test]
fn free_and_survivor_answer_as_at_the_allocation() {
    let mut churn = Jdk::any().workload("Churn").start();
    let script = r#"
        let born = assoc();
        alloc("Session") { born[id(receiver)] = true; }
        free("Session") { @known[born[id(receiver)]] = count(); }
        free("work.*") /within("work.Churn.round")/ { @freed[path("work.Churn.round")] = count(); }
        survivor("work.*") /within("leak, longLived")/ { @kept[class, stack(1)] = count(); }"#;
    let trace = churn.trace(&["-e", script]);
    churn.round();
    churn.round();
    let report = trace.stop().exact();
    assert_eq!(report.aggregation("known").counts(), counts([("true", 1000)]));
    let freed =
        counts([("work.Churn.round", 28_000), ("work.Churn.round -> work.Churn.longLived", 1000)]);
    assert_eq!(report.aggregation("freed").counts(), freed);
    let kept = counts([
        ("work.Churn$Session, work.Churn$Session.<init>", 1000),
        ("work.Churn$Key, work.Churn$Key.<init>", 658),
        ("work.Churn$Leaked, work.Churn$Leaked.<init>", 658),
    ]);
    assert_eq!(report.aggregation("kept").counts(), kept);
}

#[test]
fn lifetimes_tells_short_lives_from_long_ones() {
    let mut churn = Jdk::any().workload("Churn").start();
    let trace = churn.trace(&["lifetimes", "types=Circle,Session"]);
    churn.round();
    churn.round();
    let report = trace.stop().exact();
    let (circle, session) =
        ("work.Churn$Circle, work.Churn.shortLived", "work.Churn$Session, work.Churn.longLived");
    assert_eq!(report.aggregation("alive").counts(), counts([(session, 1000)]));
    let [times, collections] = ["lifetime", "collections"].map(|name| report.aggregation(name));
    assert_eq!(times.counts(), counts([(circle, 8000), (session, 1000)]));
    assert!(times.rows.iter().all(|row| row.value["min"].as_i64() > Some(0)));
    for row in &collections.rows {
        let most = if row.label() == circle { 0 } else { 2 };
        assert!(row.value["max"].as_i64() <= Some(most), "{row:?}");
    }
}

#[test]
fn past_its_cap_the_tracker_says_that_it_samples() {
    let mut crowded = Jdk::any().target("memory.Crowded").arg(200_000).start();
    let script = r#"survivor("Cell") { @alive = count(); }"#;
    let report = crowded.trace_round(&["-e", script, "--memory", "8MiB"]).exact();
    let (_, rate) = report.stderr.split_once("multiply the survivors by ").expect("a warning");
    let rate: i64 = rate.split_whitespace().next().unwrap().parse().unwrap();
    let estimate = rate * report.aggregation("alive").total();
    assert!(rate > 1 && (190_000..210_000).contains(&estimate), "{estimate} at 1 in {rate}");
}
