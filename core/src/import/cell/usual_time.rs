//! The fast path for the two ways that sacct writes a time. [`super::timestamp`] reads these and all others.

use crate::time::LAST_INSTANT;

/// Seconds since 1970, and whether they are a wall-clock time, in `2026-03-13T14:05:00` or `1773410700`.
#[inline]
pub fn usual_time(cell: &[u8]) -> Option<(u32, bool)> {
    if cell.len() == 10 {
        let seconds = super::digits(cell).filter(|seconds| (1_000_000_000..LAST_INSTANT as u64).contains(seconds))?;
        return Some((seconds as u32, false));
    }
    let cell: &[u8; 19] = cell.try_into().ok()?;
    let [century, _, year, _, _, month, ..] = digit_pairs(cell.first_chunk()?, b"0000-00-")?;
    let [day, ..] = digit_pairs(cell[8..].first_chunk()?, b"00T00:00")?;
    let [hour, _, _, minute, _, _, second, _] = digit_pairs(cell.last_chunk()?, b"00:00:00")?;
    let days =
        days_since_1970(year, month, day).filter(|_| century == 20 && hour < 24 && minute < 60 && second < 60)?;
    Some((days * 86_400 + hour * 3600 + minute * 60 + second, true))
}

/// For each position, the number that it makes with the next. The text must have a digit wherever the pattern has `0`,
/// and the pattern's other bytes elsewhere. All eight bytes are checked and converted at once.
#[inline(always)]
fn digit_pairs(text: &[u8; 8], pattern: &[u8; 8]) -> Option<[u32; 8]> {
    const HIGH_BITS: u64 = 0x8080_8080_8080_8080;
    let values = u64::from_le_bytes(*text) ^ u64::from_le_bytes(*pattern);
    // Added to a byte, this sets its high bit if a digit is above 9 or a separator differs.
    let headroom = u64::from_le_bytes(std::array::from_fn(|at| if pattern[at] == b'0' { 0x7f - 9 } else { 0x7f }));
    let pairs = values.wrapping_mul(10).wrapping_add(values >> 8);
    ((values.wrapping_add(headroom) | values) & HIGH_BITS == 0)
        .then(|| std::array::from_fn(|at| u32::from((pairs >> (8 * at)) as u8)))
}

/// `year` counts from 2000, and up to 2099 every fourth one leaps.
#[inline(always)]
fn days_since_1970(year: u32, month: u32, day: u32) -> Option<u32> {
    const DAYS_TO_2000: u32 = 10_957;
    const DAYS_BEFORE: [[u16; 13]; 2] = [
        [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365],
        [0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366],
    ];
    let months = &DAYS_BEFORE[usize::from(year.is_multiple_of(4))];
    let (before, after) = (*months.get(month.checked_sub(1)? as usize)?, *months.get(month as usize)?);
    let day_of_year = u32::from(before) + day.checked_sub(1)?;
    (day_of_year < u32::from(after)).then_some(DAYS_TO_2000 + year * 365 + year.div_ceil(4) + day_of_year)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::timestamp;
    use super::usual_time;

    #[test]
    fn every_day_of_the_century_is_the_calendars() {
        for seconds in (946_684_800..crate::time::LAST_INSTANT).step_by(86_399) {
            let text = crate::time::civil(seconds).to_string();
            assert_eq!(usual_time(text.as_bytes()), Some((seconds as u32, true)), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_the_fast_path_reads_the_general_one_reads_alike(
            text in "2[01][0-9]{2}-[01][0-9]-[0-3][0-9]T[0-2][0-9]:[0-6][0-9]:[0-6][0-9]|[0-9]{10}",
            damage in prop::option::of((0..10_usize, any::<bool>(), any::<u8>())),
        ) {
            let mut cell = text.into_bytes();
            if let Some((position, is_from_end, byte)) = damage {
                let position = if is_from_end { cell.len() - 1 - position } else { position };
                cell[position] = byte;
            }
            if let Some((seconds, is_wall_clock)) = usual_time(&cell) {
                let general = timestamp(&cell, None).map(|stamp| (stamp.millis, stamp.is_wall_clock));
                prop_assert_eq!(general, Some((i64::from(seconds) * 1000, is_wall_clock)));
            }
        }
    }
}
