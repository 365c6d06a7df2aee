//! The bytes that would be freed, in `heap` and `leaks`.

use jscript_harness::{Jdk, Jvm, jscript};

use super::counts;
use super::heap::{chains, run};

/// With compressed references, an object of one field takes 16 bytes.
const LEGS: i64 = 100 * (16 + 1000);
const QUOTES: i64 = 100 * (32 + 10_000) + LEGS + 500_000;
/// Itself, its map, a table of 256 and the entries. The keys are the JDK's cached boxes.
const CACHE: i64 = 16 + 48 + (16 + 4 * 256) + 100 * 32 + QUOTES;

fn start(jdk: &Jdk) -> Jvm {
    jdk.target("memory.Quotes").flag("-Xmx128m").start()
}

#[test]
fn heap_ranks_classes_by_what_would_go_with_them() {
    for jdk in Jdk::all() {
        let mut quotes = start(&jdk);
        quotes.round();
        let expected = counts([
            ("memory.Quotes$Cache", CACHE),
            ("memory.Quotes$Quote", QUOTES),
            ("memory.Quotes$Leg", LEGS),
            ("memory.Quotes$Tick", 5000 * 16),
        ]);
        let chosen = run(&quotes, &["heap", "types=Quotes$Cache,Quote,Leg,Quotes$Tick"]);
        assert_eq!(chosen.aggregation("retained").counts(), expected, "{jdk}");
        let mut of_all = run(&quotes, &["heap"]).aggregation("retained").counts();
        of_all.retain(|class, _| expected.contains_key(class));
        assert_eq!(of_all, expected, "{jdk}");
        let held = chosen.aggregation("held_by").rows;
        let once: i64 = held.iter().filter_map(|row| row.value["sum"].as_i64()).sum();
        assert_eq!(once, CACHE + 5000 * 16, "{jdk}");
    }
}

#[test]
fn shallow_sizes_stand_beside_them() {
    let mut quotes = start(&Jdk::any());
    quotes.round();
    let pid = quotes.pid().to_string();
    let shown = |more: &str| {
        let args = ["run", "heap", "types=Quote,Quotes$Tick", "--pid", &pid, more];
        let text = jscript(&args).success().stdout;
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        text.lines().take(4).map(words).collect::<Vec<_>>()
    };
    let text = [
        "Live objects",
        "retained shallow objects class",
        "1.53MiB 3.12KiB 100 memory.Quotes$Quote",
        "78.1KiB 78.1KiB 5000 memory.Quotes$Tick",
    ];
    assert_eq!(shown("--format=text"), text);
    let csv = ["class,retained,shallow,objects", &format!("memory.Quotes$Quote,{QUOTES},3200,100")];
    assert_eq!(shown("--format=csv")[..2], csv);
    assert_eq!(shown("shallow=true")[2], "- 78.1KiB 5000 memory.Quotes$Tick");
}

#[test]
fn leaks_ranks_by_bytes_and_names_a_cache_deep_among_maps() {
    for jdk in Jdk::each(&[8, 25]) {
        let report = start(&jdk).trace_round(&["leaks", "types=Quote,Leg,Quotes$Tick"]).exact();
        let first = &report.aggregation("retained").rows[0];
        assert_eq!(first.label(), "memory.Quotes$Quote, memory.Quotes.round");
        assert_eq!(first.count(), QUOTES);
        let map = "HashMap > table: HashMap$Node[] > []: HashMap$Node > value:";
        let quote = format!(
            "static Quotes.REGIONS: {map} Quotes$Region > caches: {map} Quotes$Cache \
             > quotes: {map} Quotes$Quote (new)"
        );
        let held = report.aggregation("held");
        let expected = counts([
            (&quote, 100),
            (&format!("{quote} > leg: Quotes$Leg (new)"), 100),
            ("static Quotes.ticks: Quotes$Tick[] > []: Quotes$Tick (new)", 5000),
        ]);
        assert_eq!(chains(&held), expected, "{jdk}");
        let bytes: Vec<_> = held.rows.iter().filter_map(|row| row.value["sum"].as_i64()).collect();
        assert_eq!(bytes, [QUOTES - LEGS, LEGS, 5000 * 16], "{jdk}");
    }
}
