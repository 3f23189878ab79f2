//! What the contact log says of one person, as of the end of the alerts' window.

use jiff::civil::Date;

use super::Rule;
use crate::Scope;
use crate::contract::{Subject, SubjectKind};
use crate::settings::alerts::Audience;
use crate::settings::contacts::Entry;
use crate::sorting::Order;
use crate::time::Period;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Due,
    /// With the first day on which they can be written to again.
    Paused(Date),
    Excused(Date),
}

impl Status {
    pub fn key(self) -> &'static str {
        match self {
            Status::Due => "due",
            Status::Paused(_) => "paused",
            Status::Excused(_) => "excused",
        }
    }

    pub fn label(self) -> String {
        let until = self.until().map(|date| date.strftime(" until %-d %b %Y").to_string());
        crate::format::capitalize(self.key()) + &until.unwrap_or_default()
    }

    pub fn until(self) -> Option<Date> {
        if let Status::Paused(date) | Status::Excused(date) = self { Some(date) } else { None }
    }
}

impl Audience {
    pub fn subject(self, name: &str) -> Subject {
        let kind = if self == Audience::Users { SubjectKind::User } else { SubjectKind::Namespace };
        Subject { kind, name: name.to_owned() }
    }
}

impl Entry {
    pub fn of(who: &Subject) -> Entry {
        match who.kind {
            SubjectKind::Namespace => Entry { namespace: who.name.clone(), ..Entry::default() },
            _ => Entry { user: who.name.clone(), ..Entry::default() },
        }
    }

    pub fn who(&self) -> Subject {
        if self.user.is_empty() {
            Audience::Namespaces.subject(&self.namespace)
        } else {
            Audience::Users.subject(&self.user)
        }
    }

    fn is_of(&self, rule: &Rule) -> bool {
        let mut partitions = rule.list("partitions");
        partitions.order();
        partitions.dedup();
        let is_any = partitions.is_empty() || partitions.contains(&"*");
        match self.partitions.is_empty() {
            true => self.alerts.contains(&rule.name),
            false => {
                self.alerts.iter().any(|alert| alert == rule.kind.name)
                    && ["", &self.cluster].contains(&rule.text("cluster"))
                    && (is_any || partitions.join(",") == self.partitions)
            }
        }
    }
}

pub struct History<'a> {
    scope: &'a Scope<'a>,
    pub logged: Vec<&'a Entry>,
    /// The day on which the window ends. `None` if the data has no dates.
    pub today: Option<Date>,
}

impl<'a> History<'a> {
    pub fn of(scope: &'a Scope<'a>, window: Option<Period>, who: &Subject) -> History<'a> {
        let first = Entry::of(who);
        let later = scope.settings().contacts.range(&first..);
        let logged = later.take_while(|own| (&own.user, &own.namespace) == (&first.user, &first.namespace)).collect();
        History { scope, logged, today: window.map(|window| scope.zone().date(window.to)) }
    }

    pub fn date(&self, text: &str) -> Option<Date> {
        self.scope.zone().parse(text).map(|instant| self.scope.zone().date(instant))
    }

    /// The days on which they were written to, about one alert or any. Messages of one day count once.
    pub fn days(&self, rule: Option<&Rule>) -> Vec<Date> {
        let own = self.logged.iter().filter(|entry| rule.is_none_or(|rule| entry.is_of(rule)));
        let mut days: Vec<Date> = own.filter_map(|entry| self.date(&entry.contacted)).collect();
        days.order();
        days.dedup();
        days
    }

    /// Without dates in the data, no pause can be known to be over.
    pub fn status(&self) -> Status {
        let is_ahead = |date: &Date| self.today.is_none_or(|today| today < *date);
        let excused = self.logged.iter().filter_map(|entry| self.date(&entry.excused_until)).max();
        let pause = jiff::Span::new().days(self.scope.settings().days_between_emails as i64);
        let paused = self.days(None).pop().map(|last| last.saturating_add(pause));
        let [excused, paused] = [excused, paused].map(|date| date.filter(is_ahead));
        excused.map(Status::Excused).or(paused.map(Status::Paused)).unwrap_or(Status::Due)
    }
}
