//! A thread's `self` variables, whose texts count against the trace's memory.

use std::sync::Arc;

use jscript_bus::{Budget, Lease};
use jscript_plan::{Contents, Value};

use super::Thread;

pub struct NoRoom;

impl Thread {
    pub fn variables(&self) -> &[Value] {
        &self.variables
    }

    /// With no room, the variable becomes null rather than keep a value that is out of date.
    pub fn set_variable(
        &mut self,
        budget: &Arc<Budget>,
        index: usize,
        value: Value,
    ) -> Result<(), NoRoom> {
        let is_plain = heap_bytes(&value) + heap_bytes(&self.variables[index]) == 0;
        self.variables[index] = value;
        if is_plain {
            return Ok(());
        }
        let bytes: usize = self.variables.iter().map(heap_bytes).sum();
        if !self.rare().variables.get_or_insert_with(|| Lease::new(budget)).resize(bytes) {
            self.variables[index] = Value::Unit;
            return Err(NoRoom);
        }
        Ok(())
    }
}

/// What a value holds outside itself, at most.
pub fn heap_bytes(value: &Value) -> usize {
    let boxed = |value: &Value| size_of::<Value>() + heap_bytes(value);
    match value {
        Value::Unit | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Char(_) => 0,
        Value::Text(text) => usize::from(text.is_heap_allocated()) * text.capacity(),
        Value::List(items) => items.iter().map(boxed).sum(),
        Value::Path(path) => path.len() * PATH_LINK_BYTES,
        Value::Calls(nodes) => nodes.iter().map(|node| size_of_val(node) + node.name.len()).sum(),
        Value::Object(object) => {
            let contents: usize = match &object.contents {
                Contents::Unread => 0,
                Contents::Fields(fields) => {
                    fields.iter().map(|(name, it)| size_of_val(name) + name.len() + boxed(it)).sum()
                }
                Contents::Elements(items) => items.iter().map(boxed).sum(),
                Contents::Entries(pairs) => pairs.iter().map(|(a, b)| boxed(a) + boxed(b)).sum(),
            };
            size_of_val(&**object) + object.class.len() + contents
        }
    }
}

/// With a name of the usual length.
const PATH_LINK_BYTES: usize = 160;
