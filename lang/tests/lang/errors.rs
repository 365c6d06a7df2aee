//! Each case marks the text that its error must point at with `«` and `»`.

use jscript_lang::{Options, Script, help};

use crate::{compile, try_compile};

fn report(text: impl Into<Vec<u8>>, params: &[(&str, &str)]) -> String {
    try_compile(text, params, Options::default()).err().expect("it compiled").to_string()
}

#[track_caller]
fn check(marked: &str, says: &str) {
    let report = report(marked.replace(['«', '»'], ""), &[]);
    let (before, rest) = marked.split_once('«').unwrap();
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let width = rest.split_once('»').unwrap().0.chars().count();
    let is_placed = report.contains(&format!("test.rhai:{line}:{column}\n"))
        && report.matches('^').count() == width.max(1);
    assert!(is_placed && report.contains(says), "{marked}\nshould say {says:?}:\n{report}");
    assert!(!report.contains("__") || marked.contains("__"), "{report}");
}

#[test]
fn clauses() {
    check("«method-entyr»(\"a\") {}", "did you mean `method-entry`?");
    check("tick«-»1s {}", "`tick(1s)`");
    check("«method-entry» {}", "write it as `method-entry(\"com.acme.*\")`");
    check("method-entry(«com».acme) {}", "in double quotes");
    check("method-entry(«5») {}", "a pattern is a string");
    check("method-entry(«\"a.b?\"») {}", "only `*` is a wildcard");
    check("tick(«5») {}", "give the number a unit");
    check("tick(«5sec») {}", "unknown unit `sec`");
    check("syscall«:»:read:entry {}", "argument in brackets");
    check("BEGIN «/»pid > 1 { }", "this predicate never ends");
    check("BEGIN /pid «=» 1/ { }", "compare with `==`");
    check("BEGIN «{» if true { }", "is not closed");
    check("BEGIN { print«(»1 }", "a `}` comes before its `)`");
    check("BEGIN { } «}»", "expected a clause");
    check("param «x» = 1\nBEGIN { }", "put a `;` after it");
    check("let x = 1; const «x» = 2; BEGIN {}", "declared twice");
    check("BEGIN { let a = 1\n  «print»(a) }", "expected `;`");
    check("BEGIN { print(«“»a”) }", "curly quote");
    check("method-entry(«‘»a’) { }", "curly quote");
    check("BEGIN { print(«'»ab') }", "double quotes");
    check("BEGIN { print(«\"»é) }", "this string never ends");
}

#[test]
fn names() {
    check("BEGIN { print(\"é\" + «durtion») }", "unknown variable `durtion`");
    check("method-return(\"a\") { print(`${«durtion»}`) }", "did you mean `duration`?");
    check("method-entry(\"a\") { @ = sum(«duration») }", "these probes have it: method-return");
    check("method-return(\"a\"), throw(\"a\") /«retval» == 1/ {}", "what all its probes have");
    check("free(\"a\") { print(id(receiver)); print(«receiver».x) }", "`free` has no field");
    check("BEGIN { { let a = 1; } print(«a») }", "unknown variable");
    check("BEGIN { [1].map(|x| x); print(«x») }", "unknown variable");
    check("BEGIN { «total» = 1 }", "declare it with `let total");
    check("BEGIN { «prnt»(1) }", "did you mean `print`?");
    check("BEGIN { «eval»(\"1\") }", "cannot run other code");
    check("BEGIN { «sleep»(1) }", "or wait");
    check("fn f(a) { } BEGIN { «f»(1, 2) }", "takes 1 argument, not 2");
    check("let g = 1; fn f() { «g» } BEGIN { }", "a function cannot see `g`");
    check("fn f() { «tid» } BEGIN { }", "a function cannot see `tid`");
    check("param p = 1; BEGIN { «p» = 2 }", "is a constant");
    check("const A = «B» + 1; const B = 1; BEGIN {}", "used before it is declared");
    check("const A = 1 «/» 0; BEGIN {}", "ivision by zero");
    check("throw(\"a\") { «self.x» = 1 }", "`self.x = 0;`");
    check("self.x = 0; END { print(«self.x») }", "fires on no thread");
    check("throw(\"a\") { let p = name; @[path(«p»)] = count() }", "known before tracing");
    check("gc /«within(\"a\")»/ { }", "`gc` has no `within()`");
    check("method-entry(\"a\") { args[0].«getId»() }", "never run for a probe");
    check("method-entry(\"a\") { «args[0].id» = 1 }", "cannot change the target");
    check("BEGIN { «printf(\"%d %s\", 1)» }", "takes 2 values, not 1");
    check("BEGIN { let «__r0» = 1 }", "reserved");
    check("import «\"missing\"» as m; BEGIN { }", "it is nowhere");
    check("import \"fn good() {}\" as m; BEGIN { «m::goad»() }", "did you mean `good`?");
    check("throw(\"a\") { «keep()»; print(1) }", "`print` (line 1) runs only in the host");
}

