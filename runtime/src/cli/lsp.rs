//! `jscript lsp`.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use jscript_attach::Jvm;
use jscript_lang::{Options, Problem, Program};

use super::Failure;
use crate::library::{Folder, Library, Script};

pub fn lsp() -> Result<(), Failure> {
    jscript_lsp::serve(&Host).map_err(|error| {
        Failure::Target(format!("the language server stopped: {error}; an editor is to start it"))
    })
}

struct Host;

impl jscript_lsp::Host for Host {
    fn check(
        &self,
        source: jscript_lang::Script,
        file: Option<&Path>,
        params: &[(String, String)],
    ) -> Result<Program, Vec<Problem>> {
        // As for `jscript run`, a link's modules are beside the real file.
        let file = file.map(|file| file.canonicalize().unwrap_or_else(|_| file.into()));
        let folder = file.and_then(|file| Some(Folder::Beside(file.parent()?.into())));
        let program =
            Library::open().compile(Script { source, folder }, params, Options::default());
        let program = program.map_err(|errors| errors.problems)?;
        match crate::source::kernel::check_names(program.plan()) {
            Err(Failure::Usage(message)) => Err(vec![Problem { span: None, message }]),
            _ => Ok(program),
        }
    }

    fn jvms(&self) -> Vec<(u32, String)> {
        // A button has no room for a jar's folders.
        let short = |jvm: &Jvm| jvm.command[jvm.name().rfind('/').map_or(0, |at| at + 1)..].into();
        jscript_attach::jvms().iter().map(|jvm| (jvm.pid, short(jvm))).collect()
    }

    fn command(&self) -> Command {
        // An editor stays open for days, through upgrades that replace the binary.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("jscript");
        command
    }
}
