//! `--source`: code beside the numbers.

use std::fs;
use std::path::Path;

use jscript_harness::{Counts, Jdk, Process, jscript, repository};
use tempfile::TempDir;

use super::Results;
use super::page::Page;

fn java(path: &str) -> String {
    repository().join("tests/java").join(path).to_str().unwrap().into()
}

fn write(file: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

/// The figures under a heading, by the code on their lines.
fn figures(page: &mut Page, heading: &str) -> Counts {
    let column = page.texts("#source th").iter().position(|it| it == heading).expect(heading) + 1;
    let cell = format!("td.share:nth-child({column})");
    let code = page.texts(&format!("#source {cell} ~ .code"));
    code.iter()
        .map(|line| line.trim().into())
        .zip(page.numbers(&format!("#source {cell}")))
        .collect()
}

#[track_caller]
fn selected_line(page: &mut Page) -> String {
    assert!(page.shows("#source .selected .line"), "{}", page.text("#source .toolbar"));
    page.text("#source .selected .code").trim().into()
}

#[test]
fn every_view_shows_a_methods_source_with_the_figures_on_its_lines() {
    let script = r#"
        method-return("work.Shop*") { @tree[path()] = stats(duration); }
        method-entry("Shop.audit") { @callers[called_from] = count(); }
        line("Shop.checkout") { @runs[thread_name, name, line] = count(); keep(); }
        throw("work.*") { @thrown[thrown, `${name}:${line}`] = count(); }
        END { tree(@tree); graph(@tree); cloud(@tree); timeline(); }"#;
    let mut shop = Jdk::any().workload("Shop").start();
    let results = Results::of_round(&mut shop, &["-e", script, "--source", &java("")], "shop.html");
    for mut page in Page::in_each_browser(results.path()) {
        for (tab, part) in
            [("@tree tree", ".tree td.name"), ("@tree graph", ".part"), ("@tree cloud", ".part")]
        {
            page.keys("Escape");
            page.click("[role=tab]", tab);
            page.click(part, "audit");
            assert!(selected_line(&mut page).starts_with("journal = journal * 31"), "{tab}");
            assert_eq!(page.fact("Calls"), "1,010");
        }
        let audits = [
            (r#"audit("refused", 0);"#, 100),
            (r#"audit("sold", order.cents);"#, 900),
            (r#"audit("report", revenue);"#, 10),
        ];
        assert_eq!(figures(&mut page, "@callers"), audits.map(|(code, n)| (code.into(), n)).into());
        let runs = figures(&mut page, "@runs");
        assert_eq!(
            (runs["STOCK.reserve(order);"], runs["return 0;"], runs["return order.cents;"]),
            (1000, 100, 900)
        );
        assert_eq!(figures(&mut page, "line events"), runs);

        page.click("[role=tab]", "@thrown");
        page.click("[role=tabpanel] td.count", "100");
        let line = selected_line(&mut page);
        assert!(line.ends_with("throw new OutOfStock(sku);"), "{line}");
        assert_eq!(figures(&mut page, "@thrown"), [(line, 100)].into());
    }
}

#[test]
fn allocations_stand_on_the_lines_that_made_them() {
    for (jdk, pushdown) in Jdk::each(&[8, 25]).into_iter().zip([&[][..], &["--no-pushdown"]]) {
        let args =
            ["allocs", "types=*", "makers=work.Churn.*", "lines=true", "--source", &java("")];
        let mut churn = jdk.workload("Churn").start();
        let results = Results::of_round(&mut churn, &[&args, pushdown].concat(), "churn.html");
        let Some(mut page) = Page::open(results.path()) else { return };
        page.click("[role=tab]", "Objects, by line");
        page.search("Churn.leak");
        page.keys("Enter");
        let expected = [
            ("Shape shape = i < 10_000 ? new Shape(i) : new Circle(i, 0.5);", 14_000),
            ("for (int i = 0; i < 500; i++) sink = new byte[1024];", 500),
            ("for (int i = 0; i < 300; i++) sink = new int[16];", 300),
            ("for (int i = 0; i < 200; i++) sink = new String[4];", 200),
            ("for (int i = 0; i < 50; i++) sink = new long[3][5];", 200),
            ("StringBuilder text = new StringBuilder();", 2000),
            ("for (int i = 0; i < SESSIONS.length; i++) SESSIONS[i] = new Session();", 1000),
            ("for (int i = 0; i < 329; i++) LEAK.put(new Key(), new Leaked());", 658),
        ];
        assert_eq!(selected_line(&mut page), expected[7].0);
        assert_eq!(
            figures(&mut page, "Objects, by line"),
            expected.map(|(code, n)| (code.into(), n)).into()
        );
    }
}

#[test]
fn a_source_jar_serves_and_its_text_stays_text() {
    let folder = TempDir::new().unwrap();
    let jar = folder.path().join("bank-sources.jar");
    let mut pack = Jdk::any().command("jar");
    Process::spawn(pack.arg("cf").arg(&jar).args(["-C", &java(""), "explore"])).wait().success();
    let results =
        Results::of_bank(40, &["--source", &java("work"), "--source", jar.to_str().unwrap()]);
    let html = fs::read_to_string(results.path()).unwrap();
    assert!(!html.contains("class Markup") && !html.contains("class Shop"));
    let Some(mut page) = Page::open(results.path()) else { return };
    page.click(".methods td.name", "Bank.pay");
    assert!(selected_line(&mut page).starts_with("for (int turn"));
    assert!(page.text("#source h2").starts_with("explore/Bank.java:"));
    let text = fs::read_to_string(java("explore/Bank.java")).unwrap();
    assert_eq!(page.texts("#source .code"), text.lines().collect::<Vec<_>>());

    let without = Results::of_bank(40, &[]);
    assert!(!fs::read_to_string(without.path()).unwrap().contains("class Bank"));
}

#[test]
fn frames_of_a_dump_find_their_files_however_those_were_saved() {
    let folder = TempDir::new().unwrap();
    let at = |path: &str| folder.path().join(path);
    let shop = "package a.b;\r\nclass Shop {\r\n  void add() { sell(); }\r\n  void sell() { /* caf\u{e9} */ }\r\n}\r\n";
    let utf16 = "\u{feff}".encode_utf16().chain(shop.encode_utf16()).flat_map(u16::to_le_bytes);
    write(&at("src/one/a/b/Shop.java"), utf16.collect::<Vec<_>>());
    write(&at("src/two/a/b/Shop.java"), "package a.b; class Shop {}");
    write(&at("src/c/Shop.java"), "package c; class Shop { /* another package */ }");
    write(&at("src/Till.kt"), "\u{feff}package a.b\n\nfun ring() {}\n");
    write(&at("src/a/b/Vault.properties"), "password=hunter2");
    let frames =
        ["Shop.sell(Shop.java:4)", "TillKt.ring(Till.kt:3)", "Vault.open(Vault.properties:1)"];
    let frames = frames.map(|frame| format!("\tat a.b.{frame}\n")).concat();
    let thread = "\"main\" #1 prio=5 os_prio=0 tid=0x1 nid=0x2 runnable [0x3]\n   java.lang.Thread.State: RUNNABLE";
    write(
        &at("dump.txt"),
        format!(
            "Full thread dump OpenJDK 64-Bit Server VM (17 mixed mode):\n\n{thread}\n{frames}\nJNI global refs: 1\n"
        ),
    );
    let [dump, src, file] =
        ["dump.txt", "src", "cloud.html"].map(|it| at(it).display().to_string());
    let said = jscript(&["run", "wordcloud", "--dumps", &dump, "--source", &src, "-o", &file])
        .success()
        .stderr;
    assert!(said.contains("shows one/a/b/Shop.java, not two/a/b/Shop.java"), "{said}");
    let html = fs::read_to_string(&file).unwrap();
    assert!(!html.contains("hunter2") && !html.contains("another package") && !html.contains(&src));

    let Some(mut page) = Page::open(file.as_ref()) else { return };
    for (name, line) in [("sell", "void sell() { /* caf\u{e9} */ }"), ("ring", "fun ring() {}")] {
        page.click("aside td.name", name);
        assert_eq!(selected_line(&mut page), line);
    }
    page.click("aside td.name", "open");
    assert_eq!(page.text("#source"), "--source has no file for Vault.open.");
}

#[test]
fn flames_page_has_the_cpu_samples_on_each_line() {
    let mut burner = Jdk::any().target("sampling.Burner").arg("java").start();
    let args = ["flame", "every=1ms", "--source", &java("")];
    let results = Results::of_round(&mut burner, &args, "flame.html");
    let Some(mut page) = Page::open(results.path()) else { return };
    page.click("aside td.name", "divide");
    let lines = figures(&mut page, "CPU samples, by line");
    let (hottest, &samples) = lines.iter().max_by_key(|(_, samples)| **samples).unwrap();
    assert!(hottest.starts_with("return 7 /") && samples >= 10, "{lines:?}");
}

#[test]
fn a_source_that_cannot_serve_is_refused_before_anything_is_traced() {
    let folder = TempDir::new().unwrap();
    let [empty, missing, page, text] =
        ["", "missing", "a.html", "a.txt"].map(|it| folder.path().join(it).display().to_string());
    for (source, output, cause) in [
        (&missing, &page, "No such file"),
        (&empty, &page, "holds no source files"),
        (&java("truth.json"), &page, "give a folder of source files, or a source jar"),
        (&java(""), &text, "add -o FILE.html"),
    ] {
        let run = jscript(&["run", "calltree", "--source", source, "-o", output, "--", "false"]);
        assert!(run.status.code() == Some(2) && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert_eq!(fs::read_dir(&empty).unwrap().count(), 0);
}
