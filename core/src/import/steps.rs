//! Lets the reading of a table stop between windows, so that a browser can fetch the next one without blocking.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// Ends the current step.
pub async fn pause() {
    let mut is_resumed = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut is_resumed, true) { Poll::Ready(()) } else { Poll::Pending })
        .await
}

/// Each item does the work up to its next [`pause`].
pub fn steps(work: impl Future<Output = ()>) -> impl Iterator<Item = ()> {
    let mut work = Box::pin(work);
    std::iter::from_fn(move || work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending().then_some(()))
        .fuse()
}

pub fn without_pauses<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return outcome;
        }
    }
}
