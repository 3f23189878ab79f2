//! What the command is doing, on a terminal, once that takes more than a moment.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use idletally::format;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(500);

static LINE: LazyLock<ProgressBar> = LazyLock::new(|| {
    let line = ProgressBar::hidden();
    if std::io::stderr().is_terminal() {
        std::thread::spawn(|| {
            std::thread::sleep(QUIET_START);
            LINE.set_draw_target(ProgressDrawTarget::stderr());
            LINE.enable_steady_tick(Duration::from_millis(200));
        });
    }
    line
});

fn show(template: &str, what: &str) {
    LINE.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    LINE.set_message(format::printable(what));
}

pub fn reading(name: &str) {
    show("{spinner} {elapsed} {human_pos} rows read; {wide_msg}", name);
}

pub fn add_rows(rows: u64) {
    LINE.inc(rows);
}

pub fn working() {
    show("{spinner} {elapsed} {wide_msg}", "Working");
}

/// Takes the line away while something else is written.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    LINE.suspend(write)
}

/// Takes it away for good.
pub fn finish() {
    LINE.finish_and_clear();
}
