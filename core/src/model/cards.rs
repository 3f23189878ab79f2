//! The one table of GPU hardware.
//!
//! Memory, slice counts and profiles of the cards with MIG are from NVIDIA's MIG User Guide ("Supported GPUs" and
//! "Supported MIG Profiles") and from the default MIG configuration of its GPU Operator; the B300's are from the list of
//! profiles in AWS's sagemaker-hyperpod-cli. The memory of the other cards is their makers' nominal size.

use super::hardware::words;

/// One variant of a family of cards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Card {
    /// The word that names it, in lower case.
    pub family: &'static str,
    /// A word that tells this variant where the name has no size. An empty one marks the family's usual variant.
    mark: Option<&'static str>,
    /// Zero if the family comes in sizes that are not listed.
    pub memory_gib: u32,
    /// Compute slices under MIG; zero without it.
    pub slices: u32,
    /// The memory in the names of its 1g, 2g and 3g profiles, as far as they are less than the whole card.
    pub profiles: &'static [u32],
}

const fn plain(family: &'static str, memory_gib: u32) -> Card {
    Card { family, mark: Some(""), memory_gib, slices: 0, profiles: &[] }
}

const fn mig(
    family: &'static str,
    mark: Option<&'static str>,
    gib: u32,
    slices: u32,
    profiles: &'static [u32],
) -> Card {
    Card { family, mark, memory_gib: gib, slices, profiles }
}

const USUAL: Option<&str> = Some("");

#[rustfmt::skip]
pub const CARDS: &[Card] = &[
    mig("a30", USUAL, 24, 4, &[6, 12]),
    mig("a100", None, 40, 7, &[5, 10, 20]),
    mig("a100", None, 80, 7, &[10, 20, 40]),
    mig("a800", None, 40, 7, &[5, 10, 20]),
    mig("a800", None, 80, 7, &[10, 20, 40]),
    mig("h100", USUAL, 80, 7, &[10, 20, 40]),
    mig("h100", Some("nvl"), 94, 7, &[12, 24, 47]),
    mig("h100", None, 96, 7, &[12, 24, 48]),
    mig("h800", USUAL, 80, 7, &[10, 20, 40]),
    mig("h800", Some("nvl"), 94, 7, &[12, 24, 47]),
    mig("h20", USUAL, 96, 7, &[12, 24, 48]),
    mig("h200", USUAL, 141, 7, &[18, 35, 71]),
    // The 120GB or 480GB in a GH200's name is the memory of its CPU.
    mig("gh200", USUAL, 96, 7, &[12, 24, 48]),
    mig("gh200", Some("144g"), 144, 7, &[18, 36, 72]),
    mig("b100", USUAL, 0, 7, &[]),
    mig("b200", USUAL, 180, 7, &[23, 45, 90]),
    mig("gb200", USUAL, 186, 7, &[23, 47, 93]),
    mig("b300", USUAL, 269, 7, &[34, 67, 135]),
    mig("gb300", USUAL, 0, 7, &[]),
    mig("rtxpro6000", USUAL, 96, 4, &[24, 48]),
    mig("rtxpro5000", USUAL, 48, 2, &[]),
    mig("rtxpro4500", USUAL, 32, 2, &[]),
    plain("k40", 12), plain("k80", 12), plain("p4", 8), plain("p40", 24), plain("p100", 0),
    plain("v100", 0), plain("v100s", 32), plain("t4", 16),
    plain("a2", 16), plain("a10", 24), plain("a10g", 24), plain("a16", 16), plain("a40", 48),
    plain("a4000", 16), plain("a4500", 20), plain("a5000", 24), plain("a6000", 48),
    plain("l4", 24), plain("l20", 48), plain("l40", 48), plain("l40s", 48),
    plain("mi50", 0), plain("mi60", 32), plain("mi100", 32), plain("mi210", 64),
    // Each of its two dies shows as a GPU, with half the module's memory.
    plain("mi250", 64), plain("mi250x", 64),
    plain("mi300a", 128), plain("mi300x", 192), plain("mi308x", 192), plain("mi325x", 256),
    plain("mi350x", 288), plain("mi355x", 288),
    plain("v620", 32), plain("w6800", 32), plain("w7800", 0), plain("w7900", 48),
];

/// What a driver reports as a card's memory is within this share of its nominal size.
const RESERVED_SHARE: f64 = 0.08;

/// A name's words, with those of `RTX PRO 6000` joined and those of `h100nvl` apart.
fn terms(name: &str) -> Vec<String> {
    let joined =
        words(name).join(" ").replace("rtx pro", "rtxpro").replace("rtxpro ", "rtxpro").replace("00nvl", "00 nvl");
    words(&joined)
}

impl Card {
    /// Every variant of the family that a name gives.
    pub fn variants(name: &str) -> impl Iterator<Item = &'static Card> + Clone + use<> {
        let family =
            terms(name).iter().find_map(|term| CARDS.iter().find(|card| card.family == term)).map(|card| card.family);
        CARDS.iter().filter(move |card| Some(card.family) == family)
    }

    /// The card that a name means. A measured size, in MiB, settles what the name leaves open.
    pub fn named(name: &str, measured_mib: Option<f64>) -> Option<&'static Card> {
        let (terms, variants) = (terms(name), Card::variants(name));
        let has = |term: &str| terms.iter().any(|own| own == term);
        let is_said = |card: &&Card| card.mark.is_some_and(has) || has(&format!("{}gb", card.memory_gib));
        let off = |card: &Card| Some((measured_mib? / 1024.0 / f64::from(card.memory_gib) - 1.0).abs());
        let near = variants.clone().filter(|card| off(card).is_some_and(|off| off <= RESERVED_SHARE));
        let measured = near.min_by(|a, b| off(a).unwrap_or(0.0).total_cmp(&off(b).unwrap_or(0.0)));
        variants.clone().find(is_said).or(measured).or_else(|| variants.clone().find(|card| card.mark == USUAL))
    }
}

#[cfg(test)]
mod tests {
    use super::Card;

    #[test]
    fn a_name_gives_the_memory_of_the_gpu() {
        let cases = [
            ("NVIDIA GH200 480GB", None, Some(96)),
            ("NVIDIA GH200 144G HBM3e", None, Some(144)),
            ("NVIDIA H100 NVL", None, Some(94)),
            ("h100nvl", None, Some(94)),
            ("NVIDIA H200 NVL", None, Some(141)),
            ("NVIDIA H100 80GB HBM3", None, Some(80)),
            ("h100", Some(95_830.0), Some(94)),
            ("NVIDIA RTX PRO 6000 Blackwell Server Edition", None, Some(96)),
            ("rtx_pro_6000", None, Some(96)),
            ("NVIDIA A100-SXM4-40GB", None, Some(40)),
            ("a100", Some(81_920.0), Some(80)),
            ("AMD Instinct MI300X OAM", None, Some(192)),
            ("Aldebaran/MI200 [Instinct MI250X/MI250]", None, Some(64)),
            ("mi355x", None, Some(288)),
            ("a100", None, None),
            ("big", None, None),
        ];
        for (name, measured, gib) in cases {
            assert_eq!(Card::named(name, measured).map(|card| card.memory_gib), gib, "{name}");
        }
    }
}
