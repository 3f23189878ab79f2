//! Finds a short name that was seen before in one cache line. A search of [`crate::model::Names`] touches four.

use crate::model::Name;

const MOST_SETS: usize = 1 << 16;

/// All bytes of a text of up to 24, in words that may overlap.
#[derive(Clone, Copy, Default)]
pub struct Key {
    words: [u64; 3],
    length: u32,
}

impl Key {
    #[inline(always)]
    pub fn of(text: &[u8]) -> Option<Key> {
        let long = |at: usize| bytemuck::pod_read_unaligned::<u64>(&text[at..at + 8]);
        let short = |at: usize| u64::from(bytemuck::pod_read_unaligned::<u32>(&text[at..at + 4]));
        let words = match text.len() {
            length @ 8..=24 => [long(0), long((length - 8) / 2), long(length - 8)],
            length @ 4..8 => [short(0), short(length - 4), 0],
            length @ 1..4 => [text[0].into(), text[length / 2].into(), text[length - 1].into()],
            _ => return None,
        };
        Some(Key { words, length: text.len() as u32 })
    }

    #[inline(always)]
    fn hash(&self) -> usize {
        let [a, b, c] = self.words;
        let mixed = a.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ b.rotate_left(23) ^ c.rotate_left(43);
        ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 40) as usize
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    words: [u64; 3],
    length: u32,
    name: Name,
}

impl Slot {
    #[inline(always)]
    fn holds(&self, key: &Key) -> bool {
        let ([a, b, c], [x, y, z]) = (self.words, key.words);
        (a ^ x) | (b ^ y) | (c ^ z) | u64::from(self.length ^ key.length) == 0
    }
}

/// The two latest names with one hash.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Set([Slot; 2]);

/// As many sets as a power of two.
pub struct NameCache(Vec<Set>);

impl Default for NameCache {
    fn default() -> Self {
        NameCache(vec![Set::default(); 64])
    }
}

impl NameCache {
    #[inline(always)]
    pub fn get(&self, key: &Key) -> Option<Name> {
        let [latest, earlier] = &self.0[key.hash() & (self.0.len() - 1)].0;
        let slot = if latest.holds(key) { latest } else { earlier };
        slot.holds(key).then_some(slot.name)
    }

    /// `names` is how many there are in all. The cache starts afresh when it grows for them.
    pub fn insert(&mut self, key: &Key, name: Name, names: usize) {
        if names > self.0.len() && self.0.len() < MOST_SETS {
            self.0 = vec![Set::default(); self.0.len() * 4];
        }
        let place = key.hash() & (self.0.len() - 1);
        let set = &mut self.0[place].0;
        *set = [Slot { words: key.words, length: key.length, name }, set[0]];
    }
}
