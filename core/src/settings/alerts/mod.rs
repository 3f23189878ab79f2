//! The declarations of alerts. A [`Kind`] declares its parameters, and a [`Rule`] is a kind with a site's values.

mod kind;
pub mod kinds;
pub mod placeholders;
mod rule;

pub(crate) use kind::{Audience, KindId};
pub use kind::{Kind, Parameter, is_alert_name, kind_of};
pub use kinds::KINDS;
pub(super) use rule::change_rule_with;
pub(crate) use rule::free_name;
pub use rule::{MOST_RULES, Rule, change_rule, default_rules};
