//! `jscript lsp`, with a real editor and real JVMs.

mod neovim;

use std::fs;

use jscript_harness::{Jdk, Jvm, repository, wait_until};
use serde_json::{Value, json};

use neovim::Neovim;

const SHOP: &str = "src/main/java/work/Shop.java";
const UNTIL_STOPPED: &str = "vim.lsp.config('jscript', { init_options = { duration = '5m' } })";

fn shop_source() -> String {
    fs::read_to_string(repository().join("tests/java/work/Shop.java")).unwrap()
}

fn line(text: &str) -> usize {
    shop_source().lines().position(|line| line.contains(text)).unwrap() + 1
}

/// Figures without their times, which differ from run to run.
fn steady(text: &str) -> String {
    let is_time = |word: &&str| {
        word.starts_with(|it: char| it.is_ascii_digit()) && word.ends_with(['s', '%'])
    };
    let words =
        text.split_whitespace().filter(|word| !is_time(word) && !["·", "each"].contains(word));
    words.collect::<Vec<_>>().join(" ")
}

fn lenses(editor: &mut Neovim, awaited: &str) -> Vec<String> {
    editor.texts(&format!("return lenses_with('{awaited}')")).iter().map(|it| steady(it)).collect()
}

fn calls(editor: &mut Neovim, direction: &str) -> Value {
    let mut calls = editor.lua(&format!("return calls('{direction}')"));
    for call in calls.as_array_mut().unwrap() {
        call[1] = steady(call[1].as_str().unwrap()).into();
    }
    calls
}

fn save_round(editor: &Neovim, jvm: &mut Jvm, script: &[&str], file: &str) {
    let file = editor.file(file);
    let trace = jvm.trace(&[script, &["-o", file.to_str().unwrap()]].concat());
    jvm.round();
    trace.interrupt().success();
}

#[test]
fn a_script_gets_errors_completion_hover_and_its_clauses_places_as_one_types() {
    let Some(mut editor) = Neovim::start("") else { return };
    editor.save("lib.rhai", "fn twice(x) { 2 * x }\r\n");
    editor.save(
        "a.rhai",
        "param methods;\r\nmethod-return(methods) { print(\"😀é\" + duraton); }\r\n",
    );
    let errors = editor.lua("open('a.rhai') return await(errors)");
    assert_eq!(errors[0][0], "duraton", "{errors}");
    assert!(errors[0][1].as_str().unwrap().contains("did you mean `duration`?"), "{errors}");

    let offered = "go_to('aton') return vim.tbl_map(function(it) return it.label end, ask('textDocument/completion'))";
    let offered = editor.texts(offered);
    for (word, is_offered) in
        [("duration", true), ("methods", true), ("within", true), ("cause", false)]
    {
        assert_eq!(offered.contains(&word.into()), is_offered, "{word} in {offered:?}");
    }

    editor.lua(
        "type_over({ 'import \"lib\" as lib;', 'gc { @ = sum(duration); }', \
         'method-return(\"Shop.*\") /duration > 1ms/ { print(lib::twice(self_time)); }' }) \
         await(function() return #errors() == 0 end)",
    );
    let places = editor.texts("return lenses_with('gc')");
    assert_eq!(places.len(), 2);
    assert_eq!(places[0], "gc: runs at the probe site");
    assert!(places[1].starts_with("method-return(\"Shop.*\"): runs in the host: `"), "{places:?}");
    for (word, said) in [
        ("return", "by return or by exception"),
        ("method-", "tested first at the probe site: duration > 1ms"),
        ("self_time", "less the traced callees"),
    ] {
        let hover =
            editor.lua(&format!("go_to('{word}') return ask('textDocument/hover').contents.value"));
        assert!(hover.as_str().unwrap().contains(said), "{hover}");
    }

    // A module is checked though it has no clause, and saving it checks those that import it.
    let errors =
        editor.lua("open('lib.rhai') type_over({ 'fn twice(x) { 2 * y }' }) return await(errors)");
    assert_eq!(errors[0][0], "y", "{errors}");
    let errors = editor.lua("vim.cmd.write() vim.cmd.buffer('a.rhai') return await(errors)");
    assert!(errors[0][1].as_str().unwrap().contains("lib.rhai:1: "), "{errors}");
    editor.quit();
}

