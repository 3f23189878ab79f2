//! Subject.

pub fn view(_: &mut super::Builder, _: &crate::contract::Subject) {}
