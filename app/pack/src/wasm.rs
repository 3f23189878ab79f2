//! Drops what a browser does not need of a WebAssembly module.

const HEADER_BYTES: usize = 8;
const CUSTOM: u8 = 0;

/// A section is its kind, its size in LEB128, and its content.
pub fn without_custom_sections(module: &[u8]) -> Option<Vec<u8>> {
    let (header, mut rest) = module.split_at_checked(HEADER_BYTES)?;
    let mut kept = header.to_vec();
    while let Some((&kind, after)) = rest.split_first() {
        let digits = &after[..=after.iter().position(|byte| byte & 0x80 == 0)?];
        let size = digits.iter().rev().fold(0, |size, digit| size << 7 | usize::from(digit & 0x7f));
        let section;
        (section, rest) = rest.split_at_checked(1 + digits.len() + size)?;
        if kind != CUSTOM {
            kept.extend(section);
        }
    }
    Some(kept)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_custom_sections_go() {
        let (header, types, names) = (b"\0asm\x01\0\0\0", [1, 1, 0], [&[0, 0x82, 1][..], &[7; 130]].concat());
        let module = [header, &names[..], &types, &names].concat();
        assert_eq!(super::without_custom_sections(&module), Some([&header[..], &types].concat()));
        assert_eq!(super::without_custom_sections(&module[..module.len() - 1]), None);
    }
}
