//! Slices: their figures, their names, and their life in the page's address.

use super::Results;
use super::page::Page;

fn slice(page: &mut Page, field: &str, text: &str) {
    page.filter(field, text);
    let told = page.fact("As a slice");
    page.press("Make slice");
    assert_eq!(page.text("#measured"), told);
}

#[test]
fn the_side_panel_tells_of_the_slice_that_a_selection_makes() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    slice(&mut page, "thread", "teller-1");
    page.filter("method", "pay");
    let total = page.fact("Total");
    slice(&mut page, "method", "pay");
    assert_eq!(
        page.text("#measured"),
        format!("101 calls in {}", total.split_once(',').unwrap().0)
    );

    page.filter("method", "tick");
    let remark = page.text("#details .remark");
    assert!(remark.starts_with("Not in the slice “method pay in thread teller-1”"), "{remark}");
    assert_eq!(page.fact("Calls"), "120");
    page.press("with callees");
    slice(&mut page, "method", "count");
    assert!(page.text("#measured").starts_with("3 calls in"));

    page.filter("method", "nothing");
    assert_eq!(page.text("#details .remark"), "It has no traced call.");
    page.press("Make slice");
    assert_eq!(page.texts(".chip").len(), 4);
}

#[test]
fn compared_slices_have_their_own_names_and_headed_columns() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    for _ in 0..2 {
        page.press("Everything");
        slice(&mut page, "method", "pay");
    }
    assert_eq!(page.texts(".chip .name"), ["Everything", "method pay", "method pay (2)"]);
    page.press("rename");
    page.fill(".chip input", "Everything");
    page.keys("Enter");
    page.click(".chip:nth-child(2) button", "compare");
    assert_eq!(page.texts(".tree .group"), ["“method pay (2)”", "“Everything (2)”", "Difference"]);
    let headings = ["Calls", "Total", "Self", "Calls", "Total", "Self", "Total", "Self"];
    assert_eq!(page.texts(".tree th[scope]")[..8], headings);
    assert_eq!(page.texts(".tree td.other-self"), page.texts(".tree td.self"));
}

#[test]
fn a_double_click_removes_one_slice() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    for task in ["1", "2", "3"] {
        slice(&mut page, "task", task);
    }
    let first = page.place(".chip button", "×");
    page.double_click(first);
    assert_eq!(page.texts(".chip .name"), ["Everything", "task 2", "task 3"]);
}

#[test]
fn a_link_shares_a_finding_and_back_undoes_a_step() {
    let results = Results::of_bank(40, &[]);
    for mut page in Page::in_each_browser(results.path()) {
        slice(&mut page, "task", "1");
        slice(&mut page, "task", "2");
        page.press("compare");
        page.press("Fold repeats");
        page.press("Bottom-up");
        page.click(".tree td.name", "Bank.tick");
        let lanes = page.place("#execution canvas", "");
        page.wheel(lanes, -300);
        page.await_true("location.hash.includes('zoom')");
        let seen = |page: &mut Page| {
            // A link does not tell how far the lanes are scrolled down.
            page.eval("document.querySelector('#execution .surface').scrollTo(0, 0)");
            page.await_drawing();
            (page.pixels(), page.text("#slices, main"))
        };
        let (finding, link) = (seen(&mut page), page.eval("location.href"));
        let link = link.as_str().unwrap();

        page.press("×");
        assert_eq!(page.texts(".chip").len(), 2);
        page.back();
        assert_eq!(seen(&mut page), finding);
        page.follow(link);
        assert_eq!(seen(&mut page), finding);

        for stale in [link.replace("#of=", "#of=0"), link[..link.len() - 5].into()] {
            page.follow(&stale);
            assert!(page.text("#found").starts_with("This link is not for these results"));
            assert!(page.text("#measured").starts_with("501 calls"));
        }
    }
}
