//! The series of a Prometheus reply, range or instant.

use std::collections::BTreeMap;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

use super::collector::{Collector, in_range};
use super::labels::Labels;
use crate::diagnostic::{Code, Refusal};
use crate::import::profile::Profiler;
use crate::import::{FileReport, Format, ReadOptions, Sink};
use crate::model::Clock;
use crate::time::LAST_INSTANT;

#[derive(Deserialize)]
pub struct ReplySeries {
    metric: BTreeMap<String, String>,
    #[serde(default)]
    values: Vec<(Number, Number)>,
    value: Option<(Number, Number)>,
}

/// Prometheus writes values as strings, so that they can be `NaN` or `+Inf`.
struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl Visitor<'_> for Either {
            type Value = f64;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("a number")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<f64, E> {
                text.parse().map_err(|_| E::custom("a sample is not a number"))
            }

            fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
                Ok(number)
            }

            fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
                Ok(number as f64)
            }

            fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
                Ok(number as f64)
            }

            fn visit_unit<E>(self) -> Result<f64, E> {
                Ok(f64::NAN)
            }
        }
        deserializer.deserialize_any(Either).map(Number)
    }
}

pub struct Reply<'a> {
    collector: Collector<'a>,
    profiler: Profiler,
    is_empty: bool,
}

impl<'a> Reply<'a> {
    pub fn new(options: &ReadOptions, report: &mut FileReport, sink: Sink<'a>) -> Self {
        report.format = Format::Prometheus;
        Reply { collector: Collector::new(options, sink), profiler: Profiler::new(&[], options), is_empty: true }
    }

    pub fn series(&mut self, series: ReplySeries, report: &mut FileReport) -> Result<(), Refusal> {
        self.is_empty = false;
        let pairs: Vec<_> = series.metric.into_iter().collect();
        if self.profiler.takes_row() {
            pairs.iter().for_each(|(name, value)| self.profiler.see_label(name, value));
        }
        let labels = Labels::from_pairs(&pairs, &self.collector.unnamed);
        let Some((slot, measure)) = self.collector.open_named(&labels) else { return Ok(()) };
        for (Number(seconds), Number(value)) in series.values.into_iter().chain(series.value) {
            if !(0.0..LAST_INSTANT as f64).contains(&seconds) {
                report.skip_row("its time cannot be read", 0, seconds.to_string().as_bytes());
                continue;
            }
            let time = (Clock::Absolute, (seconds * 1000.0).round() as i64);
            let read = || in_range(value * measure.factor, measure, 0, &mut report.diagnostics);
            self.collector.push_named((slot, measure), time, read, || Some(value));
            self.collector.count_rows(1, report);
        }
        self.collector.close_all();
        Ok(())
    }

    pub fn finish(self, report: &mut FileReport) -> Result<(), Refusal> {
        self.profiler.finish(report);
        if self.is_empty { Err(empty_reply(&report.name)) } else { self.collector.finish(report) }
    }
}

/// An empty reply does not say what was asked, but the export script names each file `METRIC-START.json`.
fn empty_reply(path: &str) -> Refusal {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    match file.split(['-', '.', '{', ' ']).next().filter(|metric| metric.starts_with("kube_")) {
        Some(metric) => Code::NoKubernetesSeries.refuse(metric),
        None => Code::EmptyResult.refuse(""),
    }
}
