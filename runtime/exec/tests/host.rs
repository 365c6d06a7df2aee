//! Clauses in the host, on made-up events.

use jscript_exec::{Event, Executor};
use jscript_lang::{Options, Script, compile};
use jscript_plan::{Contents, Field, Key, Object, Probe, Read, Stats, Stmt, Value};
use jscript_view::{Output, Summary};

struct Outcome {
    text: String,
    errors: u64,
    exit_code: Option<i32>,
}

/// Fires each method probe once for each event: a thread's id, and the value of every other read.
fn run(script: &str, events: &[(i64, Value)]) -> Outcome {
    run_with(script, |executor| {
        for (tid, value) in events {
            fire(executor, |probe| matches!(probe, Probe::MethodEntry { .. }), *tid, value);
        }
    })
}

fn run_with(script: &str, between: impl FnOnce(&mut Executor)) -> Outcome {
    let module = "const BASE = 40; fn plus(x) { BASE + x } fn twice(x) { plus(x) * 2 }";
    let loader = |name: &str, _: &str| Ok(Script::new(name, module));
    let options = Options { pushdown: false, ..Options::default() };
    let program = compile(Script::new("test", script), &[], options, &loader);
    let program = program.unwrap_or_else(|errors| panic!("{errors}"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.txt");
    let output = Output::open(Some(&path), None, &jscript_exec::views(&program)).unwrap();
    let mut executor = Executor::new(program, output);
    fire(&mut executor, |probe| probe == Probe::Begin, 0, &Value::Unit);
    between(&mut executor);
    fire(&mut executor, |probe| probe == Probe::End, 0, &Value::Unit);
    let (exit_code, mut summary) = (executor.exit_code(), Summary::default());
    executor.finish(&mut summary).unwrap();
    Outcome { text: std::fs::read_to_string(path).unwrap(), errors: summary.errors, exit_code }
}

fn fire(executor: &mut Executor, wanted: fn(Probe) -> bool, tid: i64, value: &Value) {
    for (index, rule) in executor.plan().rules.clone().iter().enumerate() {
        let [Stmt::Send(reads)] = rule.action.as_slice() else { panic!("not a host rule") };
        let answer = |read: &Read| match read {
            Read::Field(Field::Tid) => Value::Int(tid),
            _ => value.clone(),
        };
        if wanted(rule.probe) {
            let inputs = reads.iter().map(answer).collect();
            executor.fire(&mut Event { rule: index, thread: (1, tid), inputs });
        }
    }
}

fn ints(values: impl IntoIterator<Item = i64>) -> Vec<(i64, Value)> {
    values.into_iter().map(|value| (1, Value::Int(value))).collect()
}

#[test]
fn actions_are_rhai() {
    let cases = [
        ("print(1.5s + 2KiB - 1us)", "1500001048"),
        ("print(null == ())", "true"),
        ("let a = 2; print(`a${a + 1}b${`c${a}`}\\${d}`)", "a3bc2${d}"),
        ("let s = 0; for (x, i) in [5, 6] { s += x * i } print(s)", "6"),
        ("let k = 3; print([1, 2].map(|x| x * k + LIMIT).reduce(|a, b| a + b, 0))", "23"),
        ("try { throw 4 } catch (e) { print(e) }", "4"),
        ("print(switch 7 { 1 | 2 => 0, LIMIT => 1, _ => 2 })", "1"),
        ("let m = #{ default: 1, new: 2 }; m.new += 1; print(m.default + m.new)", "4"),
        ("let pid = 5; let pid = pid + 1; print(pid)", "6"),
        ("print(depth(2) + m::twice(1) + m::BASE)", "131"),
        ("print([1, 2].map(depth))", "[8, 9]"),
        ("print(probe); return; print(1)", "BEGIN"),
        (
            "print(\"a /* b */ \\\" // c\" + 'd' + #\"e\"f\"#) /* g /* h */ */",
            "a /* b */ \" // cde\"f",
        ),
        ("print(-2 ** 2 + - 1); print(3 !in [1])", "3\ntrue"),
        ("print(matches(\"abc\", \"a*c\"))", "true"),
        ("print(fmt_time(1500us) + fmt_size(2KiB))", "1.50ms2.00KiB"),
        ("printf(\"%5d|%-4s|%05.1f|%x|%%\\n\", 42, \"ab\", -1.25, 255)", "   42|ab  |-01.2|ff|%"),
        (
            "printf(\"%*s%.2s %s %d %s\", 3, \"\", \"été\", [1, ()], (), 1.0)",
            "   ét [1, null] null 1.0",
        ),
        (
            "let a = assoc(); a[1] = 2; a[[1, 2]] = \"x\"; let b = a; a[1] = (); print(a); print(b[1])",
            "{[1, 2]: \"x\"}\n2",
        ),
        (
            "let a = assoc(); a[()] = [1]; a[()].push(2); print(a.values()); print(a[3] ?? 0)",
            "[[1, 2]]\n0",
        ),
    ];
    let header = "import \"m\" as m; const LIMIT = 7; fn depth(x) { x + LIMIT }";
    for (action, expected) in cases {
        let outcome = run(&format!("{header} BEGIN {{ {action} }}"), &[]);
        assert_eq!((outcome.text.trim_end(), outcome.errors), (expected, 0), "{action}");
    }
}

#[test]
fn self_belongs_to_a_thread_and_a_global_to_all() {
    let script = r#"
        self.seen = []; let total = 0;
        method-entry("f") { self.seen.push(args[0]); total += args[0]; }
        method-entry("f") /self.seen.len() == 2/ { print(`${tid} ${self.seen} ${total}`); }"#;
    let events = [(1, 1), (2, 10), (2, 20), (1, 2)].map(|(tid, value)| (tid, Value::Int(value)));
    assert_eq!(run(script, &events).text, "2 [10, 20] 31\n1 [1, 2] 33\n");
}

#[test]
fn self_survives_while_many_other_threads_come_and_go() {
    let script =
        r#"self.n = 0; method-entry("f") { self.n += args[0]; if self.n > 1 { print(tid) } }"#;
    let idle = (2..5000).map(|tid| (tid, Value::Int(0)));
    let busy = || [(1, Value::Int(1))].into_iter();
    assert_eq!(run(script, &busy().chain(idle).chain(busy()).collect::<Vec<_>>()).text, "1\n");
}

#[test]
fn rows_come_largest_first_and_clear_empties() {
    let script = r#"
        method-entry("f") { @n[args[0] % 3] = count(); @s = hist(args[0]); }
        END {
            for row in @n.top(2) { print(`${row.key} ${row.value}`) }
            let all = @s.rows()[0].value;
            print([all.count, all.sum, all.min, all.max, all.avg, all.p50, all.buckets[0]]);
            @n.clear();
            print(@n.rows());
        }"#;
    let expected = "[1] 3\n[0] 2\n[7, 28, 1, 7, 4.0, 4, [1, 1, 1]]\n[]\n";
    assert_eq!(run(script, &ints(1..=7)).text, expected);
}

#[test]
fn rows_from_the_site_join_those_of_the_host_and_damaged_ones_are_counted() {
    let script = r#"BEGIN { @n["a"] = count(); } END { print(@n.rows()[0].value) }"#;
    let outcome = run_with(script, |executor| {
        let key = || vec![Key::Text("a".into())];
        executor.merge(0, key(), Stats::counted(4));
        executor.merge(1, key(), Stats::counted(1));
        executor.merge(0, vec![], Stats::counted(1));
        executor.fire(&mut Event::in_host(9, vec![]));
        executor.fire(&mut Event::in_host(0, vec![Value::Unit]));
        executor.site_error(u32::MAX, "lost its place", 2);
    });
    assert_eq!((outcome.text.as_str(), outcome.errors), ("5\n", 6));
}

#[test]
fn an_aggregation_left_alone_is_printed_at_the_end() {
    let text = run(r#"method-entry("f") { @left = sum(args[0]); }"#, &ints([1000, 234])).text;
    assert!(text.contains("@left") && text.contains("234"), "{text}");
}

#[test]
fn an_error_ends_only_its_action_and_keeps_earlier_effects() {
    let script = r#"
        let before = 0; let after = 0;
        method-entry("f") { before += 1; let x = 6 / args[0]; after += 1; }
        END { print([before, after]) }"#;
    let outcome = run(script, &ints([0, 1, 0, 2]));
    assert_eq!((outcome.text.as_str(), outcome.errors), ("[4, 2]\n", 2));
}

#[test]
fn after_exit_only_end_runs() {
    let script = r#"method-entry("f") { print(args[0]); exit(3); } END { print("end"); exit(); }"#;
    let outcome = run(script, &ints([1, 2]));
    assert_eq!((outcome.text.as_str(), outcome.exit_code), ("1\nend\n", Some(3)));
}

#[test]
fn a_runaway_is_stopped_and_then_switched_off() {
    for action in ["let s = \"x\"; loop { s += s }", "dive(0)", "let a = []; a.pad(1 << 40, 0)"] {
        let script = format!(
            "let runs = 0; fn dive(n) {{ dive(n + 1) }}
            method-entry(\"f\") {{ runs += 1; try {{ {action} }} catch {{ }} }} END {{ print(runs) }}"
        );
        let outcome = run(&script, &ints(0..10));
        assert_eq!((outcome.text.as_str(), outcome.errors), ("3\n", 10), "{action}");
    }
    assert_eq!(run(r#"method-entry("f") { loop { } }"#, &ints([1])).errors, 1);
}

#[test]
fn a_copy_of_an_object_answers_only_for_what_it_holds() {
    let contents = Contents::Elements(vec![Value::Int(5), "x".into()]);
    let list = Value::Object(Box::new(Object { class: "a.List".into(), contents, omitted: 3 }));
    let script = r#"method-entry("f") {
        let list = args[0];
        print(`${list} ${len(list)} ${class_of(list)} ${list[1]}`);
        print(list[4]);
    }"#;
    let outcome = run(script, &[(1, list)]);
    assert_eq!(
        (outcome.text.as_str(), outcome.errors),
        ("a.List{5, \"x\", … 3 more} 5 a.List x\n", 1)
    );
}

#[test]
fn a_tree_adds_up_however_its_times_were_scaled_or_its_rows_reshaped() {
    // The caller took 5,000 ns, and its callee 2,000 of those.
    let own_weights = |value: &str, shown: &str| {
        let script = format!(
            r#"method-return("f") {{
                let own = self_time;
                @a[if tid == 1 {{ ["a"] }} else {{ ["a", "b"] }}] = stats({value});
            }}
            END {{ tree({shown}); }}"#
        );
        let outcome = run_with(&script, |executor| {
            for (tid, nanos) in [(1, 5000), (2, 2000)] {
                let on_return = |probe| matches!(probe, Probe::MethodReturn { .. });
                fire(executor, on_return, tid, &Value::Int(nanos));
            }
        });
        let lines = outcome.text.lines().skip(2).take(2);
        lines.map(|line| line.split_whitespace().nth(3).unwrap().to_owned()).collect::<Vec<_>>()
    };
    let with = |value| format!("@a.rows().map(|row| #{{ key: row.key, value: {value} }})");
    assert_eq!(own_weights("duration / 1000", "@a"), ["3", "2"]);
    assert_eq!(own_weights("own", "@a"), ["5.00us", "2.00us"]);
    assert_eq!(own_weights("duration", "@a.top(5).filter(|row| true)"), ["3,000", "2,000"]);
    assert_eq!(own_weights("duration", &with("row.value.sum / 1000")), ["3", "2"]);
    assert_eq!(own_weights("duration", &with("row.value.count")), ["1", "1"]);
}
