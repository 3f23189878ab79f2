//! Rounds amounts of money so that they still add up.

use crate::sorting::Order;

/// To the nearest cent. The nudge keeps a half cent from going either way by the order of a sum.
pub fn rounded(amount: f64) -> i64 {
    (amount * 100.0 + 1e-6).round() as i64
}

/// Cents for each amount that add up to `total`, by largest remainder. A tie goes to the first, and nothing gets none.
pub fn apportion(amounts: &[f64], total: i64) -> Vec<i64> {
    // In millionths of a cent, so that the dust of a sum decides nothing.
    const FINE: f64 = 1e6;
    let fine = |index: usize| (amounts[index] * 100.0 * FINE).round();
    let mut cents: Vec<i64> = (0..amounts.len()).map(|index| (fine(index) / FINE) as i64).collect();
    let mut order: Vec<usize> = (0..amounts.len()).filter(|&index| amounts[index] > 0.0).collect();
    order.order_by_key(|&index| -((fine(index) % FINE) as i64));
    let mut left = total.max(0) - cents.iter().sum::<i64>();
    // The total of several months is that of their own roundings, so it may be some cents off either way.
    while left != 0 && !order.is_empty() {
        for step in 0..order.len() {
            let index = if left > 0 { order[step] } else { order[order.len() - 1 - step] };
            let change = left.signum().max(-cents[index]);
            (cents[index], left) = (cents[index] + change, left - change);
        }
    }
    cents
}

#[cfg(test)]
mod tests {
    use super::apportion;

    #[test]
    fn parts_add_up_and_nothing_stays_nothing() {
        assert_eq!(apportion(&[1.0 / 3.0, 0.0, 1.0 / 3.0, 1.0 / 3.0], 100), [34, 0, 33, 33]);
        assert_eq!(apportion(&[0.014, 0.018], 3), [1, 2]);
        assert_eq!(apportion(&[0.004, 2.001], 198), [0, 198]);
        assert_eq!(apportion(&[0.0], 0), [0]);
        assert_eq!(apportion(&[3e11, 2e11 + 0.5], 50_000_000_000_050), [30_000_000_000_000, 20_000_000_000_050]);
    }
}
