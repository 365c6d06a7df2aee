//! `class-load`.

use jscript_plan::{Field, Probe, Read};

use crate::classes::{self, LoadedClass};
use crate::jvm::{Event, Jni, Ref};
use crate::site::{self, Datum, Program, Subject};
use crate::trace::{Flag, Trace};

struct Load {
    class: String,
    loader: String,
    source: Option<String>,
}

pub(super) fn start(trace: &Trace, jni: Jni) -> Result<(), String> {
    if !trace.plan.rules.iter().any(|rule| matches!(rule.probe, Probe::ClassLoad { .. })) {
        return Ok(());
    }
    // The JVM also reports a class when another loader first finds it. That is no load.
    jni.frame(|jni| {
        for class in trace.tool.loaded_classes(jni) {
            trace.tags.set(&trace.tool, class, Flag::LOADED);
        }
    });
    trace.tool.enable(Event::ClassLoad).map_err(|error| error.to_string())
}

pub fn loaded(trace: &Trace, jni: Jni, class: Ref) {
    if !trace.tags.set(&trace.tool, class, Flag::LOADED) || site::is_muted() {
        return;
    }
    // Finding interfaces and sources runs the JDK's own Java code.
    let found = trace.threads.muted(trace, jni, || {
        let loaded = LoadedClass::new(&trace.tool, jni, class, &trace.patterns)?;
        let matches = |probe| matches!(probe, Probe::ClassLoad { types } if trace.patterns[types].matches_type(&loaded.facts()));
        let program = Some(Program::of(&trace.plan, matches)).filter(|program| !program.is_empty())?;
        let loader = loaded.loader.and_then(|loader| jni.class_of(loader));
        let loader = loader.map_or("bootstrap".into(), |loader| trace.tool.class_name(loader));
        Some((program, Load { source: classes::source(&trace.tool, jni, class), class: loaded.name, loader }))
    });
    if let Some((program, load)) = found {
        trace
            .threads
            .with_current(trace, jni, |thread| site::fire(trace, jni, thread, &program, &load));
    }
}

impl<'a> Subject<'a> for Load {
    fn read(&self, _: &'a Trace, _: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        match read {
            Read::Field(Field::Class) => Some(Datum::of(self.class.as_str())),
            Read::Field(Field::Loader) => Some(Datum::of(self.loader.as_str())),
            Read::Field(Field::Source) => Some(Datum::of(self.source.as_deref())),
            _ => None,
        }
    }
}
