//! Keeps what the layers below work out from a workspace, until the workspace changes.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

/// The latest few results. The most recently used is last.
#[derive(Default)]
pub struct Memo(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Memo {
    /// The Overview takes its own selection, the whole time, the window, and two periods to compare. It finds them
    /// again after another tab, or the page of a name, has taken its own.
    const KEPT: usize = 8;

    /// The kept value that `is_wanted`, or else a new one.
    pub fn get<T: Any + Send + Sync>(&self, is_wanted: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> Arc<T> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().extract_if(.., |kept| (**kept).downcast_ref().is_some_and(&is_wanted)).next();
        let value = known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| Arc::new(make()));
        let mut kept = kept();
        if kept.len() == Self::KEPT {
            kept.remove(0);
        }
        kept.push(value.clone());
        value
    }
}
