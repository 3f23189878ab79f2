//! Measures by dimensions over a scope: the only group-and-sum.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use super::band::Members;
use super::coder::Split;
use super::evaluate::{Columns, Top, evaluate};
use super::grouper::{Grouper, Keys};
use super::origin::{Basis, written};
use super::selection::Selection;
use super::{Band, Key, Measure, Pin, Scope, Value};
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
    /// Whether every measure is worked out for every group, however few are kept.
    counts_all: bool,
    /// The only jobs that add anything.
    contributors: Option<Band>,
}

/// More groups than this are not worth their memory, and a selection keeps only its latest groupings.
const MOST_KEPT_GROUPS: usize = 20_000;
const MOST_KEPT_GROUPINGS: usize = 16;

/// What a question comes to.
#[derive(Default)]
pub(super) struct Figures {
    keys: Option<Keys>,
    columns: Columns,
    /// The group of each row. The rest is the one after the last of the keys.
    order: Vec<u32>,
    rest: Option<u32>,
    /// With those that have no row.
    group_count: usize,
}

struct Grouped {
    figures: Arc<Figures>,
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
    /// Into the keys and the columns.
    group: u32,
}

impl Row {
    /// Its value in the first dimension.
    pub fn value(&self) -> &Value {
        self.value_in(0)
    }

    /// Blank for a total and for the rest.
    pub fn value_in(&self, split: usize) -> &Value {
        let keys = self.all.figures.keys.as_ref().filter(|keys| split < keys.dimensions() && !self.is_rest());
        keys.map_or(&Value::Blank, |keys| keys.value(self.group, split))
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
        let (all, pins) = (&self.all, self.all.pins.as_ref()?);
        if self.is_rest() {
            let keys = all.figures.keys.as_ref()?;
            let pin = |group, split: usize| Some((all.splits[split]?, keys.value(group, split).clone()));
            let shown = (0..self.group).map(|group| (0..all.splits.len()).map(|split| pin(group, split)).collect());
            let rest = (all.splits[0]?, Value::Except(shown.collect::<Option<_>>()?));
            return Some(all.selection.origin(&[&pins[..], &[rest]].concat()));
        }
        let basis = all.basis.get_or_init(|| {
            let keys = pins.iter().map(|(key, _)| Some(*key)).chain(all.splits.iter().copied());
            Some(written(&Basis::of(&all.selection, keys.collect::<Option<_>>()?)).into())
        });
        let values = pins.iter().map(|(_, value)| value).chain((0..all.splits.len()).map(|split| self.value_in(split)));
        Some(Origin { basis: basis.clone()?, values: values.map(written).collect() })
    }

    /// How many groups its question found, with those beyond the first.
    pub fn group_count(&self) -> usize {
        self.all.figures.group_count
    }

    /// Whether it stands for all groups beyond the top.
    pub fn is_rest(&self) -> bool {
        self.all.figures.rest == Some(self.group)
    }

    /// `None` if it is unknown.
    pub fn get(&self, measure: Measure) -> Option<f64> {
        let column = self.all.figures.columns.get(&measure);
        debug_assert!(column.is_some(), "{measure:?} was not asked for");
        Some(column?[self.group as usize]).filter(|figure| !figure.is_nan())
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
        let (splits, among, pins, members, ranks, most, keeps_rest, counts_all, contributors) = Default::default();
        Question { scope: self, splits, among, pins, members, ranks, most, keeps_rest, counts_all, contributors }
    }

