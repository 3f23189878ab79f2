//! Hashes and compares short texts, which the importers do for nearly every cell.

use std::hash::{BuildHasher, Hasher};

#[inline(always)]
pub fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    hasher.write(bytes);
    hasher.finish()
}

/// `a == b`, a word at a time. In WebAssembly, `==` calls a function that takes a byte at a time.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            0 => true,
            length @ 1..4 => (a[0] == b[0]) & (a[length / 2] == b[length / 2]) & (a[length - 1] == b[length - 1]),
            4..8 => same_ends::<u32>(a, b),
            8..=16 => same_ends::<u64>(a, b),
            _ => {
                let mut pairs = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0);
                pairs.all(|(a, b)| same_ends::<u64>(a, b)) && same_ends::<u128>(a, b)
            }
        }
}

/// Compares the first and the last word, which may overlap.
#[inline(always)]
fn same_ends<Word: bytemuck::Pod + Eq>(a: &[u8], b: &[u8]) -> bool {
    let word = |bytes: &[u8], at: usize| bytemuck::pod_read_unaligned::<Word>(&bytes[at..at + size_of::<Word>()]);
    let last = a.len() - size_of::<Word>();
    (word(a, 0) == word(b, 0)) & (word(a, last) == word(b, last))
}

/// UTF-8, or else Windows-1252, in which any bytes are text.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    std::str::from_utf8(bytes)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0, Into::into)
}

/// Lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_one_different_byte_is_noticed() {
        for length in 0..70 {
            let text: Vec<u8> = (0..length).collect();
            assert!(super::same(&text, &text.clone()));
            assert!(!super::same(&text, &[&text[..], &[0]].concat()));
            for position in 0..text.len() {
                let mut other = text.clone();
                other[position] ^= 0x80;
                assert!(!super::same(&text, &other), "byte {position} of {length}");
            }
        }
    }
}
