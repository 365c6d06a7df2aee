//! `jscript list`, `show`, `add` and `remove`.

use std::collections::BTreeSet;

use jscript_lang::{Help, Options, ParamHelp, help};

use super::{Failure, columns, print, script, tell};
use crate::library::{Folder, Library, Script};

pub fn list() -> Result<(), Failure> {
    let mut taken = BTreeSet::new();
    let mut sections = Vec::new();
    for folder in Library::open().folders() {
        let rows: Vec<_> = folder
            .names()
            .iter()
            .flat_map(|name| entry(folder, name, !taken.insert(name.clone())))
            .collect();
        sections.push(format!("From {folder}:\n{}", columns("  ", rows)));
    }
    print(&format!(
        "{}\n`jscript show NAME` explains a script and prints its text.\n",
        sections.join("\n")
    ))
}

/// A script's rows in the list: its summary, params and example. A module has none.
fn entry(folder: &Folder, name: &str, hidden: bool) -> Vec<[String; 2]> {
    let lines = match folder
        .read(name)
        .map_err(Failure::from)
        .and_then(|script| Ok(help(script.source)?))
    {
        _ if hidden => vec!["(hidden by the script of this name above)".into()],
        Ok(help) if help.is_module => vec![],
        Ok(help) => {
            let params = help.params.iter().map(declaration).collect::<Vec<_>>().join("  ");
            let params = (!params.is_empty()).then(|| format!("  params: {params}"));
            [help.summary.clone()]
                .into_iter()
                .chain(params)
                .chain([format!("  $ {}", example(name, &help))])
                .collect()
        }
        Err(_) => vec![format!("(broken: `jscript check {name}` says why)")],
    };
    let first_column = [name.to_owned()].into_iter().chain(std::iter::repeat(String::new()));
    first_column.zip(lines).map(|(name, line)| [name, line]).collect()
}

pub fn show(wanted: &str) -> Result<(), Failure> {
    let Script { source, folder } = script::find(&Library::open(), wanted)?;
    let help = help(source.clone())?;
    // The notes are comments, so that the output can be saved as a copy to edit.
    let place = folder.map(|folder| format!(", one of {folder}")).unwrap_or_default();
    let mut notes = format!("{}{place}\n", source.name);
    if !help.is_module {
        notes += &format!("Example: {}\n", example(wanted, &help));
    }
    if !help.params.is_empty() {
        let rows = help.params.iter().map(|param| [declaration(param), param.help.clone()]);
        notes += &format!("Params:\n{}", columns("  ", rows));
    }
    let appendix: String = notes.lines().map(|line| format!("// {line}\n")).collect();
    let text = String::from_utf8_lossy(&source.bytes).replace("\r\n", "\n");
    print(&format!("{}\n\n{appendix}", text.trim_end()))
}

fn declaration(param: &ParamHelp) -> String {
    match &param.default {
        Some(default) => format!("{}={default}", param.name),
        None => format!("{} (required)", param.name),
    }
}

/// The first command in the script's help, or else the least that runs it.
fn example(name: &str, help: &Help) -> String {
    let mut commands = help.text.lines().map(|line| line.trim().trim_start_matches("$ "));
    commands.find(|line| line.starts_with("jscript run ")).map(String::from).unwrap_or_else(|| {
        let required: String = required_params(help).map(|name| format!(" {name}=...")).collect();
        format!("jscript run {name}{required} --pid N")
    })
}

fn required_params(help: &Help) -> impl Iterator<Item = &String> {
    help.params.iter().filter(|param| param.default.is_none()).map(|param| &param.name)
}

pub fn add(source: &str, revision: Option<&str>) -> Result<(), Failure> {
    let library = Library::open();
    let draft = library.draft(source, revision)?;
    let folder = draft.folder();
    let mut scripts = Vec::new();
    for name in folder.names() {
        let is_script = verify(&library, &folder, &name)
            .inspect_err(|_| tell(format!("Nothing was added from {source}:")))?;
        scripts.extend(is_script.then_some(name));
    }
    let package = draft.commit(&scripts)?;
    let contents = if scripts.is_empty() { "modules only".into() } else { scripts.join(", ") };
    tell(format!("Added {package}: {contents}"));
    for folder in library.folders().iter().filter(|folder| matches!(folder, Folder::OnPath(_))) {
        for name in scripts.iter().filter(|name| folder.has(name)) {
            tell(format!("note: `{name}` is hidden by its namesake among {folder}"));
        }
    }
    Ok(())
}

/// Compiles a script or a module with all that it imports, and tells whether it is a script.
fn verify(library: &Library, folder: &Folder, name: &str) -> Result<bool, Failure> {
    let mut script = folder.read(name)?;
    let help = help(script.source.clone())?;
    if help.is_module {
        script.source =
            jscript_lang::Script::new("add", format!("import {name:?} as checked; BEGIN {{}}"));
    }
    // A required param is a string: most stand for a pattern, and some for a number.
    let compile_with = |value: &str| {
        let params: Vec<_> =
            required_params(&help).map(|name| (name.clone(), value.into())).collect();
        library.compile(script.clone(), &params, Options::default())
    };
    compile_with("com.example.Type.member")
        .or_else(|errors| compile_with("1").map_err(|_| errors))?;
    Ok(!help.is_module)
}

pub fn remove(name: &str) -> Result<(), Failure> {
    let library = Library::open();
    let package = library.package(name)?;
    package.remove()?;
    tell(format!("Removed {package}"));
    Ok(())
}
