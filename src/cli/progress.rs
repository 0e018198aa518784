//! Shows how far a harness run is, and keeps a partial report on disk in case it is killed.

use std::io::IsTerminal;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Context;
use crate::base::text::printable;
use crate::harness::{Observer, Run};
use crate::report::{Preamble, Report, Source};

const SAVE_EVERY: Duration = Duration::from_secs(2);

pub struct Progress<'a> {
    ctx: &'a Context,
    bar: ProgressBar,
    preamble: &'a Preamble,
    out: &'a Path,
    saved: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(ctx: &'a Context, preamble: &'a Preamble, out: &'a Path) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed:>4} {wide_msg}");
        let bar = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { ctx, bar, preamble, out, saved: Instant::now() }
    }
}

impl Observer for Progress<'_> {
    fn planned(&mut self, perturbations: usize) {
        self.bar.set_length(perturbations as u64);
        self.bar.enable_steady_tick(Duration::from_millis(250));
    }

    fn started(&mut self, app: &str, perturbation: &str) {
        let message = printable(&format!("{app}: {perturbation}"));
        // Without a terminal there is no progress bar, so print a line for each step of a live run.
        if !std::io::stderr().is_terminal() && self.preamble.source != Source::Recording {
            self.ctx.term.note(&format!(
                "[{}/{}] {message}",
                self.bar.position(),
                self.bar.length().unwrap_or(0)
            ));
        }
        self.bar.set_message(message);
    }

    fn finished(&mut self, perturbations: usize, run: &Run) {
        self.bar.inc(perturbations as u64);
        if self.preamble.source != Source::Recording || self.saved.elapsed() >= SAVE_EVERY {
            // If this fails, the final write fails too and reports the error.
            let _ = Report::new(self.preamble, run, &[], true).write_into(self.out);
            self.saved = Instant::now();
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
