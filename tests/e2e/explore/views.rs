//! A script's own views in the page.

use jscript_harness::{Jdk, Truth};

use super::Results;
use super::page::Page;

#[test]
fn aggregations_share_one_page_and_are_linked() {
    let script = r#"
        method-return("work.Shop*") { @tree[path()] = stats(duration); @by_name[name] = count(); }
        END { tree(@tree); table(@by_name); cloud(@by_name); graph(@tree); }"#;
    let results =
        Results::of_round(&mut Jdk::any().workload("Shop").start(), &["-e", script], "all.html");
    let Some(mut page) = Page::open(results.path()) else { return };
    let truth = Truth::of("Shop").counts("calls");
    assert_eq!(page.calls(), truth);
    page.click(".tree td.name", "Shop.audit");

    page.press("@by_name");
    assert_eq!(page.column(".rows td.text", ".rows td:first-child"), truth);
    assert_eq!(page.texts(".selected td.text"), ["work.Shop.audit"]);
    for picture in ["@by_name cloud", "@tree graph"] {
        page.press(picture);
        let lit = page.texts(".part:not(.paled)");
        assert!(matches!(&lit[..], [only] if only.contains("Shop.audit")), "{lit:?}");
    }
}

#[test]
fn markup_stays_text() {
    const MARKUP: &str = "</script><!--<img src=x onerror=alert(1)>&amp;";
    let script = r#"
        method-return("Markup.echo") { keep(); }
        method-entry("Markup.echo") { @words[args[0]] = count(); print(args[0]); }
        END {
            let text = @words.rows()[0].key[0];
            timeline(#{ title: text, note: text });
            table(@words); tree(@words); cloud(@words);
        }"#;
    let mut jvm = Jdk::any().target("explore.Markup").start();
    let results = Results::of_round(&mut jvm, &["-e", script], "markup.html");
    Page::in_each_browser(results.path()).for_each(|mut page| {
        let call = page.point(1);
        assert!(page.tooltip(call).contains(&format!("Thread{MARKUP}Task")));
        assert_eq!([page.text("h1"), page.text("#notes pre")], [MARKUP; 2]);
        for tab in ["@words", "@words tree", "@words cloud", "Printed"] {
            page.press(tab);
            assert!(page.text("[role=tabpanel]").contains(MARKUP), "{tab}");
            assert_eq!(page.texts("img").len(), 0);
        }
    });
}
