//! Search.

pub fn view(_: &mut super::Builder) {}
