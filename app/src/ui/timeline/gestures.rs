//! What the mouse, fingers and keys do to the Timeline's viewport.

use idletally::report::timeline::{Frame, Viewport};
use web_sys::{KeyboardEvent, PointerEvent, WheelEvent};

use crate::ui::chart::DRAG_PIXELS;

pub type Point = (f64, f64);

/// Of one press of a key or a button.
pub const ZOOM: f64 = 0.5;
const PAN: f64 = 0.2;
/// Fingers that are closer along an axis do not zoom it.
const PINCH_PIXELS: f64 = 40.0;

pub fn point(event: &web_sys::MouseEvent) -> Point {
    (event.offset_x().into(), event.offset_y().into())
}

/// The pointers that are down on the picture.
#[derive(Clone, Default)]
pub struct Grip {
    pointers: Vec<(i32, Point)>,
    start: Point,
    /// Then letting go is no click.
    pub has_moved: bool,
    /// Whether it marks a time to zoom to, and does not pan.
    is_marking: bool,
}

/// What letting go of the last pointer means.
pub enum Release {
    Click(Point),
    /// Between two shares of the width.
    Zoom(f64, f64),
}

impl Grip {
    pub fn press(&mut self, event: &PointerEvent, frame: &Frame) {
        let start = point(event);
        if event.is_primary() {
            let is_above = start.1 < frame.plot.top.into() && event.pointer_type() != "touch";
            *self = Grip { start, is_marking: is_above || event.shift_key(), ..Grip::default() };
        }
        self.pointers.push((event.pointer_id(), start));
        self.has_moved = self.pointers.len() > 1;
    }

    /// The viewport that follows the pointers, if they move it.
    pub fn follow(&mut self, event: &PointerEvent, frame: &Frame, viewport: Viewport) -> Option<Viewport> {
        let (now, index) = (point(event), self.pointers.iter().position(|own| own.0 == event.pointer_id())?);
        self.has_moved |= (now.0 - self.start.0).hypot(now.1 - self.start.1) > DRAG_PIXELS;
        if !self.has_moved {
            return None;
        }
        let before = std::mem::replace(&mut self.pointers[index].1, now);
        let shares = |(x, y): Point| frame.plot.shares(x, y);
        match self.pointers[..] {
            _ if self.is_marking => None,
            [_] => Some(viewport.pan(shares(before).0 - shares(now).0, shares(before).1 - shares(now).1)),
            // One finger moves at a time, and what is under the other stays there.
            [(_, first), (_, second)] => {
                let still = if index == 0 { second } else { first };
                let factor = |before: f64, now: f64| {
                    if before.abs().min(now.abs()) > PINCH_PIXELS { (before / now).abs() } else { 1.0 }
                };
                let zoomed = viewport.zoom_time(factor(before.0 - still.0, now.0 - still.0), shares(still).0);
                Some(zoomed.zoom_lanes(
                    factor(before.1 - still.1, now.1 - still.1),
                    shares(still).1,
                    frame.fewest_lanes,
                ))
            }
            _ => None,
        }
    }

    pub fn release(&mut self, event: &PointerEvent, frame: &Frame) -> Option<Release> {
        let (marked, index) = (self.marked(), self.pointers.iter().position(|own| own.0 == event.pointer_id())?);
        self.pointers.remove(index);
        let share = |x: f64| frame.plot.shares(x, 0.0).0.clamp(0.0, 1.0);
        match marked.map(|(left, right)| (share(left), share(right))) {
            Some((from, to)) => (to > from).then_some(Release::Zoom(from, to)),
            None => (!self.has_moved).then_some(Release::Click(self.start)),
        }
    }

    /// The left and the right end of the time that is being marked.
    pub fn marked(&self) -> Option<(f64, f64)> {
        let (_, (x, _)) = self.pointers.first().filter(|_| self.is_marking && self.has_moved)?;
        Some((x.min(self.start.0), x.max(self.start.0)))
    }

    pub fn is_dragging(&self) -> bool {
        self.has_moved && !self.pointers.is_empty()
    }
}

/// A touchpad's pinch comes as a wheel with Ctrl.
pub fn wheel(event: &WheelEvent, frame: &Frame, viewport: Viewport) -> Viewport {
    let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 32.0 };
    let (across, down) = (event.delta_x() * unit, event.delta_y() * unit);
    let ((x, y), plot) = (point(event), frame.plot);
    let ((x, y), factor) = (plot.shares(x, y), (down.clamp(-50.0, 50.0) / 100.0).exp());
    let is_zoom = event.ctrl_key() || event.meta_key();
    match () {
        _ if event.alt_key() || is_zoom && x < 0.0 => viewport.zoom_lanes(factor, y.max(0.0), frame.fewest_lanes),
        _ if is_zoom => viewport.zoom_time(factor, x),
        _ if event.shift_key() || across.abs() > down.abs() => {
            viewport.pan((across + down) / f64::from(plot.width), 0.0)
        }
        _ => viewport.pan(0.0, down / f64::from(plot.height)),
    }
}

/// W, A, S and D are Perfetto's. `None` for a key that is not the Timeline's.
pub fn key(event: &KeyboardEvent, frame: &Frame, viewport: Viewport, whole: Viewport) -> Option<Viewport> {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    Some(match &*event.key() {
        "w" | "W" | "+" | "=" => viewport.zoom_time(ZOOM, 0.5),
        "s" | "S" | "-" => viewport.zoom_time(1.0 / ZOOM, 0.5),
        "a" | "A" | "ArrowLeft" => viewport.pan(-PAN, 0.0),
        "d" | "D" | "ArrowRight" => viewport.pan(PAN, 0.0),
        "ArrowUp" if event.shift_key() => viewport.zoom_lanes(ZOOM, 0.0, frame.fewest_lanes),
        "ArrowDown" if event.shift_key() => viewport.zoom_lanes(1.0 / ZOOM, 0.0, frame.fewest_lanes),
        "ArrowUp" => viewport.pan(0.0, -PAN),
        "ArrowDown" => viewport.pan(0.0, PAN),
        "0" | "Home" => whole,
        _ => return None,
    })
}
