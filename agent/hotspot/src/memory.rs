//! This process's memory, read by the kernel. An address that is not mapped gives `None`.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::FileExt;

use crate::structs::Field;

/// Nothing that is read in one piece is longer, unless its length is itself garbage.
const LONGEST: u64 = 1 << 20;
const PAGE: u64 = 4096;

pub struct Memory(File);

impl Memory {
    pub fn open() -> io::Result<Self> {
        File::open("/proc/self/mem").map(Memory)
    }

    pub fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.array(address).map(u64::from_ne_bytes)
    }

    pub(crate) fn bytes(&self, address: u64, len: u64) -> Option<Vec<u8>> {
        let mut bytes = (len <= LONGEST).then(|| vec![0; len as usize])?;
        self.0.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    /// The bytes from here on, for something whose end shows only once it is read.
    pub(crate) fn stream(&self, mut address: u64) -> impl Iterator<Item = u8> {
        let chunks = std::iter::from_fn(move || {
            let len = (PAGE - address % PAGE).min(128);
            let chunk = self.bytes(address, len)?;
            address += len;
            Some(chunk)
        });
        chunks.flatten().take(LONGEST as usize)
    }

    pub(crate) fn c_string(&self, address: u64) -> Vec<u8> {
        self.stream(address).take(256).take_while(|&byte| byte != 0).collect()
    }

    pub(crate) fn field(&self, owner: u64, field: Field) -> Option<u64> {
        let mut bytes = [0; 8];
        let address = owner.wrapping_add(field.offset);
        self.0.read_exact_at(bytes.get_mut(..field.width)?, address).ok()?;
        Some(u64::from_le_bytes(bytes))
    }

    pub(crate) fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}
