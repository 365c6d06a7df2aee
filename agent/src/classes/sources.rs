//! Tells the host where methods are in their source. The agent keeps none of it.

use jscript_bus::control::{Declaration, Note};
use jscript_weaver::ClassFile;

use crate::jvm::{MethodId, Ref};
use crate::trace::Trace;

/// `methods` are places among those of the file.
pub(super) fn tell_woven(trace: &Trace, file: &ClassFile, methods: &[usize]) {
    let Some(source) = file.source_file() else { return };
    let declared = methods.iter().map(|&at| &file.methods()[at]).map(|method| Declaration {
        name: method.name.to_string(),
        descriptor: method.descriptor.to_string(),
        line: file.first_line(method).map(u32::from),
    });
    tell(trace, file.name().replace('/', "."), source.into(), declared.collect());
}

/// For a method that a stack shows for the first time.
pub fn tell_frame(trace: &Trace, class: Ref, method: MethodId) {
    let tool = &trace.tool;
    if let Some((source, (name, descriptor))) =
        tool.source_file(class).zip(tool.method_name(method))
    {
        let declared = Declaration { name, descriptor, line: tool.first_line(method) };
        tell(trace, tool.class_name(class), source, vec![declared]);
    }
}

fn tell(trace: &Trace, class: String, file: String, methods: Vec<Declaration>) {
    /// A length and a line, at most, for each text.
    const FRAMING: usize = 8;
    let texts = methods.iter().flat_map(|it| [&it.name, &it.descriptor]).chain([&class, &file]);
    let bytes = texts.map(|text| text.len() + FRAMING).sum();
    // What a slow host leaves unread stays in the target's memory.
    if trace.outbox.flush() || trace.budget.take(bytes) {
        trace.note(Note::Source { class, file, methods });
    } else {
        let message = || "no room to tell some methods' files and lines; raise --memory".into();
        trace.faults.warn_once(trace, "sources", message);
    }
}
