//! `class-load`.

use std::sync::Arc;

use jscript_engine::{Datum, Program, is_muted};
use jscript_inspect::values::class_source;
use jscript_inspect::{Flag, Inspector, LoadedClass, Subject};
use jscript_jvm::{Event, Jni, Ref, Report};
use jscript_plan::{Field, Probe, Read};

use crate::provider::{Made, Provider, made};

struct ClassLoads;

struct Load {
    class: String,
    loader: String,
    source: Option<String>,
}

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    let is_wanted = inspector.plan.needs.has(|it| matches!(it, Probe::ClassLoad { .. }));
    if is_wanted { made(ClassLoads) } else { Ok(None) }
}

impl Provider for ClassLoads {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, jni: Jni) -> Result<(), String> {
        // The JVM also reports a class when another loader first finds it. That is no load.
        jni.frame(|jni| {
            for class in inspector.tool.loaded_classes(jni) {
                inspector.tags.set(&inspector.tool, class, Flag::LOADED);
            }
        });
        Ok(inspector.tool.enable(Event::ClassLoad)?)
    }

    fn report(&self, inspector: &Inspector, report: Report) {
        if let Report { event: Event::ClassLoad, jni, object: Some(class), .. } = report {
            loaded(inspector, jni, class);
        }
    }
}

fn loaded(inspector: &Inspector, jni: Jni, class: Ref) {
    if !inspector.tags.set(&inspector.tool, class, Flag::LOADED) || is_muted() {
        return;
    }
    // Finding interfaces and sources runs the JDK's own Java code.
    let found = inspector.threads.muted(jni, || {
        let loaded = LoadedClass::new(&inspector.tool, jni, class, &inspector.patterns)?;
        let matches = |probe| match probe {
            Probe::ClassLoad { types } => inspector.patterns[types].matches_type(&loaded.facts()),
            _ => false,
        };
        let program =
            Some(Program::of(&inspector.plan, matches)).filter(|program| !program.is_empty())?;
        let loader = loaded.loader.and_then(|loader| jni.class_of(loader));
        let loader = loader.map_or("bootstrap".into(), |loader| inspector.tool.class_name(loader));
        Some((
            program,
            Load { source: class_source(&inspector.tool, jni, class), class: loaded.name, loader },
        ))
    });
    if let Some((program, load)) = found {
        inspector.with_current(jni, |thread| inspector.fire(jni, thread, &program, &load));
    }
}

impl<'a> Subject<'a> for Load {
    fn read(&self, _: &'a Inspector, _: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        match read {
            Read::Field(Field::Class) => Some(Datum::of(self.class.as_str())),
            Read::Field(Field::Loader) => Some(Datum::of(self.loader.as_str())),
            Read::Field(Field::Source) => Some(Datum::of(self.source.as_deref())),
            _ => None,
        }
    }
}
