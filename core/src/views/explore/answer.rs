//! The answer to a question: a sentence, a chart and the table.

use super::{chart, noun, ready, title};
use crate::contract::{Action, Button, Page, Purpose, Table, Unit};
use crate::diagnostic::Severity;
use crate::query::{self, By, Measure, Need, Query, Row, Value};
use crate::views::{Builder, row_name};
use crate::{Scope, format};

/// The screen gets no more. The download has all.
const MOST_ROWS: usize = 500;

pub fn show(page: &mut Builder, query: &Query) {
    let mut shown = query.clone();
    shown.top = (page.purpose != Purpose::Data).then_some(MOST_ROWS);
    if query.is_of_causes() && page.purpose != Purpose::Data {
        if let Err(error) = query::causes::check_size(page.scope, query) {
            return page.answer(format::capitalize(&format!("{error}.")));
        }
        let scope = page.scope;
        if page.with_causes(|effort| query::causes::prepare(scope, query, effort)).is_none() {
            return;
        }
    }
    let Ok((answer, rows)) = query::run_grouped(page.scope, &shown) else { return };
    if page.purpose == Purpose::Data {
        return page.table(answer.table);
    }
    let scope = page.scope.narrowed(&query.conditions);
    if scope.is_empty() && answer.totals.iter().all(|(_, total)| total.is_none_or(|total| total == 0.0)) {
        return page.answer("Nothing matches the filter and these conditions.");
    }
    let highest = rows.highest(query.measures[0]).filter(|_| !query.by.is_empty());
    page.answer(sentence(&scope, query.measures[0], answer.totals[0].1, &rows.by, highest));
    for (row, split) in highest.into_iter().flat_map(|row| (0..rows.by.len()).map(move |split| (row, split))) {
        page.mention(&row.value_in(split).label(&scope), row.value_in(split).page(Some(rows.by[split])));
    }
    explain_unknown(page, answer.totals.iter().filter(|(_, total)| total.is_none()).map(|(measure, _)| *measure));
    page.chart(|| chart::draw(&scope, query, &rows));
    let mut table = Table { title: title(query), ..answer.table };
    if table.rows.len() < table.row_count {
        let [shown, all] = [table.rows.len(), table.row_count].map(|rows| format::count(rows as f64));
        table.notes.push(format!("These are the first {shown} of {all} rows. The CSV has them all."));
    }
    table.notes.extend(query.measures.iter().map(|own| format!("{}: {}", own.title(), own.definition())));
    page.table(table);
}

fn figure(scope: &Scope, measure: Measure, figure: f64) -> String {
    match measure.unit() {
        Unit::Money => scope.settings().pricing.text(figure),
        Unit::Amount => format::amount(figure),
        unit => unit.show(figure),
    }
}

/// A measure's total, and where it is highest.
fn sentence(scope: &Scope, measure: Measure, total: Option<f64>, by: &[By], highest: Option<&Row>) -> String {
    let is_sum = matches!(measure.unit(), Unit::Amount | Unit::Money | Unit::Count);
    let mut text = match total {
        Some(total) => {
            format!(
                "{}: {} {}.",
                measure.title(),
                figure(scope, measure, total),
                if is_sum { "in all" } else { "overall" }
            )
        }
        None => format!("{}: not known for this selection as a whole.", measure.title()),
    };
    if let Some((row, most)) = highest.and_then(|row| Some((row, row.get(measure).filter(|&most| most > 0.0)?))) {
        let name = |(split, &by): (usize, &By)| match row.value_in(split) {
            Value::Term(dimension, name) => format!("{} {name}", noun((*dimension).into())),
            Value::Number(gpus) if by == By::Gpus => format!("jobs with {}", format::plural((*gpus).into(), "GPU")),
            value => format!("{} {}", noun(by), if split == 0 { row_name(scope, row) } else { value.name(scope) }),
        };
        let names: Vec<String> = by.iter().enumerate().map(name).collect();
        let whole = total.filter(|_| by.iter().all(|&by| measure.adds_over(by)));
        let share = whole.and_then(|whole| query::ratio(most, whole)).map(|own| format!(" ({})", format::percent(own)));
        let (most, share) = (figure(scope, measure, most), share.unwrap_or_default());
        text = format!("{text} The highest is {most}{share}, for {}.", names.join(" and "));
    }
    let is_of_evidence = total.is_some() && ready::need(measure) == Some(Need::GpuUse);
    match is_of_evidence.then(|| scope.figure(Measure::MeasuredShare)).flatten().filter(|&share| share < 0.995) {
        Some(share) => format!("{text} This rests on the {} of GPU-hours that were measured.", format::percent(share)),
        None => text,
    }
}

/// Says once for each cause what would make an unknown measure known.
fn explain_unknown(page: &mut Builder, unknown: impl Iterator<Item = Measure>) {
    let (mut told, mut lacks_prices) = (Vec::new(), false);
    for measure in unknown {
        match ready::need(measure).filter(|need| !need.is_met(page.scope)) {
            Some(need) if told.contains(&need) => {}
            Some(need) => told.extend(page.lacks(need).then_some(need)),
            None => lacks_prices |= measure.unit() == Unit::Money,
        }
    }
    if lacks_prices {
        let buttons = vec![Button::new("Set prices", Action::Open(Page::Settings))];
        page.notice(Severity::Info, "A cost is known only where all of its hours have a price.", "", buttons);
    }
}
