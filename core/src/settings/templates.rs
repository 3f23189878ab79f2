//! The texts of notices that a site keeps in files, which its alerts name in `email_file`.

use super::alerts::{Rule, placeholders};
use super::{Change, Settings, TEMPLATE_PREFIX};
use crate::diagnostic::{Code, Diagnostic};
use crate::format::shorten;

/// In bytes.
pub const LONGEST_TEMPLATE: usize = 32 << 10;

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// By a line that only a template would have. A placeholder within a line could be the name of a job.
pub(crate) fn is_template(text: &str) -> bool {
    let is_telling = |line: &str| line.starts_with("<GREETING>") || line.trim() == "<TABLE>";
    text.len() <= LONGEST_TEMPLATE && text.lines().any(is_telling) && !text.contains("</TABLE>")
}

/// Keeps a file's text under its name.
pub(crate) fn keeping(path: &str, text: &str) -> Change {
    Change::new(format!("{TEMPLATE_PREFIX}{}", base_name(path)), text)
}

impl Settings {
    fn template_file(&self, rule: &Rule) -> Option<&str> {
        self.templates.get(base_name(rule.text("email_file"))).map(String::as_str)
    }

    /// The rule's own text, else that of its file, else the built-in one.
    pub(crate) fn template<'a>(&'a self, rule: &'a Rule) -> &'a str {
        self.template_file(rule).filter(|_| !rule.is_set("email_template")).unwrap_or(rule.text("email_template"))
    }

    /// What is amiss with the drafts of a rule.
    pub(crate) fn warnings(&self, rule: &Rule) -> Vec<Diagnostic> {
        let (file, held_by) = (rule.text("email_file"), rule.text("held_by"));
        let is_missing = !file.is_empty() && !rule.is_set("email_template") && self.template_file(rule).is_none();
        let about = |code, subject: &str| Diagnostic::new(code, &format!("{} of {}", shorten(subject, 200), rule.name));
        let all = [
            placeholders::unknown(rule, self.template(rule)),
            is_missing.then(|| about(Code::MissingTemplate, file)),
            (!held_by.is_empty()).then(|| about(Code::AlertHeld, held_by)),
        ];
        all.into_iter().flatten().filter(|_| rule.is_on("enabled")).collect()
    }
}
