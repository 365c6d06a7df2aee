//! What a trace that is being recorded sends. All are records of the kind [`crate::RecordHead::Rule`],
//! so that they fit blocks.

use crate::{Corrupt, Words};

// A rule's number is a rule's index, or has one of these bits.
const STAMP: u32 = 1 << 30;
pub const THREAD_NAME: u32 = 1 << 29;
/// With a [`Step`]'s number.
const MOVE: u32 = 1 << 28;
// In a stamp: whether it is an exit, the depth's low bits, and the site.
const EXIT: u32 = 1 << 29;
const SITE_BITS: u32 = 18;
const LOW_DEPTH_BITS: u32 = 11;
/// The rest of the depth lies above the time, which leaves that four years.
const TIME_BITS: u32 = 57;

/// The entry to a call, or its exit, in one word beside a rule's number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub is_exit: bool,
    pub site: u32,
    /// On the traced stack, from 1.
    pub depth: u32,
    /// Nanoseconds since tracing began.
    pub time: u64,
}

impl Stamp {
    #[inline(always)]
    pub fn encode(self) -> (u32, u64) {
        let low_depth = self.depth % (1 << LOW_DEPTH_BITS);
        let rule = STAMP | (u32::from(self.is_exit) * EXIT) | low_depth << SITE_BITS | self.site;
        (rule, u64::from(self.depth >> LOW_DEPTH_BITS) << TIME_BITS | self.time)
    }
}

/// What a thread does with work that changes threads. docs/recording.md explains each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    HandOff,
    Open,
    Hold,
    Release,
    Job,
    Callback,
    Continuation,
    End,
    Finish,
    Forget,
    Suspend,
}

impl Step {
    pub const ALL: [Step; 11] = {
        use Step::*;
        [HandOff, Open, Hold, Release, Job, Callback, Continuation, End, Finish, Forget, Suspend]
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    pub step: Step,
    pub time: u64,
    /// The hand-off's number, or 0.
    pub id: u64,
    /// How many pieces the thread is in, before one begins or after some have ended.
    pub level: u32,
    /// The length of the traced stack.
    pub depth: u32,
    /// The thread's CPU clock, or 0.
    pub cpu: u64,
}

impl Move {
    pub fn encode(self) -> (u32, [u64; 4]) {
        let place = u64::from(self.level) << 32 | u64::from(self.depth);
        (MOVE | self.step as u32, [self.time, self.id, place, self.cpu])
    }
}

#[derive(Debug, PartialEq)]
pub enum Recorded<'w> {
    Stamp(Stamp),
    Move(Move),
    /// What one of the rules that record has read. `frame` is the top one's site and depth.
    Values {
        rule: usize,
        time: u64,
        frame: (u32, u32),
        words: &'w [u64],
    },
    ThreadName(&'w [u64]),
    /// An event of the script's own rule of this index.
    Other(u32),
}

/// What [`Recorded::Values`] has before its words.
pub fn begin_values(time: u64, (site, depth): (u32, u32)) -> Words {
    Words::from_slice(&[time, u64::from(site) << 32 | u64::from(depth)])
}

impl<'w> Recorded<'w> {
    /// The plan's first `recording` rules are those that record.
    #[inline]
    pub fn decode(rule: u32, payload: &'w [u64], recording: usize) -> Result<Self, Corrupt> {
        Ok(match *payload {
            [word] if rule & STAMP != 0 => Recorded::Stamp(Stamp {
                is_exit: rule & EXIT != 0,
                site: rule % (1 << SITE_BITS),
                depth: ((word >> TIME_BITS) as u32) << LOW_DEPTH_BITS | (rule % EXIT) >> SITE_BITS,
                time: word % (1 << TIME_BITS),
            }),
            _ if rule == THREAD_NAME => Recorded::ThreadName(payload),
            [time, id, place, cpu] if rule & MOVE != 0 && time < 1 << TIME_BITS => {
                let step = *Step::ALL.get((rule ^ MOVE) as usize).ok_or(Corrupt("event"))?;
                let (level, depth) = ((place >> 32) as u32, place as u32);
                Recorded::Move(Move { step, time, id, level, depth, cpu })
            }
            _ if rule as usize >= recording => Recorded::Other(rule - recording as u32),
            [time, frame, ..] if time < 1 << TIME_BITS => {
                let frame = ((frame >> 32) as u32, frame as u32);
                Recorded::Values { rule: rule as usize, time, frame, words: &payload[2..] }
            }
            _ => return Err(Corrupt("event")),
        })
    }
}

#[test]
fn a_stamp_holds_the_greatest_site_and_depth() {
    let most = (1 << SITE_BITS) - 1;
    for (is_exit, site, depth, time) in
        [(true, most, most, (1 << TIME_BITS) - 1), (false, 0, 2048, 0)]
    {
        let stamp = Stamp { is_exit, site, depth, time };
        let (rule, word) = stamp.encode();
        assert_eq!(Recorded::decode(rule, &[word], 0), Ok(Recorded::Stamp(stamp)));
    }
}
