//! A measure over time.

use super::{Measure, Scope, Split, Value, rank_by};
use crate::engine::window::{clipped, hull};
use crate::groups::Groups;
use crate::time::{Buckets, Grain, Period};

/// The days, weeks or months of a trend.
pub struct Calendar<'a> {
    /// Narrowed to the time that the trend shows.
    scope: Scope<'a>,
    pub grain: Grain,
    pub buckets: Buckets,
    complete: Vec<Period>,
}

/// One group's figure in each bucket.
pub struct Line {
    pub value: Value,
    pub figures: Vec<f64>,
}

impl Line {
    pub fn running_total(&self) -> Vec<f64> {
        let totals = self.figures.iter().scan(0.0, |total, figure| {
            *total += figure;
            Some(*total)
        });
        totals.collect()
    }
}

impl<'a> Scope<'a> {
    /// What a trend shows: the window, or the period that the user gave, less its stray records.
    pub(crate) fn trend_spans(&self) -> Vec<Period> {
        let given = self.filter.period.zip(self.usual()).map(|(period, usual)| clipped(&[usual], period));
        given.filter(|spans| !spans.is_empty()).unwrap_or_else(|| self.complete())
    }

    /// Over some spans, at the given grain or at one that fits them.
    pub(crate) fn calendar(&self, spans: &[Period], grain: Option<Grain>) -> Option<Calendar<'a>> {
        let period = hull(spans)?;
        let grain = grain.unwrap_or(Grain::fitting(period));
        let (buckets, complete) =
            (Buckets::calendar(period, grain, self.zone()), clipped(self.complete_spans(), self.period()));
        Some(Calendar { scope: self.within_spans(spans), grain, buckets, complete })
    }
}

impl Calendar<'_> {
    /// Whether some of a bucket lies outside the window or the period, so that it cannot be compared with the others.
    pub fn is_part(&self, bucket: Period) -> bool {
        !self.complete.iter().any(|span| span.intersect(bucket) == bucket)
    }

    /// For a measure that adds up. Largest first; without a split there is at most one line.
    pub fn lines(&self, split: Option<Split>, measure: Measure) -> Vec<Line> {
        self.lines_within(&[], split, measure)
    }

    /// Where it cuts time.
    pub fn instants(&self) -> Vec<i64> {
        super::causes::instants(
            self.scope.periods.as_deref(),
            [&super::coder::Cut::Time(self.buckets.clone())].into_iter(),
        )
    }

    /// The same as [`Calendar::lines`], within one row of another grouping.
    pub fn lines_within(&self, pins: &[super::Pin], split: Option<Split>, measure: Measure) -> Vec<Line> {
        let question = self.scope.by(Split::Buckets(&self.buckets)).only(pins);
        let question = split.into_iter().fold(question, |own, split| own.and(split));
        let mut lines = Groups::<&Value, Vec<f64>>::default();
        let rows = question.rows(&[measure]);
        for (row, bucket) in rows.iter().filter_map(|row| Some((row, row.value().index()?))) {
            let figures = lines.entry(if split.is_some() { row.value_in(1) } else { &Value::Blank });
            figures.resize(self.buckets.count(), 0.0);
            figures[bucket] = row.or_zero(measure);
        }
        let mut lines: Vec<Line> =
            lines.list.into_iter().map(|(value, figures)| Line { value: value.clone(), figures }).collect();
        rank_by(&mut lines, |line| line.figures.iter().sum());
        lines
    }

    /// For a measure that adds up: its figure in each bucket.
    pub fn figures(&self, measure: Measure) -> Vec<f64> {
        self.lines(None, measure).pop().map_or_else(|| vec![0.0; self.buckets.count()], |line| line.figures)
    }

    /// An amount for the whole time, spread evenly over it.
    pub fn spread(&self, amount: f64) -> Vec<f64> {
        let period = self.scope.period();
        self.buckets
            .periods()
            .map(|own| amount * own.intersect(period).seconds() as f64 / period.seconds() as f64)
            .collect()
    }
}
