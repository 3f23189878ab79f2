//! A chart on a canvas: sharp at any resolution, with hover values, clicks and downloads.

use gloo::events::EventListener;
use idletally::chart::{self, Area, Chart, Ink, Probe, Theme};
use leptos::prelude::*;
use plotters::prelude::IntoDrawingArea;
use plotters_canvas::CanvasBackend;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{HtmlCanvasElement, PointerEvent, ResizeObserver};

use super::{store, table};
use crate::store::Store;

/// A shorter drag is a click.
pub const DRAG_PIXELS: f64 = 6.0;
const EXPORT_WIDTH: u32 = 1000;

/// Follows the colour scheme. Paper is always light.
pub fn provide_theme() {
    let window = gloo::utils::window();
    let is_dark = window.match_media("screen and (prefers-color-scheme: dark)").ok().flatten();
    let read = |query: &web_sys::MediaQueryList| if query.matches() { Theme::Dark } else { Theme::Light };
    let theme = RwSignal::new(is_dark.as_ref().map_or(Theme::Light, read));
    if let Some(query) = is_dark {
        EventListener::new(&query.clone(), "change", move |_| theme.set(read(&query))).forget();
    }
    provide_context(theme);
}

fn paint(canvas: &HtmlCanvasElement, chart: &Chart, width: u32, scale: f64, theme: Theme) -> Option<Area> {
    canvas.set_width((f64::from(width) * scale).round() as u32);
    canvas.set_height((f64::from(chart.height(width)) * scale).round() as u32);
    Some(chart::draw(chart, &CanvasBackend::with_canvas_object(canvas.clone())?.into_drawing_area(), scale, theme))
}

/// On a canvas of its own.
pub fn as_picture(chart: &Chart) -> Option<HtmlCanvasElement> {
    let canvas: HtmlCanvasElement = gloo::utils::document().create_element("canvas").ok()?.unchecked_into();
    paint(&canvas, chart, EXPORT_WIDTH, 2.0, Theme::Light).map(|_| canvas)
}

fn save_png(store: Store, chart: &Chart) -> Option<()> {
    let canvas = as_picture(chart)?;
    store.save_shown(&chart.name, "png", canvas.to_data_url().ok()?.into());
    Some(())
}

