//! The forms that the declaration of a measure can take.

use super::Measure;
use crate::model::{Flags, Job, JobRef};
use crate::query::fold::{SILENT, Statistic, said};
use crate::query::piece::{Facts, Piece};
use crate::query::{JobColumn, Scope};

/// Writes what each piece says.
pub type Reader = fn(&Scope, &[Piece], &mut [f64]);

/// How a measure is worked out.
#[derive(Clone, Copy)]
pub enum Rule {
    Base(Base),
    /// From other measures of the same group.
    Derived(&'static [Measure], fn(&Scope, &[Option<f64>]) -> Option<f64>),
}

/// A measure that is read from the facts.
#[derive(Clone, Copy)]
pub struct Base {
    pub facts: Facts,
    pub statistic: Statistic,
    pub reading: Reading,
}

/// What one piece adds to a measure.
#[derive(Clone, Copy)]
pub enum Reading {
    With(Reader),
    /// Once for each job that started.
    Column(JobColumn),
}

impl Base {
    /// Whether both read one column of the job table.
    pub fn reads_the_column_of(&self, other: &Base) -> bool {
        matches!((self.reading, other.reading), (Reading::Column(own), Reading::Column(other)) if own == other)
    }

    /// Whether both are quantiles of one column.
    pub fn keeps_the_values_of(&self, other: &Base) -> bool {
        let is_quantile = |base: &Base| matches!(base.statistic, Statistic::Median | Statistic::Ninetieth);
        is_quantile(self) && is_quantile(other) && self.reads_the_column_of(other)
    }

    pub fn read(&self, scope: &Scope, pieces: &[Piece], values: &mut [f64]) {
        match self.reading {
            Reading::With(read) => read(scope, pieces, values),
            Reading::Column(column) => {
                let places: Vec<JobRef> = pieces.iter().map(|piece| piece.row).collect();
                column.numbers(scope, &places, values);
                for (piece, value) in pieces.iter().zip(values) {
                    let counts = piece.is_first && !value.is_nan() && scope.jobs().get(piece.row).has_started();
                    *value = if counts { said(Some(*value)) } else { SILENT };
                }
            }
        }
    }
}

/// A measure that one of two others stands for, as the data or the question decides.
pub struct Choice {
    pub is_first: fn(Option<&Scope>, bool) -> bool,
    pub first: Rule,
    pub second: Rule,
}

/// Gives a measure its own loop over pieces, which reads only the columns that it needs.
macro_rules! base {
    ($facts:ident, $statistic:ident, |$scope:ident, $piece:ident| $value:expr) => {
        Rule::Base(Base {
            facts: Facts::$facts,
            statistic: Statistic::$statistic,
            reading: Reading::With(|$scope, pieces, values| {
                #[inline(always)]
                fn value($scope: &Scope, $piece: &Piece) -> Option<f64> {
                    let _ = ($scope, $piece);
                    $value
                }
                pieces.iter().zip(values).for_each(|(piece, own)| *own = said(value($scope, piece)));
            }),
        })
    };
}

/// A sum over job records.
macro_rules! jobs {
    (|$scope:ident, $piece:ident, $job:ident| $value:expr) => {
        base!(Jobs, Sum, |$scope, $piece| {
            let $job = &$scope.jobs().get($piece.row);
            $value
        })
    };
}

/// A sum over the ledger.
macro_rules! ledger {
    (|$scope:ident, $piece:ident| $value:expr) => {
        base!(Ledger, Sum, |$scope, $piece| $value)
    };
}

/// A sum over telemetry's spans.
macro_rules! samples {
    (|$scope:ident, $piece:ident, $span:ident| $value:expr) => {
        base!(Samples, Sum, |$scope, $piece| {
            let $span = $scope.span_of(Facts::Samples, $piece)?;
            $value
        })
    };
}

/// A sum over the requests of pods.
macro_rules! requests {
    (|$piece:ident, $request:ident| $value:expr) => {
        base!(Requests, Sum, |scope, $piece| {
            let $request = scope.request_of($piece);
            $value
        })
    };
}

/// A formula over other measures, each under a name as an `Option<f64>`.
macro_rules! derived {
    (|$scope:ident $(, $name:ident: $measure:ident)*| $formula:expr) => {
        Rule::Derived(&[$(Measure::$measure),*], |$scope, figures| {
            let &[$($name),*] = figures else { return None };
            let _ = $scope;
            $formula
        })
    };
}

/// One measure over another.
macro_rules! quotient {
    ($part:ident / $whole:ident) => {
        derived!(|scope, part: $part, whole: $whole| ratio(part?, whole?))
    };
}

pub(super) use {base, derived, jobs, ledger, quotient, requests, samples};

/// 1 or 0, for counting.
#[inline(always)]
pub fn one_if(is_so: bool) -> f64 {
    f64::from(u8::from(is_so))
}

/// One for a job's first piece in its group. A record that `sacct -T` cut in two counts once.
#[inline(always)]
pub fn record(piece: &Piece, job: &Job) -> f64 {
    one_if(piece.is_first && !job.flags.has(Flags::CONTINUED))
}

/// The piece's part of Elapsed. A job that never started proves nothing about an export that lacks that column.
#[inline(always)]
pub fn hours(scope: &Scope, piece: &Piece, job: &Job) -> Option<f64> {
    Some(job.elapsed.real()? * (piece.amount / 3600.0)).filter(|_| job.has_started() || scope.facets().has_elapsed)
}

/// Of a card-hour; NaN if there is none, which makes a sum of money unknown.
#[inline(always)]
pub fn price(scope: &Scope, piece: &Piece) -> f64 {
    scope.models().spelling(piece.spelling).price
}

/// Even no hours have no cost while there are no prices.
pub fn if_priced(scope: &Scope, cost: Option<f64>) -> Option<f64> {
    cost.filter(|_| !scope.settings().pricing.gpu_hour.is_empty())
}

/// A figure of the samples that exists only with allocation evidence.
pub fn if_allocated(scope: &Scope, figure: Option<f64>) -> Option<f64> {
    figure.filter(|_| scope.fleet().has_allocation)
}
