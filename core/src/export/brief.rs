//! Two pages for leadership, under the options of Reports > Brief.

use serde_json::{Value, json};

use crate::Scope;
use crate::contract::{Block, Options, Section, ViewOption};
use crate::query::Measure::{self, *};
use crate::query::brief::{Aim, Brief, Step, waits};
use crate::query::change::Comparison;
use crate::query::{By, Row};
use crate::render::handout;
use crate::views::brief::{self as view, Choices};
use crate::views::{basis, statements};

/// What the user may choose.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// Empty for the usual one.
    pub title: String,
    /// A few lines below it.
    pub note: String,
    /// The dimension of who whose largest values it shows. One of individuals asks for their names.
    pub per: Option<By>,
    /// Whether it may name individuals.
    pub names_individuals: bool,
}

impl Request {
    /// As [`html`] and [`json()`] take it, or why it cannot be met.
    pub fn options(&self, scope: &Scope) -> Result<Options, String> {
        let names = self.names_individuals || self.per.is_some_and(By::is_of_individuals);
        let options = Options::from([
            ViewOption::BriefTitle.set(&*self.title),
            ViewOption::BriefNote.set(&*self.note),
            ViewOption::BriefPer.set(self.per.map_or("", By::key)),
            ViewOption::BriefNames.set(names.to_string()),
        ]);
        let choices = Choices::of(scope, &options);
        match self.per.filter(|per| choices.per != Some(*per)) {
            Some(per) => Err(format!("the data has no {}", per.key())),
            None => choices.faults().pop().map_or(Ok(options), |(_, fault)| Err(fault)),
        }
    }
}

fn written<'a>(scope: &Scope<'a>, options: &Options) -> Result<(Choices, Brief<'a>, Vec<Section>), String> {
    let choices = Choices::of(scope, options);
    choices.faults().pop().map_or(Ok(()), |(_, fault)| Err(fault))?;
    let mut brief = choices.brief(scope)?;
    let sections = statements::sections(scope, |page| view::write(page, &mut brief));
    Ok((choices, brief, sections))
}

/// One file without scripts, which prints on two pages of A4 or Letter.
pub fn html(scope: &Scope, options: &Options) -> Result<String, String> {
    let (choices, _, sections) = written(scope, options)?;
    let (period, is_sample) = (basis::period_label(scope), basis::is_sample(scope));
    let heading = handout::Heading { kind: "Brief", title: &choices.title, period: &period, is_sample };
    Ok(handout::brief(&heading, &choices.note, &sections))
}

fn figures(row: &Row, measures: &[Measure]) -> serde_json::Map<String, Value> {
    measures.iter().map(|&measure| (measure.key().to_owned(), json!(row.get(measure)))).collect()
}

fn change(comparison: &Comparison) -> Value {
    let side = |index: usize| {
        let (scope, period) = (&comparison.scopes[index], comparison.periods[index]);
        let measures = [AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours, GpuCost, WasteCost];
        let mut side = Value::from(figures(&scope.total(&measures), &measures));
        (side["from"], side["to"]) = (period.from.into(), period.to.into());
        side["wait_median_seconds"] = json!(waits(scope).map(|[median, _]| median));
        side
    };
    let waste = comparison.growth(WasteGpuHours).filter(|_| view::is_waste_comparable(comparison));
    json!({
        "earlier": side(0),
        "later": side(1),
        "allocated_growth": comparison.growth(AllocatedGpuHours),
        "waste_growth": waste,
    })
}

fn action(brief: &Brief, step: &Step) -> Value {
    let words = view::steps::wording(brief, step);
    let mut entry = json!({ "kind": words.key, "action": words.action, "reason": words.reason, "worth": words.worth });
    if let Aim::Waiting(_, trial) = step.aim {
        entry["waiting_gpu_hours"] = step.hours.into();
        entry["waiting_gpu_hours_after"] = json!(trial.map(|own| own.forecast.waiting_gpu_hours));
        entry["cost_per_year"] = json!(trial.and_then(|own| own.cost));
    } else {
        (entry["gpu_hours"], entry["cost"]) = (step.hours.into(), json!(step.cost));
    }
    entry
}

/// Its figures unrounded, and its sentences.
pub fn json(scope: &Scope, options: &Options) -> Result<Value, String> {
    let (choices, brief, sections) = written(scope, options)?;
    let mut all = Value::from(super::statements::head(scope));
    let filter = basis::filter(scope, &|by| view::is_withheld(&brief, by));
    all["filter"] = json!(basis::is_narrowed(scope).then(|| json!({ "description": filter })));
    (all["title"], all["note"]) = (choices.title.into(), choices.note.into());
    let mut total =
        Value::from(figures(&brief.totals, &[AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours, GpuCost, WasteCost]));
    total["unpriced_gpu_hours"] = json!(brief.totals.get(UnpricedHours));
    all["total"] = total;
    all["capacity"] = json!(brief.capacity.as_ref().map(|own| json!({
        "gpus": own.mean_cards,
        "gpu_hours": own.provided_hours,
        "allocated_gpu_hours": own.used_hours,
        "source": own.source,
        "from": own.period.from,
        "to": own.period.to,
    })));
    all["change"] = json!(brief.comparison.as_ref().map(change));
    let causes = brief.queue.as_ref().map(|own| own.causes.iter().map(|&(cause, hours)| (cause.key(), hours)));
    all["waits"] = json!({
        "wait_median_seconds": brief.waits.map(|[median, _]| median),
        "wait_p90_seconds": brief.waits.map(|[_, ninetieth]| ninetieth),
        "waiting_gpu_hours": brief.queue.as_ref().map(|own| own.hours),
        "causes": causes.map(Value::from_iter),
    });
    let group = |row: &Row| {
        let mut entry = Value::from(figures(row, &[AllocatedGpuHours, WasteGpuHours, GpuCost]));
        entry["name"] = view::group_name(&brief, row).unwrap_or("(all others)".to_owned()).into();
        entry
    };
    (all["per"], all["groups"]) = (json!(brief.per), brief.groups.iter().map(group).collect());
    all["actions"] = brief.steps().iter().map(|step| action(&brief, step)).collect();
    let sentence = |block: Block| match block {
        Block::Answer(text) | Block::Text(text) => Some(text),
        Block::Notice(notice) => Some(notice.text),
        _ => None,
    };
    all["text"] = sections.into_iter().flat_map(|section| section.blocks).filter_map(sentence).collect();
    Ok(all)
}
