//! Queries as people type them.

use std::fmt;

use super::dimension::{BANDS, EVIDENCE, JOB, POD, Source, WEEKDAYS};
use super::{AMBIGUOUS, By, Comparison, Condition, JobColumn, Measure, Query, Value};
use crate::Workspace;
use crate::contract::Unit;
use crate::engine::ledger::Class;
use crate::engine::waits::Cause;
use crate::format::{printable, shorten};
use crate::model::State;
use crate::time::{Period, Zone};

/// Why a query cannot be answered, and what would do instead.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(pub(super) String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

pub(super) fn shown(text: &str) -> String {
    format!("“{}”", shorten(&printable(text), 60))
}

/// As keys are spelt: lower case, with underscores.
fn normal(text: &str) -> String {
    shorten(text.trim(), 200).to_lowercase().replace(['-', ' '], "_")
}

/// The item with this key, or an error that names the nearest.
pub(super) fn find<T: Copy>(text: &str, noun: &str, all: &[T], key: impl Fn(T) -> &'static str) -> Result<T, Error> {
    let given = normal(text);
    let likeness = |own: &T| {
        let key = normal(key(*own));
        strsim::jaro_winkler(&given, &key) + if given.len() > 2 && key.contains(&given) { 0.5 } else { 0.0 }
    };
    if let Some(same) = all.iter().find(|own| normal(key(**own)) == given) {
        return Ok(*same);
    }
    let nearest = all.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).map_or("", |own| key(*own));
    Err(Error(format!("{} is not {noun}; the nearest is {nearest}", shown(text))))
}

impl std::str::FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Measure, Error> {
        find(text, "a measure", Measure::ALL, Measure::key)
    }
}

impl std::str::FromStr for By {
    type Err = Error;

    fn from_str(text: &str) -> Result<By, Error> {
        By::parse_among(text, &[])
    }
}

impl By {
    /// One of [`By::ALL`] or of some more, such as [`Scope::org_dimensions`](crate::Scope::org_dimensions).
    pub fn parse_among(text: &str, more: &[By]) -> Result<By, Error> {
        find(text, "a dimension", &[By::ALL, more].concat(), By::key)
            .map_err(|error| error.or_of_organization(text, more))
    }
}

impl Error {
    /// No spelling would help someone who asks for a group without having loaded any.
    fn or_of_organization(self, key: &str, loaded: &[By]) -> Error {
        let is_lacking =
            crate::import::organization::is_usual_column(key) && !loaded.iter().any(|by| matches!(by, By::Org(_)));
        if is_lacking {
            Error(format!("{}, unless an organization file (--org) has such a column", self.0))
        } else {
            self
        }
    }
}

/// Whether a condition can be about something of this name without an organization file.
pub(super) fn is_key(text: &str) -> bool {
    Subject::all(&[]).iter().any(|subject| subject.key() == text)
}

/// What a condition can be about.
#[derive(Clone, Copy)]
enum Subject {
    By(By),
    Figure(JobColumn, &'static str),
}

impl Subject {
    fn key(self) -> &'static str {
        match self {
            Subject::By(by) => by.key(),
            Subject::Figure(_, key) => key,
        }
    }

    /// A figure goes by its column's key, and by that without its unit.
    fn all(more: &[By]) -> Vec<Subject> {
        let figures = JobColumn::ALL
            .iter()
            .filter(|column| column.unit().is_numeric())
            .flat_map(|&column| [short_key(column), column.key()].map(|key| Subject::Figure(column, key)));
        By::ALL.iter().chain(more).copied().map(Subject::By).chain(figures).collect()
    }
}

fn short_key(column: JobColumn) -> &'static str {
    column.key().trim_end_matches("_seconds").trim_end_matches("_mib")
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Compare(Comparison),
    Contains,
}

const OPERATORS: [(&str, Operator); 8] = [
    ("!=", Operator::Compare(Comparison::Unequal)),
    ("<=", Operator::Compare(Comparison::AtMost)),
    (">=", Operator::Compare(Comparison::AtLeast)),
    ("=", Operator::Compare(Comparison::Equal)),
    ("==", Operator::Compare(Comparison::Equal)),
    ("<", Operator::Compare(Comparison::Below)),
    (">", Operator::Compare(Comparison::Above)),
    ("~", Operator::Contains),
];
const SIGNS: [char; 5] = ['=', '!', '<', '>', '~'];

impl Condition {
    /// Terms between spaces, such as `state=FAILED,TIMEOUT elapsed<1h job_name~"my run"`.
    pub fn parse(text: &str) -> Result<Vec<Condition>, Error> {
        Condition::parse_among(text, &[])
    }

