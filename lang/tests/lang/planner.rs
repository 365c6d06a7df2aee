//! Where clauses run, and what the site is told.

use jscript_lang::{Options, Program};
use jscript_plan::{BinaryOp, Context, Expr, Field, Form, Read, Root, Step, Stmt, Unit, Value};

use crate::{compile, try_compile};

const CALLTREE: &str = include_str!("../../../scripts/calltree.rhai");

/// `S` for each rule that runs at the site and `H` for each that runs in the host.
fn places(program: &Program) -> String {
    program.host_rules.iter().map(|rule| if rule.is_some() { 'H' } else { 'S' }).collect()
}

fn sent(program: &Program, rule: usize) -> &[Read] {
    match program.plan().rules[rule].action.as_slice() {
        [Stmt::Send(reads)] => reads,
        other => panic!("{other:?}"),
    }
}

#[test]
fn calltree_sends_nothing_for_a_call() {
    let program = compile(CALLTREE, &[]);
    let plan = program.plan();
    assert_eq!((places(&program).as_str(), plan.patterns.len()), ("SSH", 1));
    let Some((Expr::All(conditions, _), _)) = &plan.rules[0].predicate else { panic!("{plan:?}") };
    let [
        Expr::Read(Read::Context(Context::Within(0))),
        Expr::Binary(BinaryOp::LessOrEqual, sides, _),
    ] = conditions.as_slice()
    else {
        panic!("{conditions:?}");
    };
    assert_eq!(sides[1], Expr::Constant(Value::Int(65)));
    assert_eq!(plan.rules[1].predicate.as_ref().unwrap().0, Expr::Constant(Value::Bool(false)));
    assert_eq!(plan.aggregations[0].unit, Some(Unit::Nanoseconds));
    assert_eq!(program.views(), ["tree"]);

    let counted = compile(CALLTREE, &[("times", "3"), ("root", "Shop.checkout")]);
    assert_eq!((places(&counted).as_str(), sent(&counted, 1)), ("SHH", [].as_slice()));
}

#[test]
fn the_site_takes_what_it_can() {
    let actions = [
        "let d = duration / 2; if d > 1ms { @a[name] = sum(d); } else { self.n += 1; }",
        "@a[`${class}.${method}`, thrown ?? \"none\", probe] = count();",
        "@a[if retval == null { 0 } else { len(retval.items) }] = hist(-args[1].x[-1]);",
        "if name in NAMES || name.starts_with(\"a\") || !matches(args[0], \"x*\") { keep(); }",
        "if DEBUG { print(name); } @a[stack(3)] = lhist(static_field(\"a.B.C\").size, 0, 9, 1);",
    ];
    for action in actions {
        let header = "self.n = 0; const DEBUG = false; const NAMES = [\"a\", \"b\"];";
        let program = compile(&format!("{header} method-return(\"f\") {{ {action} }}"), &[]);
        assert_eq!(places(&program), "S", "{}", program.explain());
    }
}

#[test]
fn a_host_clause_keeps_its_leading_conditions_at_the_site() {
    let script = r#"let on = true;
        method-return("f") /duration > 1ms && on && tid > 1/ { print(args[0].a?.new[2].len()); }"#;
    let program = compile(script, &[]);
    let steps = vec![Step::Field("a".into()), Step::Field("new".into()), Step::Index(2)];
    let chain = Read::Target { root: Root::Arg(0), steps, form: Form::Len };
    assert_eq!(sent(&program, 0), [Read::Field(Field::Tid), chain]);
    let expected = "test.rhai:2: method-return(\"f\")
    runs in the host: `on` (line 2) is a global, and those live in the host; a `const` or `self` need not
    tested first at the probe site: duration > 1ms
    each event carries: tid, args[0].a?.new[2].len()\n";
    assert_eq!(program.explain(), expected);
}

