//! Copies strings.

use std::fmt::Write;

use jscript_bus::{Words, encode};
use jscript_plan::Text;

use crate::jvm::{Jni, Ref};

/// In UTF-16 units, as Java counts.
const LONGEST: usize = 4096;
const SHORT: usize = 64;

pub fn string(jni: Jni, string: Ref) -> Text {
    cut_string(jni, string, LONGEST)
}

/// A longer string ends with a note of its length.
pub fn cut_string(jni: Jni, string: Ref, longest: usize) -> Text {
    with_length(jni, string, jni.string_len(string), longest)
}

fn with_length(jni: Jni, string: Ref, len: usize, longest: usize) -> Text {
    let mut text = jni.text(string, len.min(longest));
    if len > longest {
        let _ = write!(text, "… ({len} characters)");
    }
    text
}

/// As encoding [`string`], but a short ASCII string goes straight into words.
#[inline]
pub fn encode_string(jni: Jni, string: Ref, words: &mut Words) {
    let len = jni.string_len(string);
    if len <= SHORT {
        let mut units = [0; SHORT];
        jni.string_start(string, &mut units[..len]);
        if encode::ascii(words, &units[..len]) {
            return;
        }
    }
    encode::text(words, &with_length(jni, string, len, LONGEST));
}
