//! Alerts in the manner of Job Defense Shield: whom to contact, a report for administrators, and a draft for each.
//!
//! A [`Kind`] declares its parameters. A [`Rule`] is a kind with a site's values.

pub(crate) mod advice;
mod draft;
mod kinds;
pub(crate) mod mail;
mod outcome;
mod recipients;
mod run;
pub(crate) mod running;
pub mod summary;

pub(crate) use draft::Draft;
pub(crate) use outcome::{Case, Outcome};
pub(crate) use run::window;

pub use crate::settings::alerts::{
    Kind, MOST_RULES, Parameter, Rule, change_rule, default_rules, is_alert_name, kind_of,
};
