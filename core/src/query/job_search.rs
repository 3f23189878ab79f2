//! What the search box of the job table finds.

use super::Scope;
use crate::Dimension;
use crate::engine::bundles::has_renumbered_jobs;
use crate::import::bundle::Category;
use crate::import::cell;
use crate::model::{IdKind, Job, Name, Set, State};

/// Matches the start of a job ID, or any part of a name, whatever its case. With a bundle's key loaded, it takes aliases
/// and real names alike, whether the records are the bundle's or the site's own.
pub struct Search {
    has_name: Vec<bool>,
    has_state: Vec<bool>,
    /// The digits typed, and the task after an underscore if one was typed.
    id: Option<(u32, Option<Option<u32>>)>,
    /// What those digits, taken as a whole ID from the other side of a bundle, are here.
    translated_ids: Vec<u32>,
}

impl Search {
    pub fn new(scope: &Scope, text: &str) -> Option<Search> {
        let text = Some(text.trim().to_lowercase()).filter(|text| !text.is_empty())?;
        let contains = |name: &str| match name.is_ascii() {
            true => name.as_bytes().windows(text.len()).any(|part| part.eq_ignore_ascii_case(text.as_bytes())),
            false => name.to_lowercase().contains(&text),
        };
        let number = |digits: &str| u32::try_from(cell::digits(digits.as_bytes())?).ok();
        let id = match text.split_once(['_', '+']) {
            Some((array, "")) => number(array).map(|array| (array, Some(None))),
            Some((array, task)) => number(array).zip(number(task)).map(|(array, task)| (array, Some(Some(task)))),
            None => number(&text).map(|digits| (digits, None)),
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
        let translated_ids = match id {
            Some((digits, _)) if has_renumbered_jobs(scope.workspace) => keys.renumbered(digits).collect(),
            Some((digits, _)) => keys.restored(digits).collect(),
            None => Vec::new(),
        };
        let has_state = State::ALL.iter().map(|state| contains(state.name())).collect();
        Some(Search { has_name: scope.names().iter().map(has_name).collect(), has_state, id, translated_ids })
    }

    #[inline(always)]
    pub fn matches(&self, job: &Job) -> bool {
        let starts_with = |number: u32, digits: u32| {
            std::iter::successors(Some(number), |rest| (*rest > digits).then_some(rest / 10)).last() == Some(digits)
        };
        let is_typed = |number: u32, digits: u32| number == digits || self.translated_ids.contains(&number);
        let has_id = self.id.is_some_and(|(digits, task)| match task {
            Some(task) => is_typed(job.id_number, digits) && task.is_none_or(|task| job.id_part == task),
            None => {
                starts_with(job.id_number, digits)
                    || is_typed(job.id_number, digits)
                    || job.raw_id.get().is_some_and(|raw| is_typed(raw, digits))
            }
        });
        let names = [job.name, job.user, job.account, job.partition, job.node_list, job.gpu_model];
        let has_text_id = job.id_kind == IdKind::Text && self.has_name[job.id_part as usize];
        has_id
            || has_text_id
            || self.has_state[job.state as usize]
            || names.iter().any(|name| self.has_name[name.index()])
    }
}
