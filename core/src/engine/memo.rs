//! Keeps what the layers below work out from a workspace, until the workspace changes.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

/// The latest few results, of which the most recently used is last; and the latest large one.
#[derive(Default)]
pub struct Memo(Mutex<Vec<Arc<dyn Any + Send + Sync>>>, Mutex<Option<Arc<dyn Any + Send + Sync>>>);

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

    /// The same for a value so large that the last must go before the next is made. Small ones never push it out.
    pub fn get_large<T: Any + Send + Sync>(&self, is_wanted: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> Arc<T> {
        let kept = || self.1.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().take().and_then(|known| known.downcast().ok()).filter(|known| is_wanted(known));
        let value = known.unwrap_or_else(|| Arc::new(make()));
        *kept() = Some(value.clone());
        value
    }
}