    /// The same with more dimensions, such as [`Scope::org_dimensions`](crate::Scope::org_dimensions).
    pub fn parse_among(text: &str, more: &[By]) -> Result<Vec<Condition>, Error> {
        let words =
            shlex::split(text).ok_or_else(|| Error(format!("{} has a quote that is not closed", shown(text))))?;
        let mut terms: Vec<String> = Vec::new();
        for word in words {
            // People put spaces around a sign and after a comma.
            let goes_on = |last: &&mut String| {
                word.starts_with(SIGNS)
                    || word.starts_with(',')
                    || (last.ends_with(SIGNS) || last.ends_with(',')) && !word.contains(SIGNS)
            };
            match terms.last_mut().filter(goes_on) {
                Some(last) => last.push_str(&word),
                None if word.eq_ignore_ascii_case("and") => {}
                None => terms.push(word),
            }
        }
        terms.iter().map(|term| Condition::of_term(term, more)).collect()
    }

    fn of_term(term: &str, more: &[By]) -> Result<Condition, Error> {
        let malformed = || {
            Error(format!(
                "{} is not a condition; write key=a,b, key!=a, key~text or key<number, and put quotes around a value with spaces",
                shown(term)
            ))
        };
        let (key, rest) = term.split_at(term.find(SIGNS).ok_or_else(malformed)?);
        let fitting = OPERATORS.iter().filter(|(sign, _)| rest.starts_with(sign));
        let &(sign, operator) = fitting.max_by_key(|(sign, _)| sign.len()).ok_or_else(malformed)?;
        let text = rest[sign.len()..].trim();
        let values = |by: By| items(text).iter().map(|value| spelled(by, value.trim())).collect::<Result<Vec<_>, _>>();
        let subject = find(key, "a dimension or a figure of a job", &Subject::all(more), Subject::key)
            .map_err(|error| error.or_of_organization(key, more))?;
        Ok(match (subject, operator) {
            (Subject::By(by), Operator::Contains) => Condition::Contains(by, text.to_owned()),
            (Subject::By(by), Operator::Compare(Comparison::Equal)) => Condition::AnyOf(by, values(by)?),
            (Subject::By(by), Operator::Compare(Comparison::Unequal)) => Condition::NoneOf(by, values(by)?),
            (Subject::By(By::Duration), Operator::Compare(comparison)) => {
                Condition::Figure(JobColumn::Elapsed, comparison, quantity(text, Unit::Seconds)?)
            }
            (Subject::By(by), Operator::Compare(comparison)) => Condition::Ranks(by, comparison, rank(by, text)?),
            (Subject::Figure(column, _), Operator::Compare(comparison)) => {
                Condition::Figure(column, comparison, quantity(text, column.unit())?)
            }
            (Subject::Figure(_, key), Operator::Contains) => {
                return Err(Error(format!("{key} is a number, so ~ has no meaning; the nearest is {key}=")));
            }
        })
    }
}

/// The values between commas. `\,` is a comma within one, and backslashes before a comma are doubled.
fn items(list: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let (before, last) = list.split_at(list.rfind(',').map_or(0, |comma| comma + 1));
    for part in before.split_terminator(',') {
        let backslashes = part.len() - part.trim_end_matches('\\').len();
        item += &part[..part.len() - backslashes.div_ceil(2)];
        if backslashes % 2 == 1 { item.push(',') } else { items.push(std::mem::take(&mut item)) }
    }
    items.push(item + last);
    items
}

/// What [`items`] reads back.
fn list(values: &[String]) -> String {
    let mut text = String::new();
    let comma = |text: &mut String, mark: &str| {
        *text += &"\\".repeat(text.len() - text.trim_end_matches('\\').len());
        *text += mark;
    };
    for (index, value) in values.iter().enumerate() {
        if index > 0 {
            comma(&mut text, ",");
        }
        value.chars().for_each(|c| if c == ',' { comma(&mut text, "\\,") } else { text.push(c) });
    }
    text
}

impl Query {
    /// Puts real names in place of the aliases that its conditions give, where a bundle's key is loaded.
    pub fn resolve_aliases(&mut self, workspace: &Workspace) {
        for condition in &mut self.conditions {
            if let Condition::AnyOf(_, values) | Condition::NoneOf(_, values) = condition {
                values.iter_mut().for_each(|value| *value = workspace.real_name(value));
            }
        }
    }
}

/// Every value of a dimension that has only a few.
fn choices(by: By) -> Vec<&'static str> {
    match by {
        By::Class => Class::ALL.map(Class::key).into(),
        By::Evidence => EVIDENCE.into(),
        By::WaitCause => Cause::listed().map(Cause::key).collect(),
        By::Duration => BANDS.map(|band| band.label).into(),
        By::Weekday => WEEKDAYS.into(),
        By::Interactive => vec!["yes", "no"],
        By::Holder => vec![JOB, POD],
        By::State => State::ALL[1..].iter().map(|state| state.name()).collect(),
        _ => Vec::new(),
    }
}

