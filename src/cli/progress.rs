//! Progress on standard error: a live line on a terminal, plain lines in a pipeline.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use gpack::report::Reporter;
use indicatif::{ProgressBar, ProgressStyle};

/// How often a pipeline's log hears of a long compile.
const PLAIN_INTERVAL: Duration = Duration::from_secs(30);

struct Phase {
    title: String,
    started: Instant,
    last_line: Instant,
    bar: Option<ProgressBar>,
}

#[derive(Default)]
pub struct Progress(Mutex<Option<Phase>>);

fn say(line: &str) {
    // Nobody can be told that standard error is closed.
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()).progress_chars("=> ")
}

impl Progress {
    fn phase(&self) -> MutexGuard<'_, Option<Phase>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the current phase.
    pub fn finish(&self, succeeded: bool) {
        if let Some(Phase { title, started, bar: Some(bar), .. }) = self.phase().take() {
            bar.finish_and_clear();
            say(&format!("{} {title} ({:.1} s)", if succeeded { '✓' } else { '✗' }, started.elapsed().as_secs_f32()));
        }
    }
}

impl Reporter for Progress {
    fn step(&self, title: &str) {
        self.finish(true);
        let is_live = std::io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        let bar = is_live.then(|| {
            ProgressBar::no_length().with_style(style("{spinner} {wide_msg} {elapsed}")).with_message(title.to_owned())
        });
        match &bar {
            Some(bar) => bar.enable_steady_tick(Duration::from_millis(120)),
            None => say(title),
        }
        *self.phase() =
            Some(Phase { title: title.to_owned(), started: Instant::now(), last_line: Instant::now(), bar });
    }

    fn note(&self, text: &str) {
        let line = format!("  note: {text}");
        match self.phase().as_ref().and_then(|phase| phase.bar.as_ref()) {
            Some(bar) => bar.println(line),
            None => say(&line),
        }
    }

    fn progress(&self, done: u64, total: u64) {
        match self.phase().as_mut() {
            Some(Phase { bar: Some(bar), .. }) => {
                if bar.length().is_none() {
                    bar.set_style(style("{spinner} {msg} [{wide_bar}] {pos}/{len}, {eta} left"));
                }
                bar.set_length(total);
                bar.set_position(done);
            }
            Some(phase) if phase.last_line.elapsed() >= PLAIN_INTERVAL => {
                phase.last_line = Instant::now();
                say(&format!("  {done} of {total} steps after {} s", phase.started.elapsed().as_secs()));
            }
            _ => {}
        }
    }
}
