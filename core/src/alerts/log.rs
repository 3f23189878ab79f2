//! The contact log, as a file and as changes to a [`Workspace`](crate::Workspace).
//!
//! A log is loaded like any other file.

use super::Outcome;
use super::people::{self, people};
use crate::Scope;
use crate::settings::alerts::Audience;
use crate::settings::{Change, Settings, contacts};

/// The whole log, in its JSON format.
pub fn write(settings: &Settings) -> String {
    contacts::write(&settings.contacts)
}

/// Adds everybody who gets a message now, dated at the end of the window.
pub fn recording(scope: &Scope) -> Result<Change, String> {
    let outcomes = Outcome::all(scope);
    people::recording(scope, people(scope, &outcomes).iter().filter(|person| person.gets_a_message()))
}

/// A warning, if [`recording`] would date the contacts well after the end of the data.
pub fn postdating(scope: &Scope) -> Option<String> {
    let window = super::window(scope);
    let (end, dated) = (super::run::early_end(scope, window)?, scope.zone().format(window?.to, "%-d %b %Y"));
    Some(format!(
        "The data ends on {end}, but the period goes on. Contacts are dated {dated}, and pause messages until after \
         that day. End the period with the data, or choose none."
    ))
}

/// Spares a user or a namespace of the data all messages before a day.
pub fn excusing(scope: &Scope, name: &str, until: &str, note: &str) -> Result<Change, String> {
    let is_there =
        |dimension: crate::Dimension| scope.facets().choices[dimension as usize].iter().any(|own| own == name);
    let audience = match () {
        _ if is_there(crate::Dimension::User) => Audience::Users,
        _ if is_there(crate::Dimension::Namespace) => Audience::Namespaces,
        _ => return Err(format!("{} is no user or namespace in the data", crate::format::printable(name))),
    };
    people::excusing(scope, &audience.subject(name), until, note)
}
