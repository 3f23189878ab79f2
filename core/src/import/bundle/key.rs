//! Everything that is derived from the secret key.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use siphasher::sip::SipHasher24;

use crate::time::WEEK;

/// Slurm's own IDs fit in this many bits, and their replacements should look alike.
const SLURM_ID_BITS: u32 = 26;
const FEISTEL_ROUNDS: u64 = 10;
pub const LONGEST_SHIFT: i64 = 572 * WEEK;

pub struct Key {
    mac: Hmac<Sha256>,
    sip: SipHasher24,
}

impl Key {
    pub fn new(secret: &[u8; 32]) -> Key {
        let mac = Hmac::new_from_slice(secret).expect("HMAC takes a key of any length");
        let mut key = Key { mac, sip: SipHasher24::new() };
        let digest = key.digest("job numbers", "");
        key.sip = SipHasher24::new_with_key(&std::array::from_fn(|index| digest[index]));
        key
    }

    pub fn digest(&self, purpose: &str, text: &str) -> [u8; 32] {
        let mac = self.mac.clone().chain_update(purpose).chain_update([0]).chain_update(text);
        mac.finalize().into_bytes().into()
    }

    /// Whole weeks, from one year to eleven, in seconds.
    pub fn shift(&self) -> i64 {
        let [high, low, ..] = self.digest("time shift", "");
        LONGEST_SHIFT - i64::from(u16::from_be_bytes([high, low]) % 521) * WEEK
    }

    /// A permutation, so that no two jobs collide and no table is needed. The values that mean "no job" stay.
    pub fn renumber(&self, number: u32) -> u32 {
        self.permute(number, false)
    }

    /// Undoes [`Key::renumber`].
    pub fn restore(&self, number: u32) -> u32 {
        self.permute(number, true)
    }

    fn permute(&self, number: u32, is_backward: bool) -> u32 {
        let (bits, range) = match number >> SLURM_ID_BITS {
            0 => (SLURM_ID_BITS, 1..1 << SLURM_ID_BITS),
            _ => (32, 1 << SLURM_ID_BITS..u32::MAX),
        };
        if !range.contains(&number) {
            return number;
        }
        // Walking the cycle until it is back in the range keeps it a permutation.
        let walk = std::iter::successors(Some(number), |&value| Some(self.feistel(value, bits / 2, is_backward)));
        walk.skip(1).find(|value| range.contains(value)).unwrap_or(number)
    }

    /// A Feistel network runs backward with its halves swapped and its rounds in reverse.
    fn feistel(&self, value: u32, half_bits: u32, is_backward: bool) -> u32 {
        let mask = (1 << half_bits) - 1;
        let swapped = |(left, right): (u32, u32)| if is_backward { (right, left) } else { (left, right) };
        let (mut left, mut right) = swapped((value >> half_bits, value & mask));
        for step in 0..FEISTEL_ROUNDS {
            let round = if is_backward { FEISTEL_ROUNDS - 1 - step } else { step };
            let input = round << 40 | u64::from(half_bits) << 32 | u64::from(right);
            (left, right) = (right, left ^ (self.sip.hash(&input.to_le_bytes()) as u32 & mask));
        }
        (left, right) = swapped((left, right));
        left << half_bits | right
    }
}

#[cfg(test)]
mod tests {
    use super::Key;

    #[test]
    fn renumbering_never_merges_jobs_or_makes_one_vanish() {
        let key = Key::new(&[7; 32]);
        let numbers = || (1..5000).chain((1 << 26) - 500..(1 << 26) + 500).chain(u32::MAX - 500..u32::MAX);
        let renumbered: std::collections::BTreeSet<_> = numbers().map(|number| key.renumber(number)).collect();
        assert_eq!(renumbered.len(), numbers().count());
        assert!(!renumbered.contains(&0) && !renumbered.contains(&u32::MAX));
        assert!(numbers().all(|number| key.restore(key.renumber(number)) == number));
    }
}
