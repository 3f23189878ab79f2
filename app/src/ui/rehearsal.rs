//! Draws the overview of a spare worker's rehearsal out of sight, so that the page's own code is compiled too.

use gloo::timers::callback::Timeout;
use idletally::report::Block;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;

use super::{Sections, Shown, chart};

/// After the first frame, while the user is still looking for a file.
const DELAY_MILLIS: u32 = 100;

pub fn start() {
    let owner = Owner::current().unwrap_or_default();
    let rehearse = async move {
        let Some(screen) = crate::loading::rehearse().await else { return };
        for block in screen.sections.iter().flat_map(|section| &section.blocks) {
            if let Block::Chart(own) = block {
                chart::as_picture(own);
            }
        }
        let Ok(apart) = gloo::utils::document().create_element("div") else { return };
        let sections = move || view! { <Sections shown=Signal::stored(Shown { screen, ..Shown::default() }) /> };
        let drawn = owner.with(|| leptos::mount::mount_to(apart.unchecked_into(), sections));
        // Its effects run first.
        Timeout::new(0, move || drop(drawn)).forget();
    };
    Timeout::new(DELAY_MILLIS, move || spawn_local(rehearse)).forget();
}
