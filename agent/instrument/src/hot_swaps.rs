//! Keeps a trace from undoing another tool's hot swap.
//!
//! Once an agent has changed a class, the JVM keeps the bytes from before, and starts every
//! retransformation from them. Before JDK 20 it goes on doing so after a hot swap (JDK-7124710).
//! So while traces run, one more JVMTI environment sees each class before theirs do. It remembers
//! what others swap in, and hands that on. A class that was swapped earlier it has the JVM refuse.

use std::cell::Cell;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use jscript_plan::Value;
use jscript_weaver::{ClassFile, LoadedPool};
use rustc_hash::FxHashMap;

use super::own_changes;
use jscript_bus::lock;
use jscript_jvm::ClassBytes;
use jscript_jvm::{Capability, Error, Event, Field, Jni, Listener, Ref, Tool, Vm};

const FIRST_JDK_TO_KEEP_THEM: u32 = 20;
const COUNT_FIELD: &str = "classRedefinedCount";
pub(super) const SWAPPED: &str =
    "another tool has hot-swapped it, and on this JDK tracing it would bring the old code back";

static SHARED: Mutex<Weak<HotSwaps>> = Mutex::new(Weak::new());

thread_local! {
    /// The last swap on this thread of a class that no trace had woven, in case one now does.
    static UNCLAIMED: Cell<Option<(u64, Swap)>> = const { Cell::new(None) };
}

pub struct HotSwaps {
    tool: Tool,
    count_field: OnceLock<Option<Field>>,
    /// The classes that traces have changed, by identity.
    classes: Mutex<FxHashMap<u64, History>>,
}

#[derive(Default)]
struct History {
    code: Code,
    /// The JVM may yet refuse it.
    offered: Option<Swap>,
}

/// What a class runs, apart from our probes.
#[derive(Clone, Default)]
enum Code {
    #[default]
    Unknown,
    AsTheJvmKeeps,
    Swapped(Arc<[u8]>),
}

struct Swap {
    bytes: Arc<[u8]>,
    redefinitions_before: i64,
}

impl HotSwaps {
    /// Lasts while any trace holds it. Ask before making the trace's environment, since the JVM
    /// calls environments in the order of their making. `None` if this JVM needs none.
    pub fn watch() -> Result<Option<Arc<Self>>, String> {
        let mut shared = lock(&SHARED);
        if jscript_jvm::jdk_version() >= FIRST_JDK_TO_KEEP_THEM {
            return Ok(None);
        } else if let Some(swaps) = shared.upgrade() {
            return Ok(Some(swaps));
        }
        let tool = Vm::new_tool().ok_or("this JVM offers no JVMTI")?;
        [Capability::Retransform, Capability::Bytecodes, Capability::ConstantPool]
            .into_iter()
            .try_for_each(|capability| tool.add(capability))?;
        let swaps =
            Arc::new(HotSwaps { tool, count_field: OnceLock::new(), classes: Mutex::default() });
        *shared = Arc::downgrade(&swaps);
        Ok(Some(swaps))
    }

    pub(crate) fn enable(self: &Arc<Self>) -> Result<(), Error> {
        self.tool.listen(Arc::<Self>::downgrade(self))?;
        self.tool.enable(Event::ClassFileLoad)
    }

    /// A trace has woven this class, on the current thread.
    pub(super) fn woven(&self, identity: u64, is_first_loading: bool) {
        let offered = UNCLAIMED.take().filter(|(of, _)| *of == identity).map(|(_, swap)| swap);
        let code = if is_first_loading { Code::AsTheJvmKeeps } else { Code::Unknown };
        lock(&self.classes).entry(identity).or_insert(History { code, offered });
    }

    /// `None` if the JVM does not tell.
    fn runs(&self, class: Ref, file: &ClassFile) -> Option<bool> {
        let (tool, pool) = (&self.tool, self.tool.constant_pool(class)?);
        let pool = LoadedPool::parse(&pool).ok()?;
        let methods = tool.methods(class).into_iter();
        let ids: FxHashMap<_, _> =
            methods.filter_map(|id| Some((tool.method_name(id)?, id))).collect();
        // A class that is not linked tells of none.
        (!ids.is_empty()).then(|| {
            file.methods().iter().all(|method| {
                let id = ids.get(&(method.name.to_string(), method.descriptor.to_string()));
                let code = id.map(|&id| tool.bytecode(id).unwrap_or_default());
                code.is_some_and(|code| file.has_same_code(method, &code, &pool))
            })
        })
    }

    /// The JVM counts a superclass's redefinitions among a class's. Gives the superclass's count,
    /// and the rest, which changes just when the class itself does.
    fn redefinitions(&self, jni: Jni, class: Ref) -> Option<(i64, i64)> {
        let class_class = jni.class_of(class)?;
        let find = || self.tool.fields(class_class).into_iter().find(|it| &*it.name == COUNT_FIELD);
        let field = self.count_field.get_or_init(find).as_ref()?;
        let count = |class| match jni.primitive_field(class, field) {
            Value::Int(count) => count,
            _ => 0,
        };
        // An interface counts those of `Object`.
        let parent = jni.superclass(class).or_else(|| jni.superclass(class_class))?;
        loop {
            let (inherited, all) = (count(parent), count(class));
            if count(parent) == inherited {
                return Some((inherited, all - inherited));
            }
        }
    }
}

impl Listener for HotSwaps {
    /// The bytes that the traces should get in place of these.
    fn transform(&self, jni: Jni, class: ClassBytes) -> Option<Vec<u8>> {
        let (loaded, name) = (class.redefined?, class.name?.replace('/', "."));
        // Old JVMs also name the class that is being redefined when another loads meanwhile.
        (self.tool.class_name(loaded) == name).then_some(())?;
        let identity = jscript_inspect::identity(&self.tool, &name, class.loader);
        let (inherited, redefinitions) = self.redefinitions(jni, loaded)?;
        let mut classes = lock(&self.classes);
        let history = classes.get_mut(&identity).map(|it| it.settle(redefinitions));
        if !own_changes::is_by_us() {
            let swap = Swap { bytes: class.bytes.into(), redefinitions_before: redefinitions };
            match history {
                Some(history) => history.offered = Some(swap),
                None => UNCLAIMED.set(Some((identity, swap))),
            }
            return None;
        }
        let code = history.map(|history| history.code.clone()).unwrap_or_default();
        drop(classes);
        match code {
            Code::AsTheJvmKeeps => None,
            Code::Swapped(bytes) => Some(bytes.to_vec()),
            Code::Unknown => {
                if inherited + redefinitions > 0 {
                    let file = ClassFile::parse(class.bytes).ok()?;
                    if self.runs(loaded, &file) == Some(false) {
                        return Some(file.unacceptable());
                    }
                }
                lock(&self.classes).entry(identity).or_default().code = Code::AsTheJvmKeeps;
                None
            }
        }
    }
}

impl History {
    /// The JVM redefines a class on one thread at a time, so the last offer has been decided.
    fn settle(&mut self, redefinitions: i64) -> &mut Self {
        if let Some(swap) =
            self.offered.take().filter(|it| it.redefinitions_before != redefinitions)
        {
            self.code = Code::Swapped(swap.bytes);
        }
        self
    }
}
