//! Which methods to trace, given samples, and which to give up, given what their probes cost.

use std::collections::BTreeSet;
use std::hash::Hash;

use jscript_plan::family;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::methods::{Methods, Number, Origin};
use crate::profile::Sample;

/// The least share of the time for which the application's own method is traced, and a library's.
const OWN_SHARE: f64 = 0.01;
const LIBRARY_SHARE: f64 = 0.025;
/// Fewer may be chance.
const LEAST_SAMPLES: u32 = 2;
/// A callee with this much of its caller's time tells nothing new.
const NEARLY_ALL: f64 = 0.85;
const MOST_OF_THE_TIME: f64 = 0.5;
const MOST_METHODS: usize = 120;
/// The most that a method's probes may cost, as a share of its own time.
const MOST_OF_A_METHOD: f64 = 0.05;

pub type Stacks<'s> = [(&'s Sample, &'s [Number])];

/// The share of the time of each thing that samples show.
pub struct Shares<K>(FxHashMap<K, (f64, u32)>);

impl<K: Copy + Eq + Hash> Shares<K> {
    /// What a sample shows twice, as in a recursion, counts once.
    pub fn new<I: IntoIterator<Item = K>>(stacks: &Stacks, shown: impl Fn(&[Number]) -> I) -> Self {
        let whole: f64 = stacks.iter().map(|(sample, _)| sample.weight).sum();
        let (mut shares, mut seen) = (FxHashMap::<K, (f64, u32)>::default(), FxHashSet::default());
        for (sample, frames) in stacks {
            seen.clear();
            for key in shown(frames).into_iter().filter(|&key| seen.insert(key)) {
                let (share, samples) = shares.entry(key).or_default();
                (*share, *samples) = (*share + sample.weight / whole, *samples + 1);
            }
        }
        Shares(shares)
    }

    pub fn of(&self, key: K) -> f64 {
        self.0.get(&key).map_or(0.0, |&(share, _)| share)
    }

    pub fn reaches(&self, key: K, least: f64) -> bool {
        self.0.get(&key).is_some_and(|&(share, seen)| share >= least && seen >= LEAST_SAMPLES)
    }

    pub fn above(&self, least: f64) -> impl Iterator<Item = K> {
        self.0.keys().copied().filter(move |&key| self.reaches(key, least))
    }
}

/// The application's methods that hold time, and those of libraries where the time enters one, splits
/// or ends. The frames that only pass it on are never woven.
pub fn telling(
    methods: &Methods,
    stacks: &Stacks,
    given_up: &BTreeSet<Number>,
) -> BTreeSet<Number> {
    let shares = Shares::new(stacks, <[Number]>::to_vec);
    let is_own = |method: Number| methods[method].origin == Origin::Own;
    let is_heavy = |&method: &Number| {
        methods[method].can_be_traced
            && !given_up.contains(&method)
            && shares.reaches(method, if is_own(method) { OWN_SHARE } else { LIBRARY_SHARE })
    };
    let heavy = |frames: &[Number]| frames.iter().copied().filter(is_heavy).collect::<Vec<_>>();
    let calls = Shares::new(stacks, |frames| {
        heavy(frames).windows(2).map(|pair| (pair[0], pair[1])).collect::<Vec<_>>()
    });
    let is_news = |&(caller, callee): &(Number, Number)| {
        is_own(caller)
            || family(&methods[caller].name) != family(&methods[callee].name)
            || calls.of((caller, callee)) < NEARLY_ALL * shares.of(caller)
    };
    let ends = Shares::new(stacks, |frames| heavy(frames).pop());
    let starts = Shares::new(stacks, |frames| frames.iter().copied().find(is_heavy));
    // A lambda has no name to tell, so it must have time of its own.
    let tells =
        |&it: &Number| !methods[it].key.name.starts_with("lambda$") || ends.reaches(it, OWN_SHARE);
    let chosen: BTreeSet<_> = (shares.above(OWN_SHARE).filter(|it| is_own(*it) && is_heavy(it)))
        .chain(calls.above(LIBRARY_SHARE).filter(is_news).map(|(_, callee)| callee))
        .filter(tells)
        .chain(ends.above(LIBRARY_SHARE))
        .chain(starts.above(LIBRARY_SHARE))
        .collect();
    let worth = |&method: &Number| shares.of(method) * if is_own(method) { 4.0 } else { 1.0 };
    let mut chosen = Vec::from_iter(chosen);
    chosen.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    chosen.into_iter().take(MOST_METHODS).collect()
}

