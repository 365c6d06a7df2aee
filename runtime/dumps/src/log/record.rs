//! Logs in JSON, whose messages each hold a line of a dump, or a whole one.

use memchr::{memchr, memchr_iter};
use serde::Deserialize;

/// As Logback, Log4j, Docker, the journal, Graylog, Loki and the clouds name them. A record may
/// hold its message in several forms, so only the first of these names that it has counts.
const MESSAGES: [&[u8]; 12] = [
    b"formattedMessage",
    b"full_message",
    b"message",
    b"Message",
    b"MESSAGE",
    b"@message",
    b"msg",
    b"log",
    b"line",
    b"body",
    b"textPayload",
    b"short_message",
];
/// The members that tell one writer from another.
const ORIGINS: [&[u8]; 9] = [
    b"stream",
    b"host",
    b"hostname",
    b"_HOSTNAME",
    b"_PID",
    b"pod_name",
    b"container_name",
    b"container_id",
    b"logStreamName",
];

#[derive(Default)]
pub struct Record {
    pub origin: Vec<u8>,
    /// More than one if the line holds an array of records.
    pub messages: Vec<String>,
}

/// Finds the members at any depth. The line need not be a whole document: a log may have put words
/// before it, or spread it over many lines.
pub fn parse(line: &[u8]) -> Option<Record> {
    let first_quote = memchr(b'"', line)?;
    let (mut record, mut next, mut best) = (Record::default(), first_quote, usize::MAX);
    let before = line[..first_quote].trim_ascii_end();
    if !(before.is_empty() || before.ends_with(b"{")) || member(&line[next..]).is_none() {
        return None;
    }
    for quote in memchr_iter(b'"', line) {
        let Some((name, value)) = member(&line[quote..]).filter(|_| quote >= next) else {
            continue;
        };
        let rank = MESSAGES.iter().position(|it| *it == name);
        if !value.starts_with(b"\"") || !(rank.is_some() || ORIGINS.contains(&name)) {
            continue;
        }
        let Ok(text) = String::deserialize(&mut serde_json::Deserializer::from_slice(value)) else {
            continue;
        };
        // It takes at least so many bytes as it was written, and no member begins within it.
        next = line.len() - value.len() + text.len();
        match rank {
            Some(rank) if rank < best => (best, record.messages) = (rank, vec![text]),
            Some(rank) => record.messages.extend((rank == best).then_some(text)),
            None => record.origin.extend(text.bytes().chain([b' '])),
        }
    }
    if record.messages.len() > 1 {
        record.origin.clear();
    }
    (!record.messages.is_empty()).then_some(record)
}

/// Whether it could be another line of a record that is spread over many.
pub fn is_syntax(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    !line.is_empty() && line.iter().all(|byte| b"{}[],".contains(byte))
        || line.starts_with(b"\"") && member(line).is_some_and(|(_, value)| !value.is_empty())
}

/// The name, and all from the value on, if the text begins with `"name":`.
fn member(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = text[1..].split_at(memchr(b'"', &text[1..])?);
    Some((name, rest[1..].trim_ascii_start().strip_prefix(b":")?.trim_ascii_start()))
}
