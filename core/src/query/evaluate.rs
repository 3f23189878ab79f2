//! Works out measures for the groups of a question, with one scan for each table of facts.

use super::fold::{Fold, SILENT, Statistic};
use super::grouper::Grouper;
use super::measure::{Base, Rule};
use super::piece::{Facts, Piece};
use super::{Measure, Scope};
use crate::model::Map;
use crate::sorting::Order;

/// A figure for each group, by measure. NaN is unknown.
pub type Columns = Map<Measure, Vec<f64>>;

/// Where each group's figures go, once the first are known.
pub struct Top {
    pub places: Vec<u32>,
    pub rest: u32,
    /// The rest is dropped unless its place is below this.
    pub count: usize,
}

/// Adds the measures, and all that they rest on, to those that are known.
pub fn evaluate(
    scope: &Scope,
    grouper: &mut Grouper,
    measures: &[Measure],
    top: Option<&Top>,
    mut columns: Columns,
) -> Columns {
    fn gather(measure: Measure, rule: &dyn Fn(Measure) -> Rule, known: &Columns, all: &mut Vec<(Measure, Rule)>) {
        if !known.contains_key(&measure) && all.iter().all(|(own, _)| *own != measure) {
            if let Rule::Derived(inputs, _) = rule(measure) {
                inputs.iter().for_each(|&input| gather(input, rule, known, all));
            }
            all.push((measure, rule(measure)));
        }
    }
    let (mut rules, divides_gpu_time) = (Vec::new(), grouper.divides_gpu_time());
    measures.iter().for_each(|&own| gather(own, &|own| own.rule(Some(scope), divides_gpu_time), &columns, &mut rules));
    let (mut bases, is_timeless) = (Vec::<Running>::new(), !grouper.divides_time());
    for &(measure, rule) in &rules {
        let Rule::Base(mut base) = rule else { continue };
        // The two differ only in their times, so they can share a scan.
        if base.facts == Facts::Submissions && is_timeless {
            base.facts = Facts::Jobs;
        }
        match bases.iter_mut().find(|own| own.base.keeps_the_values_of(&base)) {
            Some(own) => own.measures.push((measure, base.statistic)),
            None => {
                bases.push(Running { measures: vec![(measure, base.statistic)], base, fold: Fold::new(base.statistic) })
            }
        }
    }
    bases.order_by_key(|own| own.base.facts as u8);
    for own in bases.chunk_by_mut(|a, b| a.base.facts == b.base.facts) {
        fold(scope, grouper, own[0].base.facts, own, top);
    }
    let count = top.map_or(grouper.count(), |top| top.count);
    for Running { measures, mut fold, .. } in bases {
        columns.extend(measures.into_iter().map(|(measure, statistic)| (measure, fold.finish(statistic, count))));
    }
    for (measure, rule) in rules {
        let Rule::Derived(inputs, formula) = rule else { continue };
        let (inputs, mut figures): (Vec<&Vec<f64>>, _) =
            (inputs.iter().map(|input| &columns[input]).collect(), Vec::new());
        let figure = |group: usize| {
            figures.clear();
            figures.extend(inputs.iter().map(|column| Some(column[group]).filter(|figure| !figure.is_nan())));
            formula(scope, &figures).map_or(f64::NAN, |figure| figure + 0.0)
        };
        let column = (0..count).map(figure).collect();
        columns.insert(measure, column);
    }
    columns
}

struct Running {
    measures: Vec<(Measure, Statistic)>,
    base: Base,
    fold: Fold,
}

fn fold(scope: &Scope, grouper: &mut Grouper, facts: Facts, bases: &mut [Running], top: Option<&Top>) {
    let (mut values, mut last_holders) = (Vec::new(), Vec::new());
    grouper.scan(facts, &mut |pieces: &mut Vec<Piece>, mut count| {
        if let Some(top) = top {
            pieces.retain_mut(|piece| {
                piece.group = top.places.get(piece.group as usize).copied().unwrap_or(top.rest);
                (piece.group as usize) < top.count
            });
            count = top.count;
        }
        last_holders.resize(count, u32::MAX);
        for piece in pieces.iter_mut() {
            piece.is_first =
                std::mem::replace(&mut last_holders[piece.group as usize], piece.holder.0) != piece.holder.0;
        }
        values.resize(pieces.len(), SILENT);
        for alike in bases.chunk_by_mut(|a, b| a.base.reads_the_column_of(&b.base)) {
            alike[0].base.read(scope, pieces, &mut values);
            alike.iter_mut().for_each(|own| own.fold.add(count, pieces, &values));
        }
    });
}
