//! Measures by dimensions over a scope: the only group-and-sum.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::Arc;

use super::band::Members;
use super::coder::Split;
use super::fold::{Fold, SILENT};
use super::grouper::{Grouper, Keys};
use super::measure::{Base, Rule};
use super::origin::{Basis, written};
use super::piece::{Facts, Piece};
use super::selection::Selection;
use super::{Key, Measure, Pin, Scope, Value};
use crate::contract::{Action, Origin};
use crate::model::{JobRef, Map};

/// A question under construction. [`Question::rows`] answers it.
#[derive(Clone)]
pub struct Question<'a> {
    scope: &'a Scope<'a>,
    splits: Vec<Split<'a>>,
    among: Option<&'a [JobRef]>,
    /// The row of another grouping that it is asked within.
    pins: &'a [Pin],
    /// What `among` is, if that can be said.
    members: Option<&'a Members>,
    ranks: Vec<Measure>,
    most: Option<usize>,
    keeps_rest: bool,
}

/// A figure for each group, by measure. NaN is unknown.
type Columns = Map<Measure, Vec<f64>>;

struct Grouped {
    keys: Option<Keys>,
    columns: Columns,
    selection: Arc<Selection>,
    /// What all its rows have in common; `None` if they are among jobs that have no name.
    pins: Option<Vec<Pin>>,
    splits: Vec<Option<Key>>,
    basis: OnceCell<Option<Arc<str>>>,
}

/// One group's values and figures.
#[derive(Clone)]
pub struct Row {
    all: Rc<Grouped>,
    /// Into the keys; `None` for the rest.
    group: Option<u32>,
    /// Into the columns.
    index: u32,
}

impl Row {
    /// Its value in the first dimension.
    pub fn value(&self) -> &Value {
        self.value_in(0)
    }

    /// Blank for a total and for the rest.
    pub fn value_in(&self, split: usize) -> &Value {
        let keys = self.all.keys.as_ref().filter(|keys| split < keys.dimensions());
        keys.zip(self.group).map_or(&Value::Blank, |(keys, group)| keys.value(group, split))
    }

    /// What a click on its first value does.
    pub fn link(&self) -> Option<Action> {
        self.link_in(0)
    }

    pub fn link_in(&self, split: usize) -> Option<Action> {
        let (value, key) = (self.value_in(split), self.all.splits.get(split).copied().flatten());
        value.page(key.and_then(Key::dimension)).or_else(|| value.link())
    }

    /// The question that it answers, unless that cannot be written down.
    pub fn origin(&self) -> Option<Origin> {
        let (all, pins) = (&self.all, self.all.pins.as_ref().filter(|_| !self.is_rest())?);
        let basis = all.basis.get_or_init(|| {
            let keys = pins.iter().map(|(key, _)| Some(*key)).chain(all.splits.iter().copied());
            Some(written(&Basis::of(&all.selection, keys.collect::<Option<_>>()?)).into())
        });
        let values = pins.iter().map(|(_, value)| value).chain((0..all.splits.len()).map(|split| self.value_in(split)));
        Some(Origin { basis: basis.clone()?, values: values.map(written).collect() })
    }

    /// Whether it stands for all groups beyond the top.
    pub fn is_rest(&self) -> bool {
        self.all.keys.is_some() && self.group.is_none()
    }

    /// `None` if it is unknown.
    pub fn get(&self, measure: Measure) -> Option<f64> {
        let column = self.all.columns.get(&measure);
        debug_assert!(column.is_some(), "{measure:?} was not asked for");
        Some(column?[self.index as usize]).filter(|figure| !figure.is_nan())
    }

    /// Whether it is known and above zero.
    pub fn has(&self, measure: Measure) -> bool {
        self.get(measure) > Some(0.0)
    }

    /// For a bar or a sentence that leaves out what is unknown.
    pub fn or_zero(&self, measure: Measure) -> f64 {
        self.get(measure).unwrap_or(0.0)
    }
}

impl<'a> Scope<'a> {
    /// Starts a question with one dimension.
    pub(crate) fn by<'q>(&'q self, split: impl Into<Split<'q>>) -> Question<'q> {
        self.ask().and(split)
    }

    /// Starts a question with none.
    pub(crate) fn ask(&self) -> Question<'_> {
        let (splits, among, pins, members, ranks, most, keeps_rest) = Default::default();
        Question { scope: self, splits, among, pins, members, ranks, most, keeps_rest }
    }

    /// Over the whole selection. Each sum is worked out once.
    pub(crate) fn total(&self, measures: &[Measure]) -> Row {
        let mut known = self.totals.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let columns = known.iter().map(|(&measure, &figure)| (measure, vec![figure])).collect();
        let columns = evaluate(self, &mut Grouper::new(self, &[], None), measures, None, columns);
        known.extend(columns.iter().map(|(&measure, column)| (measure, column[0])));
        Row { all: self.ask().answered(None, columns), group: None, index: 0 }
    }

    /// One figure of the whole selection.
    pub(crate) fn figure(&self, measure: Measure) -> Option<f64> {
        self.total(&[measure]).get(measure)
    }
}

impl<'a> Question<'a> {
    /// Divides each group by one more dimension.
    pub fn and(mut self, split: impl Into<Split<'a>>) -> Self {
        self.splits.push(split.into());
        self
    }

    /// Only some of the selected jobs, in the order of the export.
    pub fn among(self, places: &'a [JobRef]) -> Self {
        Question { among: Some(places), ..self }
    }

