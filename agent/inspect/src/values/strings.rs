//! Copies strings.

use jscript_bus::{Words, encode};
use jscript_plan::{LONGEST_SHOWN, Text, Value, cut_text};

use jscript_jvm::{Jni, Ref};

/// In UTF-16 units, as Java counts. It bounds the time that a probe takes.
const LONGEST_WHOLE: usize = 1 << 20;
const SHORT: usize = 64;

/// For showing. A longer string ends with a note of its length.
pub fn string(jni: Jni, string: Ref) -> Text {
    shown(jni, string, LONGEST_SHOWN)
}

pub fn shown(jni: Jni, string: Ref, longest: usize) -> Text {
    let len = jni.string_len(string);
    let text = jni.text(string, len.min(longest));
    if len > longest { cut_text(&text, len) } else { text }
}

/// For testing: all of it, or a value that is known to be only the start.
pub fn whole(jni: Jni, string: Ref) -> Value {
    tested(jni, string, LONGEST_WHOLE)
}

pub fn tested(jni: Jni, string: Ref, longest: usize) -> Value {
    match jni.string_len(string) {
        len if len <= longest => Value::Text(jni.text(string, len)),
        len => {
            let kept = longest.min(LONGEST_SHOWN);
            Value::start_of_string(jni.text(string, kept), len - kept)
        }
    }
}

/// Rhai's index, which counts characters where Java counts UTF-16 units.
pub fn character(jni: Jni, string: Ref, index: i64) -> Value {
    let before = usize::try_from(if index < 0 { !index } else { index }).unwrap_or(usize::MAX);
    let len = jni.string_len(string);
    if before >= len {
        return Value::Unit;
    }
    let needed = len.min(2 * (before + 1));
    if needed > 2 * LONGEST_WHOLE {
        return Value::unknown("this index lies too far inside a string");
    }
    let letter = match index < 0 {
        true => jni.text_from(string, len - needed, needed).chars().nth_back(before),
        false => jni.text(string, needed).chars().nth(before),
    };
    letter.map_or(Value::Unit, Value::Char)
}

/// As encoding [`string`] or [`whole`], but a short ASCII string goes straight into words.
#[inline]
pub fn encode_string(jni: Jni, text: Ref, is_whole: bool, words: &mut Words) {
    let len = jni.string_len(text);
    if len <= SHORT {
        let mut units = [0; SHORT];
        jni.string_start(text, &mut units[..len]);
        if encode::ascii(words, &units[..len]) {
            return;
        }
    }
    match is_whole {
        true => encode::value(words, &whole(jni, text)),
        false => encode::text(words, &string(jni, text)),
    }
}
