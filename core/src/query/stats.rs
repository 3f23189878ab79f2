//! Descriptive statistics.

/// Welford's running mean and variance.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        let step = value - self.mean;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }

    /// Of a sample, as R's `sd`.
    pub fn stddev(&self) -> Option<f64> {
        (self.count > 1.0).then(|| (self.squares / (self.count - 1.0)).sqrt())
    }
}

/// Interpolates between neighbours, as R and NumPy do. Reorders the values.
pub fn quantile(values: &mut [f64], fraction: f64) -> Option<f64> {
    let position = values.len().checked_sub(1)? as f64 * fraction;
    let (_, &mut below, rest) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
    Some(below + (above - below) * position.fract())
}

#[cfg(test)]
mod tests {
    use super::Moments;

    #[test]
    fn moments_are_those_of_a_sample() {
        let mut all = Moments::default();
        [4.0, 2.0, 9.0].into_iter().for_each(|value| all.add(value));
        // The deviations from 5 are -1, -3 and 4.
        assert_eq!(all.stddev(), Some(13.0_f64.sqrt()));
    }
}
