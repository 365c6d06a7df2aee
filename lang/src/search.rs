//! Completes a plan that has `:entry` or `:hot`, with what the script library knows of frameworks.

use jscript_plan::{Alias, Needs, Pattern, Plan, SearchPlan, add_entry_points};

use crate::compiler::{Binding, Compiler, Options, collect_strings, intern};
use crate::declarations;
use crate::diagnostic::{Diagnostic, Diagnostics, Errors};
use crate::modules::{self, Loader};

const MODULE: &str = "entry";
const ENTRY: &str = ":entry";

/// The module's consts.
struct Frameworks {
    entry_points: Vec<String>,
    own: Vec<String>,
    idle: Vec<String>,
}

pub fn complete(plan: &mut Plan, loader: Loader) -> Result<(), Diagnostics> {
    let is_used = |plan: &Plan, alias| plan.patterns.iter().any(|it| uses(it, alias));
    if !is_used(plan, Alias::Hot) && !is_used(plan, Alias::Entry) {
        return Ok(());
    }
    let Frameworks { entry_points, own, idle } = Frameworks::load(loader)?;
    if is_used(plan, Alias::Hot) {
        let roots = choose_roots(plan);
        let finds_entries =
            patterns_of(plan, roots).any(|id| uses(&plan.patterns[id], Alias::Entry));
        plan.search = Some(SearchPlan { roots, finds_entries, own, idle });
        plan.needs = Needs::of(plan);
    }
    plan.patterns.iter_mut().for_each(|it| add_entry_points(it, &entry_points));
    Ok(())
}

/// The pattern with what `:entry` stands for in it.
pub fn with_entry_points(
    mut pattern: Vec<String>,
    loader: Loader,
) -> Result<Vec<String>, Diagnostics> {
    if uses(&pattern, Alias::Entry) {
        add_entry_points(&mut pattern, &Frameworks::load(loader)?.entry_points);
    }
    Ok(pattern)
}

fn uses(pattern: &[String], alias: Alias) -> bool {
    Pattern::parse(pattern).is_ok_and(|it| it.uses(alias))
}

fn patterns_of(plan: &Plan, contexts: u16) -> impl Iterator<Item = usize> + use<> {
    let all = plan.contexts.clone().into_iter().enumerate();
    all.filter(move |(at, _)| contexts & 1 << at != 0).map(|(_, id)| id)
}

/// A search needs somewhere to start. If the script gives none, that is `:entry`.
fn choose_roots(plan: &mut Plan) -> u16 {
    let mut roots = plan.needs.stack.roots;
    if patterns_of(plan, roots).all(|id| uses(&plan.patterns[id], Alias::Hot)) {
        let with_hot = plan.patterns.iter_mut().filter(|it| uses(it, Alias::Hot));
        with_hot.for_each(|pattern| _ = intern(pattern, ENTRY.into()));
    }
    if roots == 0 {
        let pattern = intern(&mut plan.patterns, vec![ENTRY.into()]);
        roots = 1 << intern(&mut plan.contexts, pattern);
    }
    roots
}

impl Frameworks {
    fn load(loader: Loader) -> Result<Self, Diagnostics> {
        let mut compiler = Compiler::new(&[], Options::default());
        Self::read(&mut compiler, loader).map_err(|it| Diagnostics::new(&it, &compiler.sources))
    }

    fn read(compiler: &mut Compiler, loader: Loader) -> Result<Self, Errors> {
        let wrong = |why: String| {
            Diagnostic::nowhere(format!("`:entry` and `:hot` need the module `{MODULE}`: {why}"))
                .hint(format!("`jscript show {MODULE}` says where it comes from"))
        };
        modules::load(compiler, loader(MODULE, "").map_err(wrong)?, loader)?;
        declarations::name_everything(compiler)?;
        declarations::compile_functions(compiler)?;
        declarations::evaluate_constants(compiler)?;
        let pattern = |name: &str| {
            let value = match compiler.modules[compiler.main()].names.get(name) {
                Some(&Binding::Constant(index)) => compiler.machine.constant(index),
                _ => None,
            };
            let mut strings = Vec::new();
            (value.and_then(|value| collect_strings(&value, &mut strings)))
                .ok_or_else(|| wrong(format!("it has no const `{name}` that holds strings")))?;
            Pattern::parse(&strings).map_err(|error| wrong(error.to_string())).map(|_| strings)
        };
        Ok(Frameworks {
            entry_points: pattern("ENTRY_POINTS")?,
            own: pattern("OWN")?,
            idle: pattern("IDLE")?,
        })
    }
}
