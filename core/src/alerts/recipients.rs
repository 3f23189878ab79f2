//! Whom a notice goes to. An address is never guessed from something that is no login name.

use super::{Case, Outcome};
use crate::address::is_address;
use crate::engine::bundles;
use crate::import::bundle::Category;
use crate::settings::alerts::Audience;
use crate::settings::roster::HolderKind;

impl Outcome<'_> {
    /// The addresses of a notice, or why there is none and what to do.
    pub fn recipients(&self, case: &Case) -> Result<Vec<String>, &'static str> {
        let (scope, who) = (&self.run.scope, case.who.as_str());
        let listed = |kind| {
            let member = scope.workspace.organization.member(kind, who).filter(|own| !own.email.is_empty());
            member.map(|own| vec![own.email.clone()])
        };
        if self.rule().kind.audience == Audience::Namespaces {
            let pairs = self.rule().list("namespace_emails").into_iter().filter_map(|pair| pair.split_once('='));
            let own: Vec<_> = pairs.filter(|pair| pair.0.trim() == who).map(|pair| pair.1.trim().to_owned()).collect();
            return Some(own)
                .filter(|own| !own.is_empty())
                .or_else(|| listed(HolderKind::Namespace))
                .ok_or("Give the namespace a recipient in the alert's namespace_emails, as namespace=address.");
        }
        if let Some(own) = listed(HolderKind::User) {
            return Ok(own);
        }
        let domain = scope.settings().mail_domain.trim_start_matches('@');
        let address = match () {
            _ if who.is_empty() => return Err("These jobs name no user. Export them with the User column."),
            _ if who.bytes().all(|byte| byte.is_ascii_digit()) => {
                return Err("A number is taken for a UID, which is no mailbox. Export the User column, or add the \
                    address yourself.");
            }
            _ if bundles::is_alias(scope.workspace, Category::User, who) => {
                return Err("The name is a bundle's alias. Load the bundle's key file beside it.");
            }
            _ if who.contains('@') => who.to_owned(),
            _ if domain.is_empty() => {
                return Err("Set the mail domain (mail.domain, or email-domain-name in config.yaml).");
            }
            _ => format!("{who}@{domain}"),
        };
        is_address(&address).then(|| vec![address]).ok_or("The name makes no mail address; add one yourself.")
    }
}
