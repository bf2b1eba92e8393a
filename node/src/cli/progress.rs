//! Shows how a job stands: as a bar on a terminal, and as an occasional line anywhere else.

use std::time::{Duration, Instant};

use gleaner_protocol::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::text::{note, plain};

const LINE_INTERVAL: Duration = Duration::from_secs(30);

/// Clones share their bar.
#[derive(Clone)]
pub struct Meter {
    bar: ProgressBar,
    /// What each stage does.
    pub stages: &'static [&'static str],
    stage: Option<u32>,
    /// The last one that was told.
    reason: Option<String>,
    last_line: Instant,
}

impl Meter {
    pub fn new() -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        bar.set_style(style("{spinner} {wide_msg}"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self { bar, stages: &[], stage: None, reason: None, last_line: Instant::now() }
    }

    /// For what comes before the job.
    pub fn announce(&self, doing: String) {
        if self.bar.length().is_none() {
            self.bar.set_message(plain(&doing));
        }
    }

    pub fn note(&self, line: String) {
        self.bar.suspend(|| note(line));
    }

    pub fn show(&mut self, progress: &Progress) {
        self.bar.set_length(progress.stage_total.into());
        self.bar.set_position(progress.stage_done.into());
        if self.stage.replace(progress.stage) != Some(progress.stage) {
            self.bar.set_style(style("{spinner} {msg} {wide_bar} {human_pos}/{human_len} tasks, {pace}"));
            self.bar.reset_eta();
        }
        let doing = self.stages.get(progress.stage as usize).unwrap_or(&"working");
        self.bar.set_message(*doing);
        if let Some(reason) = progress.reason.as_ref().filter(|&reason| self.reason.as_ref() != Some(reason))
        {
            self.note(format!("Waiting: {}", plain(reason)));
            self.reason = Some(reason.clone());
        }
        if self.bar.is_hidden() && self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            let pace = pace(self.bar.per_sec(), self.bar.eta());
            note(format!("{doing}: {}/{} tasks, {pace}", progress.stage_done, progress.stage_total));
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    let write = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        _ = out.write_str(&pace(state.per_sec(), state.eta()))
    };
    ProgressStyle::with_template(template).expect("the templates above are valid").with_key("pace", write)
}

fn pace(rate: f64, left: Duration) -> String {
    if rate > 0.0 { format!("{rate:.1}/s, {:#} left", HumanDuration(left)) } else { "starting".into() }
}
