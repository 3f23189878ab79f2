//! The Timeline on a canvas. The page keeps the viewport, and the model answers each with a frame.

mod gestures;

use idletally::chart::Theme;
use idletally::format;
use idletally::report::timeline::{Frame, Outline, Patch, Sight, Spot, Swatch, Viewport};
use idletally::report::{Action, Table};
use leptos::prelude::*;
use leptos::task::spawn_local;
use plotters::prelude::IntoDrawingArea;
use plotters_canvas::CanvasBackend;
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData, PointerEvent};

use super::{Shown, chart, store, table};
use crate::browser;
use crate::protocol::{Lens, Reply, Request, TimelinePart};
use crate::store::Store;
use gestures::{Grip, Point, Release, ZOOM};

const HELP: &str = "Drag to pan, or along the axis to zoom. Pinch or Ctrl+wheel zooms in time, Alt+wheel in lanes. Keys: W and S zoom, arrows pan, Shift+↑↓ zooms the lanes, 0 shows all.";
/// What the window keeps for the axis, the queue, the buttons and the legend.
const OTHER_PIXELS: f64 = 220.0;

/// All that a frame follows from. The number is the revision of the data.
type Look = (Lens, u32, Sight);

#[derive(Clone, Copy)]
struct State {
    store: Store,
    outline: Memo<Outline>,
    /// Where the reader last went, in the outline of that time.
    moved: RwSignal<Option<(Outline, Viewport)>>,
    drawn: RwSignal<Option<(Look, Frame)>>,
    grip: RwSignal<Grip>,
    pointer: RwSignal<Option<Point>>,
    spot: RwSignal<Option<Spot>>,
    /// A finger cannot hover, so its first tap shows what is there and the second selects it.
    is_tapped: RwSignal<bool>,
}

impl State {
    fn viewport(self) -> Viewport {
        let outline = self.outline.get();
        self.moved.get().map_or(outline.opening, |(earlier, place)| outline.resume(earlier, place))
    }

    /// It is part of the place that one is at, and no step in the history. False if nothing moves.
    fn go(self, change: &dyn Fn(&Frame, Viewport) -> Option<Viewport>) -> bool {
        let (outline, before) = (self.outline.get_untracked(), untrack(|| self.viewport()));
        let after = self.drawn.read_untracked().as_ref().and_then(|(_, frame)| change(frame, before));
        let Some(after) = after.map(|own| own.within(outline.bounds)).filter(|own| !own.is_like(before)) else {
            return false;
        };
        self.moved.set(Some((outline, after)));
        self.store.history.arrangement.update_value(|own| own.timeline = Some((outline, after)));
        self.point_at(None);
        true
    }

    fn point_at(self, point: Option<Point>) {
        self.pointer.set(point);
        if point.is_none() {
            self.spot.set(None);
            self.is_tapped.set(false);
        }
    }

    fn look(self) -> Option<Look> {
        self.drawn.read().as_ref().map(|(look, _)| look.clone())
    }

    fn with_frame(self, work: &mut dyn FnMut(&Frame)) {
        self.drawn.read_untracked().iter().for_each(|(_, frame)| work(frame));
    }

    fn click(self, at: Point, is_finger: bool) {
        let Some((lens, _, sight)) = untrack(|| self.look()) else { return };
        let answer = self.store.ask(&Request::Timeline(lens, sight, TimelinePart::Spot(at)));
        spawn_local(async move {
            let Some((Reply::Spot(found), _)) = answer.await.filter(|_| !self.spot.is_disposed()) else { return };
            let is_near = self.pointer.get_untracked().is_some_and(|own| (own.0 - at.0).hypot(own.1 - at.1) < 24.0);
            // The second tap selects what the first showed, though it may land on a neighbour.
            let found = if is_finger && is_near { self.spot.get_untracked().or(found) } else { found };
            match found {
                Some(spot) if is_finger && !is_near => {
                    self.is_tapped.set(true);
                    self.pointer.set(Some(at));
                    self.spot.set(Some(spot));
                }
                Some(Spot { action: Some(action), .. }) => self.store.act(action),
                Some(Spot { closer: Some(closer), .. }) => _ = self.go(&|_, _| Some(closer)),
                _ => self.point_at(None),
            }
        });
    }
}

