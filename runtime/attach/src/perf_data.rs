//! The counters that HotSpot publishes in `/tmp/hsperfdata_<user>/<pid>`, unless a flag says not to.

use std::collections::HashMap;

use crate::process::Process;
use crate::root::Root;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];

/// The first bytes of each counter's value, by name.
pub(crate) struct PerfData(HashMap<String, Vec<u8>>);

impl PerfData {
    pub fn read(process: &Process, root: &Root) -> Option<Self> {
        let own_name = process.inner_pid.to_string();
        let path = process.mapped().find(|path| {
            path.ends_with(&own_name)
                && path.to_str().is_some_and(|path| path.contains("/hsperfdata_"))
        })?;
        Self::parse(&root.read(path)?)
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let word = |bytes: &[u8], at: usize| {
            Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
        };
        if !bytes.starts_with(&MAGIC) {
            return None;
        }
        let mut rest = bytes.get(word(bytes, 24)?..)?;
        let mut counters = HashMap::new();
        for _ in 0..word(bytes, 28)? {
            // An entry starts with its length; its name's offset is at 4, and its value's at 16.
            let (entry, after) = rest.split_at_checked(word(rest, 0)?)?;
            let value = entry.get(word(entry, 16)?..)?;
            counters.insert(until_nul(entry.get(word(entry, 4)?..)?), value.to_vec());
            rest = after;
        }
        Some(Self(counters))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|value| until_nul(value))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        Some(i64::from_ne_bytes(*self.0.get(name)?.first_chunk()?))
    }
}

fn until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(counters: &[(&str, &[u8])]) -> Vec<u8> {
        let words = |words: &[usize]| {
            words.iter().flat_map(|&word| (word as u32).to_ne_bytes()).collect::<Vec<_>>()
        };
        let mut bytes = [&MAGIC[..], &words(&[0, 0, 0, 0, 0, 32, counters.len()])].concat();
        for (name, value) in counters {
            let value_at = 20 + name.len() + 1;
            bytes.extend(
                [
                    &words(&[value_at + value.len(), 20, 0, 0, value_at]),
                    name.as_bytes(),
                    &[0],
                    value,
                ]
                .concat(),
            );
        }
        bytes
    }

    #[test]
    fn reads_texts_and_numbers() {
        let data =
            PerfData::parse(&file(&[("a", b"text\0junk"), ("b", &7i64.to_ne_bytes())])).unwrap();
        assert_eq!(
            (data.text("a").unwrap().as_str(), data.number("b"), data.number("c")),
            ("text", Some(7), None)
        );
    }

    #[test]
    fn damage_never_panics_or_loops() {
        let good = file(&[("a", b"text\0"), ("b", &[0; 8])]);
        for at in 0..good.len() {
            assert!(PerfData::parse(&good[..at]).is_none());
            for byte in [0, 1, 0x7f, 0xff] {
                let mut bad = good.clone();
                bad[at] = byte;
                assert!(PerfData::parse(&bad).is_none_or(|data| data.0.len() <= 2));
            }
        }
    }
}
