//! Alerts in the manner of Job Defense Shield: whom to contact, a report for administrators, and a draft for each.
//!
//! A [`Kind`] declares its parameters and finds its cases. A [`Rule`] is a kind with a site's values.

mod advice;
mod draft;
mod kind;
mod kinds;
mod outcome;
pub(crate) mod placeholders;
mod recipients;
mod rule;
mod run;
pub(crate) mod running;
pub mod summary;

pub(crate) use draft::Draft;
pub use kind::{Kind, Parameter, is_alert_name, kind_of};
pub(crate) use kinds::KINDS;
pub(crate) use outcome::{Case, Outcome};
pub(crate) use rule::free_name;
pub use rule::{MOST_RULES, Rule, change_rule, default_rules};
pub(crate) use run::window;
