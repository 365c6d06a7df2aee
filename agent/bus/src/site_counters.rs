//! Counts that woven code keeps for each place where objects are made, and the rows that they feed.
//!
//! There are thousands of such places, so unlike the counters in a thread's slot these are shared.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jscript_plan::{Number, Stats};

use crate::layout::{FEED_WORDS, FEEDS};
use crate::{Bus, Corrupt, Decoder, Row, RowHead, SITE_COUNTERS, STRIPES, Tally, Words};

/// The tag of a counter that no site is to use.
const REFUSED: u64 = u64::MAX;
/// A feed begins with its row's head, its counter and its value. The rest is its key.
const FIXED_WORDS: usize = 3;

/// A row that gets `value` for each count.
pub struct Feed {
    pub head: RowHead,
    pub key: Words,
    pub value: u64,
}

/// That of one site and maker. The helper class repeats how it is found.
#[derive(Clone, Copy)]
pub struct SiteCounter {
    index: usize,
    tag: u64,
}

impl SiteCounter {
    /// What all counters may come to touch.
    pub const BYTES: usize = (1 + STRIPES) * SITE_COUNTERS * size_of::<u64>();
    pub const FEED_BYTES: usize = FEED_WORDS * size_of::<u64>();

    pub fn of(site: usize, maker: u64) -> Self {
        let index = (maker as usize).wrapping_add(61 * site) % SITE_COUNTERS;
        SiteCounter { index, tag: maker << 23 | (site as u64 + 1) }
    }

    pub fn is_free(self, bus: Bus) -> bool {
        bus.site_counter(self.index)[0].load(Relaxed) == 0
    }

    /// Lets woven code count here, if the feeds fit. Calls must take turns.
    pub fn start(self, bus: Bus, feeds: &[Feed]) {
        let first = bus.tally(Tally::Feeds).load(Relaxed) as usize;
        let is_short = |feed: &Feed| FIXED_WORDS + feed.key.len() <= FEED_WORDS;
        if first.saturating_add(feeds.len()) > FEEDS || !feeds.iter().all(is_short) {
            return self.refuse(bus);
        }
        for (at, Feed { head, key, value }) in (first..).zip(feeds) {
            let fixed = [head.with_key_len(key.len()).0, self.index as u64, *value];
            let words = fixed.iter().chain(key.iter());
            bus.feed(at).iter().zip(words).for_each(|(cell, &word)| cell.store(word, Relaxed));
        }
        bus.tally(Tally::Feeds).store((first + feeds.len()) as u64, Release);
        bus.site_counter(self.index)[0].store(self.tag, Release);
    }

    pub fn refuse(self, bus: Bus) {
        bus.site_counter(self.index)[0].store(REFUSED, Relaxed);
    }

    pub fn total(self, bus: Bus) -> u64 {
        total(bus, self.index)
    }
}

fn total(bus: Bus, index: usize) -> u64 {
    let stripes = &bus.site_counter(index)[1..];
    stripes.iter().fold(0, |sum, stripe| sum.wrapping_add(stripe.load(Acquire)))
}

/// For each feed, the count that the host has had.
#[derive(Default)]
pub(crate) struct FeedReader(Vec<u64>);

impl FeedReader {
    /// What was counted since the last call.
    pub fn read(&mut self, bus: Bus, decoder: &mut Decoder) -> Result<Vec<Row>, Corrupt> {
        const DAMAGED: Corrupt = Corrupt("site counter");
        let feeds = bus.tally(Tally::Feeds).load(Acquire) as usize;
        (self.0.len()..=FEEDS).contains(&feeds).then(|| self.0.resize(feeds, 0)).ok_or(DAMAGED)?;
        // The feeds of one counter lie together, and are to agree.
        let (mut rows, mut latest) = (Vec::new(), None);
        for (at, reported) in self.0.iter_mut().enumerate() {
            let [head, index, value, key @ ..] = bus.feed(at).each_ref().map(|it| it.load(Relaxed));
            let known = latest.filter(|&(known, _)| known == index);
            let (_, all) = *latest.insert(known.unwrap_or((index, total(bus, index as usize))));
            let count = all.checked_sub(std::mem::replace(reported, all)).ok_or(DAMAGED)?;
            if count > 0 {
                let (head, value) = (RowHead(head), i128::from(value as i64));
                let sum = Number::Int(value * i128::from(count));
                let stats = Stats { count, sum, ..Stats::of(Number::Int(value)) };
                let key = key.get(..head.key_len()).ok_or(DAMAGED)?;
                rows.push(Row::decode(bus, decoder, head, key, stats)?);
            }
        }
        Ok(rows)
    }
}
