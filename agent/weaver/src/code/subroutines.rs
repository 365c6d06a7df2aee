//! Keeps HotSpot's first compiler from inlining methods that its second must.
//!
//! C1 gives every inlined value a stack slot of its own, so a probe would make its method's frame
//! eight times as large. No annotation addresses one compiler alone. But C1 never inlines a method
//! that has a `jsr`, even one that cannot be reached, and C2 does not mind.

use super::opcode::{ATHROW, JSR};
use crate::bytes::{Put, Reader};
use crate::class::{ClassFile, Method, POOL_START};
use crate::error::Result;

const UNREACHABLE_JSR: [u8; 4] = [JSR, 0, 3, ATHROW];
/// The last that needs no stack map for unreachable code. It also allows `jsr`.
const CLASS_VERSION: u16 = 49;

impl<'a> ClassFile<'a> {
    /// The class must use nothing that came after Java 5.
    pub fn hidden_from_c1_inlining(&self, is_chosen: impl Fn(&Method) -> bool) -> Result<Vec<u8>> {
        let (mut out, mut copied) = (self.bytes[..POOL_START - 2].to_vec(), POOL_START);
        out.put_u16(CLASS_VERSION);
        let chosen = self.methods().iter().filter(|method| is_chosen(method));
        for code in chosen.filter_map(|method| self.code(method)) {
            let mut reader = Reader::new(code.body);
            let mut body = reader.take(2 * size_of::<u16>())?.to_vec();
            body.put_block(&[reader.block()?, &UNREACHABLE_JSR].concat());
            body.extend(&code.body[reader.position()..]);
            out.extend(&self.bytes[copied..code.end - code.body.len() - size_of::<u32>()]);
            out.put_block(&body);
            copied = code.end;
        }
        out.extend(&self.bytes[copied..]);
        Ok(out)
    }
}
