//! Waiting jobs that are alike in all but their arrival. They share one set of clocks, however many they are.

use super::cause::{Cause, Seconds};

/// Stands for the arrival of no job.
pub const NOBODY: u32 = u32::MAX;

pub struct Line {
    pub shape: u32,
    pub pool: u32,
    /// Those that can hold its jobs back.
    pub gauges: Vec<u32>,
    pub has_reason: bool,
    /// Whether its pool has it among the lines with members.
    pub is_listed: bool,
    /// [`Cause::Unexplained`] while its jobs would fit.
    pub cause: Cause,
    /// The earliest job that waits for more than is free. Those that came after it are behind it.
    pub blocker: u32,
    /// The asks that have joined since it was last empty, and whether each has left.
    members: Vec<(u32, bool)>,
    oldest: usize,
    since: u32,
    clocks: Seconds,
    /// Seconds for which only the members from some place on were behind, as a Fenwick tree.
    behind: Vec<u32>,
}

impl Line {
    pub fn new(shape: u32, pool: u32, gauges: Vec<u32>, has_reason: bool) -> Line {
        let (is_listed, members, oldest, since, clocks, behind) = Default::default();
        let (cause, blocker) = (Cause::Unexplained, NOBODY);
        Line { shape, pool, gauges, has_reason, is_listed, cause, blocker, members, oldest, since, clocks, behind }
    }

    pub fn oldest(&self) -> u32 {
        self.members.get(self.oldest).map_or(NOBODY, |member| member.0)
    }

    fn advance(&mut self, now: u32) {
        let seconds = now - std::mem::replace(&mut self.since, now);
        if self.cause != Cause::Unexplained || self.blocker == NOBODY {
            self.clocks[self.cause] += seconds;
        } else if self.blocker < self.oldest() {
            self.clocks[Cause::BehindOthers] += seconds;
        } else {
            self.clocks[Cause::Unexplained] += seconds;
            let mut place = self.members.partition_point(|member| member.0 <= self.blocker) + 1;
            while place <= self.behind.len() {
                self.behind[place - 1] += seconds;
                place += 1 << place.trailing_zeros();
            }
        }
    }

    /// The sum of the tree's first entries.
    fn behind_until(&self, mut count: usize) -> u32 {
        let mut seconds = 0;
        while count > 0 {
            seconds += self.behind[count - 1];
            count &= count - 1;
        }
        seconds
    }

    #[inline]
    pub fn set(&mut self, now: u32, cause: Cause, blocker: u32) {
        if cause != self.cause || blocker != self.blocker && cause == Cause::Unexplained {
            self.advance(now);
        }
        (self.cause, self.blocker) = (cause, blocker);
    }

    pub fn cause_of(&self, ask: u32) -> Cause {
        if self.cause == Cause::Unexplained && self.blocker < ask { Cause::BehindOthers } else { self.cause }
    }

    /// One member's clocks. Only the difference of two readings has a meaning.
    pub fn read(&mut self, now: u32, place: usize) -> Seconds {
        self.advance(now);
        let (mut clocks, behind) = (self.clocks, self.behind_until(place + 1));
        clocks[Cause::BehindOthers] += behind;
        clocks[Cause::Unexplained] -= behind;
        clocks
    }

    /// Gives the member's place.
    pub fn join(&mut self, now: u32, ask: u32) -> usize {
        if self.oldest() == NOBODY {
            self.members.clear();
            self.behind.clear();
            (self.oldest, self.since, self.clocks) = (0, now, Seconds::default());
        }
        self.advance(now);
        let place = self.members.len();
        self.behind.push(self.behind_until(place) - self.behind_until((place + 1) & place));
        self.members.push((ask, false));
        place
    }

    /// Its clocks must have been read at this instant.
    pub fn leave(&mut self, place: usize) {
        self.members[place].1 = true;
        self.oldest += self.members[self.oldest..].iter().take_while(|member| member.1).count();
    }
}
