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

const RECENT: usize = 1 << 14;
const FIRST_GROUPS: usize = 1 << 12;

/// The state of one measure, for all groups.
pub enum Fold {
    Sums(Vec<f64>),
    /// `recent` spares most lookups in `seen`.
    Distinct {
        seen: Set<u64>,
        recent: Vec<u64>,
    },
    Means {
        sums: Vec<f64>,
        counts: Vec<u32>,
    },
    /// The least is the most of the values times a `sign` of -1.
    Extremes {
        sign: f64,
        most: Vec<f64>,
    },
    Moments(Vec<Moments>),
    /// Each group's. Where there are many groups, a list for each would cost more than its values.
    Values {
        of_first_groups: Vec<Vec<f64>>,
        of_others: Vec<(u32, f64)>,
    },
}

impl Fold {
    pub fn new(statistic: Statistic) -> Fold {
        match statistic {
            Statistic::Sum => Fold::Sums(Vec::new()),
            Statistic::Distinct => Fold::Distinct { seen: Set::default(), recent: vec![u64::MAX; RECENT] },
            Statistic::Mean => Fold::Means { sums: Vec::new(), counts: Vec::new() },
            Statistic::Least => Fold::Extremes { sign: -1.0, most: Vec::new() },
            Statistic::Most => Fold::Extremes { sign: 1.0, most: Vec::new() },
            Statistic::Median | Statistic::Ninetieth => {
                Fold::Values { of_first_groups: Vec::new(), of_others: Vec::new() }
            }
            Statistic::Deviation => Fold::Moments(Vec::new()),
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
            Fold::Distinct { seen, recent } => told.for_each(|(group, value)| {
                let (key, slot) =
                    (u64::from(group) << 32 | u64::from(value as u32), group.wrapping_mul(7919) ^ value as u32);
                if std::mem::replace(&mut recent[slot as usize % RECENT], key) != key {
                    seen.insert(key);
                }
            }),
            Fold::Means { sums, counts } => {
                sums.resize(group_count, 0.0);
                counts.resize(group_count, 0);
                told.for_each(|(group, value)| {
                    sums[group as usize] += value;
                    counts[group as usize] += 1;
                });
            }
            Fold::Extremes { sign, most } => {
                most.resize(group_count, f64::NEG_INFINITY);
                told.for_each(|(group, value)| {
                    if value * *sign > most[group as usize] {
                        most[group as usize] = value * *sign;
                    }
                });
            }
            Fold::Moments(all) => {
                all.resize(group_count, Moments::default());
                told.for_each(|(group, value)| all[group as usize].add(value));
            }
            Fold::Values { of_first_groups, of_others } => {
                of_first_groups.resize(group_count.min(FIRST_GROUPS), Vec::new());
                told.for_each(|(group, value)| match of_first_groups.get_mut(group as usize) {
                    Some(own) => own.push(value),
                    None => of_others.push((group, value)),
                });
            }
        }
    }

    /// NaN where it is unknown.
    pub fn finish(&mut self, statistic: Statistic, group_count: usize) -> Vec<f64> {
        let mut figures = match self {
            Fold::Sums(sums) => sums.iter().map(|&sum| if is_silent(sum) { f64::NAN } else { sum }).collect(),
            Fold::Distinct { seen, .. } => {
                let mut counts = vec![0.0; group_count];
                seen.iter().for_each(|key| counts[(key >> 32) as usize] += 1.0);
                counts
            }
            Fold::Means { sums, counts } => {
                sums.iter().zip(counts).map(|(sum, count)| sum / f64::from(*count)).collect()
            }
            Fold::Extremes { sign, most } => {
                most.iter().map(|own| if own.is_finite() { own * *sign } else { f64::NAN }).collect()
            }
            Fold::Moments(all) => all.iter().map(|own| own.stddev().unwrap_or(f64::NAN)).collect(),
            Fold::Values { of_first_groups, of_others } => {
                let fraction = if statistic == Statistic::Median { 0.5 } else { 0.9 };
                let mut figures = quantiles(of_others, group_count, fraction);
                for (figure, own) in figures.iter_mut().zip(of_first_groups) {
                    *figure = quantile(own, fraction).unwrap_or(f64::NAN);
                }
                figures
            }
        };
        figures.resize(group_count, f64::NAN);
        figures
    }
}

fn quantiles(values: &[(u32, f64)], group_count: usize, fraction: f64) -> Vec<f64> {
    let mut starts = vec![0_u32; group_count + 1];
    values.iter().for_each(|&(group, _)| starts[group as usize] += 1);
    (1..=group_count).for_each(|group| starts[group] += starts[group - 1]);
    let mut sorted = vec![0.0; values.len()];
    for &(group, value) in values {
        starts[group as usize] -= 1;
        sorted[starts[group as usize] as usize] = value;
    }
    let of_group = |ends: &[u32]| quantile(&mut sorted[ends[0] as usize..ends[1] as usize], fraction);
    starts.windows(2).map(of_group).map(|figure| figure.unwrap_or(f64::NAN)).collect()
}