#[test]
fn java_shows_the_newest_results_figures_and_calls() {
    let Some(mut editor) = Neovim::start("") else { return };
    let mut shop = Jdk::any().workload("Shop").start();
    editor.save(SHOP, &shop_source());
    editor.save("other/Shop.java", &shop_source().replace("package work", "package other"));
    save_round(&editor, &mut shop, &["calltree", "root=Shop.round"], "tree.json");
    editor.save("package.json", r#"{"type":"module"}"#);
    editor.lua(&format!("open('{SHOP}')"));
    let expected = [
        "Order: 1,000 calls",
        "total: 900 calls",
        "price: 1,800 calls 2 overloads together",
        "price: 1,800 calls 2 overloads together",
        "discount: 200 calls",
        "reserve: 1,000 calls",
        "take: 1,000 calls",
        "pack: 2,200 calls",
        "OutOfStock: 100 calls",
        "checkout: 1,000 calls",
        "audit: 1,010 calls",
        "report: 10 calls",
        "round: 1 call",
    ];
    assert_eq!(lenses(&mut editor, "tree.json"), expected.map(|it| format!("{it} (tree.json)")));

    editor.lua("go_to('journal * 31')");
    let callers = json!([
        [
            "Shop.checkout",
            "1,000 calls",
            "Shop.java",
            "checkout",
            [line("\"refused\""), line("\"sold\"")]
        ],
        ["Shop.report", "10 calls", "Shop.java", "report", [line("\"report\"")]],
    ]);
    assert_eq!(calls(&mut editor, "incoming"), callers);
    // Figures stay with their methods while the file is edited.
    editor.lua("vim.fn.append(1, vim.fn['repeat']({ '' }, 7)) go_to('long total(')");
    let callees = json!([
        ["Shop$Pricing.discount", "200 calls", "Shop.java", "discount", [line("? discount(") + 7]],
        ["Shop$Pricing.price", "900 calls", "Shop.java", "price", [line("= price(") + 7]],
    ]);
    assert_eq!(calls(&mut editor, "outgoing"), callees);

    editor.lua("vim.cmd('edit!')");
    let script = r#"method-entry("work.Shop$Pricing.price(String)") { @seen[name] = count(); }"#;
    save_round(&editor, &mut shop, &["-e", script], "newer.json");
    assert_eq!(lenses(&mut editor, "newer.json"), ["price: @seen: 900 (newer.json)"]);
    fs::remove_file(editor.file("newer.json")).unwrap();
    assert_eq!(lenses(&mut editor, "tree.json").len(), expected.len());
    editor.quit();
}

#[test]
fn kotlin_functions_are_found_under_their_compilers_names() {
    let Some(mut editor) = Neovim::start(UNTIL_STOPPED) else { return };
    let mut till = Jdk::any().target("till.TillKt").start();
    let (pid, source) = (till.pid(), repository().join("tests/java/till/Till.kt"));
    editor.save("Till.kt", &fs::read_to_string(source).unwrap());
    editor
        .lua(&format!("open('Till.kt') go_to('fun round') act('Trace', '{pid} ') told('Tracing')"));
    till.round();
    editor.lua("act('Stop') tree() open('Till.kt')");
    let lenses = lenses(&mut editor, "round");
    for expected in [
        "cents: 2 calls",
        "doubled: 2 calls",
        "add: 3 calls",
        "pay: 2 calls",
        "audit: 1 call",
        "weigh: 4 calls",
        "open: 2 calls",
        "round: 1 call",
    ] {
        assert!(
            lenses.contains(&format!("{expected} (till.TillKt.round.json)")),
            "{expected}: {lenses:?}"
        );
    }
    for (function, callee) in [("fun pay", "Price.doubled-impl"), ("fun audit", "Till.audit$local")]
    {
        editor.lua(&format!("go_to('{function}')"));
        let callees = calls(&mut editor, "outgoing");
        assert!(callees.as_array().unwrap().iter().any(|call| call[0] == callee), "{callees}");
    }
    editor.quit();
}

#[test]
fn trace_this_method_asks_which_jvm_and_shows_the_tree() {
    let Some(mut editor) = Neovim::start(UNTIL_STOPPED) else {
        return;
    };
    let mut shop = Jdk::any().workload("Shop").start();
    let pid = shop.pid();
    editor.save(SHOP, &shop_source());
    editor.lua(&format!("open('{SHOP}') go_to('long cents = price')"));
    let start = format!(
        "messages = {{}} act('Trace this method', '{pid} work.Shop') told('Tracing pid {pid}')"
    );

    editor.lua(&start);
    assert_eq!(
        editor.lua("return prompts[2]"),
        "Choose the JVM in which to trace work.Shop$Pricing.total: "
    );
    shop.round();
    let tree = editor.texts("act('Stop tracing') return tree()");
    let expected = [
        &format!("work.Shop$Pricing.total in pid {pid}"),
        "calls total % self %",
        "900 work.Shop$Pricing.total",
        "900 ├ work.Shop$Pricing.price",
        "900 │ └ work.Shop$Pricing.price",
        "200 └ work.Shop$Pricing.discount",
    ];
    // On a busy machine either callee may be the heavier.
    let unordered = |line: &str| steady(&line.replace(['├', '│', '└'], ""));
    let mut shown: Vec<_> = tree[..6].iter().map(|line| unordered(line)).collect();
    let mut expected = expected.map(unordered);
    shown.sort();
    expected.sort();
    assert_eq!(shown, expected);
    editor.lua(&format!("open('{SHOP}') go_to('long cents = price')"));
    assert_eq!(lenses(&mut editor, "total")[0], "total: 900 calls (work.Shop$Pricing.total.json)");

    // A trace that sees nothing says so, and spares the last one's result.
    editor.lua(&format!("{start} act('Stop tracing') told('no call of work.Shop$Pricing.total')"));
    assert!(
        fs::read_to_string(editor.file(".jscript/work.Shop$Pricing.total.json"))
            .unwrap()
            .contains("discount")
    );

    editor.lua(&start);
    editor.quit();
    let argument = format!("\0--pid={pid}\0");
    wait_until("the trace has ended with the editor", || {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let mut commands =
            processes.filter_map(|it| fs::read_to_string(it.path().join("cmdline")).ok());
        !commands.any(|command| command.contains(&argument))
    });
    shop.round();
}

#[test]
fn a_trace_that_fails_tells_why() {
    let Some(mut editor) =
        Neovim::start("vim.lsp.config('jscript', { init_options = { arguments = { 'dept=3' } } })")
    else {
        return;
    };
    let shop = Jdk::any().workload("Shop").start();
    editor.save(SHOP, &shop_source());
    editor.lua(&format!(
        "open('{SHOP}') go_to('static long checkout') act('Trace', '{} ')",
        shop.pid()
    ));
    let said = editor.lua("return told('could not trace work.Shop.checkout')");
    assert!(said.as_str().unwrap().contains("did you mean `depth`?"), "{said}");
    editor.quit();
}
