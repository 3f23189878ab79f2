//! The fast path for cutting a line into cells: 64 bytes at a time, with SIMD.

use wide::u8x16;

const BLOCK: usize = 64;
/// Room that [`scan_line`] needs in `starts` beyond the expected cells.
pub const SCAN_SLACK: usize = BLOCK + 10;

#[inline(always)]
fn matches(block: &[u8x16; 4], wanted: u8x16) -> u64 {
    let mask = |lane: usize| u64::from(block[lane].simd_eq(wanted).to_bitmask()) << (16 * lane);
    mask(0) | mask(1) | mask(2) | mask(3)
}

/// Writes where the cells of the first line start, then where the next line starts, and gives the number of cells.
/// Gives up at a quote if `QUOTING`, near the end of `bytes`, and on more cells than `starts` was sized for.
#[inline(never)]
pub fn scan_line<const QUOTING: bool>(bytes: &[u8], delimiter: u8, starts: &mut [u32]) -> Option<usize> {
    let [delimiter, feed, quote] = [delimiter, b'\n', b'"'].map(u8x16::splat);
    let (mut cells, mut after) = (0, 1);
    *starts.first_mut()? = 0;
    for block in bytes.as_chunks::<BLOCK>().0 {
        let block: [u8x16; 4] = bytemuck::cast(*block);
        let stops = |lane: usize| {
            if QUOTING { block[lane].simd_eq(feed) | block[lane].simd_eq(quote) } else { block[lane].simd_eq(feed) }
        };
        let is_last = (stops(0) | stops(1) | stops(2) | stops(3)).to_bitmask() != 0;
        let mut ends = matches(&block, delimiter);
        if is_last {
            let feeds = matches(&block, feed);
            // Every bit up to and including the first line feed.
            let in_line = feeds ^ feeds.wrapping_sub(1);
            if QUOTING && matches(&block, quote) & in_line != 0 {
                return None;
            }
            ends = (ends | feeds) & in_line;
        }
        let slots: &mut [u32; BLOCK] = starts.get_mut(cells + 1..)?.first_chunk_mut()?;
        cells += ends.count_ones() as usize;
        // Four at a time, needed or not: a loop that stops exactly mispredicts on every block.
        for slots in slots.as_chunks_mut::<4>().0 {
            for slot in slots {
                *slot = after + ends.trailing_zeros();
                ends &= ends.wrapping_sub(1);
            }
            if ends == 0 {
                break;
            }
        }
        if is_last {
            return Some(cells);
        }
        after += BLOCK as u32;
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::Row;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_fast_scan_finds_the_cells_of_a_plain_split(
            line in "[ab|é]{0,150}\"?[a|]{0,150}",
            after in "[a|\"\n]{64,80}",
        ) {
            let bytes = format!("{line}\n{after}").into_bytes();
            let mut starts = vec![0; 301 + SCAN_SLACK];
            let with_quoting = scan_line::<true>(&bytes, b'|', &mut starts).map(|cells| starts[..=cells].to_vec());
            let cells = scan_line::<false>(&bytes, b'|', &mut starts).unwrap();
            let row = Row { bytes: &bytes, starts: &starts[..=cells], line: 1 };
            prop_assert_eq!(row.cells().collect::<Vec<_>>(), line.split('|').map(str::as_bytes).collect::<Vec<_>>());
            prop_assert_eq!(starts[cells] as usize, line.len() + 1);
            prop_assert_eq!(with_quoting.as_deref(), Some(row.starts).filter(|_| !line.contains('"')));
        }
    }
}
