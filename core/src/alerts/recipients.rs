//! Whom a notice goes to. An address is never guessed from something that is no login name.

use super::history::History;
use super::{Case, Outcome};
use crate::address::is_address;
use crate::engine::bundles;
use crate::engine::organization::Member;
use crate::format::printable;
use crate::import::bundle::Category;
use crate::settings::ValueKind;
use crate::settings::alerts::Audience;
use crate::settings::roster::HolderKind;

pub const NO_DOMAIN: &str = "Set the mail domain (mail.domain, or email-domain-name in config.yaml), or load an organization file with an email column.";

impl Outcome<'_> {
    /// Why none of its notices may be drafted.
    pub fn withheld(&self) -> Option<String> {
        if self.is_held() {
            return Some(format!("The drafts of this alert are stopped by {}.", self.rule().text("held_by")));
        }
        bundles::has_real_names_at_false_times(self.run.scope.workspace).then(|| {
            "This bundle's times are shifted, so a message would give real people false dates. Draft it from the original export.".to_owned()
        })
    }

    /// Why one may not, even without a recipient.
    pub fn obstacle(&self, case: &Case) -> Option<String> {
        let is_strict = self.run.scope.settings().mails_only_listed && self.rule().kind.audience == Audience::Users;
        self.withheld().or_else(|| is_strict.then(|| self.recipients(case).err().map(str::to_owned)).flatten())
    }

    pub fn history(&self, case: &Case) -> History<'_> {
        History::of(&self.run.scope, self.run.window, &self.rule().kind.audience.subject(&case.who))
    }

    fn member(&self, case: &Case) -> Option<&Member> {
        let kind = if self.rule().kind.audience == Audience::Users { HolderKind::User } else { HolderKind::Namespace };
        self.run.scope.workspace.organization.member(kind, &case.who)
    }

    /// Their name in the organization, or else in the data.
    pub fn addressee(&self, case: &Case) -> String {
        printable(self.member(case).map(|own| &own.name).filter(|name| !name.is_empty()).unwrap_or(&case.who))
    }

    /// The manager, on a repeat and if the site wants that.
    pub fn copied(&self, case: &Case) -> Vec<String> {
        let is_wanted = self.run.scope.settings().copies_manager && !self.history(case).days(None).is_empty();
        let manager = self.member(case).map(|own| own.manager_email.clone());
        Vec::from_iter(manager.filter(|address| is_wanted && is_address(address)))
    }

    /// The addresses of a notice, or why there is none and what to do.
    pub fn recipients(&self, case: &Case) -> Result<Vec<String>, &'static str> {
        let (scope, who) = (&self.run.scope, case.who.as_str());
        let listed = self.member(case).filter(|own| !own.email.is_empty()).map(|own| vec![own.email.clone()]);
        if self.rule().kind.audience == Audience::Namespaces {
            let pairs = self.rule().list("namespace_emails").into_iter().filter_map(|pair| pair.split_once('='));
            let own: Vec<_> = pairs.filter(|pair| pair.0.trim() == who).map(|pair| pair.1.trim().to_owned()).collect();
            return Some(own)
                .filter(|own| !own.is_empty())
                .or(listed)
                .ok_or("Give the namespace a recipient in the alert's namespace_emails, as namespace=address.");
        }
        let given = ValueKind::pairs(&scope.settings().mail_addresses).find(|pair| pair.0 == who);
        if let Some(own) = given.map(|pair| vec![pair.1.to_owned()]).or(listed) {
            return Ok(own);
        }
        let domain = scope.settings().mail_domain.trim_start_matches('@');
        let address = match () {
            _ if who.is_empty() => return Err("These jobs name no user. Export them with the User column."),
            _ if scope.settings().mails_only_listed => {
                return Err("The site makes no address from a name, so there is no draft. List the address in the \
                    organization file or in external-emails.");
            }
            _ if who.bytes().all(|byte| byte.is_ascii_digit()) => {
                return Err("A number is taken for a UID, which is no mailbox. Export the User column, or add the \
                    address yourself.");
            }
            _ if bundles::is_alias(scope.workspace, Category::User, who) => {
                return Err("The name is a bundle's alias. Load the bundle's key file beside it.");
            }
            _ if who.contains('@') => who.to_owned(),
            _ if domain.is_empty() => return Err(NO_DOMAIN),
            _ => format!("{who}@{domain}"),
        };
        is_address(&address).then(|| vec![address]).ok_or("The name makes no mail address; add one yourself.")
    }
}