fn paint(canvas: &HtmlCanvasElement, frame: &Frame, rgba: &mut Vec<u8>, theme: Theme) -> Option<()> {
    let scale = gloo::utils::window().device_pixel_ratio();
    let [width, height] = [frame.width, frame.height].map(|pixels| (f64::from(pixels) * scale).round() as u32);
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context.clear_rect(0.0, 0.0, width.into(), height.into());
    let plot = frame.write_plot(rgba, scale, theme);
    let image = ImageData::new_with_u8_clamped_array(Clamped(rgba), plot.width).ok()?;
    context.put_image_data(&image, plot.left.into(), plot.top.into()).ok()?;
    frame.draw_over(&CanvasBackend::with_canvas_object(canvas.clone())?.into_drawing_area(), scale, theme);
    Some(())
}

fn save_png(frame: &Frame) -> Option<()> {
    let canvas: HtmlCanvasElement = gloo::utils::document().create_element("canvas").ok()?.unchecked_into();
    canvas.set_width(2 * frame.width);
    canvas.set_height(2 * frame.saved_height());
    frame.draw_saved(&CanvasBackend::with_canvas_object(canvas.clone())?.into_drawing_area(), 2.0, Theme::Light);
    browser::follow_link(&canvas.to_data_url().ok()?, Some("timeline.png"));
    Some(())
}

pub fn timeline(shown: Signal<Shown>) -> AnyView {
    let (store, node) = (store(), NodeRef::<leptos::html::Canvas>::new());
    let (drawn, grip, pointer, spot, is_tapped) = Default::default();
    let outline = Memo::new(move |_| shown.read().screen.timeline.unwrap_or_default());
    let moved = RwSignal::new(store.history.arrangement.read_value().timeline);
    let state = State { store, outline, moved, drawn, grip, pointer, spot, is_tapped };
    let has_tables = RwSignal::new(store.history.arrangement.read_value().unfolded.contains(Outline::SECTION));
    let (width, tables) = (chart::width_of(node), RwSignal::new(Vec::<Table>::new()));

    // The lens is the one that the outline was made under, which the route may already have left.
    let look = move || {
        let (lens, revision) = shown.read().asked.clone().filter(|_| width.get() > 0)?;
        let height = f64::from(gloo::utils::document_element().client_height()) - OTHER_PIXELS;
        Some((lens, revision, Sight::new(state.viewport(), width.get(), height.max(300.0) as u32)))
    };
    let ask = move |wanted: Box<dyn Fn() -> Option<(Look, TimelinePart)>>| {
        let request =
            |wanted: Option<(Look, _)>| wanted.map(|((lens, _, sight), part)| Request::Timeline(lens, sight, part));
        store.keep_asking(wanted, request, move |asked, reply| match reply {
            Reply::Frame(frame) => drawn.set(asked.map(|(look, _)| look).zip(frame.map(|frame| *frame))),
            Reply::Spot(found) if pointer.read_untracked().is_some() => spot.set(found),
            Reply::Tables(all) => tables.set(all),
            _ => {}
        });
    };
    ask(Box::new(move || Some((look()?, TimelinePart::Frame))));
    ask(Box::new(move || Some((state.look()?, TimelinePart::Spot(pointer.get()?)))));
    ask(Box::new(move || {
        let is_wanted = has_tables.get() && !grip.read().is_dragging();
        Some((state.look().filter(|_| is_wanted)?, TimelinePart::Tables))
    }));
    let (theme, mut rgba) = (use_context::<RwSignal<Theme>>().expect("App provides the theme"), Vec::new());
    Effect::new(move || {
        if let Some((canvas, (_, frame))) = node.get().zip(drawn.read().as_ref()) {
            paint(&canvas, frame, &mut rgba, theme.get());
        }
    });

    let toggle_tables = move |_| {
        has_tables.update(|has| *has = !*has);
        store.history.arrangement.update_value(|own| own.unfold(Outline::SECTION, has_tables.get_untracked()));
    };
    let save_svg =
        move |_| state.with_frame(&mut |frame| browser::save("timeline.svg", &frame.svg(Theme::Light).into()));
    let legend = Memo::new(move |_| drawn.read().as_ref().map(|(_, frame)| frame.legend.clone()).unwrap_or_default());
    view! {
        <figure class="timeline" data-chart="timeline">
            {toolbar(state)}
            {picture(state, node, width)}
            <ul class="key" aria-label="Colours, with the allocated GPU-hours in sight">
                {move || legend.get().into_iter().map(|own| swatch(store, own)).collect::<Vec<_>>()}
            </ul>
            <div class="under">
                <p class="note" id="timeline-help">{HELP}</p>
                <div class="tools">
                    <button class="link" aria-expanded=move || has_tables.get().to_string() on:click=toggle_tables>"Table"</button>
                    <button class="link" on:click=move |_| state.with_frame(&mut |frame| _ = save_png(frame))>"PNG"</button>
                    <button class="link" on:click=save_svg>"SVG"</button>
                </div>
            </div>
            {move || has_tables.get().then(|| tables.get().into_iter().map(|own| table::table(own, None)).collect::<Vec<_>>())}
        </figure>
    }
    .into_any()
}

