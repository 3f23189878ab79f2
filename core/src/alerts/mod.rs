//! Alerts in the manner of Job Defense Shield: whom to contact, a report for administrators, and a draft for each.
//!
//! A [`Kind`] declares its parameters. A [`Rule`] is a kind with a site's values.

pub(crate) mod advice;
mod digest;
mod draft;
pub(crate) mod follow_up;
pub(crate) mod history;
mod kinds;
pub mod log;
pub(crate) mod mail;
mod outcome;
pub(crate) mod people;
mod recipients;
pub mod reports;
mod request;
mod run;
pub(crate) mod running;
pub mod summary;

pub(crate) use draft::Draft;
pub(crate) use outcome::{Case, Outcome};
pub(crate) use recipients::NO_DOMAIN;
pub(crate) use run::window;

pub use crate::settings::alerts::{
    Kind, MOST_RULES, Parameter, Rule, change_rule, default_rules, is_alert_name, kind_of,
};
