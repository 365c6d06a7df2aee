//! Finds the method in a line of a stack. Most lines are these, so they stay bytes.

use memchr::{memchr, memmem, memrchr};

use super::header::{Dialect, Header};
use crate::log::without_words;

/// The frame up to its opening parenthesis, if the line is one. The line is trimmed.
pub fn method<'a>(line: &'a [u8], header: &Header) -> Option<&'a [u8]> {
    if let Some(frame) = line.strip_prefix(b"at ") {
        return before_parenthesis(frame.trim_ascii_start());
    }
    if matches!(header.dialect, Dialect::DumpToFile | Dialect::JConsole) && line.ends_with(b")") {
        // JDK 21 and JConsole write no `at`.
        if may_have_spaces(line) {
            let frame = without_words(line, header.prefix);
            return before_parenthesis(frame.strip_prefix(b"at ").unwrap_or(frame));
        }
        let (start, location) = line.split_at(memrchr(b'(', line)?);
        let located = location.contains(&b'.') || location.contains(&b' ');
        return last_word(start).filter(|word| located && (header.is_prefixed() || *word == start));
    }
    if header.is_prefixed()
        && let Some(method) = after_prefix(line)
    {
        return Some(method);
    }
    if !matches!(header.dialect, Dialect::Debugger | Dialect::HotSpot) {
        return None;
    }
    // ` - a.B.c(int) @bci=7, line=38 (Interpreted frame)`, `0x7f * a.B.c(int) bci:7 line:38`
    let endings: [&[u8]; 3] = [b") @bci=", b") bci:", b" (Native method)"];
    let end = endings
        .into_iter()
        .find_map(|ending| line.windows(ending.len()).position(|it| it == ending))?;
    last_word(&line[..memrchr(b'(', &line[..end])?])
}

fn after_prefix(line: &[u8]) -> Option<&[u8]> {
    memmem::find_iter(line, b"at ").find_map(|at| {
        let before = &line[..at];
        // Syslog spells a tab as `#011`.
        let apart = !before.last()?.is_ascii_alphanumeric() || before.ends_with(b"#011");
        before_parenthesis(&line[at + 3..])
            .filter(|method| apart && (!method.contains(&b' ') || may_have_spaces(line)))
    })
}

fn before_parenthesis(frame: &[u8]) -> Option<&[u8]> {
    let (mut method, mut location) = frame.split_at(memchr(b'(', frame)?);
    if let Some(last) =
        memrchr(b'(', frame).filter(|&it| it > method.len() && may_have_spaces(frame))
    {
        (method, location) = frame.split_at(last);
    }
    // No class's name has a space.
    let dot = memchr(b'.', method)?;
    (memrchr(b')', location).is_some() && !method[..dot].contains(&b' ')).then_some(method)
}

/// Kotlin and Groovy allow spaces and parentheses in a method's name.
fn may_have_spaces(line: &[u8]) -> bool {
    [&b".kt:"[..], b".kts:", b".groovy:"].iter().any(|file| memmem::rfind(line, file).is_some())
}

fn last_word(text: &[u8]) -> Option<&[u8]> {
    text.rsplit(u8::is_ascii_whitespace).next().filter(|word| word.contains(&b'.'))
}
