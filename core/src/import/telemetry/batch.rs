//! Series on their way from a reader to the model.

use serde::{Deserialize, Serialize};

use crate::model::{Metric, Name, NewNames, Packed, Series, Values};

/// GPU samples on their way from a reader to the workspace.
#[derive(Default, Serialize, Deserialize)]
pub struct SeriesBatch {
    pub(crate) names: NewNames,
    /// Each without its values, and how many of `values` it has for each of its metrics.
    series: Vec<(Series, Vec<(Metric, usize)>)>,
    values: Packed<f32>,
    /// The namespace and container of exporters that other series of the file may be labelled with.
    pub(crate) exporters: Vec<(Name, Name)>,
    pub(crate) rows: u64,
}

impl SeriesBatch {
    pub(super) fn reserve(&mut self, values: usize) {
        self.values.0.reserve_exact(values.saturating_sub(self.values.0.len()));
    }

    pub(super) fn len(&self) -> usize {
        self.series.len()
    }

    /// `samples` holds a value of each metric for the first time, then for the second, and so on.
    pub(super) fn push(&mut self, series: Series, metrics: &[Metric], samples: &[f32]) {
        let all = &mut self.values.0;
        let store = |(column, &metric): (usize, &Metric)| {
            let before = all.len();
            all.extend(samples.chunks_exact(metrics.len()).map(|sample| sample[column]));
            // A metric that never changes is stored once.
            if all[before..].iter().all(|value| value.to_bits() == samples[column].to_bits()) {
                all.truncate(before + 1);
            }
            (metric, all.len() - before)
        };
        let lengths = metrics.iter().enumerate().map(store).collect();
        self.series.push((series, lengths));
    }

    pub(crate) fn into_series(self) -> impl Iterator<Item = Series> {
        let mut taken = 0;
        self.series.into_iter().map(move |(series, lengths)| {
            let part = |(metric, length): (Metric, usize)| {
                taken += length;
                (metric, &self.values.0[taken - length..taken])
            };
            Series { values: Values::new(&lengths.into_iter().map(part).collect::<Vec<_>>()), ..series }
        })
    }
}
