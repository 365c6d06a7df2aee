//! Two means to have a value to oneself, neither of which is ever waited for by a probe.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

use crate::fence_all_threads;

/// Unlocking is a plain store, where `Mutex` needs a second atomic exchange. Aligned so that
/// neighbours share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct TryLock<T> {
    is_taken: AtomicBool,
    /// Only for a reservation.
    is_recalled: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: the flags let one thread at a time reach the value.
unsafe impl<T: Send> Sync for TryLock<T> {}

impl<T> TryLock<T> {
    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        if self.is_taken.swap(true, Acquire) { None } else { Some(Guard(self)) }
    }
}

/// A value that one thread has until it is recalled. Using it takes no atomic exchange at all.
pub struct Reservation<T>(Arc<TryLock<T>>);

impl<T> Reservation<T> {
    #[inline(always)]
    pub fn is_recalled(&self) -> bool {
        self.0.is_recalled.load(Relaxed)
    }

    /// `None` once it is recalled.
    #[inline(always)]
    pub fn take(&mut self) -> Option<Guard<'_, T>> {
        let guard = Guard(&self.0);
        guard.0.is_taken.store(true, Relaxed);
        // `recall` makes this a real fence, so one side sees the other's flag.
        compiler_fence(SeqCst);
        (!guard.0.is_recalled.load(Relaxed)).then_some(guard)
    }
}

#[derive(Default)]
pub struct Reservations<T>(Vec<Arc<TryLock<T>>>);

impl<T: Default> Reservations<T> {
    /// A value whose reservation was dropped, or else a new one if there are fewer than `most`.
    pub fn reserve(&mut self, most: usize) -> Option<Reservation<T>> {
        let returned = self.0.iter_mut().position(|reserved| Arc::get_mut(reserved).is_some());
        let at = returned.unwrap_or(self.0.len());
        if at == self.0.len() && at < most {
            self.0.push(Arc::default());
        }
        self.0.get(at).cloned().map(Reservation)
    }

    /// Ends all reservations, and gives their values.
    pub fn recall(&mut self) -> Vec<T> {
        if !self.0.is_empty() {
            self.0.iter().for_each(|reserved| reserved.is_recalled.store(true, SeqCst));
            fence_all_threads();
        }
        let take_back = |reserved: Arc<TryLock<T>>| {
            while reserved.is_taken.load(Acquire) {
                std::thread::yield_now();
            }
            // SAFETY: its holder has no guard, and will see the recall before it gets another.
            std::mem::take(unsafe { &mut *reserved.value.get() })
        };
        self.0.drain(..).map(take_back).collect()
    }
}

pub struct Guard<'a, T>(&'a TryLock<T>);

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this is the only guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the only guard, and it is borrowed mutably.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_taken.store(false, Release);
    }
}
