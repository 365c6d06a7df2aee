//! Code from Kotlin's compiler: `tests/java/till`.

use std::{env, fs};

use jscript_harness::{Classes, Jdk, Launch, Report, Trace, jscript, repository};
use tempfile::TempDir;

use super::{calls, counts};

/// The line that ends with the comment `// LINE mark`.
fn line(mark: &str) -> String {
    let source = fs::read_to_string(repository().join("tests/java/till/Till.kt")).unwrap();
    let index = source.lines().position(|line| line.ends_with(&format!("// LINE {mark}")));
    (index.unwrap() + 1).to_string()
}

#[test]
fn mangled_names_match_the_name_in_the_source_and_count_once() {
    let expected = counts(
        "till.",
        &[
            ("Till.add", 3),
            ("Till.wrap", 2),
            ("Till.pay-ax6pdNw", 2),
            ("Till.audit$till", 1),
            ("Till$Companion.open", 2),
            ("Price.cents-impl", 2),
            ("Price.doubled-impl", 2),
        ],
    );
    for jdk in Jdk::each(&[8, 25]) {
        let mut till = jdk.target("till.TillKt").start();
        let named = "Till.add, wrap, Till.pay, till.Till.audit, Till.open, Price.cents, doubled";
        assert_eq!(calls(&mut till, named), expected, "{jdk}");
        let listed = jscript(&["probes", "--pid", &till.pid().to_string(), named]).success();
        assert_eq!(listed.stdout.matches("till.").count(), expected.len(), "{}", listed.stdout);

        let mut all = calls(&mut till, ":app");
        let functions = [".add", ".wrap", ".pay", ".audit$till", ".open", ".cents", ".doubled"];
        all.retain(|name, _| functions.iter().any(|function| name.contains(function)));
        assert_eq!(all, expected, "{jdk}");
        assert_eq!(calls(&mut till, "+Priced.cents"), counts("till.", &[("Price.cents-impl", 2)]));
        let script = r#"method-entry("+Rule.check") { @[args[0]] = count(); }"#;
        let checked = till.trace_round(&["-e", script]).exact();
        assert_eq!(checked.aggregation("").counts(), counts("", &[("5", 2)]), "{jdk}");
        let stub = calls(&mut till, "Till.add$default");
        assert_eq!(stub, counts("till.Till.", &[("add$default", 2)]));
    }
}

#[test]
fn inlined_code_has_the_line_of_its_call() {
    let script = r#"
        line("Till.scan") { @lines[line] = count(); }
        throw("Till.none") { @thrown[line] = count(); }
        method-entry("Till.stamp") { @from[called_from] = count(); }"#;
    let check = |report: Report| {
        let lines = report.aggregation("lines").counts();
        assert_eq!(lines.values().collect::<Vec<_>>(), [&1; 4], "{lines:?}");
        assert!(lines.contains_key(&line("forEach")) && lines.contains_key(&line("checked")));
        assert_eq!(report.aggregation("thrown").counts(), counts("", &[(&line("first"), 1)]));
        let caller = counts("till.Till.scan:", &[(&line("checked"), 1)]);
        assert_eq!(report.aggregation("from").counts(), caller);
    };
    let (classes, older) = (Classes::of("till").class_path(), as_before_kotlin_1_8());
    let with_older =
        env::join_paths([older.path().into()].into_iter().chain(env::split_paths(&classes)));
    for class_path in [classes.clone(), with_older.unwrap()] {
        for jdk in Jdk::each(&[8, 25]) {
            let till = Launch::new(&jdk, &class_path, "till.TillKt");
            check(till.start().trace_round(&["-e", script]).exact());
            let mut launched = Trace::command(&["-e", script, "--format", "json", "--"]);
            check(Trace::start(launched.args(till.command_line())).wait().exact());
        }
    }
}

/// A folder with `Till`, whose source map is in its attribute alone.
fn as_before_kotlin_1_8() -> TempDir {
    let mut class = fs::read(Classes::of("till").folder.join("till/Till.class")).unwrap();
    let maps = class.windows(5).enumerate().filter(|(_, it)| it == b"SMAP\n").map(|(at, _)| at);
    let [constant, _attribute] = maps.collect::<Vec<_>>()[..] else {
        panic!("not two source maps")
    };
    class[constant] = b'-';
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("till")).unwrap();
    fs::write(folder.path().join("till/Till.class"), class).unwrap();
    folder
}
