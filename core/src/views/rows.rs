//! Rows.

pub fn view(_: &mut super::Builder, _: &crate::contract::Tally) {}
