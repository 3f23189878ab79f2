//! Why a job waited.

/// The first of these that fits is the cause of a second of waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cause {
    NotEligible,
    OwnerLimit,
    /// An owner's limit that only the pattern of the jobs shows.
    InferredLimit,
    PoolFull,
    Stranded,
    BehindOthers,
    Unexplained,
}

impl Cause {
    pub const ALL: [Cause; 7] = {
        use Cause::*;
        [NotEligible, OwnerLimit, InferredLimit, PoolFull, Stranded, BehindOthers, Unexplained]
    };

    /// The values of the dimension.
    pub fn listed() -> impl Iterator<Item = Cause> {
        Cause::ALL.into_iter().filter(|&cause| cause.as_listed() == cause)
    }

    pub fn as_listed(self) -> Cause {
        if self == Cause::InferredLimit { Cause::OwnerLimit } else { self }
    }

    pub fn key(self) -> &'static str {
        ["not_eligible", "owner_limit", "owner_limit", "pool_full", "stranded", "behind_others", "unexplained"]
            [self as usize]
    }
}

/// Seconds by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Seconds(pub [u32; Cause::ALL.len()]);

impl std::ops::Index<Cause> for Seconds {
    type Output = u32;

    fn index(&self, cause: Cause) -> &u32 {
        &self.0[cause as usize]
    }
}

impl std::ops::IndexMut<Cause> for Seconds {
    fn index_mut(&mut self, cause: Cause) -> &mut u32 {
        &mut self.0[cause as usize]
    }
}
