//! Which jobs a typed text means.

use super::Scope;
use crate::Dimension;
use crate::engine::bundles::has_renumbered_jobs;
use crate::import::bundle::Category;
use crate::import::cell;
use crate::model::{IdKind, Job, Name, Set, State, hostlist};
use crate::sorting::Order;

/// One job ID, as typed or as it is on the other side of a bundle.
#[derive(Clone, Copy)]
struct Id {
    number: u32,
    task: Option<u32>,
    /// Whether it ends with its number, and so may also be a JobIDRaw.
    is_plain: bool,
    /// Which of the typed words it is.
    word: usize,
}

impl Id {
    /// `12`, `12_`, `12_3`, `12+0`, `12_[3-9]`, or any of those with a step such as `.batch`.
    fn parse((word, text): (usize, &str)) -> Option<Id> {
        let digits = |digits: &str| u32::try_from(cell::digits(digits.as_bytes())?).ok();
        let job = text.split_once('.').map_or(text, |(job, _)| job);
        let Some((array, task)) = job.split_once(['_', '+']) else {
            return Some(Id { number: digits(job)?, task: None, is_plain: true, word });
        };
        let task = if task.is_empty() || task.starts_with(['[', '*']) { None } else { Some(digits(task)?) };
        Some(Id { number: digits(array)?, task, is_plain: false, word })
    }
}

/// Matches the start of a job ID, a step's ID, a list of IDs, a node within a host list, or any part of a name, whatever
/// its case. With a bundle's key loaded, it takes aliases and real names alike, whether the records are the bundle's or
/// the site's own.
pub struct Search {
    has_name: Vec<bool>,
    has_state: Vec<bool>,
    words: Vec<String>,
    /// By number.
    ids: Vec<Id>,
    /// Digits that stand alone may be only the start of an ID.
    start: Option<u32>,
}

/// The nodes that a name or a host list means.
pub(super) fn named_nodes(scope: &Scope, text: &str) -> Set<u32> {
    let hosts: Set<String> = hostlist::expand(text).iter().flatten().map(|host| hostlist::short_name(host)).collect();
    let nodes = scope.workspace.nodes();
    (1..nodes.count() as u32).filter(|&node| hosts.contains(&hostlist::short_name(nodes.name(node)))).collect()
}

fn ids(scope: &Scope, words: &[String]) -> Vec<Id> {
    let typed: Option<Vec<Id>> = words.iter().map(String::as_str).enumerate().map(Id::parse).collect();
    let (keys, is_renumbered) = (scope.workspace.keyring(), has_renumbered_jobs(scope.workspace));
    let mut ids = Vec::new();
    for id in typed.into_iter().flatten() {
        let others: Vec<u32> =
            if is_renumbered { keys.renumbered(id.number).collect() } else { keys.restored(id.number).collect() };
        ids.extend(others.into_iter().chain([id.number]).map(|number| Id { number, ..id }));
    }
    ids.order_by_key(|id| id.number);
    ids
}

impl Search {
    pub fn new(scope: &Scope, text: &str) -> Option<Search> {
        let text = Some(text.trim().to_lowercase()).filter(|text| !text.is_empty())?;
        let contains = |name: &str| match name.is_ascii() {
            true => name.as_bytes().windows(text.len()).any(|part| part.eq_ignore_ascii_case(text.as_bytes())),
            false => name.to_lowercase().contains(&text),
        };
        let keys = scope.workspace.keyring();
        // Whole, as the alias of u1 does not mean u10.
        let originals: Set<&str> = keys.pairs().filter(|pair| contains(pair.0)).map(|pair| pair.1).collect();
        let host = keys.original(&text).filter(|_| Category::of_alias(&text) == Some(Category::Node));
        let is_by_alias = |place: Name, name: &str| {
            contains(scope.workspace.written_names().text(place))
                || originals.contains(name)
                || host.is_some_and(|host| Dimension::Node.is_meant(host, name))
        };
        let has_name = |(place, name): (Name, &str)| contains(name) || !keys.is_empty() && is_by_alias(place, name);
        let mut has_name: Vec<bool> = scope.names().iter().map(has_name).collect();
        let mut in_brackets = false;
        let is_separator = |letter: char| {
            in_brackets = letter == '[' || in_brackets && letter != ']';
            !in_brackets && (letter == ',' || letter == ';' || letter.is_whitespace())
        };
        let words: Vec<String> = text.split(is_separator).filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let ids = ids(scope, &words);
        // Expanding every host list takes time, which an ID need not wait for.
        if ids.is_empty() || text.split('.').count() == 4 {
            let named = named_nodes(scope, &text);
            for &list in scope.facets().job_names[Dimension::Node as usize].iter().filter(|_| !named.is_empty()) {
                has_name[list.index()] |= scope.workspace.nodes().of(list).iter().any(|node| named.contains(node));
            }
        }
        let has_state = State::ALL.iter().map(|state| contains(state.name())).collect();
        let start = cell::digits(text.as_bytes()).and_then(|digits| u32::try_from(digits).ok());
        Some(Search { has_name, has_state, words, ids, start })
    }

    #[inline(always)]
    fn numbered(&self, number: u32) -> impl Iterator<Item = &Id> {
        self.ids[self.ids.partition_point(|id| id.number < number)..].iter().take_while(move |id| id.number == number)
    }

    /// The typed IDs that are a job's.
    #[inline(always)]
    fn ids_of(&self, job: &Job) -> impl Iterator<Item = &Id> {
        let part = job.id_part;
        let own = self.numbered(job.id_number).filter(move |id| id.task.is_none_or(|task| task == part));
        own.chain(job.raw_id.get().into_iter().flat_map(|raw| self.numbered(raw).filter(|id| id.is_plain)))
    }

    /// Whether a whole typed ID is the job's.
    #[inline(always)]
    pub fn is_exact(&self, job: &Job) -> bool {
        !self.ids.is_empty() && self.ids_of(job).next().is_some()
    }

    /// Whether a job's number was typed without a task.
    pub fn names_array(&self, job: &Job) -> bool {
        self.numbered(job.id_number).any(|id| id.task.is_none())
    }

    /// Those of a list of IDs that none of these jobs has.
    pub fn absent_ids(&self, jobs: impl Iterator<Item = Job>) -> Vec<String> {
        let mut is_absent = vec![self.words.len() > 1 && !self.ids.is_empty(); self.words.len()];
        jobs.for_each(|job| self.ids_of(&job).for_each(|id| is_absent[id.word] = false));
        self.words.iter().zip(is_absent).filter(|(_, is_absent)| *is_absent).map(|(word, _)| word.clone()).collect()
    }

    #[inline(always)]
    pub fn matches(&self, job: &Job) -> bool {
        let starts_with = |number: u32, digits: u32| {
            std::iter::successors(Some(number), |rest| (*rest > digits).then_some(rest / 10)).last() == Some(digits)
        };
        let names = [job.name, job.user, job.account, job.partition, job.node_list, job.gpu_model];
        let has_text_id = job.id_kind == IdKind::Text && self.has_name[job.id_part as usize];
        self.start.is_some_and(|digits| starts_with(job.id_number, digits))
            || self.is_exact(job)
            || has_text_id
            || self.has_state[job.state as usize]
            || names.iter().any(|name| self.has_name[name.index()])
    }
}