    /// The same for the jobs of a band, whose figures can then open their rows.
    pub fn of(self, members: &'a Members) -> Self {
        Question { among: Some(&members.places), members: Some(members), ..self }
    }

    /// Only what one row of another grouping has.
    pub fn only(self, pins: &'a [Pin]) -> Self {
        Question { pins, ..self }
    }

    fn answered(&self, keys: Option<Keys>, columns: Columns) -> Rc<Grouped> {
        let band = self.members.map(|members| (Key::Band(members.band), Value::Number(0)));
        let pins = (self.among.is_none() || band.is_some()).then(|| self.pins.iter().cloned().chain(band).collect());
        let splits = self.splits.iter().filter(|_| keys.is_some()).map(|&split| Key::of(split)).collect();
        Rc::new(Grouped {
            keys,
            columns,
            selection: self.scope.selection.clone(),
            pins,
            splits,
            basis: OnceCell::new(),
        })
    }

    /// Largest first and unknown last, by each measure in turn. Ties, and all rows without this, go by their values.
    pub fn ranked(self, measures: &[Measure]) -> Self {
        Question { ranks: measures.to_vec(), ..self }
    }

    /// Only the first groups by rank. The other measures are worked out for them alone.
    pub fn top(self, most: usize) -> Self {
        Question { most: Some(most), ..self }
    }

    /// Adds a last row for the groups beyond the top.
    pub fn with_rest(self) -> Self {
        Question { keeps_rest: true, ..self }
    }

    /// The one row of a question without dimensions.
    pub fn total(self, measures: &[Measure]) -> Row {
        let mut grouper = Grouper::new(self.scope, &[], self.among).pinned(self.pins);
        let columns = evaluate(self.scope, &mut grouper, measures, None, Map::default());
        Row { all: self.answered(None, columns), group: None, index: 0 }
    }

    /// A row for each group that has any fact of the measures or the ranks.
    pub fn rows(self, measures: &[Measure]) -> Vec<Row> {
        let (scope, mut grouper) = (self.scope, Grouper::new(self.scope, &self.splits, self.among).pinned(self.pins));
        let all: Vec<Measure> = self.ranks.iter().chain(measures).copied().collect();
        let first = if self.most.is_some() { &self.ranks } else { &all };
        let mut columns = evaluate(scope, &mut grouper, first, None, Map::default());
        let ranks: Vec<&[f64]> = self.ranks.iter().map(|measure| &columns[measure][..]).collect();
        let count = grouper.count();
        let order = ordered(count, &ranks, self.most.unwrap_or(count), &grouper.ranks());
        let mut rows: Vec<Option<u32>> = order.iter().copied().map(Some).collect();
        if self.most.is_some() {
            rows.extend((self.keeps_rest && order.len() < count).then_some(None));
            let mut places = vec![order.len() as u32; count];
            order.iter().zip(0..).for_each(|(&group, place)| places[group as usize] = place);
            let top = Top { places, rest: order.len() as u32, count: rows.len() };
            columns = evaluate(scope, &mut grouper, &all, Some(&top), Map::default());
        }
        let all = self.answered(Some(grouper.into_keys()), columns);
        let index = |group: Option<u32>, place: u32| group.filter(|_| self.most.is_none()).unwrap_or(place);
        rows.into_iter()
            .zip(0..)
            .map(|(group, place)| Row { all: all.clone(), group, index: index(group, place) })
            .collect()
    }
}

fn ordered(count: usize, ranks: &[&[f64]], most: usize, by_values: &[u32]) -> Vec<u32> {
    let key = |figure: f64| if figure.is_nan() { f64::NEG_INFINITY } else { figure };
    let compare = |&a: &u32, &b: &u32| {
        let mut by_rank = ranks.iter().map(|own| key(own[b as usize]).total_cmp(&key(own[a as usize])));
        by_rank
            .find(|order| *order != Ordering::Equal)
            .unwrap_or_else(|| by_values[a as usize].cmp(&by_values[b as usize]))
    };
    let mut groups: Vec<u32> = (0..count as u32).collect();
    if most < count {
        groups.select_nth_unstable_by(most, compare);
        groups.truncate(most);
    }
    groups.sort_unstable_by(compare);
    groups
}

/// Where each group's figures go, once the first are known.
struct Top {
    places: Vec<u32>,
    rest: u32,
    /// The rest is dropped unless its place is below this.
    count: usize,
}

/// Adds the measures, and all that they rest on, to those that are known.
fn evaluate(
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
    let base = |(measure, rule): &(Measure, Rule)| match *rule {
        Rule::Base(base) => Some(Running { measure: *measure, base, fold: Fold::new(base.statistic) }),
        Rule::Derived(..) => None,
    };
    let mut bases: Vec<Running> = rules.iter().filter_map(base).collect();
    bases.sort_by_key(|own| own.base.facts as u8);
    for own in bases.chunk_by_mut(|a, b| a.base.facts == b.base.facts) {
        fold(scope, grouper, own[0].base.facts, own, top);
    }
    let count = top.map_or(grouper.count(), |top| top.count);
    columns.extend(bases.into_iter().map(|own| (own.measure, own.fold.finish(own.base.statistic, count))));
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
    measure: Measure,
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
        for Running { base, fold, .. } in bases.iter_mut() {
            base.read(scope, pieces, &mut values);
            fold.add(count, pieces, &values);
        }
    });
}
