//! The views' own controls.

use std::collections::BTreeMap;

use super::{Action, Dimension, View};

/// The state of the views' own controls, by [`ViewOption::key`].
pub type Options = BTreeMap<String, String>;

macro_rules! options {
    ($($(#[$doc:meta])* $name:ident $(($($field:ident: $kind:ty),*))? $key:literal,)*) => {
        /// A control of a view, as opposed to a setting.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum ViewOption { $($(#[$doc])* $name $(($($kind),*))?),* }

        impl ViewOption {
            /// Where its value stands in [`Options`].
            pub fn key(&self) -> String {
                match self { $(ViewOption::$name $(($($field),*))? => format!($key $($(, $field = $field)*)?)),* }
            }
        }
    };
}

options! {
    /// The day, as `YYYY-MM-DD`. The library has no clock.
    Today "today",
    /// The tab within Waste.
    WastePart "waste.part",
    /// Whom the sampled time is rolled up by.
    WasteRollup "waste.rollup",
    /// Whether findings go by cost or by hours.
    FindingsRank "findings.rank",
    /// Whether Top lists users, jobs, nodes and so on.
    TopSubject "top.subject",
    /// Whether Top goes by use or by waste.
    TopBy "top.by",
    /// How many rows Top has.
    TopCount "top.count",
    /// The text that the job table is searched for.
    JobSearch "jobs.search",
    /// Whether an array is one row.
    CollapseArrays "jobs.collapse",
    /// Whether the job table offers its columns.
    ChooseColumns "jobs.choose",
    /// Whether the job table has the column with this key.
    JobColumn(column: &'static str) "jobs.column.{column}",
    /// The key of the column that the job table is sorted by.
    JobSort "jobs.sort",
    /// Whether the largest comes first.
    JobDescending "jobs.descending",
    /// What the Timeline's colours stand for.
    GpuColour "gpus.colour",
    /// What [`Chart::zoom`](super::Chart::zoom) sets. No view reads it.
    GpuZoom "gpus.zoom",
    /// The tab within Usage.
    UsagePart "usage.part",
    /// What the cluster's tables are divided by.
    UsageBy "usage.by",
    /// Days, weeks or months.
    TrackingGrain "tracking.grain",
    /// Whose lines are drawn over time.
    TrackingSplit "tracking.split",
    /// Whether those lines are running totals.
    Cumulative "tracking.cumulative",
    /// What the table of efficiencies is divided by.
    EfficiencyBy "efficiency.by",
    /// Whose jobs are plotted.
    EfficiencyUser "efficiency.user",
    /// The tab within Queue.
    QueuePart "queue.part",
    /// Whether pools are partitions or GPU models.
    ReclaimBy "reclaim.by",
    /// The pool that is drawn.
    ReclaimPool "reclaim.pool",
    /// Which periods Change compares.
    ChangePeriods "change.periods",
    /// The first day of the `earlier` or the `later` period.
    ChangeFrom(period: &'static str) "change.{period}.from",
    /// Its last day.
    ChangeThrough(period: &'static str) "change.{period}.through",
    /// The tab within Data.
    DataPart "data.part",
    /// The key of one of Explore's measures, or `none`.
    ExploreMeasure(index: usize) "explore.measure.{index}",
    /// The key of one of its dimensions, or `none`.
    ExploreBy(index: usize) "explore.by.{index}",
    /// Its conditions, as `--where` takes them.
    ExploreWhere "explore.where",
    /// The name to save its question under.
    ExploreName "explore.name",
    /// What a column of an upload holds.
    AnswerColumn(upload: u32, column: usize) "answer.{upload}.{column}",
    /// The metric of an upload's series.
    AnswerMetric(upload: u32) "answer.{upload}.metric",
    /// Whether an upload's dates start with the day.
    AnswerDateOrder(upload: u32) "answer.{upload}.order",
    /// An edited notice, by the digest of its draft.
    Notice(digest: String) "notice.{digest}",
    /// Whether a bundle keeps the real names of this category.
    Keep(category: &'static str) "share.keep.{category}",
    /// Whether a bundle's times are shifted.
    ShiftTimes "share.shift",
    /// Whether a bundle holds only sums.
    AggregatesOnly "share.aggregates",
    /// The smallest group that those sums name.
    SmallestGroup "share.smallest_group",
    /// Whether a bundle holds the prices.
    SharePrices "share.prices",
    /// Whether a bundle is made with the loaded key.
    ReuseKey "share.reuse_key",
    /// The alias or the name that is looked up in the loaded key.
    AliasSearch "share.search",
    /// Whether the report has the view with this label, in lower case.
    InReport(view: String) "report.{view}",
    /// The first day that the export commands ask for.
    CommandsFrom "commands.from",
    /// The day after their last.
    CommandsTo "commands.to",
    /// The version of Slurm that they are for.
    SlurmVersion "commands.version",
    /// The address of Prometheus.
    PrometheusUrl "commands.url",
    /// The step that Prometheus is asked for.
    PrometheusStep "commands.step",
    /// The key of the column that a downloaded table is sorted by.
    TableSort "table.sort",
    /// Whether its largest comes first.
    TableDescending "table.descending",
    /// The dimension that the organization is shown by.
    OrganizationBy "organization.by",
    /// The dimension that statements are made for.
    StatementsPer "statements.per",
    /// The name of the statement that is shown.
    StatementShown "statements.shown",
    /// The title of the brief.
    BriefTitle "brief.title",
    /// A note below it.
    BriefNote "brief.note",
    /// Whether it may name individuals.
    BriefNames "brief.names",
    /// The dimension whose largest values it shows.
    BriefPer "brief.per",
    /// The tab within Capacity.
    CapacityPart "capacity.part",
    /// The tab within Contact.
    ContactPart "contact.part",
    /// The tab within Reports.
    ReportsPart "reports.part",
    /// What is searched for in all the data.
    Search "search",
    /// What a figure's rows are.
    RowsBy "rows.by",
    /// The job that the Timeline opens on.
    TimelineJob "timeline.job",
    /// Whether the causes of waiting are wanted, though there are so many jobs that they take a while.
    ExplainWaits "waits.explain",
    /// The pool whose verdict is shown in full.
    VerdictPool "verdict.pool",
    /// The GPUs that a what-if adds to the pool with this name.
    AddedGpus(pool: String) "whatif.gpus.{pool}",
    /// Whether it lifts the users' limits.
    LiftLimits "whatif.lift",
    /// After how long it cancels an idle job.
    CancelIdleAfter "whatif.idle",
    /// The idle policy whose jobs are listed, in seconds.
    PolicyListed "policy.after",
    /// Whether those are only the jobs that worked later.
    PolicyWrongOnly "policy.wrong",
    /// The day before which the person with this name is to get no message.
    ExcusedUntil(who: String) "excuse.until.{who}",
    /// Why.
    ExcuseNote(who: String) "excuse.note.{who}",
    /// The unit of a column of an upload, while it holds the field with this name.
    AnswerUnit(upload: u32, column: usize, field: &'static str) "answer.{upload}.{column}.{field}",
    /// The time that an upload's times count from.
    AnswerOrigin(upload: u32) "answer.{upload}.origin",
    /// Which of many files the Data view offers to remove.
    RemovedFile "data.file",
}

impl ViewOption {
    /// Its value, unless that is blank.
    pub fn get<'a>(&self, options: &'a Options) -> Option<&'a str> {
        options.get(&self.key()).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// An entry of [`Options`], or of an [`Action`] that sets them.
    pub fn set(&self, value: impl Into<String>) -> (String, String) {
        (self.key(), value.into())
    }
}

impl Action {
    /// Goes to a view, narrowed by a term of the filter and with some options set.
    pub(crate) fn show(view: View, term: Option<(Dimension, String)>, options: &[(ViewOption, &str)]) -> Action {
        Action::Show { view, term, options: options.iter().map(|(option, value)| option.set(*value)).collect() }
    }
}
