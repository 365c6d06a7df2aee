//! The life of a trace: weave, `BEGIN`, events and ticks, `END`, restore.

use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime};

use jscript_bus::control::{Budget, Settings, TimeBudget};
use jscript_exec::Executor;
use jscript_plan::{Field, Probe, Read, Value};
use jscript_view::{Summary, counted};

use super::connect::survivors;
use super::signals::Signals;
use super::timers::Timers;
use super::{Options, Target};
use crate::cli::{Failure, tell};
use crate::metrics::{Exposition, Server};
use crate::source::kernel::bpftrace;
use crate::source::live::Jvm;

/// The host looks for events this often while they come, and ever less often while they do not.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(8);

pub struct Session {
    executor: Executor,
    jvms: Vec<Jvm>,
    began: Instant,
    utc_offset: i32,
    server: Option<Server>,
    exposition: Exposition,
}

impl Session {
    pub fn new(executor: Executor, jvms: Vec<Jvm>, server: Option<Server>) -> Self {
        let utc_offset = chrono::Local::now().offset().local_minus_utc();
        Session {
            executor,
            jvms,
            began: Instant::now(),
            utc_offset,
            server,
            exposition: Exposition::default(),
        }
    }

    pub async fn run(
        mut self,
        options: &Options,
        signals: &mut Signals,
    ) -> Result<ExitCode, Failure> {
        signals.or_give_up(self.start(options)).await??;
        signals.or_stop(self.follow(options)).await;
        if signals.or_stop(self.stop()).await.is_none() {
            tell("warning: stopped waiting for the JVM; its last events may be missing");
        }
        self.jvms.iter_mut().for_each(|jvm| jvm.read_the_rest(&mut self.executor));
        self.finish(signals).await
    }

    async fn start(&mut self, options: &Options) -> Result<(), Failure> {
        let is_launch = matches!(options.target, Target::Launch(_));
        let budget = match options.budget {
            Some(Budget::Share(share)) => Some(TimeBudget { share, grace: Duration::ZERO }),
            Some(Budget::Off) => None,
            None => (!is_launch).then_some(TimeBudget::GUARD),
        };
        for jvm in &mut self.jvms {
            let settings = Settings {
                pid: jvm.pid,
                utc_offset: self.utc_offset,
                cycle_counter: kernel_trusts_cycle_counter(),
                is_launch,
                lossless: options.lossless,
                budget,
                memory: options.memory,
            };
            jvm.prepare(&self.executor, settings);
        }
        self.await_each().await?;
        let watch = |jvm: Jvm| jvm.watch_kernel(self.executor.plan(), self.utc_offset);
        self.jvms = survivors(self.jvms.drain(..).map(watch).collect())?;
        self.began = Instant::now();
        self.fire_all(Probe::Begin).await;
        self.executor.flush();
        // `object` fires as the trace ends, however soon that is.
        let mut probes = self.executor.plan().rules.iter().map(|rule| rule.probe);
        if !self.executor.is_done() || probes.any(|probe| matches!(probe, Probe::Object { .. })) {
            self.jvms.iter_mut().for_each(|jvm| jvm.arm(self.began.elapsed()));
            self.await_each().await?;
        }
        self.announce(options);
        Ok(())
    }

    /// Waits for every JVM's answer, and goes on with those that succeeded.
    async fn await_each(&mut self) -> Result<(), Failure> {
        let mut outcomes = Vec::new();
        for mut jvm in std::mem::take(&mut self.jvms) {
            outcomes.push(jvm.expect_success(&mut self.executor).await.map(|()| jvm));
        }
        self.jvms = survivors(outcomes)?;
        Ok(())
    }

    fn announce(&self, options: &Options) {
        for jvm in &self.jvms {
            if let Some(command) = bpftrace::command(self.executor.plan(), jvm.pid, &jvm.agent_path)
            {
                tell(format!(
                    "To read the USDT probes, run this as root:
  {command}"
                ));
            }
        }
        let Summary { methods, classes, .. } = self.summary();
        let pids: Vec<_> = self.jvms.iter().map(|jvm| jvm.pid.to_string()).collect();
        let mut line =
            format!("Tracing {} {}", if pids.len() == 1 { "pid" } else { "pids" }, pids.join(", "));
        if methods > 0 {
            line += &format!(": {} in {}", counted(methods, "method"), counted(classes, "class"));
        }
        tell(match options.duration {
            Some(duration) => {
                format!("{line}, for {}.", jscript_view::fmt_time(duration.as_nanos() as f64))
            }
            None => format!("{line}. Ctrl-C ends it."),
        });
    }

