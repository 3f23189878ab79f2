//! Mail addresses.

/// One plain address. Stricter than the standard: nothing that a header, or a mailer's command line, reads as more.
pub fn is_address(text: &str) -> bool {
    let is_dotted = |text: &str, others: &str| {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || others.contains(c));
        !text.starts_with('-') && text.split('.').all(is_word)
    };
    text.len() <= 254
        && text.split_once('@').is_some_and(|(local, domain)| is_dotted(local, "-_+'=") && is_dotted(domain, "-"))
}
