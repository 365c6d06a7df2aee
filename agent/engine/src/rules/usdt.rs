//! `usdt()`: passes the event to bpftrace, if that is attached.

use std::ffi::CStr;

use jscript_plan::{Field, Probe, Read, Value};
use jscript_usdt::provider::{self, Usdt};
use smallvec::SmallVec;

use super::evaluate::Firing;
use crate::program::compiled::usdt_of;

impl Firing<'_, '_> {
    pub fn usdt(&mut self, probe: Probe) {
        use Field::{Class, Duration, Method, Signature, Site, Size, Thrown};
        let (tid, buffer) = (self.thread.tid, &mut Buffer::new());
        match usdt_of(probe).filter(|usdt| usdt.is_watched()) {
            None => {}
            Some(Usdt::MethodEntry) => {
                provider::method_entry(self.strings([Class, Method, Signature], buffer), tid);
            }
            Some(Usdt::MethodReturn) => {
                let strings = self.strings([Class, Method, Signature, Thrown], buffer);
                provider::method_return(strings, tid, self.number(Duration));
            }
            Some(Usdt::Alloc) => {
                provider::alloc(self.strings([Class, Site], buffer), self.number(Size), tid);
            }
            Some(Usdt::Gc) => provider::gc(self.number(Duration)),
        }
    }

    fn own_field(&mut self, field: Field) -> Value {
        self.read(&Read::Field(field)).into_value(self.engine.bus)
    }

    fn number(&mut self, field: Field) -> i64 {
        if let Value::Int(number) = self.own_field(field) { number } else { 0 }
    }

    /// Fresh copies, since a tracer cannot read a page that is swapped out. `()` becomes `""`.
    fn strings<'b, const N: usize>(
        &mut self,
        fields: [Field; N],
        buffer: &'b mut Buffer,
    ) -> [&'b CStr; N] {
        let starts = fields.map(|field| {
            let start = buffer.len();
            buffer.extend_from_slice(self.own_field(field).as_text().unwrap_or("").as_bytes());
            buffer.push(0);
            start
        });
        starts.map(|start| CStr::from_bytes_until_nul(&buffer[start..]).unwrap_or_default())
    }
}

type Buffer = SmallVec<[u8; 256]>;
