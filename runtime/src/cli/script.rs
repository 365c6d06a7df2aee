//! From `SCRIPT name=value ...` to a compiled program, and `jscript check`.

use jscript_lang::{Options, Program};

use super::args::ScriptArgs;
use super::{Failure, print, tell};
use crate::library::{Library, Script};

pub fn check(args: &ScriptArgs, shows_needs: bool) -> Result<(), Failure> {
    let program = compile(args, Options::default())?;
    crate::source::kernel::check_names(program.plan())?;
    print(&format!("{}\n", program.explain().trim_end()))?;
    if shows_needs {
        print(&format!("\nIn the JVM:\n  {}\n", program.plan().describe_needs().join("\n  ")))?;
    }
    Ok(())
}

pub fn compile(args: &ScriptArgs, options: Options) -> Result<Program, Failure> {
    let params: Vec<_> = args.words.iter().filter_map(|word| as_param(word)).collect();
    let names: Vec<_> = args.words.iter().filter(|word| as_param(word).is_none()).collect();
    let library = Library::open();
    let script = match (&args.inline, names.as_slice()) {
        (Some(text), []) => Script::inline(text),
        (None, [name]) => find(&library, name)?,
        (None, []) => {
            return Err(Failure::usage("give a script (see `jscript list`), or its text after -e"));
        }
        (Some(_), [extra, ..]) | (None, [_, extra, ..]) => {
            let advice =
                "params are written name=value, with no spaces; quote a pattern that has a `*`";
            return Err(Failure::Usage(format!(
                "`{extra}` is not a param, and there is a script already: {advice}"
            )));
        }
    };
    Ok(library.compile(script, &params, options)?)
}

/// Looks a script up, and says so when it hides another.
pub fn find(library: &Library, wanted: &str) -> Result<Script, Failure> {
    let (script, hidden) = library.find(wanted)?;
    for folder in hidden {
        tell(format!("note: using {}, which hides `{wanted}` of {folder}", script.source.name));
    }
    Ok(script)
}

/// The script and its params, as a shell would take them.
pub fn quoted(args: &ScriptArgs) -> String {
    let quote = |word: &String| match word
        .contains(|it: char| !it.is_alphanumeric() && !"_./:=,+@-".contains(it))
    {
        true => format!("'{}'", word.replace('\'', r"'\''")),
        false => word.clone(),
    };
    let inline = args.inline.iter().map(|text| format!("-e {}", quote(text)));
    Vec::from_iter(inline.chain(args.words.iter().map(quote))).join(" ")
}

fn as_param(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    (!name.is_empty() && !name.contains(['/', '.'])).then(|| (name.into(), value.into()))
}
