//! Reads thread dumps, one at a time, from whatever they were saved in.
//!
//! ```
//! use jscript_dumps::{Item, Reader};
//!
//! let text = "\"main\" #1 prio=5 runnable\n\tat shop.Main.main(Main.java:3)\n";
//! let Some(Item::Dump(dump)) = Reader::new(text.as_bytes())?.next() else { panic!() };
//! assert_eq!(&*dump.threads[0].frames[0], "shop.Main.main");
//! # Ok::<(), std::io::Error>(())
//! ```

mod decode;
mod dump;
mod files;
mod findings;
mod frame;
mod json;
mod lines;
mod locks;
mod log;
mod reader;
mod text;

pub use dump::{Dump, State, Thread};
pub use files::{Error, Files};
pub use findings::Item;
pub use reader::Reader;
