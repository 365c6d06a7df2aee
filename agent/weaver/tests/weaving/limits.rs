//! Bytecode at the edges of the format.

use jscript_harness::Jdk;
use jscript_weaver::{Error, Wants};

use crate::advice::{LOG, Logging};
use crate::assembled::{CONSTRUCTOR, Method, STRING_BUILDER, TEXT, class};
use crate::folder::Folder;

const ICONST_0: u8 = 3;
const ICONST_1: u8 = 4;
const ICONST_2: u8 = 5;
const LDC: u8 = 18;
const ASTORE_0: u8 = 75;
const IFEQ: u8 = 153;
const IFNE: u8 = 154;
const JSR: u8 = 168;
const RET: u8 = 169;
const IRETURN: u8 = 172;
const INVOKESPECIAL: u8 = 183;
const NEW: u8 = 187;
const GOTO_W: u8 = 200;

const RETURN_1: &[u8] = &[ICONST_1, IRETURN];
const RETURN_2: &[u8] = &[ICONST_2, IRETURN];

fn nops(count: usize) -> Vec<u8> {
    vec![0; count]
}

fn jump(opcode: u8, distance: i16) -> Vec<u8> {
    [&[opcode][..], &distance.to_be_bytes()].concat()
}

/// Weaves the methods `a` and `b`, runs those present, and returns what was skipped and printed.
fn weave_and_run(version: u8, methods: &[Method], filler: usize) -> (Vec<(String, Error)>, String) {
    let folder = Folder::new();
    folder.add(&class(version, methods, filler));
    let wants = Wants { lines: true, allocations: true, invocations: false };
    let tally = folder.weave(LOG, &mut Logging::of(&["a", "b"], wants));
    let names = ["Made.a", "Made.b"];
    (tally.skipped, folder.run(&Jdk::any(), &names[..methods.len()]))
}

#[test]
fn a_method_that_would_outgrow_a_limit_is_skipped_and_its_neighbour_woven() {
    for (length, error) in [(65_530, Error::CodeTooLarge), (7_995, Error::TooLargeToCompile)] {
        let methods =
            [Method::new("a", &[&nops(length - 2), RETURN_1]), Method::new("b", &[RETURN_2])];
        let (skipped, printed) = weave_and_run(52, &methods, 0);
        assert_eq!(skipped, [("Made.a".to_owned(), error)]);
        assert_eq!(printed, "= 1, enter, return 2, = 2");
    }
}

#[test]
fn a_full_constant_pool_leaves_the_class_alone() {
    let (skipped, printed) = weave_and_run(52, &[Method::new("a", &[RETURN_1])], 65_515);
    assert_eq!(skipped, [("Made.a".to_owned(), Error::PoolFull)]);
    assert_eq!(printed, "= 1");
}

#[test]
fn jumps_that_outgrow_sixteen_bits_still_arrive() {
    for version in [49, 52] {
        let forward = Method::new(
            "a",
            &[&[ICONST_0], &jump(IFEQ, 32_765), &nops(32_760), RETURN_1, RETURN_2],
        );
        let to_end = [&[GOTO_W][..], &32_765_i32.to_be_bytes()].concat();
        let backward = Method::new(
            "b",
            &[
                &to_end,
                RETURN_2,
                &nops(32_756),
                RETURN_1,
                &[ICONST_1],
                &jump(IFNE, -32_761),
                RETURN_1,
            ],
        );
        let methods = [forward.with_frames(&[32_766]), backward.with_frames(&[5, 7, 32_765])];
        let (skipped, printed) = weave_and_run(version, &methods, 0);
        assert_eq!(skipped, []);
        assert_eq!(printed, "enter, return 2, = 2, enter, return 2, = 2");
    }
}

#[test]
fn a_subroutine_in_a_class_of_version_45_is_woven() {
    let allocate = [NEW, 0, STRING_BUILDER, LDC, TEXT, INVOKESPECIAL, 0, CONSTRUCTOR];
    let code: &[&[u8]] =
        &[&jump(JSR, 8), &jump(JSR, 5), RETURN_1, &[ASTORE_0], &allocate, &[RET, 0]];
    let (skipped, printed) = weave_and_run(45, &[Method::new("a", code)], 0);
    assert_eq!(skipped, []);
    assert_eq!(printed, "enter, new StringBuilder, new StringBuilder, return 1, = 1");
}

#[test]
fn an_object_that_the_code_keeps_no_copy_of_is_still_shown() {
    let allocate = [NEW, 0, STRING_BUILDER, LDC, TEXT, INVOKESPECIAL, 0, CONSTRUCTOR];
    let (skipped, printed) = weave_and_run(52, &[Method::new("a", &[&allocate, RETURN_1])], 0);
    assert_eq!(skipped, []);
    assert_eq!(printed, "enter, new StringBuilder, return 1, = 1");
}

/// Older JVMs drop the frames of the classes that they do not verify, and hand those to agents.
#[test]
fn a_modern_class_without_its_frames_is_woven() {
    let code: &[&[u8]] = &[&[ICONST_0], &jump(IFEQ, 5), RETURN_1, RETURN_2];
    let folder = Folder::new();
    folder.add(&class(52, &[Method::new("a", code)], 0));
    let wants = Wants { lines: true, allocations: true, invocations: false };
    assert_eq!(folder.weave(LOG, &mut Logging::of(&["a"], wants)).woven, 1);
    let mut java = folder.java(&Jdk::any());
    let printed = crate::folder::output(java.args(["-Xverify:none", "weaving.Cases", "Made.a"]));
    assert_eq!(printed, "enter\nreturn 2\n= 2\n");
}
