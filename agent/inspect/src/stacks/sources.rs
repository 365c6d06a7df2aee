//! Tells the host where methods are in their source. The agent keeps none of it.

use jscript_bus::control::{Declaration, Note};
use jscript_engine::Engine;

use super::Stacks;
use jscript_jvm::{MethodId, Ref};

/// For a method that a stack shows for the first time.
pub fn tell_frame(stacks: &Stacks, class: Ref, method: MethodId) {
    let tool = &stacks.tool;
    if let Some((source, (name, descriptor))) =
        tool.source_file(class).zip(tool.method_name(method))
    {
        let declared = Declaration { name, descriptor, line: tool.first_line(method) };
        tell_sources(&stacks.engine, tool.class_name(class), source, vec![declared]);
    }
}

pub fn tell_sources(engine: &Engine, class: String, file: String, methods: Vec<Declaration>) {
    /// A length and a line, at most, for each text.
    const FRAMING: usize = 8;
    let texts = methods.iter().flat_map(|it| [&it.name, &it.descriptor]).chain([&class, &file]);
    let bytes = texts.map(|text| text.len() + FRAMING).sum();
    // What a slow host leaves unread stays in the target's memory.
    if engine.outbox.flush() || engine.budget.take(bytes) {
        engine.note(Note::Source { class, file, methods });
    } else {
        let message = || "no room to tell some methods' files and lines; raise --memory".into();
        engine.warn_once("sources", message);
    }
}
