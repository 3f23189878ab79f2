//! Long work that can be done a slice at a time, so that a page can show progress and stop asking for more.

use std::pin::Pin;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};

/// A few milliseconds of work.
const STEPS_IN_A_SLICE: usize = 20_000;

/// How many more slices a caller will wait for.
pub struct Effort(usize);

impl Effort {
    pub fn any() -> Effort {
        Effort(usize::MAX)
    }

    pub fn of(slices: usize) -> Effort {
        Effort(slices)
    }
}

/// The work is this far, from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Unfinished(pub f64);

impl Unfinished {
    /// As a part of more work.
    pub fn within(self, from: f64, to: f64) -> Unfinished {
        Unfinished(from + self.0 * (to - from))
    }
}

/// What the work reports to.
pub struct Pace {
    share: Arc<AtomicU32>,
    steps: usize,
}

impl Pace {
    /// Counts some steps, and says whether it is time to [`Pace::pause`].
    #[inline]
    pub fn is_due(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.steps >= STEPS_IN_A_SLICE
    }

    pub async fn pause(&mut self, done: usize, all: usize) {
        self.steps = 0;
        self.share.store((done as f32 / all.max(1) as f32).to_bits(), Relaxed);
        let mut has_paused = false;
        std::future::poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
            .await
    }
}

pub struct Task<T> {
    work: Mutex<Pin<Box<dyn Future<Output = T> + Send>>>,
    share: Arc<AtomicU32>,
    result: OnceLock<Arc<T>>,
}

impl<T> Task<T> {
    pub fn new<F: Future<Output = T> + Send + 'static>(work: impl FnOnce(Pace) -> F) -> Task<T> {
        let share = Arc::<AtomicU32>::default();
        let work = Box::pin(work(Pace { share: share.clone(), steps: 0 }));
        Task { work: Mutex::new(work), share, result: OnceLock::new() }
    }

    pub fn is_done(&self) -> bool {
        self.result.get().is_some()
    }

    /// Goes on from where it was left.
    pub fn advance(&self, effort: &mut Effort) -> Result<Arc<T>, Unfinished> {
        let mut work = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        while !self.is_done() && effort.0 > 0 {
            match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(result) => _ = self.result.set(Arc::new(result)),
                Poll::Pending => effort.0 -= 1,
            }
        }
        self.result.get().cloned().ok_or(Unfinished(f32::from_bits(self.share.load(Relaxed)).into()))
    }
}
