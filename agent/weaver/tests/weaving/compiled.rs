//! What woven calls see in `Awkward.java`.

use jscript_harness::Jdk;
use jscript_weaver::Wants;

use crate::advice::{LOG, Logging};
use crate::folder::Folder;

const NOT_A_NUMBER: &str = "! java.lang.NumberFormatException: For input string: \"x\"";

#[track_caller]
fn check(woven: &'static [&'static str], wants: Wants, case: &str, expected: &str) {
    let folder = Folder::of_fixtures(&["Awkward", "Awkward$Derived"]);
    assert_eq!(folder.weave(LOG, &mut Logging::of(woven, wants)).skipped, []);
    for jdk in Jdk::each(&[8, 25]) {
        assert_eq!(folder.run(&jdk, &[&format!("weaving.Awkward.{case}")]), expected, "{jdk}");
    }
}

#[test]
fn a_constructor_shows_this_only_once_it_has_delegated() {
    let expected = "enter null 1, delegate null, delegated Derived, return Derived 1, = true";
    check(&["<init>"], Wants::default(), "construct", expected);
}

#[test]
fn an_argument_of_super_that_throws_unwinds() {
    let expected =
        format!("enter null x, unwind line=17 null NumberFormatException, {NOT_A_NUMBER}");
    check(&["<init>"], Wants::default(), "argumentThrows", &expected);
}

#[test]
fn a_super_constructor_that_throws_reaches_the_caller() {
    let expected = "enter null -1, delegate null, ! java.lang.IllegalArgumentException: negative";
    check(&["<init>"], Wants::default(), "superThrows", expected);
}

#[test]
fn a_jump_to_the_start_does_not_enter_again_and_parameters_stay_as_passed() {
    let one = 1f64.to_bits();
    let expected = format!("enter 2 7 {one}, return 2 7 {one} Long, = 7");
    check(&["countDown"], Wants::default(), "loopToStart", &expected);
}

#[test]
fn the_methods_own_handlers_run_first() {
    let folder = Folder::of_fixtures(&["Awkward"]);
    folder.weave(LOG, &mut Logging::of(&["handled"], Wants::default()));
    let seen = folder.run(&Jdk::any(), &["weaving.Awkward.ownHandlers"]);
    let thrown = "StringIndexOutOfBoundsException";
    let expected = format!(
        "enter x, catch NumberFormatException, finally {thrown}, cleanup, \
         unwind line=53 {thrown}, ! java.lang.{thrown}"
    );
    assert!(seen.starts_with(&expected), "{seen}");
}

#[test]
fn a_call_that_throws_in_a_handler_does_not_loop() {
    let expected = "enter x, catch NumberFormatException, finally StringIndexOutOfBoundsException, \
                    unwind line=50 StackOverflowError, ! java.lang.StackOverflowError";
    check(&["handled"], Wants::default(), "probeFailsInFinally", expected);
}

#[test]
fn releasing_a_monitor_is_no_handler_and_no_line() {
    let expected = format!("enter lock x, unwind line=67 NumberFormatException, {NOT_A_NUMBER}");
    check(&["locked"], Wants::default(), "throwsWhileLocked", &expected);
}

#[test]
fn lines_offer_the_locals_in_scope() {
    let expected = "enter, line, line 1, line 1 one, line 4 one, return Integer, = 4";
    check(&["lines"], Wants { lines: true, ..Wants::default() }, "lines", expected);
}

#[test]
fn allocations_show_each_new_object() {
    let expected = "enter, new Object[], new StringBuilder, new long[][], new byte[], new int[][], \
                    return Integer, = 4";
    check(
        &["allocations"],
        Wants { allocations: true, ..Wants::default() },
        "allocations",
        expected,
    );
}
