//! What the passes share.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jscript_plan::{ContextId, Function, MAX_CONTEXTS, Pattern, PatternId, Unit};
use rhai::Dynamic;

use crate::compiled::Clause;
use crate::diagnostic::Diagnostic;
use crate::engine::Machine;
use crate::source::{Sources, Span};
use crate::syntax::File;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether clauses may run at the probe site.
    pub pushdown: bool,
    /// The events come from thread dumps, so there is no probe site.
    pub dumps: bool,
    /// A page will show the source.
    pub source: bool,
    /// A call context stays on its thread.
    pub same_thread: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { pushdown: true, dumps: false, source: false, same_thread: false }
    }
}

pub struct Compiler {
    pub options: Options,
    pub given_params: Vec<(String, String)>,
    pub sources: Sources,
    /// The script itself is the last.
    pub modules: Vec<Module>,
    pub machine: Machine,
    /// The names and first values of the `self` variables.
    pub thread_variables: Vec<(String, Dynamic)>,
    pub patterns: Vec<Vec<String>>,
    pub contexts: Vec<PatternId>,
    pub aggregations: Vec<Aggregation>,
    pub clauses: Vec<Clause>,
    pub views: Vec<&'static str>,
    /// The name and number of parameters of each function of Rhai's library and the engine.
    pub natives: BTreeSet<(String, usize)>,
    /// Keys of map literals, which may hold closures that are called as methods.
    pub map_keys: BTreeSet<String>,
    /// What the clauses so far have assigned to globals and, as `self.name`, to `self` variables.
    pub assigned: BTreeMap<String, CallTime>,
}

/// Which of a call's times a value is made from. That settles how it adds up in a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CallTime {
    #[default]
    None,
    Own,
    WithCallees,
}

pub struct Module {
    /// Its number in [`Sources`].
    pub source: usize,
    pub file: Rc<File>,
    pub imports: BTreeMap<String, usize>,
    pub names: BTreeMap<String, Binding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A const or a param, with its number in the machine.
    Constant(usize),
    Global,
}

pub struct Aggregation {
    pub name: String,
    pub first_seen: Span,
    /// As its first assignment has it.
    pub shape: Option<Shape>,
    pub unit: Option<Unit>,
    pub inclusive: bool,
    pub is_read: bool,
}

pub struct Shape {
    pub function: Function,
    pub keys: Vec<String>,
    pub span: Span,
}

impl Compiler {
    pub fn new(params: &[(String, String)], options: Options) -> Self {
        let machine = Machine::new();
        Compiler {
            natives: machine.native_functions(),
            options,
            given_params: params.to_vec(),
            sources: Sources::default(),
            modules: Vec::new(),
            machine,
            thread_variables: Vec::new(),
            patterns: Vec::new(),
            contexts: Vec::new(),
            aggregations: Vec::new(),
            clauses: Vec::new(),
            views: Vec::new(),
            map_keys: BTreeSet::new(),
            assigned: BTreeMap::new(),
        }
    }

    pub fn main(&self) -> usize {
        self.modules.len() - 1
    }

    pub fn main_file(&self) -> Rc<File> {
        Rc::clone(&self.modules[self.main()].file)
    }

    /// What Rhai calls a module's function: the functions of all modules share one namespace.
    pub fn function_name(&self, module: usize, name: &str) -> String {
        if module == self.main() { name.into() } else { format!("__m{module}_{name}") }
    }

    pub fn pattern(&mut self, value: &Dynamic, span: Span) -> Result<PatternId, Diagnostic> {
        let mut strings = Vec::new();
        collect_strings(value, &mut strings).ok_or_else(|| {
            Diagnostic::at(span, "a pattern is a string, or an array of strings")
                .hint("write it as \"com.acme.*\"")
        })?;
        Pattern::parse(&strings).map_err(|error| Diagnostic::at(span, error.to_string()))?;
        Ok(intern(&mut self.patterns, strings))
    }

    pub fn context(&mut self, pattern: PatternId, span: Span) -> Result<ContextId, Diagnostic> {
        match intern(&mut self.contexts, pattern) {
            context @ ..MAX_CONTEXTS => Ok(context),
            _ => {
                let message =
                    format!("context functions may use {MAX_CONTEXTS} different patterns");
                Err(Diagnostic::at(span, message).hint("join some of them in an array"))
            }
        }
    }
}

pub fn collect_strings(value: &Dynamic, strings: &mut Vec<String>) -> Option<()> {
    if let Ok(items) = value.as_array_ref() {
        return items.iter().try_for_each(|item| collect_strings(item, strings));
    }
    intern(strings, value.as_immutable_string_ref().ok()?.to_string());
    Some(())
}

/// The item's index, after adding it if it is new.
pub fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
