//! A JVM whose events go to a recording.

use std::time::Duration;

use jscript_bus::control::Note;
use jscript_bus::{Corrupt, Tally};
use jscript_exec::Executor;
use jscript_recording::{Recorder, Tallies, Written};
use jscript_view::Summary;

use super::Jvm;

impl Jvm {
    pub fn record(&mut self, recorder: Recorder) {
        self.reader.recorder = Some(recorder);
    }

    pub fn is_recording(&self) -> bool {
        self.reader.recorder.is_some()
    }

    pub fn cannot_record(&self) -> bool {
        self.reader.recorder.as_ref().is_some_and(Recorder::has_failed)
    }

    pub(super) fn take_note(&mut self, note: Note, executor: Option<&mut Executor>) {
        let left = match &self.reader.recorder {
            Some(recorder) => recorder.note(note),
            None => Some(note),
        };
        if let Some(note) = left {
            self.notes.take(note, executor);
        }
    }

    /// Takes all events so far. Looking again at once would only slow the threads that write them.
    pub(super) fn record_all(&mut self, executor: &mut Executor) -> Result<(), Corrupt> {
        self.reader.all_events(executor)?;
        let (dropped, disarmed) = (self.reader.tally(Tally::Dropped), &self.notes.disarmed);
        self.reader.recorder.iter_mut().for_each(|recorder| recorder.settle(dropped, disarmed));
        Ok(())
    }

    pub fn finish_recording(&mut self, elapsed: Duration, has_target_failed: bool) -> Written {
        let mut summary = Summary::default();
        self.add_to(&mut summary);
        let Summary { dropped, unfollowed, disarmed, skipped, .. } = summary;
        let skipped = skipped.into_iter().map(|it| (it.name, it.reason)).collect();
        let tallies = Tallies { dropped, unfollowed, disarmed, skipped };
        let recorder = self.reader.recorder.take().expect("it was recording");
        recorder.finish(tallies, elapsed, has_target_failed)
    }
}
