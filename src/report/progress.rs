//! Progress on stderr: one live line on a terminal, and a plain line now and then elsewhere.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output::note;
use crate::support::{Notify, lock};

const BETWEEN_LINES: Duration = Duration::from_secs(2);

pub struct Status {
    bar: Option<ProgressBar>,
    last_line: Mutex<Option<Instant>>,
    is_quiet: bool,
}

impl Status {
    pub fn new(is_quiet: bool) -> Arc<Self> {
        let is_live =
            !is_quiet && std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}").ok().filter(|_| is_live);
        Arc::new(Self {
            bar: style.map(|style| ProgressBar::new_spinner().with_style(style)),
            last_line: Mutex::default(),
            is_quiet,
        })
    }

    /// `line` is called only if it will be shown.
    pub fn show(&self, line: impl FnOnce() -> String) {
        let mut last_line = lock(&self.last_line);
        let pause = if self.bar.is_some() { Duration::from_millis(50) } else { BETWEEN_LINES };
        if self.is_quiet || last_line.is_some_and(|last| last.elapsed() < pause) {
            return;
        }
        *last_line = Some(Instant::now());
        match &self.bar {
            Some(bar) => {
                bar.set_message(line());
                bar.tick();
            }
            None => note(&line()),
        }
    }

    /// For a step that may take long with nothing to show. A terminal shows how long.
    pub fn begin(&self, step: &str) {
        let Some(bar) = &self.bar else { return self.note(step) };
        bar.set_message(step.to_owned());
        bar.enable_steady_tick(Duration::from_millis(200));
    }

    pub fn note(&self, text: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| note(text)),
            None if self.is_quiet => {}
            None => note(text),
        }
    }

    pub fn notify(self: &Arc<Self>) -> Notify {
        let status = self.clone();
        Arc::new(move |text| status.note(text))
    }

    pub fn clear(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.clear();
    }
}