fn toolbar(state: State) -> AnyView {
    type Move = fn(&Frame, Viewport, Outline) -> Viewport;
    let moves: [(&str, Move); 5] = [
        ("Zoom in", |_, viewport, _| viewport.zoom_time(ZOOM, 0.5)),
        ("Zoom out", |_, viewport, _| viewport.zoom_time(1.0 / ZOOM, 0.5)),
        ("Fewer lanes", |frame, viewport, _| viewport.zoom_lanes(ZOOM, 0.0, frame.fewest_lanes)),
        ("More lanes", |frame, viewport, _| viewport.zoom_lanes(1.0 / ZOOM, 0.0, frame.fewest_lanes)),
        ("Show all", |_, _, outline| outline.whole),
    ];
    let button = |(label, change): (&'static str, Move)| {
        // Not `disabled`, which would take the focus from a button that was just pressed.
        let is_idle = move || {
            let (outline, viewport) = (state.outline.get(), state.viewport());
            let after = state.drawn.read().as_ref().map(|(_, frame)| change(frame, viewport, outline));
            after.is_none_or(|after| after.within(outline.bounds).is_like(viewport)).to_string()
        };
        let press =
            move |_| _ = state.go(&|frame, viewport| Some(change(frame, viewport, state.outline.get_untracked())));
        view! { <button aria-disabled=is_idle on:click=press>{label}</button> }
    };
    let use_as_period = move |_| {
        let period = state.drawn.read_untracked().as_ref().map(|(_, frame)| frame.period);
        period.into_iter().for_each(|period| state.store.act(Action::Period(period)));
    };
    let caption = move || state.drawn.read().as_ref().map(|(_, frame)| frame.caption.clone()).unwrap_or_default();
    view! {
        <figcaption>
            <span aria-live="polite">{caption}</span>
            <div class="buttons">{Vec::from(moves.map(button))}<button on:click=use_as_period>"Use as the period"</button></div>
        </figcaption>
    }
    .into_any()
}

fn swatch(store: Store, Swatch { ink, label, meaning, hours, action, .. }: Swatch) -> AnyView {
    let name = match action {
        Some(action) => {
            view! { <button class="link" on:click=move |_| store.act(action.clone())>{label}</button> }.into_any()
        }
        None => label.into_any(),
    };
    let hours = hours.map(|hours| format!(" {} GPU-h", format::amount(hours))).unwrap_or_default();
    view! { <li title=meaning><i style:background=ink.css() />{name}<span>{hours}</span></li> }.into_any()
}

