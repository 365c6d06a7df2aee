//! The only Rhai engine. It evaluates constants while a script compiles, then runs its clauses.

mod assoc;
mod fault;
mod limits;
pub mod printf;
mod source_map;
mod values;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rhai::packages::{Package, StandardPackage};
use rhai::{
    Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, Module,
    OptimizationLevel, Position, Scope, StmtBlock,
};

pub use fault::Fault;
pub use limits::Allowance;
use limits::Watchdog;
pub(crate) use source_map::{SourceMap, Writer};
pub use values::{describe, is_same_simple_value, key_of, to_dynamic, to_value};

use crate::diagnostic::Diagnostic;
use crate::intrinsics;
use crate::source::Span;

pub type Fallible<T> = Result<T, Box<EvalAltResult>>;

/// A predicate's condition, an action or a constant, ready to run.
#[derive(Clone, Debug)]
pub struct Code {
    pub(crate) tree: Expr,
    pub span: Span,
}

/// Each const and param by name, with its value once that is known.
type Constants = Rc<RefCell<Vec<(String, Option<Dynamic>)>>>;

pub struct Machine {
    engine: Engine,
    state: GlobalRuntimeState,
    /// Kept from one run to the next, so that each function is looked up once.
    caches: Caches,
    scope: Scope<'static>,
    watchdog: Rc<Watchdog>,
    constants: Constants,
    /// The script's functions and closures.
    functions: Module,
    pub(crate) map: SourceMap,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let mut engine = Engine::new_raw();
        StandardPackage::new().register_into_engine(&mut engine);
        // The planner must see the code as it was written.
        engine.set_optimization_level(OptimizationLevel::None);
        engine.disable_symbol("eval");
        engine.register_fn("sleep", |_: i64| -> Fallible<()> { Err(NO_SLEEP.into()) });
        engine.register_fn("sleep", |_: f64| -> Fallible<()> { Err(NO_SLEEP.into()) });
        values::register(&mut engine);
        assoc::register(&mut engine);
        let watchdog = limits::impose(&mut engine);
        let constants = Constants::default();
        let known = Rc::clone(&constants);
        engine.register_fn(intrinsics::CONSTANT, move |index: i64| -> Fallible<Dynamic> {
            let known = known.borrow();
            let (name, value) = known.get(index as usize).ok_or("no such constant")?;
            Ok(value.clone().ok_or_else(|| format!("`{name}` is used before it is declared"))?)
        });
        Machine {
            state: engine.new_global_runtime_state(),
            engine,
            caches: Caches::new(),
            scope: Scope::new(),
            watchdog,
            constants,
            functions: Module::new(),
            map: SourceMap::default(),
        }
    }

    /// For adding the functions that have effects.
    pub fn engine_mut(&mut self) -> &mut Engine {
        self.caches = Caches::new();
        &mut self.engine
    }

    pub fn declare(&mut self, name: &str, value: Dynamic) {
        self.scope.push_dynamic(name, value);
    }

    /// Exchanges `value` with that of a declared variable.
    #[inline]
    pub fn swap(&mut self, name: &str, value: &mut Dynamic) {
        if let Some(variable) = self.scope.get_mut(name) {
            std::mem::swap(variable, value);
        }
    }

    /// An error that Rhai cannot place is laid to the whole of `code`.
    #[inline]
    pub fn run(&mut self, code: &Code, allowance: Allowance) -> Result<Dynamic, Fault> {
        self.state.num_operations = 0;
        self.watchdog.start(allowance);
        let Machine { engine, state, caches, scope, .. } = self;
        let mut context = EvalContext::new(engine, state, caches, scope, None);
        context.eval_expression_tree(&(&code.tree).into()).or_else(|error| match *error {
            EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _) => Ok(value),
            _ => Err(Fault::new(&error, &self.map, code.span)),
        })
    }

    /// Runs one condition of a predicate.
    #[inline]
    pub fn test(&mut self, code: &Code, allowance: Allowance) -> Result<bool, Fault> {
        let value = self.run(code, allowance)?;
        value.as_bool().map_err(|_| Fault {
            message: format!("a condition must be true or false, not {}", describe(&value)),
            span: code.span,
            is_runaway: false,
        })
    }

    pub(crate) fn compile(&mut self, writer: Writer, span: Span) -> Result<Code, Diagnostic> {
        let text = self.map.add(writer, span)?;
        let ast = (self.engine.compile(text))
            .map_err(|error| fault::syntax_error(&error, &self.map, span))?;
        if ast.has_functions() {
            self.functions.merge(ast.shared_lib());
            self.state.lib = [Rc::new(self.functions.clone())].into_iter().collect();
            self.caches = Caches::new();
        }
        let tree = match ast.statements() {
            [rhai::Stmt::Expr(expr)] => (**expr).clone(),
            [rhai::Stmt::Block(block)] => Expr::Stmt(block.clone()),
            statements => {
                let block = StmtBlock::new(statements.to_vec(), Position::NONE, Position::NONE);
                Expr::Stmt(Box::new(block))
            }
        };
        Ok(Code { tree, span })
    }

    pub(crate) fn declare_constant(&mut self, name: &str) -> usize {
        let mut constants = self.constants.borrow_mut();
        constants.push((name.into(), None));
        constants.len() - 1
    }

    pub(crate) fn define_constant(&mut self, index: usize, value: Dynamic) {
        self.constants.borrow_mut()[index].1 = Some(value);
    }

    pub(crate) fn constant(&self, index: usize) -> Option<Dynamic> {
        self.constants.borrow().get(index)?.1.clone()
    }

    /// The name and number of parameters of each function written in Rust.
    pub(crate) fn native_functions(&self) -> BTreeSet<(String, usize)> {
        let signature =
            |info: rhai::FuncInfo| Some((info.metadata.name.to_string(), info.metadata.num_params));
        self.engine.collect_fn_metadata(None, signature, true).into_iter().collect()
    }
}

const NO_SLEEP: &str = "a script cannot sleep";
