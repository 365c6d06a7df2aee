//! A lock that is never waited for. Unlocking is a plain store, where `Mutex` needs a second
//! atomic exchange.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Aligned so that neighbours share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct TryLock<T> {
    taken: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: the flag lets one thread at a time reach the value.
unsafe impl<T: Send> Sync for TryLock<T> {}

pub struct Guard<'a, T>(&'a TryLock<T>);

impl<T> TryLock<T> {
    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        if self.taken.swap(true, Acquire) { None } else { Some(Guard(self)) }
    }
}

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
        self.0.taken.store(false, Release);
    }
}
