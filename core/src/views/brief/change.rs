//! The change since the period before.

use super::super::{Builder, basis};
use super::waits::in_words;
use crate::format::{amount, percent};
use crate::query::Measure::{self, *};
use crate::query::brief::{Brief, waits};
use crate::query::change::{Comparison, NO_CHANGE};

/// If not, a change in waste would say more about the measuring.
pub fn is_waste_comparable(comparison: &Comparison) -> bool {
    comparison.figures(WasteGpuHours).iter().all(Option::is_some) && comparison.is_measured_alike()
}

/// `rose by 5%, from 200 to 210 GPU-hours a day`
fn movement(comparison: &Comparison, measure: Measure) -> Option<String> {
    let (figures, daily) = (comparison.figures(measure), if comparison.is_scaled() { " a day" } else { "" });
    let [before, after] = if comparison.is_scaled() { comparison.per_day(figures) } else { figures };
    let (before, after) = (amount(before?), amount(after?));
    Some(match comparison.growth(measure) {
        _ if before == after => format!("stayed at {after} GPU-hours{daily}"),
        Some(growth) if growth.abs() >= NO_CHANGE => {
            let verb = if growth < 0.0 { "fell" } else { "rose" };
            format!("{verb} by {}, from {before} to {after} GPU-hours{daily}", percent(growth.abs()))
        }
        _ => format!("went from {before} to {after} GPU-hours{daily}"),
    })
}

pub fn section(page: &mut Builder, brief: &Brief) {
    let scope = &brief.scope;
    page.section("change", "What changed");
    let Some(comparison) = &brief.comparison else {
        return page.text(match scope.filter.period {
            Some(_) => "The records do not cover enough of the period before, so there is nothing to compare with.",
            None => "The records cover too short a time to compare one period with another.",
        });
    };
    let [earlier, later] = comparison.periods.map(|period| basis::label(scope, period));
    let used = movement(comparison, AllocatedGpuHours).unwrap_or("cannot be compared".to_owned());
    let mut text = format!("Comparing {later} with {earlier}, reserved time {used}.");
    match (
        movement(comparison, WasteGpuHours).filter(|_| is_waste_comparable(comparison)),
        comparison.figures(WasteShare),
    ) {
        (Some(waste), [Some(was), Some(is)]) if percent(was) != percent(is) => {
            text.push_str(&format!(" Waste {waste}, and its share went from {} to {}.", percent(was), percent(is)))
        }
        (Some(waste), _) => text.push_str(&format!(" Waste {waste}.")),
        (None, [None, None]) => {}
        (None, _) => text.push_str(" Waste cannot be compared, as the two were not measured alike."),
    }
    if let [Some([was, _]), Some([is, _])] = comparison.scopes.each_ref().map(waits) {
        text.push_str(&match [was, is].map(in_words) {
            [was, is] if was == is => format!(" The typical wait stayed at {is}."),
            [was, is] => format!(" The typical wait went from {was} to {is}."),
        });
    }
    if comparison.without_pods.is_some() {
        text.push_str(" Services that run outside the queue are left out, as they were not recorded alike.");
    }
    page.text(text);
}
