//! Creates and maps the shared memory.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::ptr::{self, NonNull};

use rustix::fs::{self, MemfdFlags, SealFlags};
use rustix::mm::{self, MapFlags, ProtFlags};

use crate::layout::PRIVATE_BYTES;
use crate::{BUS_BYTES, Bus, Word};

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);
const LAZY: MapFlags = MapFlags::PRIVATE.union(MapFlags::NORESERVE);

/// Anonymous memory for one trace. It is sealed, since shrinking it would crash the other side.
pub fn create_memory() -> io::Result<OwnedFd> {
    let memory = fs::memfd_create("jscript", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    fs::ftruncate(&memory, BUS_BYTES as u64)?;
    fs::fcntl_add_seals(&memory, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
    Ok(memory)
}

/// Maps `memory` at `address`, or anywhere if that is null.
///
/// # Safety
/// A non-null address must start [`BUS_BYTES`] that the caller owns.
unsafe fn map(memory: impl AsFd, address: *mut u8) -> io::Result<NonNull<Word>> {
    let sealed = fs::fcntl_get_seals(&memory)?.contains(SealFlags::SHRINK);
    if !sealed || fs::fstat(&memory)?.st_size as usize != BUS_BYTES {
        return Err(io::Error::other("the shared memory is unsealed or has the wrong size"));
    }
    let placement = if address.is_null() { MapFlags::empty() } else { MapFlags::FIXED };
    let flags = MapFlags::SHARED | placement;
    // SAFETY: the kernel picks free addresses, or the caller owns them.
    let start = unsafe { mm::mmap(address.cast(), BUS_BYTES, READ_WRITE, flags, memory, 0) }?;
    NonNull::new(start.cast()).ok_or_else(|| io::Error::other("mapped at address 0"))
}

/// # Safety
/// `start` must begin a writable mapping of [`BUS_BYTES`] that lasts for `'m`.
#[inline(always)]
unsafe fn view<'m>(start: NonNull<Word>) -> Bus<'m> {
    // SAFETY: the caller vouches for the mapping, and any bits are a valid atomic word.
    let words =
        unsafe { std::slice::from_raw_parts(start.as_ptr(), BUS_BYTES / size_of::<Word>()) };
    Bus::new(words).expect("the length is that of a bus")
}

/// The host's mapping of the shared memory.
pub struct Mapping(NonNull<Word>);

impl Mapping {
    pub fn new(memory: impl AsFd) -> io::Result<Self> {
        // SAFETY: a null address replaces nothing.
        unsafe { map(memory, ptr::null_mut()) }.map(Mapping)
    }

    pub fn bus(&self) -> Bus<'_> {
        // SAFETY: the mapping lasts until `self` is dropped.
        unsafe { view(self.0) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every view borrowed `self`, so none is left.
        let _ = unsafe { mm::munmap(self.0.as_ptr().cast(), BUS_BYTES) };
    }
}

/// Reserves, for the life of the process, addresses for this many buses. They cost no memory.
pub fn reserve_addresses(buses: usize) -> io::Result<usize> {
    // SAFETY: a null address replaces nothing.
    let start = unsafe {
        mm::mmap_anonymous(ptr::null_mut(), buses * BUS_BYTES, ProtFlags::empty(), LAZY)
    }?;
    Ok(start as usize)
}

/// Maps the shared memory into reserved addresses.
///
/// # Safety
/// `address` must be that of one of the buses that [`reserve_addresses`] made room for.
pub unsafe fn map_over(address: usize, memory: impl AsFd) -> io::Result<Bus<'static>> {
    let (private, len) = ((address + PRIVATE_BYTES.start) as *mut _, PRIVATE_BYTES.len());
    // SAFETY: the addresses are ours, and from now on always mapped: to a bus or to blank pages.
    unsafe {
        let start = map(memory, address as *mut u8)?;
        mm::mmap_anonymous(private, len, READ_WRITE, LAZY | MapFlags::FIXED)?;
        Ok(view(start))
    }
}

/// # Safety
/// `address` must have been given to [`map_over`].
#[inline(always)]
pub unsafe fn view_at(address: usize) -> Bus<'static> {
    // SAFETY: such an address is not 0, and stays mapped.
    unsafe { view(NonNull::new_unchecked(address as *mut Word)) }
}

/// Gives a bus's memory back. Woven code that still runs then finds zeros rather than a fault.
///
/// # Safety
/// As for [`map_over`].
pub unsafe fn blank_over(address: usize) -> io::Result<()> {
    // SAFETY: the addresses are ours, and views see them only as atomic words.
    unsafe {
        mm::mmap_anonymous(address as *mut _, BUS_BYTES, READ_WRITE, LAZY | MapFlags::FIXED)
    }?;
    Ok(())
}

/// Frees the shared memory behind these words, which then read as 0. False if they are not whole
/// pages of it.
pub(crate) fn release_pages(words: &[Word]) -> bool {
    let (start, len) = (words.as_ptr().cast_mut().cast(), size_of_val(words));
    // SAFETY: the kernel refuses a start inside a page, so just these atomic words change.
    len % rustix::param::page_size() == 0
        && unsafe { mm::madvise(start, len, mm::Advice::LinuxRemove) }.is_ok()
}