    /// Until the script, the time or the last JVM ends.
    async fn follow(&mut self, options: &Options) {
        let start = Instant::now();
        let deadline = options.duration.and_then(|duration| start.checked_add(duration));
        let mut timers = Timers::start(self.executor.plan(), start);
        let mut pause = SHORTEST_PAUSE;
        loop {
            let is_busy = self.pump(options);
            let now = Instant::now();
            let due = timers.take_due(deadline.map_or(now, |deadline| deadline.min(now)));
            if !due.is_empty() {
                self.settle().await;
                for rule in due {
                    self.fire(rule).await;
                }
            }
            self.executor.flush();
            self.answer_scrapes().await;
            let is_over = deadline.is_some_and(|deadline| now >= deadline);
            if is_over || self.executor.is_done() || !self.jvms.iter().any(Jvm::is_connected) {
                return;
            }
            if is_busy {
                pause = SHORTEST_PAUSE;
                tokio::task::yield_now().await;
            } else {
                let wake =
                    [timers.next(), deadline].into_iter().flatten().fold(now + pause, Instant::min);
                tokio::time::sleep_until(wake.into()).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        }
    }

    fn pump(&mut self, options: &Options) -> bool {
        let mut is_busy = false;
        for jvm in &mut self.jvms {
            let was_connected = jvm.is_connected();
            is_busy |= jvm.pump(&mut self.executor);
            let has_exited = was_connected && !jvm.is_connected() && !jvm.is_corrupt;
            if has_exited && !matches!(options.target, Target::Launch(_)) {
                tell(format!("note: pid {} has exited", jvm.pid));
            }
        }
        is_busy
    }

    async fn answer_scrapes(&mut self) {
        let scrapes = self.server.as_mut().map(Server::scrapes).unwrap_or_default();
        if scrapes.is_empty() {
            return;
        }
        self.settle().await;
        let mut summary = self.summary();
        summary.errors += self.executor.errors();
        summary.overflowed += self.executor.overflowed();
        let jvms = self.jvms.iter().filter(|jvm| jvm.is_connected()).count();
        let page = self.exposition.render(&*self.executor.aggregations(), &summary, jvms);
        for scrape in scrapes {
            // The client may have given up.
            let _ = scrape.send(page.clone());
        }
    }

    /// Brings the aggregations up to this moment.
    async fn settle(&mut self) {
        for jvm in &mut self.jvms {
            jvm.settle(&mut self.executor).await;
        }
    }

    async fn stop(&mut self) {
        self.jvms.iter_mut().for_each(Jvm::disarm);
        for jvm in &mut self.jvms {
            jvm.await_answer(Some(&mut self.executor)).await;
        }
    }

    async fn finish(mut self, signals: &mut Signals) -> Result<ExitCode, Failure> {
        let mut ends = Vec::new();
        for rule in self.rules(Probe::End) {
            let inputs = signals.or_stop(self.inputs(rule)).await;
            ends.push((rule, inputs.unwrap_or_else(|| self.own_inputs(rule))));
        }
        // The classes go back while the results are drawn.
        self.jvms.iter_mut().for_each(Jvm::restore);
        for (rule, mut inputs) in ends {
            self.executor.fire(rule, (0, 0), &mut inputs);
        }
        if self.jvms.iter().any(|jvm| jvm.is_corrupt)
            && let Some(beside) = self.executor.spare_existing_file()
        {
            tell(format!("note: the old file is kept; the results are in {}", beside.display()));
        }
        let mut summary = self.summary();
        let Session { executor, mut jvms, .. } = self;
        let code = executor.exit_code();
        let written = executor.finish(&mut summary);
        for jvm in &mut jvms {
            signals.or_stop(jvm.await_answer(None)).await;
        }
        if let Some(text) = summary.to_string().strip_suffix('\n') {
            tell(text);
        }
        match written {
            Ok(()) | Err(jscript_view::Error::Closed) if jvms.iter().any(|jvm| jvm.is_corrupt) => {
                Ok(ExitCode::FAILURE)
            }
            Ok(()) | Err(jscript_view::Error::Closed) => Ok((code.unwrap_or(0) as u8).into()),
            Err(error) => Err(error.into()),
        }
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        self.jvms.iter().for_each(|jvm| jvm.add_to(&mut summary));
        summary
    }

    fn rules(&self, probe: Probe) -> Vec<usize> {
        let rules = self.executor.plan().rules.iter().enumerate();
        rules.filter(|(_, rule)| rule.probe == probe).map(|(index, _)| index).collect()
    }

    async fn fire_all(&mut self, probe: Probe) {
        for rule in self.rules(probe) {
            self.fire(rule).await;
        }
    }

    async fn fire(&mut self, rule: usize) {
        let mut inputs = self.inputs(rule).await;
        self.executor.fire(rule, (0, 0), &mut inputs);
    }

    /// The values for a rule that fires in the host. Those of the target come from the first JVM
    /// that is still there.
    async fn inputs(&mut self, rule: usize) -> Vec<Value> {
        let reads: Vec<_> = self.executor.plan().rules[rule].reads().into_iter().cloned().collect();
        let mut inputs = self.own_inputs(rule);
        let is_of_target = |read: &Read| !matches!(read, Read::Field(_));
        let jvm = self.jvms.iter_mut().find(|jvm| jvm.is_connected());
        if let Some(jvm) = jvm.filter(|_| reads.iter().any(is_of_target)) {
            let values = jvm.evaluate(&reads, &mut self.executor).await.unwrap_or_default();
            for ((input, value), _) in
                inputs.iter_mut().zip(values).zip(&reads).filter(|(_, read)| is_of_target(read))
            {
                *input = value;
            }
        }
        inputs
    }

    fn own_inputs(&self, rule: usize) -> Vec<Value> {
        let value = |read: &Read| match read {
            Read::Field(Field::Pid) => self.jvms.first().map(|jvm| i64::from(jvm.pid)).into(),
            Read::Field(Field::Ts) => Value::Int(self.began.elapsed().as_nanos() as i64),
            Read::Field(Field::Walltime) => {
                jscript_plan::walltime(SystemTime::now(), self.utc_offset)
            }
            _ => Value::Unit,
        };
        self.executor.plan().rules[rule].reads().into_iter().map(value).collect()
    }
}

/// The kernel picks the cycle counter as its clock only if it is steady and in step on all cores.
/// `JSCRIPT_CLOCK=monotonic` overrules it.
fn kernel_trusts_cycle_counter() -> bool {
    let source =
        std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    source.is_ok_and(|source| source.trim() == "tsc")
        && std::env::var("JSCRIPT_CLOCK").as_deref() != Ok("monotonic")
}
