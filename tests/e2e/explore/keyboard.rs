//! The page without a mouse.

use super::Results;
use super::page::Page;

/// Presses Tab until the focus is on such an element.
#[track_caller]
fn tab_to(page: &mut Page, key: &str, selector: &str, text: &str) {
    let focused = format!(":is({selector}):focus");
    for _ in 0..60 {
        if page.texts(&focused).iter().any(|it| it.contains(text)) {
            return;
        }
        page.keys(key);
    }
    panic!("{key} does not lead to {selector} {text}");
}

#[test]
fn everything_is_reached_by_keys_and_keeps_the_focus() {
    let results = Results::of_bank(40, &[]);
    for mut page in Page::in_each_browser(results.path()) {
        page.keys("/ t i c k Enter");
        assert_eq!([page.text("#details h2"), page.fact("Calls")], ["Bank.tick", "120"]);
        page.keys("/ Escape");

        tab_to(&mut page, "Tab", "#execution canvas", "");
        page.keys("Enter PageDown");
        assert_eq!(page.fact("Thread"), "teller-2");
        page.keys("ArrowDown ArrowRight Shift+ArrowRight");
        assert_eq!(page.text("#details h2"), "new Bank$Savings to Bank.pay");
        assert_eq!(page.fact("Calls"), "103");

        tab_to(&mut page, "Shift+Tab", "button", "Make slice");
        page.keys("Enter");
        assert_eq!(page.texts(":focus"), ["Make slice"]);
        tab_to(&mut page, "Tab", "button", "exclude");
        page.keys("Enter");
        assert_eq!(page.texts(":focus[aria-pressed=true]"), ["exclude"]);
        tab_to(&mut page, "Tab", "button", "×");
        page.keys("Enter");
        assert_eq!(page.texts(".chip :focus"), ["Everything"]);

        tab_to(&mut page, "Tab", ".tree th button", "Calls");
        page.keys("Enter");
        assert_eq!(page.texts("[aria-sort] :focus"), ["Calls"]);
        tab_to(&mut page, "Tab", ".tree tr", "");
        page.keys("ArrowUp ArrowUp ArrowUp ArrowLeft");
        assert_eq!(page.names(".tree"), ["explore.Bank.serve"]);
        page.keys("ArrowRight ArrowDown Enter");
        assert_eq!(page.names(".tree .selected:focus"), ["explore.Bank.open"]);

        tab_to(&mut page, "Shift+Tab", "button", "Flame graph");
        page.keys("Enter Tab Enter");
        assert_eq!(page.text("#details h2"), "Bank.serve");

        tab_to(&mut page, "Shift+Tab", "button", "Histogram");
        page.keys("Enter / R e c e i p t");
        tab_to(&mut page, "Tab", ".instances tr", "Bank$Receipt");
        page.keys("ArrowRight Enter");
        assert_eq!(page.fact("Made by"), "explore.Bank.file");
        assert_eq!(page.texts(".mark.chosen:focus").len(), 1);
    }
}
