//! Parses a script and, through the loader, all that it imports.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::compiler::{Compiler, Module};
use crate::diagnostic::{Diagnostic, Errors};
use crate::source::Script;
use crate::syntax::{self, Declared, File};

/// `loader(module, importer)` finds the module that the script of that [`Script::name`] imports,
/// or says where it looked.
pub type Loader<'a> = &'a dyn Fn(&str, &str) -> Result<Script, String>;

const MAX_FILES: usize = 64;

pub fn no_imports(_module: &str, _importer: &str) -> Result<Script, String> {
    Err("no modules are available here".into())
}

/// Leaves the modules in an order where each comes after those that it imports, the script last.
pub fn load(compiler: &mut Compiler, script: Script, loader: Loader) -> Result<(), Errors> {
    load_file(compiler, script, loader)?;
    Ok(())
}

fn load_file(compiler: &mut Compiler, script: Script, loader: Loader) -> Result<usize, Diagnostic> {
    let name = script.name.clone();
    let index = compiler.sources.add(script)?;
    let file = syntax::parse(index, &compiler.sources.0[index].text)?;
    if index > 0 {
        check_is_module(&file)?;
    }
    let mut imports = BTreeMap::new();
    for import in &file.imports {
        let wanted = &import.module;
        let refuse = |why: &str| {
            Diagnostic::at(wanted.span, format!("cannot import \"{}\": {why}", wanted.text))
        };
        let found = loader(&wanted.text, &name).map_err(|why| refuse(&why))?;
        let module = match compiler.sources.0.iter().position(|it| it.name == found.name) {
            Some(seen) => (compiler.modules.iter().position(|module| module.source == seen))
                .ok_or_else(|| refuse("it imports this file in turn"))?,
            None if compiler.sources.0.len() >= MAX_FILES => {
                return Err(refuse(&format!("a script may use {MAX_FILES} files")));
            }
            None => load_file(compiler, found, loader)?,
        };
        if imports.insert(import.alias.text.clone(), module).is_some() {
            return Err(Diagnostic::at(import.alias.span, "two modules have this name"));
        }
    }
    let names = BTreeMap::new();
    compiler.modules.push(Module { source: index, file: Rc::new(file), imports, names });
    Ok(compiler.modules.len() - 1)
}

fn check_is_module(file: &File) -> Result<(), Diagnostic> {
    let declarations = file.declarations.iter().filter(|it| it.kind != Declared::Const);
    let clauses = file.clauses.iter().map(|clause| clause.probes[0].span);
    match declarations.map(|it| it.name.span).chain(clauses).next() {
        Some(span) => Err(Diagnostic::at(span, "a module holds only `fn`, `const` and `import`")),
        None => Ok(()),
    }
}
