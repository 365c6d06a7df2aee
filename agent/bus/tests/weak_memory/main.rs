//! The lock-free modules, in every order of events that a processor with weak memory ordering allows.
//!
//! Their own sources are compiled here. This crate stands in for theirs, and for `std` and `bytemuck`,
//! so that every atomic is loom's and the shared memory is a few words.
#![allow(dead_code)]

extern crate self as bytemuck;
extern crate self as std;
extern crate std as real;

#[path = "../../src/blocks.rs"]
mod blocks;
#[path = "../../src/shards/locks.rs"]
mod locks;
mod models;
#[path = "../../src/paths.rs"]
mod paths;
#[path = "../../src/ring.rs"]
mod ring;
mod stand_ins;

use jscript_bus::{Corrupt, NameId, NodeId};
use loom::thread;
use real::{cell, collections, mem, ops};
use ring::{Record, RecordHead, Ring};
use stand_ins::*;
