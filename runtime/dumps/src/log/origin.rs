//! Which process wrote a line, in a log that merges the output of several.

use super::{LONGEST_PREFIX, without_words};

/// A date, a host and a tag make no more.
const MOST_WORDS: usize = 6;

/// The part of the line that names its writer, and the part that it wrote.
pub fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    if !line.first().is_some_and(|&first| first.is_ascii_alphanumeric() || first == b'[') {
        return None;
    }
    let start = &line[..line.len().min(LONGEST_PREFIX)];
    let start = &start[..memchr::memchr(b'"', start).unwrap_or(start.len())];
    let mut found = start.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let words: [&[u8]; MOST_WORDS] = std::array::from_fn(|_| found.next().unwrap_or_default());
    let is_number = |word: &[u8]| word.first().is_some_and(u8::is_ascii_digit);
    let (first, end) = match words {
        // docker compose: `web-1  | `
        [name, b"|", ..] if name[0].is_ascii_alphabetic() => (0, 2),
        // kubectl logs --prefix: `[pod/web-1/app] `
        [name, ..] if name.starts_with(b"[pod/") => (0, 1),
        // Kubernetes' own files: `2025-03-04T10:20:30Z stdout F `
        [time, b"stdout" | b"stderr", b"F", ..] if is_number(time) => (1, 3),
        // syslog: `Mar 04 10:20:30 web-1 java[42]: `
        [month, day, ..] if is_number(month) || month.len() == 3 && is_number(day) => {
            let tag = words.iter().position(|word| is_tag(word))?;
            let has_host = tag > 1 && !words[tag - 1].contains(&b':') && !is_number(words[tag - 1]);
            (tag - usize::from(has_host), tag + 1)
        }
        // stern: `web-5d8f7-x2x9q app `
        [pod, container, ..] if pod.contains(&b'-') && is_label(pod) && is_label(container) => {
            (0, 2)
        }
        _ => return None,
    };
    let (origin, text) = (without_words(line, first), without_words(line, end));
    Some((origin[..origin.len() - text.len()].trim_ascii_end(), text))
}

fn is_tag(word: &[u8]) -> bool {
    word.ends_with(b"]:") && word[0].is_ascii_alphabetic() && word.contains(&b'[')
}

/// Whether it could name a pod or a container.
fn is_label(word: &[u8]) -> bool {
    word.first().is_some_and(u8::is_ascii_lowercase)
        && word.iter().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
