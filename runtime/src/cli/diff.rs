//! `jscript diff`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::ExitCode;

use jscript_recording::Recording;
use jscript_view::{By, Diff, DiffOutput, Format, Results, counted};

use super::args::{DiffArgs, Measure, ScriptArgs};
use super::{Failure, script, tell};
use crate::source::recording::{Request, open};
use crate::trace;

/// The status for a row that grew too much. 1 and 2 stand for failures to compare.
const TOO_MUCH: u8 = 3;
const ROWS_TOLD: usize = 10;

enum Side {
    Results(Results),
    Recording(Box<Recording>),
}

pub fn diff(args: DiffArgs) -> Result<ExitCode, Failure> {
    let output = DiffOutput::open(args.output.as_deref(), args.format)?;
    let paths = [&*args.before, &*args.after];
    let sides = [read(paths[0])?, read(paths[1])?];
    let script = script_for(args.script, &sides)?;
    let mut results = Vec::new();
    for (path, side) in paths.into_iter().zip(sides) {
        let side = match side {
            Side::Results(results) => results,
            Side::Recording(recording) => replay(path, *recording, &script)?,
        };
        for doubt in &side.doubts {
            tell(format!("warning: {} may mislead: {doubt}", path.display()));
        }
        results.push(side);
    }
    let by = if args.by == Measure::Calls { By::Calls } else { By::Time };
    let diff = Diff::new(&results[0], &results[1], by).map_err(|why| {
        Failure::Usage(format!(
            "cannot compare {} with {}: {why}",
            paths[0].display(),
            paths[1].display()
        ))
    })?;
    let lacking =
        || Failure::usage("these results have nothing for --fail-over to test; try the other --by");
    let over = args.fail_over.map(|percent| diff.over(percent).ok_or_else(lacking)).transpose()?;
    match output.write(&diff, if args.top == 0 { usize::MAX } else { args.top }) {
        // The status matters even if nobody reads the rest.
        Ok(()) | Err(jscript_view::Error::Closed) => {}
        Err(error) => return Err(error.into()),
    }
    let Some((percent, rows)) = args.fail_over.zip(over.filter(|rows| !rows.is_empty())) else {
        return Ok(ExitCode::SUCCESS);
    };
    tell(format!("{} grew by over {percent}%:", counted(rows.len() as u64, "row")));
    rows.iter().take(ROWS_TOLD).for_each(|row| tell(format!("  {row}")));
    Ok(TOO_MUCH.into())
}

fn read(path: &Path) -> Result<Side, Failure> {
    let refusal = |why: &dyn std::fmt::Display| {
        Failure::Target(format!("cannot read {}: {why}", path.display()))
    };
    let mut file = BufReader::new(File::open(path).map_err(|error| refusal(&error))?);
    let start = file.fill_buf().map_err(|error| refusal(&error))?;
    if start.starts_with(b"FLR") || path.extension().is_some_and(|it| it == "jfr") {
        return Ok(Side::Recording(Box::new(open(path)?)));
    }
    let cure = "give a recording, or what `jscript run --format json` wrote";
    Results::read(file).map(Side::Results).map_err(|why| refusal(&format!("{why}; {cure}")))
}

/// The user's; or else a tree of the calls that all recordings have, or of their samples.
fn script_for(given: ScriptArgs, sides: &[Side]) -> Result<ScriptArgs, Failure> {
    let recordings =
        sides.iter().filter_map(|it| if let Side::Recording(it) = it { Some(it) } else { None });
    let recordings: Vec<_> = recordings.collect();
    let (Some(first), true) =
        (recordings.first(), given.inline.is_none() && given.words.is_empty())
    else {
        let is_needless =
            recordings.is_empty() && (given.inline.is_some() || !given.words.is_empty());
        let needless = "a script is run over recordings, and these are results already";
        return if is_needless { Err(Failure::usage(needless)) } else { Ok(given) };
    };
    let mut methods = first.call_patterns();
    methods.retain(|text| recordings.iter().all(|it| it.call_patterns().contains(text)));
    if methods.is_empty() && recordings.iter().all(|it| it.is_foreign()) {
        return Ok(ScriptArgs { words: vec!["flame".into()], inline: None });
    } else if methods.is_empty() {
        return Err(Failure::usage(
            "the recordings have no pattern of calls in common; name a script to run over both, as \
             in `jscript diff a.jfr b.jfr locks`",
        ));
    }
    let is_shared =
        !first.root().is_empty() && recordings.iter().all(|it| it.root() == first.root());
    let root = if is_shared { first.root() } else { &methods };
    let [root, methods] = [root, &methods].map(|it| serde_json::json!(it));
    let tree = format!(
        "method-return({methods}) /within({root})/ {{ @calls[path({root})] = stats(duration); }}"
    );
    Ok(ScriptArgs { words: Vec::new(), inline: Some(tree) })
}

fn replay(path: &Path, recording: Recording, script: &ScriptArgs) -> Result<Results, Failure> {
    let program = script::compile(script, jscript_lang::Options::default())?;
    let folder = tempfile::tempdir().map_err(Failure::target)?;
    let (results, words) = (folder.path().join("results"), script::quoted(script));
    let request = Request { path: path.into(), since: None, until: None, words };
    let output = jscript_view::Output::open(
        Some(&results),
        Some(Format::Json),
        &jscript_exec::views(&program),
    )?;
    if !trace::replay(program, recording, &request, output)? {
        return Err(Failure::target(
            "stopped before the end of the recording, so nothing is compared",
        ));
    }
    let file = File::open(results).map_err(Failure::target)?;
    Results::read(BufReader::new(file)).map_err(Failure::Target)
}