    /// Over the whole selection. Each sum is worked out once.
    pub(crate) fn total(&self, measures: &[Measure]) -> Row {
        let mut known = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        let columns = known.iter().map(|(&measure, &figure)| (measure, vec![figure])).collect();
        let columns = evaluate(self, &mut Grouper::new(self, &[], None), measures, None, columns);
        known.extend(columns.iter().map(|(&measure, column)| (measure, column[0])));
        self.ask().only_row(columns)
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

    /// Only some of the selected jobs.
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

    /// Spares reading the jobs outside a band, which must add nothing to any measure. Groups without one get no row.
    pub fn resting_on(self, band: Band) -> Self {
        Question { contributors: Some(band), ..self }
    }

    fn only_row(&self, columns: Columns) -> Row {
        Row { all: self.answered(Arc::new(Figures { columns, ..Figures::default() })), group: 0 }
    }

    fn answered(&self, figures: Arc<Figures>) -> Rc<Grouped> {
        let band = self.members.map(|members| (Key::Band(members.band), Value::Number(0)));
        let pins = (self.among.is_none() || band.is_some()).then(|| self.pins.iter().cloned().chain(band).collect());
        let splits = self.splits.iter().filter(|_| figures.keys.is_some()).map(|&split| Key::of(split)).collect();
        Rc::new(Grouped { figures, selection: self.scope.selection.clone(), pins, splits, basis: OnceCell::new() })
    }

    /// Largest first and unknown last, by each measure in turn. Ties, and all rows without this, go by their values.
    pub fn ranked(self, measures: &[Measure]) -> Self {
        Question { ranks: measures.to_vec(), ..self }
    }

    /// Only the first groups by rank. The other measures are worked out for them alone.
    pub fn top(self, most: usize) -> Self {
        Question { most: Some(most), ..self }
    }

    /// Like [`Question::top`], but groups that have no fact of the ranks count too. See [`Row::group_count`].
    pub fn first(self, most: usize) -> Self {
        Question { most: Some(most), counts_all: true, ..self }
    }

    /// Adds a last row for the groups beyond the top.
    pub fn with_rest(self) -> Self {
        Question { keeps_rest: true, ..self }
    }

    /// The one row of a question without dimensions.
    pub fn total(self, measures: &[Measure]) -> Row {
        if self.among.is_none() && self.pins.is_empty() {
            return self.scope.total(measures);
        }
        let mut grouper = Grouper::new(self.scope, &[], self.among).pinned(self.pins);
        let columns = evaluate(self.scope, &mut grouper, measures, None, Map::default());
        self.only_row(columns)
    }

    /// A row for each group that has any fact of the measures or the ranks.
    pub fn rows(self, measures: &[Measure]) -> Vec<Row> {
        let kept = || self.scope.groupings.lock().unwrap_or_else(PoisonError::into_inner);
        let wording = self.wording(measures);
        let known = kept().extract_if(.., |(own, _)| Some(&*own) == wording.as_ref()).next();
        let figures = known.map_or_else(|| Arc::new(self.work_out(measures)), |(_, figures)| figures);
        if let Some(wording) = wording.filter(|_| figures.order.len() <= MOST_KEPT_GROUPS) {
            let mut kept = kept();
            kept.insert(0, (wording, figures.clone()));
            kept.truncate(MOST_KEPT_GROUPINGS);
        }
        let all = self.answered(figures);
        all.figures.order.iter().map(|&group| Row { all: all.clone(), group }).collect()
    }

    /// All that decides its figures within one selection, unless some of that cannot be written down.
    fn wording(&self, measures: &[Measure]) -> Option<String> {
        let Question { scope: _, members: _, splits, among, pins, ranks, most, keeps_rest, counts_all, contributors } =
            self;
        let split = |split: &Split| match *split {
            Split::Buckets(buckets) => Some(written(&Vec::from_iter(buckets.periods()))),
            split => Key::of(split).map(|key| written(&key)),
        };
        let splits: Vec<String> = splits.iter().map(split).collect::<Option<_>>().filter(|_| among.is_none())?;
        Some(written(&(splits, pins, measures, ranks, most, keeps_rest, counts_all, contributors)))
    }

    fn work_out(&self, measures: &[Measure]) -> Figures {
        let scope = self.scope;
        let contributors = self.contributors.filter(|_| self.among.is_none()).map(|band| scope.members(band).places);
        let mut grouper = Grouper::new(scope, &self.splits, self.among.or(contributors.as_deref())).pinned(self.pins);
        let all: Vec<Measure> = self.ranks.iter().chain(measures).copied().collect();
        let mut figures_of = |measures| evaluate(scope, &mut grouper, measures, None, Map::default());
        let mut columns = match (self.most.filter(|_| !self.counts_all), &self.ranks[..]) {
            (None, _) => figures_of(&all),
            (Some(most), [first, _, ..]) => Some(figures_of(&self.ranks[..1]))
                .filter(|columns| settles(&columns[first], most))
                .unwrap_or_else(|| figures_of(&self.ranks)),
            (Some(_), ranks) => figures_of(ranks),
        };
        let ranks: Vec<&[f64]> = self.ranks.iter().map_while(|measure| Some(&columns.get(measure)?[..])).collect();
        let count = grouper.count();
        let order = ordered(count, &ranks, self.most.unwrap_or(count), &grouper.ranks());
        if self.most.is_none() {
            return Figures { keys: Some(grouper.into_keys()), columns, order, rest: None, group_count: count };
        }
        let rest = (self.keeps_rest && order.len() < count).then_some(order.len() as u32);
        let mut places = vec![order.len() as u32; count];
        order.iter().zip(0..).for_each(|(&group, place)| places[group as usize] = place);
        let top = Top { places, rest: order.len() as u32, count: order.len() + usize::from(rest.is_some()) };
        // What ranked the groups is known of each, but not of several together.
        columns.retain(|_, _| rest.is_none());
        columns.values_mut().for_each(|column| *column = order.iter().map(|&group| column[group as usize]).collect());
        let columns = evaluate(scope, &mut grouper, &all, Some(&top), columns);
        Figures {
            keys: Some(grouper.into_keys().only(&order)),
            columns,
            order: (0..top.count as u32).collect(),
            rest,
            group_count: count,
        }
    }
}

/// Whether one measure leaves no tie among the first groups, or between them and the others.
fn settles(figures: &[f64], most: usize) -> bool {
    let mut largest: Vec<f64> = figures.iter().copied().filter(|&figure| figure > 0.0).collect();
    largest.sort_unstable_by(|a, b| b.total_cmp(a));
    largest.get(..=most).is_some_and(|first| first.windows(2).all(|pair| pair[0] > pair[1]))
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
