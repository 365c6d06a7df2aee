//! How many samples each OS thread is due, by its CPU clock. What no snapshot stands for is still
//! counted, so a profile adds up to the process's CPU time.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io};

use jscript_bus::lock;
use jscript_hotspot::{CpuTimer, cpu_time};
use jscript_inspect::Running;
use jscript_jvm::Weak;
use rustc_hash::FxHashMap;

/// After listing the process's threads, it rests this many times as long.
const REST: u32 = 2000;
const LONGEST_REST: Duration = Duration::from_secs(3);

pub struct JavaThread {
    pub tid: u64,
    /// When it was first seen, or when it ended.
    pub name: String,
    /// While it lives, if its name is read.
    pub object: Option<Weak>,
}

#[derive(Clone)]
pub enum Identity {
    Java(Arc<JavaThread>),
    /// With the name that the kernel knows.
    Other(Arc<str>),
}

impl Identity {
    pub fn runs_pauses(&self) -> bool {
        matches!(self, Identity::Other(name) if &**name == "VM Thread")
    }
}

struct Account {
    /// `None` until an unknown thread has used an interval, by when it has its name.
    identity: Option<Identity>,
    /// The time on its clock of its next sample.
    due: u64,
    /// The time at which it stopped being sampled.
    last: Option<u64>,
    timer: Option<CpuTimer>,
}

impl Account {
    fn is_java(&self) -> bool {
        matches!(self.identity, Some(Identity::Java(_)))
    }
}

pub struct Accounts {
    every: u64,
    running: Arc<Running>,
    is_open: bool,
    by_id: FxHashMap<u32, Account>,
    next_listing: Instant,
    random: fastrand::Rng,
}

impl Accounts {
    pub fn new(every: u64, running: Arc<Running>) -> Self {
        let (by_id, random) = Default::default();
        Accounts { every, running, is_open: false, by_id, next_listing: Instant::now(), random }
    }

    /// The threads that are there now owe nothing for their past.
    pub fn open(&mut self) {
        for id in list_threads() {
            self.account(id).due += cpu_time(id).unwrap_or(0);
        }
        self.is_open = true;
    }

    /// Ends all timers.
    pub fn close(&mut self) {
        (self.is_open, self.next_listing) = (false, Instant::now());
        for (&id, account) in self.by_id.iter_mut().filter(|(_, account)| account.is_java()) {
            account.timer = None;
            account.last = account.last.or_else(|| cpu_time(id));
        }
    }

    /// The first sample comes at a random time, so that short threads get their share.
    fn account(&mut self, id: u32) -> &mut Account {
        let due = self.random.u64(1..=self.every);
        self.by_id.entry(id).or_insert(Account { identity: None, due, last: None, timer: None })
    }

    pub fn add(
        &mut self,
        id: u32,
        thread: Arc<JavaThread>,
        start: impl FnOnce(&Running, u64) -> io::Result<CpuTimer>,
    ) -> io::Result<()> {
        if !self.is_open {
            return Ok(());
        }
        let running = self.running.clone();
        let account = self.account(id);
        if account.timer.is_none() {
            (account.identity, account.last) = (Some(Identity::Java(thread)), None);
            account.timer = Some(start(&running, account.due)?);
        }
        Ok(())
    }

    /// The current thread is ending, or leaving the JVM. Dropping the result may call into the JVM.
    pub fn end(&mut self, id: u32, name: Option<String>) -> Option<Arc<JavaThread>> {
        let account = self.by_id.get_mut(&id)?;
        account.timer = None;
        account.last = account.last.or_else(|| cpu_time(id));
        let Some(Identity::Java(thread)) = &mut account.identity else { return None };
        let ended = JavaThread { tid: thread.tid, name: name?, object: None };
        Some(std::mem::replace(thread, Arc::new(ended)))
    }

    pub fn ended(&self) -> Vec<u32> {
        self.by_id.iter().filter(|(_, it)| it.last.is_some()).map(|(&id, _)| id).collect()
    }

    /// For a snapshot: whose it is, and how many samples it stands for.
    pub fn pay(&mut self, id: u32, intervals: u64) -> Option<(Identity, u64)> {
        let account = self.by_id.get_mut(&id).filter(|account| account.is_java())?;
        // A timer that was started again for the same OS thread may have run out for these before.
        let now = account.last.or_else(|| cpu_time(id)).unwrap_or(0);
        let times = intervals.min(take_due(&mut account.due.clone(), now, self.every));
        account.due += times * self.every;
        Some((account.identity.clone()?, times))
    }

    /// The samples that are due to threads with no timer, and to those that have `ended`.
    pub fn settle(accounts: &Mutex<Self>, ended: &[u32]) -> Vec<(Identity, u64)> {
        // Threads that start and end wait for the lock, so the listing is done without it.
        let began = Instant::now();
        let is_time = began >= lock(accounts).next_listing;
        let listed = is_time.then(list_threads);
        let mut accounts = lock(accounts);
        if let Some(listed) = listed {
            accounts.next_listing = began + (began.elapsed() * REST).min(LONGEST_REST);
            listed.into_iter().for_each(|id| _ = accounts.account(id));
        }
        let (every, is_open, mut debts) = (accounts.every, accounts.is_open, Vec::new());
        for id in ended {
            let Some(account) = accounts.by_id.get_mut(id) else { continue };
            if let Some(last) = account.last.take() {
                let times = take_due(&mut account.due, last, every);
                debts.extend(account.identity.clone().map(|identity| (identity, times)));
                // Its OS thread may live on outside the JVM.
                account.identity.take_if(|_| is_open);
            }
        }
        accounts.by_id.retain(|&id, account| {
            let Some(now) = (!account.is_java()).then(|| cpu_time(id)) else { return true };
            let times = take_due(&mut account.due, now.unwrap_or(0), every);
            if times > 0 {
                debts.push((account.identity.get_or_insert_with(|| named(id)).clone(), times));
            }
            now.is_some()
        });
        debts
    }
}

fn take_due(due: &mut u64, now: u64, every: u64) -> u64 {
    let times = now.checked_sub(*due).map_or(0, |late| late / every + 1);
    *due += times * every;
    times
}

fn list_threads() -> Vec<u32> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

fn named(id: u32) -> Identity {
    let name = fs::read(format!("/proc/self/task/{id}/comm")).unwrap_or_default();
    Identity::Other(String::from_utf8_lossy(&name).trim_end().into())
}
