//! A real trace with several threads, lock waits, exceptions and merged calls.

use jscript_harness::Jdk;

use super::Results;
use super::page::Page;

#[test]
fn threads_waits_exceptions_and_merged_calls_are_exact() {
    let results = Results::of_bank(200_000, &[]);
    for mut page in Page::in_each_browser(results.path()) {
        let summary = page.text("#summary");
        assert!(
            summary.starts_with("3 tasks · ") && summary.contains("600,381 calls ("),
            "{summary}"
        );
        let calls = page.calls();
        assert_eq!(
            (calls["explore.Bank.tick"], calls["explore.Bank$Account.withdraw"]),
            (600_000, 150)
        );
        assert_eq!(page.counts(".methods", "calls"), calls);

        page.press("Threads");
        assert_eq!(page.numbers(".threads td.calls"), [200_127; 3]);

        page.press("Events");
        page.search("Vault");
        assert_eq!(page.texts(".events tbody tr").len(), 3);
        page.click(".events td", "waits for Bank$Vault");
        assert!(page.fact("Thread").starts_with("teller-"));
        page.search("overdrawn");
        page.click(".events td", "Bank$Overdrawn ended 15 calls");
        assert_eq!(page.fact("Calls"), "15");
        page.search("");

        page.filter("thread", "teller-2");
        page.press("Make slice");
        assert!(page.text("#measured").starts_with("200,127 calls in"));
        page.press("References");
        page.click(".methods td.name", "Bank.file");
        assert_eq!(page.texts(".references .box.new"), ["20 × Bank$Receipt"]);
    }
}

#[test]
fn a_call_on_another_thread_tells_who_handed_it_off() {
    let args = ["explore", "classes=tasks.Orders", "root=Orders.handle", "times=1", "types="];
    let mut orders = Jdk::any().target("tasks.Orders").start();
    let results = Results::of_round(&mut orders, &args, "orders.html");
    let Some(mut page) = Page::open(results.path()) else { return };
    assert!(page.text("#summary").starts_with("1 task · "));
    let [x, top, width, _] = page.find("#execution canvas", "");
    let mut told = (0..60).map(|row| page.tooltip((x + 0.75 * width, top + 4.0 * f64::from(row))));
    let ship = told.find(|it| it.contains("tasks.Orders.ship")).expect("its stripe");
    assert!(ship.contains("Handed off bytasks.Orders.handle"), "{ship}");
}

/// Zooms to the first `Bank.pay` with the keyboard. Returns the height of its callees' row.
fn zoom_to_pay(page: &mut Page) -> f64 {
    page.eval("document.querySelector('#execution canvas').focus()");
    page.keys("Enter ArrowDown ArrowRight ArrowRight z");
    assert_eq!(page.text("#details h2"), "Bank.pay");
    page.point(3).1
}

#[test]
fn a_range_of_the_folded_view_has_the_calls_that_it_shows() {
    let results = Results::of_bank(40, &[]);
    for mut page in Page::in_each_browser(results.path()) {
        let y = zoom_to_pay(&mut page);
        page.press("Fold repeats");
        // All deposits come first here, though deposits and withdrawals took turns.
        let [(left, _), (right, _)] = page.ends_of("Bank$Account.withdraw", y);
        let [_, top, ..] = page.find("#execution canvas", "");
        page.drag((left - 2.0, top + 10.0), ((left + right) / 2.0, top + 10.0));
        let told = page.fact("As a slice");
        page.press("Make slice");
        assert_eq!(page.text("#measured"), told);
        page.filter("thread", "teller-1");
        page.press("Make slice");
        let calls = page.calls();
        assert_eq!(calls["explore.Bank$Account.withdraw"], 50);
        assert_eq!(calls.get("explore.Bank$Account.deposit"), None);
    }
}

#[test]
fn shift_extends_a_selection_and_control_adds_to_it() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    let y = zoom_to_pay(&mut page);
    page.press("Fold repeats");
    let middle = |[(left, y), (right, _)]: [(f64, f64); 2]| ((left + right) / 2.0, y);
    let [deposits, withdrawals] = ["deposit", "withdraw"]
        .map(|name| middle(page.ends_of(&format!("Bank$Account.{name}"), y)));
    page.drag(withdrawals, withdrawals);
    assert_eq!(page.fact("Calls"), "50");
    page.click_with("Shift", deposits);
    assert_eq!(page.fact("Calls"), "100");

    page.drag(deposits, deposits);
    page.click_with("Control", withdrawals);
    page.click_with("Control", deposits);
    assert_eq!(page.names(".methods .selected"), ["explore.Bank$Account.withdraw"]);

    page.click(".methods th button", "Method");
    let names = page.names(".methods");
    page.click(".methods tr:nth-child(2) td.name", "");
    let fourth = page.place(".methods tr:nth-child(4) td.name", "");
    page.click_with("Shift", fourth);
    assert_eq!(page.names(".methods .selected"), names[1..4]);
}

#[test]
fn what_is_clicked_or_typed_is_what_is_selected() {
    let results = Results::of_bank(40, &[]);
    let Some(mut page) = Page::open(results.path()) else { return };
    page.press("Bottom-up");
    page.click(".tree tr:has([title='explore.Bank.tick']) .toggle", "");
    page.click(".tree tr:has([title='explore.Bank.tick']) + tr td.name", "");
    assert_eq!([page.text("#details h2"), page.fact("Calls")], ["Bank.count", "3"]);

    for (typed, calls) in [
        ("new Bank$Receipt", "60"),
        ("new Receipt", "60"),
        ("Bank$Account.deposit", "150"),
        ("explore.Bank.serve(int)", "3"),
    ] {
        page.filter("method", typed);
        assert_eq!(page.fact("Calls"), calls, "{typed}");
    }
    page.keys("Escape");

    // The last lane begins out of view, and the zoom leaves out its calls.
    zoom_to_pay(&mut page);
    page.eval("document.querySelector('#execution').style.height = '170px'");
    page.filter("thread", "teller-3");
    assert_ne!(page.eval("document.querySelector('#execution .surface').scrollTop"), 0);
}
