//! The fields in which a question is asked.

use crate::contract::{Action, Input, ViewOption};
use crate::query::{self, By, Condition, Measure, Query, inventory};
use crate::settings::Question;
use crate::settings::questions::{MOST_DIMENSIONS, MOST_MEASURES};
use crate::views::Builder;

/// A field left open. An empty option would mean the first question's value.
const NONE: &str = "none";

const MEASURE_LABELS: [&str; MOST_MEASURES] =
    ["Measure", "Second measure", "Third measure", "Fourth measure", "Fifth measure", "Sixth measure"];
const BY_LABELS: [&str; MOST_DIMENSIONS] = ["By", "Then by"];

/// Fills every field with a question.
pub fn asking(question: &Question, name: &str) -> Action {
    let key = |keys: &[String], index: usize| keys.get(index).cloned().unwrap_or(NONE.to_owned());
    let measures =
        (0..MOST_MEASURES).map(|index| ViewOption::ExploreMeasure(index).set(key(&question.measures, index)));
    let by = (0..MOST_DIMENSIONS).map(|index| ViewOption::ExploreBy(index).set(key(&question.by, index)));
    let texts = [ViewOption::ExploreWhere.set(&question.conditions), ViewOption::ExploreName.set(name)];
    Action::Choose(measures.chain(by).chain(texts).collect())
}

/// Shows the fields, and gives their query unless one of them is refused.
pub fn read(page: &mut Builder, first: &Question) -> Option<Query> {
    let offered = Measure::ALL.iter().map(|own| (own.key(), own.title())).collect();
    let measures = Pickers {
        option: ViewOption::ExploreMeasure,
        labels: &MEASURE_LABELS,
        offered,
        name: Measure::key,
        parse: &str::parse,
    }
    .read(page, &first.measures);
    let offered = inventory::dimensions(page.scope).into_iter().map(|own| (own.key(), own.title())).collect();
    let more = page.scope.org_dimensions();
    let parse = &|key: &str| By::parse_among(key, &more);
    let by = Pickers { option: ViewOption::ExploreBy, labels: &BY_LABELS, offered, name: By::key, parse }
        .read(page, &first.by);
    let examples = ["state=FAILED,TIMEOUT", "elapsed<1h", "gpus>=4", "job_name~train", "weekday=Sat,Sun"];
    let text = page.input(ViewOption::ExploreWhere, "Conditions", "", Input::Text(examples.map(str::to_owned).into()));
    let conditions = Condition::parse_among(&text, &more)
        .map_err(|error| page.refuse(ViewOption::ExploreWhere, format!("Conditions: {error}.")))
        .ok();

    let mut query = Query::new(&measures?, &by?);
    if query.measures.is_empty() {
        page.refuse(ViewOption::ExploreMeasure(0), "Measure: choose at least one.".to_owned());
        return None;
    }
    if let Err(error) = query.check() {
        page.refuse(ViewOption::ExploreBy(0), format!("{}: {error}.", BY_LABELS[0]));
        return None;
    }
    query.conditions = conditions?;
    query.resolve_aliases(page.scope.workspace);
    // The filter bar may hold a condition that the measures cannot be cut by, too.
    let mut whole = query.clone();
    whole.conditions.extend_from_slice(page.scope.added_conditions());
    let checked = whole.check().map_err(|error| page.refuse(ViewOption::ExploreWhere, format!("Conditions: {error}.")));
    checked.ok().map(|()| query)
}

/// A row of lists from which several things of one kind are chosen.
struct Pickers<'a, T> {
    option: fn(usize) -> ViewOption,
    labels: &'static [&'static str],
    /// Keys with their titles.
    offered: Vec<(&'static str, &'static str)>,
    name: fn(T) -> &'static str,
    parse: &'a dyn Fn(&str) -> Result<T, query::Error>,
}

impl<T: Copy + PartialEq> Pickers<'_, T> {
    /// Shows those in use and one more.
    fn read(&self, page: &mut Builder, first: &[String]) -> Option<Vec<T>> {
        let given = |index: usize| page.option((self.option)(index)).or(first.get(index).map(String::as_str));
        let keys: Vec<&str> = (0..self.labels.len()).map(|index| given(index).unwrap_or(NONE)).collect();
        let shown = keys.iter().rposition(|key| *key != NONE).map_or(1, |last| last + 2);
        let (mut chosen, mut is_refused) = (Vec::new(), false);
        for (index, (&key, label)) in keys.iter().zip(self.labels).enumerate().take(shown) {
            let read = (key != NONE).then(|| (self.parse)(key));
            let key = if let Some(Ok(own)) = read { (self.name)(own) } else { key };
            // A saved question may name what this data lacks.
            let unlisted = (key != NONE && self.offered.iter().all(|own| own.0 != key)).then_some((key, key));
            let listed = [(NONE, "(none)")].into_iter().chain(self.offered.iter().copied()).chain(unlisted);
            let listed = listed.map(|(key, title)| (key.to_owned(), title.to_owned())).collect();
            page.field((self.option)(index), label, key, Input::Select(listed));
            let why = match read {
                Some(Ok(own)) if chosen.contains(&own) => "this is chosen twice".to_owned(),
                Some(Err(error)) => error.to_string(),
                read => {
                    chosen.extend(read.and_then(Result::ok));
                    continue;
                }
            };
            page.refuse((self.option)(index), format!("{label}: {why}."));
            is_refused = true;
        }
        (!is_refused).then_some(chosen)
    }
}
