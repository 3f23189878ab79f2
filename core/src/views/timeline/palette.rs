//! What the Timeline's colours stand for: classes, holders, or the levels of a metric.

use crate::Scope;
use crate::chart::timeline::raster::{Colouring, SHADES};
use crate::contract::{Ink, Options, Swatch, ViewOption};
use crate::engine::ledger::Class;
use crate::format::amount;
use crate::model::Metric;
use crate::query::inventory;
use crate::query::timeline::{OWNERS, Timeline};
use crate::views::Choice;
use crate::views::charts::{Shade, meaning};

const LEVELS: usize = 6;
const METRICS: [(Metric, &str); 6] = [
    (Metric::Sm, "SM"),
    (Metric::Graphics, "Graphics"),
    (Metric::Tensor, "Tensor"),
    (Metric::GpuUtil, "GPU_UTIL"),
    (Metric::MemoryUsed, "Memory"),
    (Metric::Power, "Power"),
];

#[derive(Clone, Copy)]
pub enum Palette {
    Bars(Colouring),
    Metric(Scale),
}

/// The levels of a metric. They are the same wherever one looks.
#[derive(Clone, Copy)]
pub struct Scale {
    pub metric: Metric,
    name: &'static str,
    /// From the metric's own unit to `unit`.
    factor: f64,
    unit: &'static str,
    step: f64,
}

fn swatch(ink: Ink, label: &str, meaning: &str) -> Swatch {
    Swatch { ink, label: label.to_owned(), meaning: meaning.to_owned(), hours: None, action: None }
}

impl Palette {
    /// By class first, unless nothing is measured.
    pub fn choices(scope: &Scope, timeline: &Timeline) -> Vec<Choice<'static, Palette>> {
        let mut choices = vec![Choice::new(Palette::Bars(Colouring::Class), "class", "Class")];
        if !timeline.owners.is_empty() {
            let place = usize::from(scope.has_samples() || scope.ledger().has_evidence);
            choices.insert(place, Choice::new(Palette::Bars(Colouring::Owner), "holder", "Holder"));
        }
        for (metric, name) in METRICS.into_iter().filter(|&(metric, _)| inventory::has_metric(scope, metric)) {
            let step = |most: f64| (most.max(1.0) / 50.0).ceil() * 10.0;
            let (factor, unit, step) = match metric {
                Metric::Power => (1.0, " W", step(timeline.most_watts.into())),
                Metric::MemoryUsed => (1.0 / 1024.0, " GiB", step(f64::from(timeline.most_memory_mib) / 1024.0)),
                _ => (100.0, "%", 20.0),
            };
            choices.push(Choice::new(
                Palette::Metric(Scale { metric, name, factor, unit, step }),
                metric.column(),
                name,
            ));
        }
        choices
    }

    pub fn of(scope: &Scope, timeline: &Timeline, options: &Options) -> Palette {
        let (choices, key) = (Palette::choices(scope, timeline), ViewOption::GpuColour.get(options));
        choices.iter().find(|choice| Some(choice.key) == key).unwrap_or(&choices[0]).value
    }

    pub fn colouring(self) -> Colouring {
        if let Palette::Bars(colouring) = self { colouring } else { Colouring::Class }
    }

    /// What each shade of a bar stands for. Under a metric, a bar shows only where there is no sample.
    pub fn shades(self, scope: &Scope, timeline: &Timeline) -> [Swatch; SHADES] {
        std::array::from_fn(|shade| match (self, timeline.owners.get(shade)) {
            (Palette::Metric(_), _) => swatch(Ink::Unmeasured, "No sample", ""),
            (Palette::Bars(Colouring::Class), _) => {
                let Shade { label, ink } = Shade::of(Class::ALL[shade]);
                swatch(ink, label, meaning(Class::ALL[shade]))
            }
            (_, Some(owner)) => {
                Swatch { action: owner.page(None), ..swatch(Ink::Nth(shade as u8), &owner.name(scope), "") }
            }
            _ if shade <= OWNERS => swatch(Ink::Unknown, "Others", ""),
            _ => swatch(Ink::Unallocated, "No known holder", ""),
        })
    }
}

impl Scale {
    pub fn level(self, mean: f64) -> u8 {
        let mean = mean * self.factor;
        if mean < self.step / 20.0 { 0 } else { ((mean / self.step).ceil() as usize).min(LEVELS - 1) as u8 }
    }

    pub fn levels(self) -> Vec<Swatch> {
        let level = |level: usize| {
            let label = match level {
                0 => format!("{} under {}{}", self.name, amount(self.step / 20.0), self.unit),
                _ if level == LEVELS - 1 => format!("over {}{}", amount(self.step * (level - 1) as f64), self.unit),
                _ => format!("to {}{}", amount(self.step * level as f64), self.unit),
            };
            swatch(Ink::Ramp((6 + level * 94 / (LEVELS - 1)) as u8), &label, "")
        };
        (0..LEVELS).map(level).collect()
    }

    pub fn describe(self, mean: f64) -> String {
        format!("{}: about {}{}", self.name, amount(mean * self.factor), self.unit)
    }
}
