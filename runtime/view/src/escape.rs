//! Keeps text from the target as text, wherever it is written.

use std::borrow::Cow;

/// Spells out what a terminal would obey rather than show. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    spell_out(text, |letter| is_control(letter) && !matches!(letter, '\n' | '\t'))
}

/// The same for a cell or a label, which must also stay on its line.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, is_control)
}

/// Control characters, those that turn the direction of the text after them, and the two that XML
/// forbids.
fn is_control(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn spell_out(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unwanted) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for letter in text.chars() {
        if unwanted(letter) {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    Cow::Owned(safe)
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
pub(crate) fn csv_text(text: &str) -> String {
    let text = printable(text);
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with('\t');
    format!("{}{text}", if formula { "'" } else { "" })
}