/// A method that is being tried. The figures are shares of the tasks' time.
pub struct Tried {
    pub method: Number,
    pub time: f64,
    pub cost: f64,
    /// What would be lost without it: the time that no traced callee has, and a little of the rest.
    pub worth: f64,
}

impl Tried {
    /// Whether its probes would be much of its time.
    pub fn is_too_short(&self) -> bool {
        self.cost > MOST_OF_A_METHOD * self.time.max(OWN_SHARE)
    }
}

/// Those that tell least for their cost, without which the rest cost at most `allowed`. One that has
/// most of the time is the answer, and stays.
pub fn least_telling(mut tried: Vec<Tried>, allowed: f64) -> Vec<Number> {
    let most = tried.iter().map(|it| it.worth).fold(MOST_OF_THE_TIME, f64::max);
    let price = |it: &Tried| it.cost / it.worth.max(f64::MIN_POSITIVE);
    tried.sort_by(|a, b| price(b).total_cmp(&price(a)));
    let mut left: f64 = tried.iter().map(|it| it.cost).sum();
    let must_go = |it: &&Tried| {
        left -= it.cost;
        left + it.cost > allowed
    };
    tried.iter().take_while(must_go).filter(|it| it.worth < most).map(|it| it.method).collect()
}

#[cfg(test)]
mod tests {
    use jscript_plan::MethodKey;

    use super::*;
    use crate::methods::Method;
    use crate::profile::Profile;

    /// What is chosen from so many samples of each stack.
    fn chosen(stacks: &[(usize, &str)]) -> Vec<String> {
        let (mut methods, mut profile) = (Methods::default(), Profile::default());
        for &(count, stack) in stacks {
            let number = |name: &str| {
                let origin = match name.split('.').next() {
                    Some("java") => Origin::Jdk,
                    Some("shop") => Origin::Own,
                    _ => Origin::Library,
                };
                let key = MethodKey { name: name.into(), ..MethodKey::default() };
                let can_be_traced = origin != Origin::Jdk;
                methods.add(Method {
                    key,
                    name: name.into(),
                    origin,
                    can_be_traced,
                    is_native: false,
                })
            };
            let frames = stack.split(' ').map(number).collect();
            let sample = Sample { frames, state: "RUNNABLE", line: None, weight: 1.0 };
            (0..count).for_each(|_| profile.add(sample.clone()));
        }
        let chosen = telling(&methods, &profile.under(|_| false), &BTreeSet::new());
        chosen.into_iter().map(|it| methods[it].name.clone()).collect()
    }

    #[test]
    fn a_library_is_traced_where_time_enters_splits_and_ends() {
        let stacks = [
            (
                6_000,
                "shop.A.run orm.A.load orm.B.pass orm.C.split orm.D.left orm.E.pass db.A.query",
            ),
            (3_900, "shop.A.run orm.A.load orm.B.pass orm.C.split orm.F.right orm.G.end java.A.b"),
            (20, "shop.A.run shop.A.small"),
        ];
        let wanted =
            ["shop.A.run", "orm.A.load", "orm.D.left", "db.A.query", "orm.F.right", "orm.G.end"];
        assert_eq!(chosen(&stacks), wanted);
    }

    #[test]
    fn methods_that_only_pass_time_on_go_before_the_one_that_has_it() {
        let tried = |allowed| {
            let all = [(1.0, 0.01), (0.05, 0.01), (0.04, 0.01), (0.01, 0.0)];
            let all = (0..).zip(all).map(|(method, (worth, cost))| Tried {
                method,
                time: 1.0,
                cost,
                worth,
            });
            least_telling(all.collect(), allowed)
        };
        assert_eq!([1.0, 0.025, 0.015].map(tried), [vec![], vec![2], vec![2, 1]]);
        assert_eq!(tried(0.001), [2, 1]);
    }
}
