//! Keeps the parameter names of classes compiled with `javac -parameters`.
//!
//! Before JDK 19 the bytes that the JVM makes for a retransformation may lack them, and reflection
//! would lose them for good. So they are read beforehand, and added whenever the class passes by.

use std::sync::{Arc, Mutex};

use jscript_weaver::{ClassFile, Parameter};
use rustc_hash::FxHashMap;

use jscript_bus::lock;
use jscript_inspect::Inspector;
use jscript_inspect::LoadedClass;
use jscript_jvm::ClassBytes;
use jscript_jvm::{Jni, asking};

const FIRST_JDK_TO_KEEP_THEM: u32 = 19;
/// The attribute's name as an entry of the constant pool.
const POOL_ENTRY: &[u8] = b"\x01\x00\x10MethodParameters";

/// By a method's name and descriptor.
type OfClass = FxHashMap<(String, String), Vec<Parameter>>;

/// By the class's identity.
#[derive(Default)]
pub struct Parameters(Mutex<FxHashMap<u64, Arc<OfClass>>>);

impl Parameters {
    /// Call it before the class is first retransformed. It loads the types of the parameters.
    pub fn remember(&self, inspector: &Inspector, jni: Jni, loaded: &LoadedClass) {
        let tool = &inspector.tool;
        let has_some = |pool: Vec<u8>| pool.windows(POOL_ENTRY.len()).any(|it| it == POOL_ENTRY);
        if jscript_jvm::jdk_version() >= FIRST_JDK_TO_KEEP_THEM
            || !tool.constant_pool(loaded.class).is_some_and(has_some)
        {
            return;
        }
        let read = |method| {
            let name = tool.method_name(method).filter(|(name, _)| name != "<clinit>")?;
            Some((name, asking::parameters(jni, loaded.class, method, tool.method_access(method))?))
        };
        let read_all = || tool.methods(loaded.class).into_iter().filter_map(read).collect();
        let parameters = Arc::new(inspector.threads.muted(jni, read_all));
        let identity = jscript_inspect::identity(&inspector.tool, &loaded.name, loaded.loader);
        lock(&self.0).entry(identity).or_insert(parameters);
    }

    /// The class with what it lacks; `None` if that is nothing.
    pub fn add_to(&self, inspector: &Inspector, class: &ClassBytes) -> Option<Vec<u8>> {
        class.redefined.filter(|_| !lock(&self.0).is_empty())?;
        let identity = jscript_inspect::identity(
            &inspector.tool,
            &class.name.as_ref()?.replace('/', "."),
            class.loader,
        );
        let known = lock(&self.0).get(&identity)?.clone();
        ClassFile::parse(class.bytes).ok()?.with_parameters(|method| {
            known.get(&(method.name.to_string(), method.descriptor.to_string())).map(Vec::as_slice)
        })
    }
}