fn picture(state: State, node: NodeRef<leptos::html::Canvas>, width: Memo<u32>) -> AnyView {
    let State { drawn, grip, pointer, spot, is_tapped, .. } = state;
    let is_finger = |event: &PointerEvent| event.pointer_type() == "touch";
    let on_down = move |event: PointerEvent| {
        if event.button() == 0 {
            state.with_frame(&mut |frame| grip.write().press(&event, frame));
            node.get_untracked().into_iter().for_each(|canvas| _ = canvas.set_pointer_capture(event.pointer_id()));
        }
    };
    let on_move = move |event: PointerEvent| {
        state.go(&|frame, viewport| grip.write().follow(&event, frame, viewport));
        if grip.read_untracked().is_dragging() {
            state.point_at(None);
        } else if !is_finger(&event) {
            state.point_at(Some(gestures::point(&event)));
        }
    };
    let on_up = move |event: PointerEvent| {
        let mut release = None;
        state.with_frame(&mut |frame| release = grip.write().release(&event, frame));
        match release {
            Some(Release::Click(at)) => state.click(at, is_finger(&event)),
            Some(Release::Zoom(from, to)) => _ = state.go(&|_, viewport| Some(viewport.between(from, to))),
            None => {}
        }
    };
    // At the end of the lanes the wheel goes on to scroll the page, but it never zooms the page or goes back.
    let on_wheel = move |event: web_sys::WheelEvent| {
        let is_plain = !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.delta_x() != 0.0);
        if state.go(&|frame, viewport| Some(gestures::wheel(&event, frame, viewport))) || !is_plain {
            event.prevent_default();
        }
    };
    let on_key = move |event: web_sys::KeyboardEvent| {
        if state.go(&|frame, viewport| gestures::key(&event, frame, viewport, state.outline.get_untracked().whole)) {
            event.prevent_default();
        }
    };
    let marks = move || {
        let mark = |class: &'static str, [left, top, width, height]: [f64; 4]| {
            view! { <div class=class style:left=px(left) style:top=px(top) style:width=px(width) style:height=px(height) /> }
        };
        let of_patch = |own: &Patch| mark("pointed", [own.left, own.top, own.width, own.height].map(f64::from));
        let height = drawn.read().as_ref().map_or(0.0, |(_, frame)| frame.height.into());
        let marked = grip.read().marked().map(|(left, right)| mark("selection", [left, 0.0, right - left, height]));
        spot.read().iter().flat_map(|spot| &spot.patches).map(of_patch).chain(marked).collect::<Vec<_>>()
    };
    let tooltip = move || {
        let (at, Spot { title, mut lines, action, closer, .. }) = pointer.get().zip(spot.get())?;
        lines.extend((closer.is_some() && !is_tapped.get()).then(|| (None, "Click to zoom in".to_owned())));
        Some(chart::tooltip(at, width.get(), title, lines, is_tapped.get() && (action.is_some() || closer.is_some())))
    };
    let class = move || {
        let is_linked = spot.read().as_ref().is_some_and(|spot| spot.action.is_some() || spot.closer.is_some());
        // While all lanes are in sight, a swipe up or down is the page's.
        let is_partial = state.viewport().lanes.length() < state.outline.get().bounds.lanes.length();
        format!("plot{}{}", if is_linked { " linked" } else { "" }, if is_partial { " partial" } else { "" })
    };
    view! {
        <div class=class tabindex="0" role="application" aria-label="Timeline" aria-describedby="timeline-help" on:keydown=on_key>
            <canvas node_ref=node role="img" aria-label="Lanes of GPUs over time. The Table button lists what is in sight."
                on:pointerdown=on_down on:pointermove=on_move on:pointerup=on_up on:wheel=on_wheel
                on:pointerleave=move |event| if !is_finger(&event) { state.point_at(None) }
                on:pointercancel=move |_| grip.set(Grip::default()) />
            {marks}
            {tooltip}
        </div>
    }
    .into_any()
}

fn px(value: f64) -> String {
    format!("{value}px")
}
