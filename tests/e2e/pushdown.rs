//! The probe site and the host give the same answers, and the bus between them loses nothing unsaid.

use fastrand::Rng;
use jscript_harness::{Jdk, Report, Signal, jscript};
use serde_json::Value;

/// A probe, and the numbers and the strings that it can read.
struct Probe(&'static str, &'static [&'static str], &'static [&'static str]);

const PROBES: [Probe; 8] = [
    Probe(
        r#"method-entry("Shop.checkout")"#,
        &["args[0].id", "args[0].quantity"],
        &["args[0].sku"],
    ),
    Probe(r#"method-return("Shop.checkout")"#, &["retval", "args[0].cents"], &["args[0].customer"]),
    Probe(r#"method-return("Stock.take")"#, &["args[0]", "receiver.taken"], &["thrown", "message"]),
    Probe(r#"method-entry("Shop.audit")"#, &["args[1]", "len(args[0])"], &["args[0]", "signature"]),
    Probe(r#"method-return("Pricing.discount")"#, &["args[1]", "retval"], &["class_of(receiver)"]),
    Probe(r#"method-entry("Stock.pack"), method-return("Stock.pack")"#, &["args[0]"], &["method"]),
    Probe(
        r#"throw("work.*"), catch("work.*")"#,
        &["line"],
        &["message", "exception.detailMessage"],
    ),
    Probe(r#"line("Pricing.total")"#, &["line", "locals.cents"], &["locals.order.customer"]),
];

const NUMBERS: [&str; 8] =
    ["0", "1", "3", "400", "0.25", "LIMIT", "depth()", "task(\"Shop.checkout\")"];
const TEXTS: [&str; 6] = ["name", "caller", "probe", "\"tea\"", "\"ada\"", "thread_name"];
const ODDITIES: [&str; 6] = ["null", "true", "9223372036854775807", "'a'", "\"1\"", "path()"];

struct Generator {
    random: Rng,
    probe: &'static Probe,
    /// Variables that hold numbers.
    variables: Vec<String>,
    aggregations: usize,
}

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.random.usize(..choices.len())].into()
    }

    fn number(&mut self, size: u32) -> String {
        match self.random.u32(..if size == 0 { 21 } else { 40 }) {
            0..9 => self.pick(self.probe.1),
            9..15 => self.pick(&NUMBERS),
            15..20 => self.random.choice(&self.variables).unwrap().clone(),
            20 => self.pick(&ODDITIES),
            21..35 => {
                let operator = self.pick(&["+", "+", "-", "*", "/", "%", "%", "&", "^"]);
                format!("({} {operator} {})", self.number(size - 1), self.number(size - 1))
            }
            35 => format!("-({})", self.number(size - 1)),
            36 => format!("({} ?? {})", self.pick(self.probe.1), self.number(0)),
            _ => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.test(size - 1),
                self.number(0),
                self.number(0)
            ),
        }
    }

    fn text(&mut self) -> String {
        match self.random.u32(..8) {
            0..4 => self.pick(self.probe.2),
            4..6 => self.pick(&TEXTS),
            6 => format!("({} + {})", self.text(), self.number(0)),
            _ => format!("`${{{}}}:${{{}}}`", self.text(), self.number(1)),
        }
    }

    fn test(&mut self, size: u32) -> String {
        let compare = self.pick(&["==", "!=", "!=", "<", "<=", ">", ">="]);
        match self.random.u32(..if size == 0 { 9 } else { 13 }) {
            0..4 => format!("{} {compare} {}", self.number(size), self.number(0)),
            4 => format!("{} {compare} {}", self.text(), self.text()),
            5 => format!("matches({}, \"*e*\")", self.text()),
            6 => format!(
                "{} in [1, 2.0, \"tea\", null]",
                self.pick(&[self.probe.1[0], self.probe.2[0]])
            ),
            7 => self.pick(&["within(\"Shop.checkout\")", "!within(\"Shop.report\")", "LIMIT > 1"]),
            8 => self.pick(&["name.contains(\"ck\")", "caller.ends_with(\"out\")", "true"]),
            9 => format!("!({})", self.test(size - 1)),
            10 => format!("({} || {})", self.test(size - 1), self.test(size - 1)),
            _ => format!("{} && {}", self.test(size - 1), self.test(size - 1)),
        }
    }

    fn aggregation(&mut self) -> String {
        let key = |this: &mut Self| match this.random.u32(..8) {
            0..3 => this.text(),
            3..5 => this.number(1),
            5 => this.test(0),
            _ => this.pick(&["path()", "path(\"Shop.checkout\")", "depth(\"Stock.pack\")"]),
        };
        let keys: Vec<String> = (0..self.random.u32(..3)).map(|_| key(self)).collect();
        let function =
            match self.pick(&["count", "sum", "min", "max", "avg", "stats", "hist", "lhist"]) {
                name if name == "count" => "count()".into(),
                name if name == "lhist" => format!("lhist({}, -5, 500, 7)", self.number(2)),
                name => format!("{name}({})", self.number(2)),
            };
        self.aggregations += 1;
        format!("@a{}[{}] = {function};", self.aggregations, keys.join(", "))
    }

    fn block(&mut self, size: u32) -> String {
        let outer = self.variables.len();
        let statements: Vec<String> =
            (0..self.random.u32(1..5)).map(|_| self.statement(size)).collect();
        self.variables.truncate(outer);
        format!("{{ {} }}", statements.join(" "))
    }

    fn statement(&mut self, size: u32) -> String {
        match self.random.u32(..if size == 0 { 30 } else { 35 }) {
            0..20 => self.aggregation(),
            20..24 => {
                let (name, value) = (format!("v{}", self.random.u32(..2)), self.number(1));
                self.variables.push(name.clone());
                format!("let {name} = {value};")
            }
            24..29 => {
                let variable = self.random.choice(&self.variables).unwrap().clone();
                format!("{variable} {} {} % 7;", self.pick(&["=", "+=", "-="]), self.number(1))
            }
            29 => format!("total += 1; if total % 500 == 0 {{ print({}); }}", self.text()),
            _ => format!("if {} {} else {}", self.test(1), self.block(0), self.block(0)),
        }
    }
}

fn script(seed: u64) -> String {
    let random = Rng::with_seed(seed);
    let mut generator = Generator { random, probe: &PROBES[0], variables: vec![], aggregations: 0 };
    let mut script = String::from("const LIMIT = 2; let total = 0;\n");
    for clause in 0..12 {
        // Neighbours share a `self` variable.
        if clause % 3 == 0 {
            script += &format!("self.s{clause} = {clause};\n");
            generator.variables = vec![format!("self.s{clause}")];
        }
        generator.probe = &PROBES[generator.random.usize(..PROBES.len())];
        let predicate =
            if generator.random.bool() { format!("/{}/", generator.test(2)) } else { "".into() };
        script += &format!("{} {predicate} {}\n", generator.probe.0, generator.block(1));
    }
    script
}

/// Floats may be added up in another order.
fn rounded(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => {
            format!("{:.9e}", number.as_f64().unwrap()).into()
        }
        Value::Array(items) => items.iter().map(rounded).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, it)| (name.clone(), rounded(it))).collect()
        }
        other => other.clone(),
    }
}

fn results(report: &Report) -> Vec<String> {
    let mut lines =
        vec![format!("errors: {}", report.summary["errors"]), report.prints().join("|")];
    for line in report.lines.iter().filter(|line| line["type"] == "aggregation") {
        let rows = line["rows"].as_array().unwrap().iter();
        lines.extend(rows.map(|row| format!("@{} {}", line["name"], rounded(row))));
    }
    lines.sort();
    lines
}

/// `JSCRIPT_FUZZ_ROUNDS` makes the run longer.
#[test]
fn generated_scripts_give_the_same_results_without_pushdown() {
    let rounds = std::env::var("JSCRIPT_FUZZ_ROUNDS").map_or(8, |text| text.parse().unwrap());
    let mut shop = Jdk::any().workload("Shop").start();
    let (mut at_site, mut rows) = (0, 0);
    for seed in 0..rounds {
        let script = script(seed);
        let plan = jscript(&["check", "-e", &script]).success().stdout;
        at_site += plan.matches("runs at the probe site").count() as u64;
        let pushed = results(&shop.trace_round(&["-e", &script, "--lossless"]));
        let hosted = results(&shop.trace_round(&["-e", &script, "--lossless", "--no-pushdown"]));
        let difference = pushed.iter().zip(&hosted).find(|(a, b)| a != b);
        assert_eq!((difference, pushed.len()), (None, hosted.len()), "seed {seed}:\n{script}");
        rows += pushed.len() as u64;
    }
    assert!(at_site > 6 * rounds && rows > 100 * rounds, "{at_site} site rules, {rows} rows");
}

/// Its events are large, so that few fill a ring.
const BULKY: &str = r#"let seen = 0;
    method-entry("Hot.step") { seen += 1; if seen < 0 { print([walltime, signature, args, stack(2)]); } }
    END { print(seen); }"#;
const CALLS: i64 = 300_000;

#[test]
fn delivered_and_dropped_events_add_up() {
    let mut hot = Jdk::any().workload("Hot").arg(CALLS).arg(2).start();
    let mut trace = hot.trace(&["-e", BULKY]);
    trace.process.signal(Signal::STOP);
    hot.round();
    trace.process.signal(Signal::CONT);
    trace.process.await_stderr("--lossless");
    let report = trace.stop();
    let delivered: i64 = report.prints()[0].parse().unwrap();
    let dropped = report.summary["dropped"].as_i64().unwrap();
    assert!(delivered > 0 && dropped > 0, "{delivered} delivered, {dropped} dropped");
    assert_eq!(delivered + dropped, CALLS);

    let report = hot.trace_round(&["-e", BULKY, "--lossless"]).exact();
    assert_eq!(report.prints(), [CALLS.to_string()]);
}

#[test]
fn percentiles_of_floats_and_negatives_are_within_one_percent_wherever_they_are_counted() {
    // `serve` gets 1 to 1,000.
    let cases = [
        ("hist(args[0] / 1000.0)", [0.5, 0.9, 0.99]),
        ("hist(-0.001 * args[0])", [-0.501, -0.101, -0.011]),
        ("hist(args[0] - 1001)", [-501.0, -101.0, -11.0]),
        ("lhist(args[0], 0, 2000, 2000)", [500.0, 900.0, 990.0]),
        ("lhist(args[0] - 950, -20, 20, 7)", [-450.0, -50.0, 40.0]),
        ("lhist(args[0] / 100.0, 0, 9, 3)", [5.0, 9.0, 9.9]),
    ];
    let clause =
        |(index, (call, _))| format!("method-entry(\"Service.serve\") {{ @h{index} = {call}; }}");
    let script: String = cases.into_iter().enumerate().map(clause).collect();
    let mut jvm = Jdk::any().target("fleet.Service").arg(1).start();
    let at_site = jvm.trace_round(&["-e", &script]).exact();
    let in_host = jvm.trace_round(&["-e", &script, "--no-pushdown", "--lossless"]).exact();
    for (index, (call, expected)) in cases.into_iter().enumerate() {
        let [site, host] = [&at_site, &in_host]
            .map(|report| report.aggregation(&format!("h{index}")).rows.remove(0).value);
        assert_eq!(site["buckets"], host["buckets"], "{call}");
        for (name, right) in ["p50", "p90", "p99"].into_iter().zip(expected) {
            let off = (site[name].as_f64().unwrap() / right - 1.0).abs();
            assert!(off <= 0.01 && site[name] == host[name], "{call} {name}: {site} {host}");
        }
    }
}
