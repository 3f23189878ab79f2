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
        let long = |at: usize| u64::from_le(bytemuck::pod_read_unaligned(&text[at..at + 8]));
        let short = |at: usize| u64::from(u32::from_le(bytemuck::pod_read_unaligned(&text[at..at + 4])));
        let words = match text.len() {
            length @ 8..=24 => [long(0), long((length - 8) / 2), long(length - 8)],
            length @ 4..8 => [short(0), short(length - 4), short(length - 4)],
            length @ 1..4 => [text[0].into(), text[length / 2].into(), text[length - 1].into()],
            _ => return None,
        };
        Some(Key { words, length: text.len() as u32 })
    }

    pub fn text(&self) -> Vec<u8> {
        let length = self.length as usize;
        let (size, starts) = match length {
            8.. => (8, [0, (length - 8) / 2, length - 8]),
            4.. => (4, [0, length - 4, length - 4]),
            _ => (1, [0, length / 2, length - 1]),
        };
        let mut text = vec![0; length];
        for (word, start) in self.words.iter().zip(starts) {
            text[start..start + size].copy_from_slice(&word.to_le_bytes()[..size]);
        }
        text
    }

    /// Whether the text is ASCII, and so needs no decoding.
    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        (self.words[0] | self.words[1] | self.words[2]) & 0x8080_8080_8080_8080 == 0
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
    /// Zero if it holds another text.
    #[inline(always)]
    fn name_of(&self, key: &Key) -> u32 {
        let ([a, b, c], [x, y, z]) = (self.words, key.words);
        self.name.0 * u32::from((a ^ x) | (b ^ y) | (c ^ z) | u64::from(self.length ^ key.length) == 0)
    }
}

/// The two latest names with one hash.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Set([Slot; 2]);

/// As many sets as a power of two.
pub struct NameCache {
    sets: Vec<Set>,
    inserted: usize,
}

impl Default for NameCache {
    fn default() -> Self {
        NameCache { sets: vec![Set::default(); 64], inserted: 0 }
    }
}

impl NameCache {
    /// [`Name::NONE`] if it is not there. No branch waits for the memory, so several searches in a row overlap.
    #[inline(always)]
    pub fn get(&self, key: &Key) -> Name {
        let [latest, earlier] = &self.sets[key.hash() & (self.sets.len() - 1)].0;
        Name(latest.name_of(key) | earlier.name_of(key))
    }

    /// The cache starts afresh when it grows.
    pub fn insert(&mut self, key: &Key, name: Name) {
        self.inserted += 1;
        if self.inserted * 2 > self.sets.len() && self.sets.len() < MOST_SETS {
            self.sets = vec![Set::default(); self.sets.len() * 4];
        }
        let place = key.hash() & (self.sets.len() - 1);
        let set = &mut self.sets[place].0;
        *set = [Slot { words: key.words, length: key.length, name }, set[0]];
    }
}
