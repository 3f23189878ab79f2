//! Turns the values of a measure's pieces into one figure for each group.

use super::piece::Piece;
use super::stats::{Moments, quantile};
use crate::model::Set;

/// Stands for "this piece says nothing". Adding it changes no sum, and any true zero replaces it, so a sum to which
/// nothing was added stays unknown.
pub const SILENT: f64 = -0.0;

/// A reading as a fold takes it, with NaN for nothing.
#[inline(always)]
pub fn said(value: Option<f64>) -> f64 {
    value.map_or(SILENT, |value| value + 0.0)
}

#[inline(always)]
fn is_silent(value: f64) -> bool {
    value.to_bits() == SILENT.to_bits()
}

/// How values are put together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Statistic {
    Sum,
    /// How many different values there are.
    Distinct,
    Least,
    Mean,
    /// Of a sample.
    Deviation,
    Most,
    Median,
    Ninetieth,
}

/// The state of one measure, for all groups.
pub enum Fold {
    Sums(Vec<f64>),
    Distinct(Set<u64>),
    Moments(Vec<Moments>),
    Values { groups: Vec<u32>, values: Vec<f64> },
}

impl Fold {
    pub fn new(statistic: Statistic) -> Fold {
        match statistic {
            Statistic::Sum => Fold::Sums(Vec::new()),
            Statistic::Distinct => Fold::Distinct(Set::default()),
            Statistic::Median | Statistic::Ninetieth => Fold::Values { groups: Vec::new(), values: Vec::new() },
            _ => Fold::Moments(Vec::new()),
        }
    }

    #[inline(never)]
    pub fn add(&mut self, group_count: usize, pieces: &[Piece], values: &[f64]) {
        let told = pieces.iter().map(|piece| piece.group).zip(values.iter().copied()).filter(|own| !is_silent(own.1));
        match self {
            Fold::Sums(sums) => {
                sums.resize(group_count, SILENT);
                if let [total] = &mut sums[..] {
                    // Four sums at once, so that no addition waits for the one before.
                    let (mut lanes, (fours, rest)) = ([SILENT; 4], values.as_chunks::<4>());
                    fours.iter().for_each(|four| lanes = std::array::from_fn(|lane| lanes[lane] + four[lane]));
                    *total = lanes.iter().chain(rest).fold(*total, |sum, value| sum + value);
                } else {
                    pieces.iter().zip(values).for_each(|(piece, value)| sums[piece.group as usize] += value);
                }
            }
            Fold::Distinct(seen) => {
                told.for_each(|(group, value)| _ = seen.insert(u64::from(group) << 32 | value as u64))
            }
            Fold::Moments(all) => {
                all.resize(group_count, Moments::default());
                told.for_each(|(group, value)| all[group as usize].add(value));
            }
            Fold::Values { groups, values } => told.for_each(|(group, value)| {
                groups.push(group);
                values.push(value);
            }),
        }
    }

    /// NaN where it is unknown.
    pub fn finish(self, statistic: Statistic, group_count: usize) -> Vec<f64> {
        let mut figures = match self {
            Fold::Sums(sums) => sums.into_iter().map(|sum| if is_silent(sum) { f64::NAN } else { sum }).collect(),
            Fold::Distinct(seen) => {
                let mut counts = vec![0.0; group_count];
                seen.into_iter().for_each(|key| counts[(key >> 32) as usize] += 1.0);
                counts
            }
            Fold::Moments(all) => {
                let figure = match statistic {
                    Statistic::Least => Moments::min,
                    Statistic::Mean => Moments::mean,
                    Statistic::Deviation => Moments::stddev,
                    _ => Moments::max,
                };
                all.iter().map(|own| figure(own).unwrap_or(f64::NAN)).collect()
            }
            Fold::Values { groups, values } => {
                quantiles(&groups, &values, group_count, if statistic == Statistic::Median { 0.5 } else { 0.9 })
            }
        };
        figures.resize(group_count, f64::NAN);
        figures
    }
}

fn quantiles(groups: &[u32], values: &[f64], group_count: usize, fraction: f64) -> Vec<f64> {
    let mut starts = vec![0; group_count + 1];
    groups.iter().for_each(|&group| starts[group as usize] += 1);
    (1..=group_count).for_each(|group| starts[group] += starts[group - 1]);
    let mut sorted = vec![0.0; values.len()];
    for (&group, &value) in groups.iter().zip(values) {
        starts[group as usize] -= 1;
        sorted[starts[group as usize]] = value;
    }
    starts.windows(2).map(|own| quantile(&mut sorted[own[0]..own[1]], fraction).unwrap_or(f64::NAN)).collect()
}
