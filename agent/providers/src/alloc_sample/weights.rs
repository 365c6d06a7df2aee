//! The bytes that each sample stands for.
//!
//! Theory gives a sample its size over its chance of being sampled. But HotSpot's chances are not
//! theory's, by a quarter and more, depending on the JDK, the objects' sizes and the threads'
//! lifetimes. So the samples share out the bytes that the JVM has really counted for their thread.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The most intervals that a new thread takes over from those that have ended.
const MOST_INHERITED: f64 = 8.0;

/// Theory's weight, less the object itself: nearly an interval if it is small, and 0 if it is huge.
pub fn unsampled_share(size: u64, interval: i32) -> f64 {
    let chance = -(-(size as f64) / f64::from(interval)).exp_m1();
    size as f64 / chance - size as f64
}

/// One thread's bytes.
#[derive(Default)]
struct Account {
    /// The JVM's count at the thread's last sample, or when the trace began.
    counted: u64,
    /// What no sample stands for yet.
    owed: f64,
    /// What came before the first sample. The JVM may be megabytes late with that one, so these
    /// bytes are spread over the next few.
    backlog: f64,
    /// Given at the first sample, for the bytes that will follow the last.
    advance: Option<f64>,
}

impl Account {
    fn balance(&self, count: u64) -> f64 {
        let since = count.saturating_sub(self.counted) as f64;
        since + self.owed + self.backlog - self.advance.unwrap_or(0.0)
    }
}

pub struct Ledger<Thread> {
    accounts: FxHashMap<Thread, Account>,
    /// The balance of the threads that have ended.
    left: f64,
    given: f64,
}

impl<Thread: Eq + Hash> Ledger<Thread> {
    /// Takes the JVM's count for each thread.
    pub fn new(counts: Vec<(Thread, u64)>) -> Self {
        let open = |(thread, counted)| (thread, Account { counted, ..Account::default() });
        Ledger { accounts: counts.into_iter().map(open).collect(), left: 0.0, given: 0.0 }
    }

    /// A small object takes all that its thread is owed, and a larger one a part. On average a
    /// thread is owed one interval, so under a perfect sampler the mean weight is theory's.
    pub fn weigh(&mut self, (thread, count): (Thread, u64), size: u64, interval: i32) -> f64 {
        let part = unsampled_share(size, interval) / f64::from(interval);
        let (size, interval) = (size as f64, f64::from(interval));
        let account = self.accounts.entry(thread).or_default();
        let between = (count.saturating_sub(account.counted) as f64 - size).max(0.0);
        if account.advance.is_some() {
            account.owed += between;
        } else {
            let advance = between.min(interval);
            let is_new = account.counted == 0;
            let inherited = self.left.clamp(-advance, MOST_INHERITED * interval);
            let inherited = if is_new { inherited } else { 0.0 };
            self.left -= inherited;
            (account.owed, account.backlog) = (advance + inherited, between);
            account.advance = Some(advance);
        }
        account.counted = account.counted.max(count);
        let share = account.owed * part;
        let of_backlog = account.backlog.min(size + share);
        account.owed -= share;
        account.backlog -= of_backlog;
        self.given += size + share + of_backlog;
        size + share + of_backlog
    }

    pub fn close(&mut self, (thread, count): (Thread, u64)) {
        self.left += self.accounts.remove(&thread).unwrap_or_default().balance(count);
    }

    /// The bytes that samples stand for, and those that none does.
    pub fn totals(mut self, counts: Vec<(Thread, u64)>) -> (f64, f64) {
        counts.into_iter().for_each(|count| self.close(count));
        (self.given, self.left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: i32 = 1 << 16;

    /// The weights of objects of these sizes, made in turn, over their true bytes. `excess` is how
    /// much too often the JVM samples.
    fn ratios<const N: usize>(sizes: [u64; N], excess: f64, threads: u64) -> [f64; N] {
        const TURNS: u64 = 400_000;
        let (mut ledger, mut weights) = (Ledger::new(Vec::new()), [0.0; N]);
        let mut random = fastrand::Rng::with_seed(1);
        for thread in 0..threads {
            let mut count = 0;
            for (at, &size) in (0..TURNS / threads).flat_map(|_| sizes.iter().enumerate()) {
                count += size;
                if random.f64() > (-excess * size as f64 / f64::from(INTERVAL)).exp() {
                    weights[at] += ledger.weigh((thread, count), size, INTERVAL);
                }
            }
            ledger.close((thread, count));
        }
        std::array::from_fn(|at| weights[at] / (TURNS * sizes[at]) as f64)
    }

    #[test]
    fn each_size_gets_its_own_bytes() {
        let ratios = ratios([4000, 30_000, 100_000, 1 << 22], 1.0, 1);
        assert!(ratios.iter().all(|ratio| (0.97..1.03).contains(ratio)), "{ratios:?}");
    }

    #[test]
    fn the_total_holds_under_a_false_rate_and_with_short_threads() {
        for (excess, threads) in [(1.25, 1), (0.75, 1), (1.0, 50_000), (0.75, 50_000)] {
            let [ratio] = ratios([4000], excess, threads);
            assert!((0.99..1.01).contains(&ratio), "{ratio} at {excess}, {threads} threads");
        }
    }
}
