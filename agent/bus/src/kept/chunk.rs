//! Calls and events as bytes. A chunk can be read without any other.

use super::{Call, Subject};
use crate::Corrupt;

/// An entry starts with a number: one of these, or else a call's depth above its flags.
const THREAD: u64 = 0;
const EVENT: u64 = 1;
const FLAG_BITS: u32 = 3;
const MERGED: u64 = 1;
const HAS_RECEIVER: u64 = 2;
const THREW: u64 = 4;

const DAMAGED: Corrupt = Corrupt("kept event");

#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// How many calls and events it stands for.
    pub events: u64,
    tid: Option<u64>,
    last_end: u64,
}

impl Chunk {
    #[inline]
    pub fn add_call(&mut self, tid: u64, call: &Call) {
        self.switch_to(tid);
        let merged = call.count != 1;
        let flags = (MERGED * u64::from(merged))
            | (HAS_RECEIVER * u64::from(call.receiver != 0))
            | (THREW * u64::from(call.thrown.is_some()));
        self.put(u64::from(call.depth.max(1)) << FLAG_BITS | flags);
        self.put(call.method.into());
        self.put(call.end.wrapping_sub(self.last_end));
        self.put(call.end - call.start);
        if merged {
            self.put(call.count);
            self.put(call.total);
        }
        if call.receiver != 0 {
            self.put(call.receiver);
        }
        if let Some(thrown) = call.thrown {
            self.put(thrown.into());
        }
        self.last_end = call.end;
        self.events += call.count;
    }

    pub fn add_event(&mut self, tid: u64, subject: Subject, words: &[u64]) {
        self.switch_to(tid);
        self.put(EVENT);
        self.put(match subject {
            Subject::ThreadName => 0,
            Subject::Receiver => 1,
            Subject::Method => 2,
            Subject::HandOff => 3,
            Subject::Rule(rule) => u64::from(rule) + 4,
        });
        self.put(words.len() as u64);
        words.iter().for_each(|&word| self.put(word));
        self.events += u64::from(matches!(subject, Subject::Rule(_)));
    }

    #[inline]
    fn switch_to(&mut self, tid: u64) {
        if self.tid.replace(tid) != Some(tid) {
            self.put(THREAD);
            self.put(tid);
        }
    }

    #[inline]
    fn put(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    /// As a record's payload: its length in bytes, then the bytes.
    pub fn to_words(&self) -> Vec<u64> {
        let (whole, rest) = self.bytes.as_chunks();
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let whole = whole.iter().map(|&bytes| u64::from_le_bytes(bytes));
        [self.bytes.len() as u64].into_iter().chain(whole).chain([last]).collect()
    }
}

pub fn bytes_of(payload: &[u64]) -> Result<Vec<u8>, Corrupt> {
    let (&len, words) = payload.split_first().ok_or(DAMAGED)?;
    let mut bytes = Vec::with_capacity(size_of_val(words));
    words.iter().for_each(|word| bytes.extend(word.to_le_bytes()));
    bytes.truncate(len as usize);
    Ok(bytes)
}

pub enum Entry<'a> {
    Call(Call),
    Event(Subject, &'a [u64]),
}

/// Passes on each entry with its thread.
pub fn read(
    mut bytes: &[u8],
    mut consume: impl FnMut(u64, Entry) -> Result<(), Corrupt>,
) -> Result<(), Corrupt> {
    let (mut tid, mut last_end, mut words) = (0, 0u64, Vec::new());
    while !bytes.is_empty() {
        let mut next = || take(&mut bytes);
        match next()? {
            THREAD => tid = next()?,
            EVENT => {
                let subject = match next()? {
                    0 => Subject::ThreadName,
                    1 => Subject::Receiver,
                    2 => Subject::Method,
                    3 => Subject::HandOff,
                    rule => Subject::Rule((rule - 4) as u32),
                };
                words.clear();
                for _ in 0..next()? {
                    words.push(next()?);
                }
                consume(tid, Entry::Event(subject, &words))?;
            }
            head => {
                let method = next()? as u32;
                last_end = last_end.wrapping_add(next()?);
                let start = last_end.checked_sub(next()?).ok_or(DAMAGED)?;
                let mut call = Call::single((head >> FLAG_BITS) as u32, method, start, last_end);
                if head & MERGED != 0 {
                    (call.count, call.total) = (next()?, next()?);
                }
                if head & HAS_RECEIVER != 0 {
                    call.receiver = next()?;
                }
                if head & THREW != 0 {
                    call.thrown = Some(next()? as u32);
                }
                consume(tid, Entry::Call(call))?;
            }
        }
    }
    Ok(())
}

#[inline]
fn take(bytes: &mut &[u8]) -> Result<u64, Corrupt> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let &byte = bytes.split_off_first().ok_or(DAMAGED)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(DAMAGED)
}
