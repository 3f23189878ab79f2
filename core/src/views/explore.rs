//! Any question.

pub fn view(_: &mut super::Builder) {}
