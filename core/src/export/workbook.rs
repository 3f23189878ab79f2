//! The parts of the report as a workbook, behind a sheet of the headline figures.

use crate::Scope;
use crate::contract::{Options, Unit, View};
use crate::query::Measure::{self, *};
use crate::render::xlsx::{self, Cover, Headline};
use crate::views::{self, about};

/// Where GPUs were held, these are listed even if they are unknown.
const OF_GPUS: [Measure; 8] =
    [AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours, WasteShare, WasteCost, LowGpuHours, GpuUtilization, GpuCost];
const OTHERS: [Measure; 8] =
    [EnergyKwh, Jobs, Users, CpuHours, CpuCost, CpuEfficiency, MemoryEfficiency, WaitingGpuHours];

fn figures(scope: &Scope) -> Vec<Headline> {
    let all = [OF_GPUS, OTHERS].concat();
    let total = scope.total(&all);
    let is_listed = |own: &Measure| total.get(*own).is_some() || total.has(AllocatedGpuHours) && OF_GPUS.contains(own);
    let headline = |own: Measure| Headline {
        label: match own {
            LowGpuHours => "GPU-hours of low use".to_owned(),
            _ if own.unit() == Unit::Money => scope.settings().pricing.title(own.title()),
            _ => own.title().to_owned(),
        },
        value: total.get(own),
        unit: own.unit(),
        definition: own.definition(),
    };
    all.iter().copied().filter(is_listed).map(headline).collect()
}

/// `now` is in epoch seconds.
pub fn write(scope: &Scope, options: &Options, now: i64) -> Result<Vec<u8>, String> {
    let (mut views, mut facts) = (views::chosen_views(scope, options), about::facts(scope));
    facts.extend(about::of_alerts(scope).filter(|_| views.contains(&View::Alerts)).map(|text| ("Alerts", text)));
    views.push(View::Data);
    let mut tables = views::tables_of(scope, &views, options);
    // A sheet is often copied out alone.
    for table in &mut tables {
        table.notes.extend(facts.iter().map(|(subject, text)| format!("{subject}: {text}")));
    }
    facts.push(("Parts", Vec::from_iter(views.iter().map(|view| view.label())).join(", ") + "."));
    facts.push(("Made with", format!("idletally {}", crate::VERSION)));
    let sentence = match () {
        _ if !scope.has_jobs() && !scope.has_samples() => String::new(),
        _ if scope.is_filtered() && scope.is_empty() => "Nothing matches this filter.".to_owned(),
        _ => views::headline::answer(scope),
    };
    let cover = Cover { title: about::title(scope), sentence, facts, figures: figures(scope) };
    xlsx::with_cover(Some(&cover), &tables, now).map_err(|error| error.to_string())
}
