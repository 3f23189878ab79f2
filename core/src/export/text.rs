//! The report as plain text.

use crate::Scope;
pub use crate::render::text::{sections, table};
use crate::report::{self, Options, Purpose, View};

/// The views that answer "how much was wasted, and by whom".
pub fn report(scope: &Scope, options: &Options) -> String {
    let views: Vec<_> =
        [View::Overview, View::Waste, View::Top].into_iter().filter(|view| view.applies(scope)).collect();
    let body: String =
        crate::views::build_all(scope, &views, options, Purpose::Report).iter().map(|view| sections(view)).collect();
    let summary = report::Header::of(scope).summary;
    let part = if scope.is_filtered() { "part of " } else { "" };
    format!("idletally: {part}{summary}\n{}\n{body}", super::about::text(scope))
}
