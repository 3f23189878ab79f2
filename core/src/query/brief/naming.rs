//! Keeps individuals out of the brief, also where a group or an account is called after one.

use crate::contract::Dimension;
use crate::model::Set;
use crate::query::{By, Scope, Value};

/// Words that mark a column of the organization as one of people.
const OF_PEOPLE: &str = "pi investigator manager supervisor advisor adviser sponsor owner lead leader head contact \
                         professor person name surname firstname lastname email mail phone";
/// A shorter user name would be found among the words of any name.
const SHORTEST_NAME: usize = 3;

pub struct Naming<'a> {
    scope: Scope<'a>,
    /// The names of all users and people, in lower case; `None` if they may be shown.
    people: Option<Set<String>>,
}

impl By {
    /// Whether its values name individuals.
    pub(crate) fn is_of_individuals(self) -> bool {
        let is_of_people = |word: &str| OF_PEOPLE.split_whitespace().any(|own| own == word);
        match self {
            // A `group_name` is no person's.
            By::Org(column) => match column.key().strip_suffix("_name") {
                Some(stem) if crate::import::organization::is_usual_column(stem) => is_of_people(stem),
                _ => column.key().split('_').any(is_of_people),
            },
            _ => matches!(self, By::User | By::Owner | By::Workload | By::Pod | By::Container),
        }
    }
}

impl<'a> Naming<'a> {
    pub fn new(scope: &Scope<'a>, shows_individuals: bool) -> Naming<'a> {
        let people = || {
            let users = scope.facets().choices[Dimension::User as usize].iter();
            let members = scope.workspace.organization.members.iter();
            let listed = members.filter(|own| own.kind.dimension() == Dimension::User);
            users.chain(listed.flat_map(|own| [&own.holder, &own.name])).map(|name| name.to_lowercase()).collect()
        };
        Naming { scope: scope.clone(), people: (!shows_individuals).then(people) }
    }

    pub fn shows_individuals(&self) -> bool {
        self.people.is_none()
    }

    /// Whether a text has a user's name as a word, as `pi_ada` has.
    pub fn hides(&self, text: &str) -> bool {
        let (Some(people), text) = (&self.people, text.to_lowercase()) else { return false };
        let is_edge = |at: usize| at == text.len() || !text[at..].starts_with(char::is_alphanumeric);
        let edges: Vec<usize> = (0..=text.len()).filter(|&at| text.is_char_boundary(at) && is_edge(at)).collect();
        let starts = edges.iter().filter_map(|&at| Some(at + text[at..].chars().next()?.len_utf8())).chain([0]);
        let is_name = |from: usize, to: usize| to >= from + SHORTEST_NAME && people.contains(&text[from..to]);
        !text.is_empty() && people.contains(&text)
            || starts.into_iter().any(|from| edges.iter().any(|&to| is_name(from, to)))
    }

    /// `None` if it is withheld. What an office calls a group is that group's name, unless it is just a person's.
    pub fn name(&self, value: &Value) -> Option<String> {
        let name = self.scope.full_name(value).filter(|_| self.shows_individuals());
        let name = name.map_or_else(|| value.name(&self.scope), str::to_owned);
        let is_hidden = match value {
            Value::Term(..) => self.hides(&name),
            _ => self.people.as_ref().is_some_and(|people| people.contains(&name.to_lowercase())),
        };
        (!is_hidden).then_some(name)
    }
}