/// A value as the answer would spell it. One that the dimension cannot have is an error, and not an empty answer.
fn spelled(by: By, text: &str) -> Result<String, Error> {
    let (all, noun) = (choices(by), format!("a value of {}", by.key()));
    let text = match by {
        _ if text.is_empty() || text == AMBIGUOUS => return Ok(text.to_owned()),
        By::Day | By::Week | By::Month | By::Quarter => return Ok(date(by, text)?.1),
        By::Year | By::HourOfDay | By::Gpus => return Ok(rank(by, text)?.to_string()),
        _ if all.is_empty() => return Ok(text.to_owned()),
        By::State => State::parse(text.to_uppercase().as_bytes()).map_or(text, |state| state.name()),
        By::Interactive => crate::settings::switch(text).map_or(text, |is_so| if is_so { "yes" } else { "no" }),
        By::Weekday if text.to_lowercase().ends_with("day") => text.get(..3).unwrap_or(text),
        _ => text,
    };
    find(text, &noun, &all, |own| own).map(str::to_owned)
}

/// The rank and the label of a day, week, month or quarter.
fn date(by: By, text: &str) -> Result<(i64, String), Error> {
    let (zone, Source::Time(_, of_start)) = (Zone::default(), by.source()) else { return Err(Error(String::new())) };
    let value = |period: Period| match of_start(&zone, period.from) {
        Value::Ranked(rank, label) if Period::named(&label, &zone) == Some(period) => Some((rank, label)),
        _ => None,
    };
    let example = by.definition().rsplit(' ').next().unwrap_or_default().trim_end_matches('.');
    Period::named(text, &zone)
        .and_then(value)
        .ok_or_else(|| Error(format!("{} is not a {}; write it as in {example}", shown(text), by.key())))
}

fn rank(by: By, text: &str) -> Result<f64, Error> {
    match by {
        By::Day | By::Week | By::Month | By::Quarter => Ok(date(by, text)?.0 as f64),
        By::Year | By::HourOfDay | By::Gpus => quantity(text, Unit::Count),
        By::Weekday => spelled(by, text).map(|day| WEEKDAYS.iter().take_while(|own| **own != day).count() as f64),
        _ => {
            Err(Error(format!("{0} has no order, so < and > have no meaning; the nearest are {0}= and {0}~", by.key())))
        }
    }
}

/// A number in a unit: `90m`, `1h30m` or `1-00:00:00` of time, `20%` or `0.2` of a ratio, `4G` of memory.
pub(super) fn quantity(text: &str, unit: Unit) -> Result<f64, Error> {
    use crate::import::cell;
    let plain = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    let (number, example) = match unit {
        Unit::Seconds => {
            let spoken = || {
                text.to_lowercase()
                    .parse::<jiff::Span>()
                    .ok()?
                    .total(jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours())
                    .ok()
            };
            let in_days = || Some(plain(text.strip_suffix('d')?)? * 86_400.0);
            (
                plain(text).or_else(|| cell::duration(text.as_bytes())).or_else(spoken).or_else(in_days),
                "a duration; write 90s, 30m, 1h, 2d or 01:30:00",
            )
        }
        Unit::Ratio => (
            text.strip_suffix('%').map_or(plain(text), |percent| Some(plain(percent)? / 100.0)),
            "a ratio; write 0.2 or 20%",
        ),
        Unit::Mib => (cell::size_mib(text.to_uppercase().as_bytes(), 1.0), "a size; write 512M or 4G"),
        _ => (plain(text), "a number"),
    };
    number.ok_or_else(|| Error(format!("{} is not {example}", shown(text))))
}

impl fmt::Display for Condition {
    /// As [`Condition::parse`] reads it.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = |own: Comparison| {
            OPERATORS.iter().find(|(_, other)| *other == Operator::Compare(own)).map_or("", |(sign, _)| sign)
        };
        let (key, sign, value) = match self {
            Condition::AnyOf(by, values) => (by.key(), "=", list(values)),
            Condition::NoneOf(by, values) => (by.key(), "!=", list(values)),
            Condition::Contains(by, text) => (by.key(), "~", text.clone()),
            Condition::Ranks(by, comparison, rank) => (by.key(), sign(*comparison), label_of_rank(*by, *rank)),
            Condition::Figure(column, comparison, bound) => (column.key(), sign(*comparison), bound.to_string()),
        };
        let needs_quotes = value.is_empty() || value.contains(|c: char| c.is_whitespace() || "\"'\\#".contains(c));
        write!(
            out,
            "{key}{sign}{}",
            if needs_quotes { format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")) } else { value }
        )
    }
}

fn label_of_rank(by: By, rank: f64) -> String {
    match (by, by.source()) {
        (By::Weekday, _) => WEEKDAYS.get(rank as usize).copied().unwrap_or_default().to_owned(),
        (_, Source::Time(_, of_start)) if let Value::Ranked(_, label) = of_start(&Zone::default(), rank as i64) => {
            label
        }
        _ => rank.to_string(),
    }
}
