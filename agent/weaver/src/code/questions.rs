//! What matching asks about a method's code.

use super::{Allocation, Body, Code, flow};
use crate::class::{ClassFile, Method};

impl<'a> ClassFile<'a> {
    /// The source line of the method's first instruction that has one.
    pub fn first_line(&self, method: &Method<'a>) -> Option<u16> {
        let code = Code::parse(self.code(method)?.body, &self.pool).ok()?;
        let first = code.lines.iter().min_by_key(|line| line.start)?.number;
        self.source_map().map_or(Some(first), |map| map.source_line(first))
    }

    /// What the method's code allocates.
    pub fn allocations(&self, method: &Method<'a>) -> Vec<Allocation> {
        let code = self.code(method).and_then(|code| Code::parse(code.body, &self.pool).ok());
        code.map(|code| Allocation::all_in(code.bytes, &self.pool)).unwrap_or_default()
    }

    /// Whether a constructor delegates with `this(...)`.
    pub fn calls_own_constructor(&self, constructor: &Method<'a>) -> bool {
        let body = self.code(constructor).map(|code| Body::parse(self, constructor, code.body));
        let Some(Ok(body)) = body else { return false };
        let mut found = false;
        let _ = flow::walk(&body, |index, state| {
            let call = state.map(|state| state.construction(&body, &body.instructions[index]));
            if let Some(call) = call.transpose()?.flatten().filter(|call| call.delegates) {
                found |= self.pool.class_name(call.constructor.class)? == self.name;
            }
            Ok(())
        });
        found
    }
}