#[test]
fn habits_from_d() {
    check("let n = 0; BEGIN { n«++» }", "`x += 1`");
    check("BEGIN { print(pid > 1 «?» 1 : 2) }", "`if a { b } else { c }`");
    check("throw(\"a\") { self«->»x = 1 }", "`self.x`");
    check("method-entry(\"a\") { print(«arg0») }", "`args[0]`");
    check("BEGIN { @a = «quantize»(1) }", "`hist(x)`");
    check("BEGIN { «@a[1]++» }", "count()");
}

#[test]
fn aggregations() {
    check("BEGIN { @a = count(); «@a = sum(1)» }", "must keep one function");
    check("BEGIN { @a[1] = count(); «@a = count()» }", "must keep one number of keys");
    check("BEGIN { @a = «sum»() }", "takes 1 argument, not 0");
    check("BEGIN { @a = «lhist»(1, 5, 5, 1) }", "low < high");
    check("BEGIN { @calls = count() } END { tree(«@cals») }", "did you mean `calls`?");
    check("gc { @a = count(); table(«@a») }", "only `tick` and `END`");
    check("END { @a[1] = count(); print(«@a»[1]) }", "rows()");
}

#[test]
fn params() {
    let script = "param depth = 1; param on = false; param who; BEGIN { }";
    assert!(report(script, &[]).contains("add `who=...`"));
    assert!(report(script, &[("dept", "1")]).contains("did you mean `depth`?"));
    assert!(report(script, &[("depth", "deep")]).contains("`deep` is not an integer"));
    assert!(report(script, &[("on", "yes")]).contains("`true` or `false`"));
}

#[test]
fn each_clause_reports_its_own_error() {
    assert_eq!(report("BEGIN { a } END { b }", &[]).matches("unknown variable").count(), 2);
}

#[test]
fn excess_is_refused() {
    let long = |piece: &str| format!("BEGIN {{ let a = 1; print({}1) }}", piece.repeat(50_000));
    let cases = [
        (long("("), "nested more than"),
        (long("`${"), "nested more than"),
        (long("1 + "), "too long or too deep"),
        (long("!"), "too long or too deep"),
        (long("a.b[0]."), "too long or too deep"),
        (long("if true { 1 } else "), "too long or too deep"),
        (long("|| "), "too long or too deep"),
        (format!("BEGIN /{}true/ {{}}", "true && ".repeat(50_000)), "too long"),
        ("BEGIN { }".repeat(5000), "may have 1000 clauses"),
        (" ".repeat(2 << 20), "too large to be a script"),
        ("const A = { let s = \"x\"; loop { s += s } }; BEGIN { }".into(), "grew too long"),
        ("import \"cycle\" as m; BEGIN { }".into(), "imports this file in turn"),
        (String::new(), "has no clauses"),
    ];
    for (script, says) in cases {
        let report = report(script, &[]);
        assert!(report.contains(says) && report.len() < 2000, "{says}: {report:.2000}");
    }
    assert!(report(b"BEGIN { }\n// \xe9".to_vec(), &[]).contains("not UTF-8 text, from line 2"));
}

#[test]
fn any_editor_may_save_a_script() {
    let text = "//! Größe.\n//!\n//! More.\nparam a = 1ms; /// Wie lang?\n  /// Or so.\nparam b;\n\
        method-entry(\"Größe.*\") { @[args[0].größe, `é\n`] = count(); }\n";
    let expected = compile(text, &[("b", "")]).plan().clone();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16] {
        let program = try_compile(bytes.clone(), &[("b", "")], Options::default()).unwrap();
        assert_eq!(*program.plan(), expected);
        let help = help(Script::new("test", bytes)).unwrap();
        assert_eq!((help.summary.as_str(), help.text.as_str()), ("Größe.", "More."));
        let params = help.params.iter().map(|it| (it.default.as_deref(), it.help.as_str()));
        assert!(params.eq([(Some("1ms"), "Wie lang? Or so."), (None, "")]), "{help:?}");
    }
}

#[test]
fn cpu_samples() {
    check("self.n = 0; «cpu-sample(1ms)» { self.n += 1; }", "can read `self`, but not change it");
    check(
        "self.n = 0; «cpu-sample(1ms)» { print(self.n); }",
        "`print` (line 1) runs only in the host",
    );
    check(
        "self.n = 0; «cpu-sample(1ms)» { @[self.n] = count(); } thread-end { print(self.n); }",
        "lives in the host",
    );
    check("cpu-sample(1ms) { @[«mdc(\"user\")»] = count(); }", "keep it in a `self` variable");
}