#[test]
fn a_self_variable_takes_all_its_users_to_the_host() {
    let script = r#"self.a = 0; self.b = 0; self.c = 7;
        method-entry("f") { self.b = 1; }
        method-entry("f") { self.a = self.b; }
        method-entry("f") { self.c += 1; }
        method-entry("f") /self.c > 1/ { print(self.a); }"#;
    let program = compile(script, &[]);
    assert_eq!(places(&program), "HHSH");
    assert_eq!(program.plan().thread_variables, [Value::Int(7)]);
}

#[test]
fn without_pushdown_only_what_needs_the_site_stays() {
    let script = r#"self.on = false;
        method-entry("f") { self.on = true; }
        method-entry("f") /self.on/ { usdt(); }
        method-entry("f") /false/ { @ = count(); }"#;
    let program =
        try_compile(script, &[], Options { pushdown: false, ..Options::default() }).unwrap();
    assert_eq!((places(&program).as_str(), &program.plan().rules[2].predicate), ("SSH", &None));
}

#[test]
fn dumps_and_the_kernel_have_no_site() {
    let script = r#"sample /state == "RUNNABLE"/ { @[stack()] = count(); }"#;
    assert_eq!(places(&compile(script, &[])), "S");
    let dumps = try_compile(script, &[], Options { dumps: true, ..Options::default() }).unwrap();
    let kernel = compile(r#"syscall("write") /retval > 0/ { @[path()] = count(); }"#, &[]);
    for program in [dumps, kernel] {
        assert_eq!((sent(&program, 0).len(), &program.plan().rules[0].predicate), (2, &None));
    }
}

#[test]
fn units_follow_sums_but_not_scaling() {
    let script = r#"self.t = 0;
        method-return("f") { let d = ts - self.t; @a = avg(d); @b = sum(duration / 1000); }
        alloc("a") { @c = sum(size); @d = count(); }"#;
    let program = compile(script, &[]);
    let units = program.plan().aggregations.iter().map(|it| it.unit);
    assert!(units.eq([Some(Unit::Nanoseconds), None, Some(Unit::Bytes), None]));
}

#[test]
fn a_value_includes_callees_time_by_what_it_is_made_from() {
    let aggregation = |probe: &str, before: &str, value: &str| {
        let script = format!(
            "let g = 0; self.t = 0; fn ms(x) {{ x / 1ms }} {probe} {{ {before} @[path()] = sum({value}); }}"
        );
        compile(&script, &[]).plan().aggregations[0].clone()
    };
    let on_return = |before, value| aggregation("method-return(\"f\")", before, value);
    for (before, value, is_inclusive) in [
        ("", "duration", true),
        ("", "duration / 1000", true),
        ("", "0.001 * cpu_time.to_float()", true),
        ("", "ms(duration)", true),
        ("", "duration - self_time", true),
        ("", "ts - self.t", true),
        ("", "if self_time > 5 { duration } else { 0 }", true),
        ("", "switch depth() { 1 => 0, _ => duration }", true),
        ("", "{ let t = duration; t / 2 }", true),
        ("let self_time = duration;", "self_time", true),
        ("let t = 0; if thrown == () { t = duration; }", "t", true),
        ("let t = duration; t /= 1000;", "t", true),
        ("self.t = duration / 1000;", "self.t", true),
        ("g = duration;", "g", true),
        ("", "self_time", false),
        ("", "self_time / 1000", false),
        ("let t = self_time;", "t", false),
        ("let t = duration; t = self_time;", "t", false),
        ("let duration = self_time;", "duration", false),
        ("", "100 * self_time / duration", false),
        ("", "duration / (1 + self_time)", false),
        ("", "if duration > 1ms { 1 } else { 0 }", false),
        ("", "if duration > 1ms { self_time } else { 0 }", false),
        ("", "args[0].duration", false),
        ("", "[1, 2][duration % 2]", false),
    ] {
        assert_eq!(on_return(before, value).inclusive, is_inclusive, "{before} {value}");
    }
    assert!(!aggregation("lock-wait", "", "duration").inclusive);
    assert_eq!(on_return("let t = duration; t /= 1000;", "t").unit, None);
    assert_eq!(on_return("let t = 0; t += duration;", "t").unit, Some(Unit::Nanoseconds));
}
