//! One field of a page of records.

use bytemuck::NoUninit;

use super::PAGE_ROWS;

/// Rows count from the start of any page.
pub trait Column<T> {
    fn blank() -> Self;

    fn get(&self, row: usize) -> T;

    fn set(&mut self, row: usize, value: T);

    /// The values that take memory: of all rows, or of none.
    fn stored(&self) -> &[T];

    fn stored_mut(&mut self) -> &mut [T];

    /// The values of all rows, which then take memory.
    fn all_mut(&mut self) -> &mut [T];
}

/// Padded, so that one row's fields do not all fall into the same cache set.
pub struct Dense<T>([T; PAGE_ROWS + 16]);

impl<T: Copy + Default> Column<T> for Dense<T> {
    #[inline(always)]
    fn blank() -> Self {
        Dense([T::default(); PAGE_ROWS + 16])
    }

    #[inline(always)]
    fn get(&self, row: usize) -> T {
        self.0[row % PAGE_ROWS]
    }

    #[inline(always)]
    fn set(&mut self, row: usize, value: T) {
        self.0[row % PAGE_ROWS] = value;
    }

    fn stored(&self) -> &[T] {
        &self.0
    }

    fn stored_mut(&mut self) -> &mut [T] {
        &mut self.0
    }

    fn all_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// For a field that many exports lack. It takes no memory while all its rows are blank, and is a little slower to read.
pub struct Optional<T>(Option<Box<[T; PAGE_ROWS]>>);

impl<T: NoUninit + Default> Column<T> for Optional<T> {
    fn blank() -> Self {
        Optional(None)
    }

    #[inline(always)]
    fn get(&self, row: usize) -> T {
        self.0.as_ref().map_or(T::default(), |values| values[row % PAGE_ROWS])
    }

    #[inline(always)]
    fn set(&mut self, row: usize, value: T) {
        match &mut self.0 {
            Some(values) => values[row % PAGE_ROWS] = value,
            // By their bytes, since an unknown number equals nothing.
            None if bytemuck::bytes_of(&value) == bytemuck::bytes_of(&T::default()) => {}
            None => self.all_mut()[row % PAGE_ROWS] = value,
        }
    }

    fn stored(&self) -> &[T] {
        self.0.as_deref().map_or(&[], |values| values)
    }

    fn stored_mut(&mut self) -> &mut [T] {
        self.0.as_deref_mut().map_or(&mut [], |values| values)
    }

    #[inline(never)]
    fn all_mut(&mut self) -> &mut [T] {
        &mut **self.0.get_or_insert_with(|| Box::new([T::default(); PAGE_ROWS]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::Maybe;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_optional_column_reads_as_a_list_and_takes_memory_only_once_it_is_told_something(
            writes in prop::collection::vec((0..8_usize, prop::option::weighted(0.3, 0..3_u8)), 0..8),
        ) {
            let (mut column, mut list) = (Optional::<Maybe<f32>>::blank(), [None; 8]);
            for &(row, value) in &writes {
                list[row] = value.map(f32::from);
                column.set(row, list[row].into());
            }
            prop_assert_eq!(std::array::from_fn(|row| column.get(row).get()), list);
            prop_assert_eq!(column.stored().is_empty(), writes.iter().all(|(_, value)| value.is_none()));
        }
    }
}
