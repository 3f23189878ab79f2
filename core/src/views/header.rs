//! What the page shows around every view: the summary line, the tabs and the filter bar.

use serde::{Deserialize, Serialize};

use crate::contract::{Notice, View};
use crate::diagnostic::Severity;
use crate::time::{DAY, Grain, Period};
use crate::{Dimension, Scope, SourceId, format};

/// What stands above every view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// Whether there is anything to show.
    pub has_data: bool,
    /// `3 files · 48,210 jobs · 64 GPUs · 1–31 Mar 2026`
    pub summary: String,
    /// How many are loaded or refused.
    pub files: usize,
    /// Whether the data is the made-up sample.
    pub is_sample: bool,
    /// Those that the data can fill.
    pub views: Vec<View>,
    /// How many diagnostics are warnings or errors.
    pub warnings: usize,
    /// Each file that was not read, and whether an answer in the Data view would help.
    pub refusals: Vec<(SourceId, Notice, bool)>,
    /// The values that the filter bar offers.
    pub choices: Vec<(Dimension, Vec<String>)>,
    /// The periods that it offers, by their labels.
    pub presets: Vec<(String, Period)>,
    /// The name of the time zone.
    pub zone: String,
    /// The first and the last day that the filter covers, as `YYYY-MM-DD`.
    pub days: Option<[String; 2]>,
}

impl Header {
    /// Of the loaded data, with the filter's own dates.
    pub fn of(scope: &Scope) -> Header {
        use crate::diagnostic::Code::{NeedsColumns, NeedsDateOrder, NeedsMetric, NoGpuMetric};
        let (sources, zone, facets) = (scope.workspace.sources(), scope.zone(), scope.facets());
        let loaded = sources.iter().filter(|source| source.report.refusal.is_none()).count();
        let counts =
            [(loaded as f64, "file"), (facets.records as f64, "job"), (scope.fleet().cards(|_| true) as f64, "GPU")];
        let counts = counts.into_iter().filter(|count| count.0 > 0.0).map(|(count, noun)| format::plural(count, noun));
        let refusal = |source: &crate::Source| {
            let refusal = source.report.refusal.clone()?.in_file(&source.report.name);
            // An empty reply among files that have data is no matter for every view.
            if refusal.severity == Severity::Info && scope.workspace.has_data() {
                return None;
            }
            Some((
                source.id,
                Notice::of(&refusal, scope),
                [NeedsColumns, NeedsDateOrder, NeedsMetric, NoGpuMetric].contains(&refusal.code),
            ))
        };
        let choices = Dimension::ALL.map(|dimension| (dimension, facets.choices[dimension as usize].clone()));
        let shown = scope.filter.period.or(scope.usual());
        let shift = if crate::engine::bundles::has_shifted_times(scope.workspace) { " (shifted)" } else { "" };
        Header {
            has_data: scope.workspace.has_data(),
            summary: counts
                .chain(scope.usual().map(|extent| extent.label(zone) + shift))
                .collect::<Vec<_>>()
                .join(" · "),
            files: sources.len(),
            is_sample: sources.iter().any(|source| source.upload == crate::Source::SAMPLE_UPLOAD),
            views: View::ALL.iter().copied().filter(|view| view.applies(scope)).collect(),
            warnings: scope.diagnostics().iter().filter(|diagnostic| diagnostic.severity > Severity::Info).count(),
            refusals: sources.iter().filter_map(refusal).collect(),
            choices: choices
                .into_iter()
                .filter(|choices| choices.1.len() > 1 || scope.filter.uses(choices.0))
                .collect(),
            presets: presets(scope),
            zone: zone.name().to_owned(),
            days: shown.map(|period| [period.from, period.to - 1].map(|instant| zone.format(instant, "%F"))),
        }
    }
}

/// Counted back from the end of the data, not from today.
fn presets(scope: &Scope) -> Vec<(String, Period)> {
    const MOST_MONTHS: usize = 24;
    let (Some(extent), zone) = (scope.usual(), scope.zone()) else { return Vec::new() };
    let end = Grain::Day.around(extent.to - 1, zone).to;
    let recent = [1, 7, 30, 90].into_iter().filter(|days| days * DAY < extent.seconds()).map(|days| {
        let label = if days == 1 { "Last day".to_owned() } else { format!("Last {days} days") };
        (label, Period { from: Grain::Day.around(end - days * DAY + DAY / 2, zone).from, to: end })
    });
    let last_month = Some(Grain::Month.around(extent.to - 1, zone)).filter(|month| month.from > extent.from);
    let months = std::iter::successors(last_month, |month| {
        (month.from > extent.from).then(|| Grain::Month.around(month.from - 1, zone))
    });
    recent.chain(months.take(MOST_MONTHS).map(|month| (zone.format(month.from, "%B %Y"), month))).collect()
}