struct Observer(ResizeObserver, #[expect(dead_code, reason = "kept alive for the observer")] Closure<dyn Fn()>);

impl Drop for Observer {
    fn drop(&mut self) {
        self.0.disconnect();
    }
}

/// The element's width, kept up to date.
pub fn width_of(node: NodeRef<leptos::html::Canvas>) -> Memo<u32> {
    let (width, observer) = (RwSignal::new(0), StoredValue::new_local(None));
    Effect::new(move || {
        let Some(canvas) = node.get() else { return };
        width.set(canvas.client_width() as u32);
        let own = canvas.clone();
        // Not within the observer's own turn, as drawing changes the height.
        let measure = Closure::<dyn Fn()>::new(move || {
            let own = own.clone();
            request_animation_frame(move || _ = width.try_set(own.client_width() as u32));
        });
        if let Ok(watcher) = ResizeObserver::new(measure.as_ref().unchecked_ref()) {
            watcher.observe(&canvas);
            observer.set_value(Some(Observer(watcher, measure)));
        }
    });
    Memo::new(move |_| width.get())
}

/// Beside a point of a picture so wide, on the side that has more room.
pub fn tooltip(
    (x, y): (f64, f64),
    width: u32,
    title: String,
    lines: Vec<(Option<Ink>, String)>,
    is_tapped: bool,
) -> AnyView {
    let hint = is_tapped.then(|| view! { <div class="note">"Tap again to select it"</div> });
    let lines = lines
        .into_iter()
        .map(|(ink, text)| view! { <div>{ink.map(|ink| view! { <i style:background=ink.css() /> })}{text}</div> });
    let (is_flipped, room) = (x > f64::from(width) / 2.0, x.max(f64::from(width) - x) - 14.0);
    let [left, top, most] = [x, y, room.min(280.0)].map(|value| format!("{value}px"));
    view! { <div class="tooltip" class:flipped=is_flipped style:left=left style:top=top style:max-width=most><b>{title}</b>{lines.collect_view()}{hint}</div> }.into_any()
}

pub fn chart(chart: Chart) -> AnyView {
    let (store, node) = (store(), NodeRef::<leptos::html::Canvas>::new());
    let theme: RwSignal<Theme> = use_context().expect("App provides the theme");
    let (title, label) = (
        chart.title.clone(),
        format!("Chart of {} by {}. Its data follows as a table.", chart.value_title, chart.slot_title),
    );
    let name = chart.name.clone();
    let (chart, area, width) = (StoredValue::new(chart), StoredValue::new(Area::default()), width_of(node));
    Effect::new(move || {
        if let Some(canvas) = node.get().filter(|_| width.get() > 0) {
            let scale = gloo::utils::window().device_pixel_ratio();
            area.set_value(paint(&canvas, &chart.read_value(), width.get(), scale, theme.get()).unwrap_or_default());
        }
    });
    let (pointer, anchor, has_table) = (
        RwSignal::new(None::<(f64, f64)>),
        RwSignal::new(None::<(f64, f64)>),
        RwSignal::new(store.history.arrangement.read_value().unfolded.contains(&name)),
    );
    let toggle_table = move |_| {
        has_table.update(|has| *has = !*has);
        store.history.arrangement.update_value(|own| own.unfold(&chart.read_value().name, has_table.get_untracked()));
    };
    // A finger cannot hover, so its first tap shows the value and the second selects it.
    let tapped = RwSignal::new(None::<String>);
    let is_finger = |event: &PointerEvent| event.pointer_type() == "touch";
    let place = |event: &PointerEvent| (f64::from(event.offset_x()), f64::from(event.offset_y()));
    let shares = move |(x, y): (f64, f64)| area.get_value().shares(x, y);
    let probe = move |at: (f64, f64)| chart.read_value().probe(shares(at).0, shares(at).1);
    let hovered = Memo::new(move |_| pointer.get().and_then(probe));
    let on_down = move |event: PointerEvent| {
        anchor.set(Some(place(&event)).filter(|_| event.button() == 0));
        node.get_untracked().into_iter().for_each(|canvas| _ = canvas.set_pointer_capture(event.pointer_id()));
    };
    let on_up = move |event: PointerEvent| {
        let (Some(from), to) = (anchor.get_untracked(), place(&event)) else { return };
        anchor.set(None);
        if (from.0 - to.0).abs() > DRAG_PIXELS {
            return;
        }
        let found = probe(to);
        let title = found.as_ref().map(|own| own.title.clone());
        let is_first_tap = is_finger(&event) && title != tapped.get_untracked();
        tapped.set(title.filter(|_| is_first_tap));
        pointer.set(Some(to).filter(|_| is_first_tap || !is_finger(&event)));
        found.and_then(|probe| probe.action).filter(|_| !is_first_tap).into_iter().for_each(|action| store.act(action));
    };
    let tooltip = move || {
        let (at, Probe { title, lines, action }) = pointer.get().zip(hovered.get())?;
        Some(tooltip(at, width.get(), title, lines, action.and(tapped.get()).is_some()))
    };
    let save_svg = move |_| {
        chart.with_value(|chart| store.save_shown(&chart.name, "svg", chart.svg(EXPORT_WIDTH, Theme::Light).into()))
    };
    view! {
        <figure class="chart" data-chart=name>
            {(!title.is_empty()).then(|| view! { <h3>{title}</h3> })}
            <div class="plot" class:linked=move || hovered.read().as_ref().is_some_and(|probe| probe.action.is_some())>
                <canvas node_ref=node role="img" aria-label=label on:pointerdown=on_down on:pointerup=on_up
                    on:pointermove=move |event| pointer.set(Some(place(&event)))
                    on:pointerleave=move |event| if !is_finger(&event) { pointer.set(None) }
                    on:pointercancel=move |_| [pointer, anchor].into_iter().for_each(|own| own.set(None)) />
                {tooltip}
            </div>
            <div class="tools">
                <button class="link" aria-expanded=move || has_table.get().to_string() on:click=toggle_table>"Table"</button>
                <button class="link" on:click=move |_| _ = chart.with_value(|chart| save_png(store, chart))>"PNG"</button>
                <button class="link" on:click=save_svg>"SVG"</button>
            </div>
            {move || has_table.get().then(|| table::table(chart.read_value().table(), None))}
        </figure>
    }
    .into_any()
}
