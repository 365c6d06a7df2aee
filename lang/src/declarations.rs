//! Passes over `fn`, `param`, `const`, `let` and `self.name`.

use std::collections::BTreeSet;
use std::rc::Rc;

use rhai::Dynamic;

use crate::compiler::{Binding, Compiler};
use crate::diagnostic::{Diagnostic, Errors};
use crate::params;
use crate::rewrite::{self, Setting};
use crate::syntax::{Declared, Name};

pub fn name_everything(compiler: &mut Compiler) -> Result<(), Errors> {
    let twice =
        |name: &Name| Diagnostic::at(name.span, format!("`{}` is declared twice", name.text));
    for module in &mut compiler.modules {
        for declaration in &module.file.declarations {
            let name = &declaration.name;
            rewrite::check_name(&name.text, name.span)?;
            let binding = match declaration.kind {
                Declared::Param | Declared::Const => {
                    Binding::Constant(compiler.machine.declare_constant(&name.text))
                }
                Declared::Global => Binding::Global,
                Declared::ThreadVariable => {
                    if compiler.thread_variables.iter().any(|(known, _)| *known == name.text) {
                        return Err(twice(name).into());
                    }
                    compiler.thread_variables.push((name.text.clone(), Dynamic::UNIT));
                    continue;
                }
            };
            if module.names.insert(name.text.clone(), binding).is_some() {
                return Err(twice(name).into());
            }
        }
        let mut seen = BTreeSet::new();
        for function in &module.file.functions {
            rewrite::check_name(&function.name.text, function.name.span)?;
            if !seen.insert((&function.name.text, rewrite::arity(function))) {
                return Err(twice(&function.name).into());
            }
        }
    }
    Ok(())
}

pub fn compile_functions(compiler: &mut Compiler) -> Result<(), Errors> {
    for module in 0..compiler.modules.len() {
        let file = Rc::clone(&compiler.modules[module].file);
        Errors::collect(file.functions.iter().map(|it| rewrite::function(compiler, module, it)))?;
    }
    Ok(())
}

pub fn evaluate_constants(compiler: &mut Compiler) -> Result<(), Errors> {
    for module in 0..compiler.modules.len() {
        let file = Rc::clone(&compiler.modules[module].file);
        for declaration in &file.declarations {
            let binding = compiler.modules[module].names.get(&declaration.name.text);
            let (Declared::Param | Declared::Const, Some(&Binding::Constant(index))) =
                (declaration.kind, binding)
            else {
                continue;
            };
            let written = match declaration.value.as_slice() {
                [] => None,
                tokens => Some(rewrite::evaluate(compiler, module, Setting::Constant, tokens)?),
            };
            let value = match (declaration.kind, written) {
                (Declared::Const, Some(value)) => value,
                (_, default) => params::value_of(compiler, declaration, default)?,
            };
            compiler.machine.define_constant(index, value);
        }
    }
    Ok(())
}

pub fn evaluate_variables(compiler: &mut Compiler) -> Result<(), Errors> {
    let mut thread_variables = 0;
    for declaration in &compiler.main_file().declarations {
        if matches!(declaration.kind, Declared::Param | Declared::Const) {
            continue;
        }
        let main = compiler.main();
        let value = rewrite::evaluate(compiler, main, Setting::FirstValue, &declaration.value)?;
        if declaration.kind == Declared::Global {
            compiler.machine.declare(&rewrite::global_name(&declaration.name.text), value);
        } else {
            compiler.thread_variables[thread_variables].1 = value;
            thread_variables += 1;
        }
    }
    Ok(())
}
