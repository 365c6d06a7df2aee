//! The life of a run, whatever its source: prepare, `BEGIN`, events and ticks, `END`, release.

use std::process::ExitCode;

use jscript_exec::{Event, Executor};
use jscript_plan::{Probe, Read};

use super::signals::Signals;
use crate::console::tell;
use crate::failure::Failure;
use crate::metrics::{Exposition, Server};
use crate::source::Source;

pub struct Session<'a, S> {
    executor: Executor,
    source: &'a mut S,
    server: Option<Server>,
    exposition: Exposition,
}

impl<'a, S: Source> Session<'a, S> {
    pub fn new(executor: Executor, source: &'a mut S, server: Option<Server>) -> Self {
        Session { executor, source, server, exposition: Exposition::default() }
    }

    pub async fn run(mut self, signals: &mut Signals) -> Result<ExitCode, Failure> {
        self.gather(signals).await?;
        if signals.received.is_none() {
            signals.or_stop(self.spare_old_results()).await.transpose()?;
        }
        self.finish(signals).await
    }

    pub fn into_executor(self) -> Executor {
        self.executor
    }

    /// From `BEGIN` to the last event.
    pub async fn gather(&mut self, signals: &mut Signals) -> Result<(), Failure> {
        signals.or_give_up(self.start()).await??;
        signals.or_stop(self.follow()).await.transpose()?;
        if signals.or_stop(self.source.disarm(&mut self.executor)).await.is_none() {
            tell("warning: stopped waiting for the JVM; its last events may be missing");
        }
        self.source.drain(&mut self.executor);
        Ok(())
    }

    async fn start(&mut self) -> Result<(), Failure> {
        self.source.prepare(&mut self.executor).await?;
        for (rule, reads) in self.rules(Probe::Begin) {
            let inputs = self.source.read(&reads, &mut self.executor).await;
            self.executor.fire(&mut Event::in_host(rule, inputs));
        }
        self.executor.flush();
        self.source.arm(&mut self.executor).await
    }

    /// Until the script or the source ends.
    async fn follow(&mut self) -> Result<(), Failure> {
        let mut goes_on = true;
        while goes_on && !self.executor.is_done() {
            goes_on = self.source.advance(&mut self.executor).await?;
            self.executor.flush();
            self.answer_scrapes().await;
        }
        Ok(())
    }

    async fn answer_scrapes(&mut self) {
        let scrapes = self.server.as_mut().map(Server::scrapes).unwrap_or_default();
        if scrapes.is_empty() {
            return;
        }
        self.source.settle(&mut self.executor).await;
        let mut summary = self.source.summary();
        summary.errors += self.executor.errors();
        summary.overflowed += self.executor.overflowed();
        let jvms = self.source.jvms();
        let page = self.exposition.render(&*self.executor.aggregations(), &summary, jvms);
        for scrape in scrapes {
            // The client may have given up.
            let _ = scrape.send(page.clone());
        }
    }

    /// A target that failed before it gave anything must not cost the results of an earlier run.
    async fn spare_old_results(&mut self) -> Result<(), Failure> {
        let file = self.executor.output().existing_file();
        if let Some(file) = file.filter(|_| !self.executor.has_results())
            && let Some(failure) = self.source.failure().await
        {
            return Err(Failure::Target(format!(
                "{failure} before any probe fired, so {} is left as it was",
                file.display()
            )));
        }
        Ok(())
    }

    async fn finish(mut self, signals: &mut Signals) -> Result<ExitCode, Failure> {
        let mut ends = Vec::new();
        for (rule, reads) in self.rules(Probe::End) {
            let inputs = signals.or_stop(self.source.read(&reads, &mut self.executor)).await;
            let known = || reads.iter().map(|read| self.source.known(read)).collect();
            ends.push(Event::in_host(rule, inputs.unwrap_or_else(known)));
        }
        let Session { mut executor, source, .. } = self;
        source.release();
        ends.iter_mut().for_each(|end| executor.fire(end));
        if source.is_corrupt()
            && let Some(beside) = executor.output().spare_existing_file()
        {
            tell(format!("note: the old file is kept; the results are in {}", beside.display()));
        }
        let (code, mut summary) = (executor.exit_code(), source.summary());
        summary.tasks = executor.output().tasks;
        let written = executor.finish(&mut summary);
        signals.or_stop(source.close()).await;
        if let Some(text) = summary.to_string().strip_suffix('\n') {
            tell(text);
        }
        match written {
            Ok(()) | Err(jscript_view::Error::Closed) if source.is_corrupt() => {
                Ok(ExitCode::FAILURE)
            }
            Ok(()) | Err(jscript_view::Error::Closed) => Ok((code.unwrap_or(0) as u8).into()),
            Err(error) => Err(error.into()),
        }
    }

    /// Each rule of the probe, with what it reads.
    fn rules(&self, probe: Probe) -> Vec<(usize, Vec<Read>)> {
        let rules = self.executor.plan().rules.iter().enumerate();
        let wanted = rules.filter(|(_, rule)| rule.probe == probe);
        wanted.map(|(index, _)| (index, self.executor.reads(index))).collect()
    }
}
