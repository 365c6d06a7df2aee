//! Chains of fields that woven code follows by itself, and counts that it keeps for each site.

use jscript_harness::{Counts, Jdk, Jvm};

/// The orders of each kind of customer in a round.
const EACH: i64 = 4_000;

fn kinds(shares: &[(&str, i64)]) -> Counts {
    shares.iter().map(|&(key, kinds)| (key.into(), kinds * EACH)).collect()
}

fn targets() -> impl Iterator<Item = Jvm> {
    let settings = [
        (8, "-XX:-UseCompressedOops"),
        (17, "-Xint"),
        (21, "-XX:+UseZGC"),
        (25, "-XX:+UseCompactObjectHeaders"),
    ];
    settings.into_iter().filter_map(|(version, flag)| {
        Some(Jdk::find(version)?.target("values.Chains").flag(flag).expecting(Some(0)).start())
    })
}

#[test]
fn a_chain_gives_each_class_its_own_field_whatever_that_holds() {
    let ids = r#"method-entry("Chains.place") { @a[args[0].customer.id] = count(); }
        method-return("Chains.place") { @b[retval.customer.name] = count(); }"#;
    let tests = r#"method-entry("Chains.place") /args[0].customer.id == -7/ { @a = count(); }
        method-return("Chains.place") /args[0].customer.premium == true/ { @b = count(); }"#;
    let both = r#"method-entry("Chains.place") /args[0].customer.name == "ann"/ {
        @a[args[0].customer.premium] = count(); }"#;
    let by_id =
        [("-7", 6), ("1099511627776", 1), ("3", 1), ("4", 1), ("x", 1), ("GOLD", 1), ("null", 1)];
    let long = "a name of more than thirty-two bytes";
    let by_name = [("ann", 7), ("zoë", 1), ("α", 1), (long, 1), ("null", 2)];
    for mut jvm in targets() {
        for place in [&[][..], &["--no-pushdown", "--lossless"]] {
            let report = jvm.trace_round(&[&["-e", ids], place].concat()).exact();
            assert_eq!(report.aggregation("a").counts(), kinds(&by_id));
            assert_eq!(report.aggregation("b").counts(), kinds(&by_name));
        }
        let report = jvm.trace_round(&["-e", tests]).exact();
        assert_eq!(["a", "b"].map(|name| report.aggregation(name).total()), [6 * EACH, EACH]);
        let report = jvm.trace_round(&["-e", both]).exact();
        assert_eq!(report.aggregation("a").counts(), kinds(&[("false", 6), ("true", 1)]));
    }
}

#[test]
fn a_test_that_woven_code_makes_on_a_field_holds_for_each_kind_of_integer() {
    for mut jvm in targets() {
        for (id, kinds) in [(-7, 6), (1i64 << 40, 1), (3, 1), (4, 1), (0, 0)] {
            let script = format!(
                r#"method-entry("Chains.place") /args[0].customer.id == {id}/ {{ @ = count(); }}"#
            );
            let report = jvm.trace_round(&["-e", &script]).exact();
            assert_eq!(report.aggregation("").total(), kinds * EACH, "{id}");
        }
    }
}

#[test]
fn a_class_whose_field_was_read_can_be_unloaded_during_the_trace() {
    let mut jvm = Jdk::any().target("values.Chains").arg("unload").start();
    let script = r#"method-entry("Chains.visit") { @[args[0].id] = count(); }"#;
    let report = jvm.trace_round(&["-e", script]).exact();
    assert_eq!(report.aggregation("").counts(), Counts::from([("9".into(), 1)]));
}

#[test]
fn objects_that_woven_code_counts_add_up_as_in_the_host() {
    let script = r#"alloc("Chains$Order, Chains$Wide, Customer[]") /within("Chains.shop")/ {
        @objects[class, site] = count(); @bytes[class] = stats(size); }"#;
    for mut jvm in targets() {
        let [woven, host] = [&[][..], &["--no-pushdown", "--lossless"]]
            .map(|place| jvm.trace_round(&[&["-e", script], place].concat()).exact());
        let made = [("Order", 12 * EACH), ("Wide", 4), ("Customer[]", 4)];
        let made = made.map(|(class, n)| (format!("values.Chains${class}, values.Chains.shop"), n));
        assert_eq!(woven.aggregation("objects").counts(), Counts::from(made));
        let [woven, host] = [woven, host].map(|report| {
            Vec::from_iter(report.aggregation("bytes").rows.into_iter().map(|row| row.value))
        });
        assert!(
            woven.len() == 3 && woven.iter().all(|row| host.contains(row)),
            "{woven:?}{host:?}"
        );
    }
}
