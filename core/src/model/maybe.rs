//! An `Option` that takes no more room than its value.

use bytemuck::{Pod, Zeroable};

/// A number type with one value set aside to mean "unknown".
pub trait Sentinel: Copy + Into<f64> {
    const UNKNOWN: Self;
    fn is_unknown(self) -> bool;
}

macro_rules! largest_is_unknown {
    ($($number:ty),*) => {$(
        impl Sentinel for $number {
            const UNKNOWN: Self = Self::MAX;
            #[inline]
            fn is_unknown(self) -> bool { self == Self::MAX }
        }
    )*};
}
largest_is_unknown!(u16, u32);

impl Sentinel for f32 {
    const UNKNOWN: Self = f32::NAN;
    #[inline]
    fn is_unknown(self) -> bool {
        self.is_nan()
    }
}

/// A value that may be unknown. It offers no arithmetic, so unknown cannot slip into a sum as zero.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Maybe<T>(T);

impl<T: Sentinel> Maybe<T> {
    pub const UNKNOWN: Self = Maybe(T::UNKNOWN);

    #[inline]
    pub fn known(value: T) -> Self {
        Maybe(value)
    }

    #[inline]
    pub fn get(self) -> Option<T> {
        (!self.0.is_unknown()).then_some(self.0)
    }

    #[inline]
    pub fn is_known(self) -> bool {
        !self.0.is_unknown()
    }

    #[inline]
    pub fn real(self) -> Option<f64> {
        self.get().map(Into::into)
    }

    #[inline]
    pub fn or(self, other: impl Into<Self>) -> Self {
        if self.is_known() { self } else { other.into() }
    }
}

impl<T: Sentinel + PartialOrd> Maybe<T> {
    /// The larger of the two that are known.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        if other.get() > self.get() { other } else { self }
    }
}

impl Maybe<u32> {
    #[inline]
    pub fn instant(self) -> Option<i64> {
        self.get().map(i64::from)
    }
}

impl<T: Sentinel> Default for Maybe<T> {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl<T: Sentinel> From<Option<T>> for Maybe<T> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        Maybe(value.unwrap_or(T::UNKNOWN))
    }
}
