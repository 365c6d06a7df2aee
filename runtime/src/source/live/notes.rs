//! What an agent tells in passing.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use jscript_bus::control::{Declaration, Note, TimeBudget};
use jscript_exec::Executor;
use jscript_plan::{SearchProgress, SearchStage, java_signature};
use jscript_view::{Skipped, Tasks, counted, fmt_count};

use crate::console::tell;

/// Between lines of progress in a log. A terminal's one line is redrawn instead.
const PROGRESS_PAUSE: Duration = Duration::from_secs(1);
const SEARCH_PAUSE: Duration = Duration::from_secs(5);
/// Fewer are woven too soon for a line in a log to be of use.
const MANY_CLASSES: usize = 100;

#[derive(Default)]
pub struct Notes {
    /// Such as `pid 12: `, when there are several JVMs.
    pub prefix: String,
    pub skipped: Vec<Skipped>,
    pub disarmed: Vec<String>,
    /// Whether the budget is the default one.
    pub is_guarded: bool,
    /// Errors at the probe site that the executor has counted already.
    pub errors_shown: u64,
    pub search: Option<SearchProgress>,
    /// Whether the search awaits its next round.
    pub is_round_over: bool,
    drawn: Option<Tasks>,
    progress_at: Option<Instant>,
    has_progress_line: bool,
}

impl Notes {
    pub fn take(&mut self, note: Note, executor: Option<&mut Executor>) {
        match note {
            Note::Progress { done, total } => self.show_progress(done, total),
            Note::Skipped { name, reason } => self.skipped.push(Skipped { name, reason }),
            Note::Disarmed { name } => {
                if self.disarmed.is_empty() {
                    self.warn_of_cost(&format!("disarming {name} and other hot methods"));
                }
                self.disarmed.push(name);
            }
            Note::Drawn { traced, begun } => {
                let before = self.drawn.replace(Tasks { traced, begun });
                if before.is_none() {
                    self.warn_of_cost("tracing only some tasks, chosen at random, and each wholly");
                }
                let (before, now) = (before.unwrap_or_default(), Tasks { traced, begun });
                executor.into_iter().for_each(|it| it.output().count_tasks(before, now));
            }
            Note::App(_) | Note::Recorded(_) => {}
            Note::Search(progress) => self.show_search(progress),
            Note::RoundOver => self.is_round_over = true,
            Note::Warning(text) => self.warn(&text),
            Note::Remark(text) => self.say("note", &text),
            Note::Error { place, message } => {
                self.errors_shown += 1;
                executor.into_iter().for_each(|executor| executor.site_error(place, &message, 1));
            }
            Note::Source { class, file, methods } => {
                let Some(mut output) = executor.map(Executor::output) else { return };
                for Declaration { name, descriptor, line } in methods {
                    let start = line.map(|line| (java_signature(&descriptor), line));
                    output.methods().add(&format!("{class}.{name}"), &file, start);
                }
            }
        }
    }

    fn warn_of_cost(&mut self, cure: &str) {
        let TimeBudget { share, grace } = TimeBudget::GUARD;
        let guard =
            format!(" (by default {}% for {grace:?}; `--budget off` lifts it)", share * 100.0);
        let which = if self.is_guarded { &guard } else { "" };
        self.warn(&format!("tracing costs more than the budget{which}; {cure}"));
    }

    pub fn warn(&mut self, text: &str) {
        self.say("warning", text);
    }

    pub fn say(&mut self, kind: &str, text: &str) {
        self.end_progress();
        tell(format!("{kind}: {}{text}", self.prefix));
    }

    fn show_progress(&mut self, done: usize, total: usize) {
        let line = format!(
            "{}Weaving {}: {} done",
            self.prefix,
            counted(total as u64, "class"),
            fmt_count(done as u64)
        );
        let is_due = self.progress_at.is_none_or(|shown| shown.elapsed() >= PROGRESS_PAUSE);
        self.show_line(line, total > MANY_CLASSES && is_due);
    }

    fn show_search(&mut self, progress: SearchProgress) {
        let step = |it: &SearchProgress| (it.stage, it.methods, it.activities.is_empty());
        let is_news = self.search.as_ref().map(step) != Some(step(&progress));
        let (prefix, methods) = (&self.prefix, counted(progress.methods as u64, "method"));
        let samples = counted(progress.samples, "sample");
        let line = match progress.stage {
            SearchStage::Looking if progress.samples == 0 && !progress.activities.is_empty() => {
                format!("{prefix}Searching: waiting for a task, though threads are busy")
            }
            SearchStage::Looking if progress.samples == 0 => {
                format!("{prefix}Searching: waiting for a task")
            }
            SearchStage::Looking => format!("{prefix}Searching: {samples} of tasks"),
            SearchStage::Trying => format!("{prefix}Searching: trying {methods}, after {samples}"),
            SearchStage::Settled => format!("{prefix}Settled on {methods}, after {samples}."),
        };
        if progress.stage != SearchStage::Settled {
            let is_due = self.progress_at.is_none_or(|shown| shown.elapsed() >= SEARCH_PAUSE);
            self.show_line(line, is_news || is_due);
        } else if is_news {
            self.end_progress();
            tell(line);
        }
        self.search = Some(progress);
    }

    fn show_line(&mut self, line: String, is_for_log: bool) {
        if stderr().is_terminal() {
            let _ = write!(stderr(), "\r{line}\x1b[K");
            self.has_progress_line = true;
        } else if is_for_log {
            tell(line);
            self.progress_at = Some(Instant::now());
        }
    }

    pub fn end_progress(&mut self) {
        if std::mem::take(&mut self.has_progress_line) {
            let _ = write!(stderr(), "\r\x1b[K");
        }
    }
}
