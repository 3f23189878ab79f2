//! What GPU model names say.

use super::cards::{CARDS, Card};

const OTHER_HARDWARE_WORDS: &str = "nvidia amd tesla quadro geforce instinct rtx gtx titan pro ti super ada generation \
    blackwell sxm sxm2 sxm3 sxm4 sxm5 pcie nvl hbm2 hbm2e hbm3 hbm3e mig me 1080 2080 3090 4090 5090 2000 4000 5000 \
    4500 6000 8000 server workstation edition gfx rtx2080 rtx2080ti rtx3090 rtx4090 rtx6000 rtx8000 radeon oam \
    aldebaran mi200 vf hf dpx tpx qpx cpx xcp";
/// The mode of an AMD partition whose card does not say how it is split.
pub const UNKNOWN_MODE: &str = "xcp";

/// The lower-case words of a model name: `NVIDIA A100-SXM4` has three.
pub fn words(model: &str) -> Vec<String> {
    model.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether the words of `part` stand in a row in `model`: A10 is not in A100.
pub fn contains_words(model: &str, part: &str) -> bool {
    let part = words(part);
    !part.is_empty() && words(model).windows(part.len()).any(|window| window == part)
}

fn number_before(word: &str, unit: &str) -> Option<u32> {
    word.strip_suffix(unit)?.parse().ok().filter(|&number| number < 1000)
}

/// The memory of one card in GiB, if its name tells.
pub fn memory_gib(model: &str) -> Option<u32> {
    let of_card = Card::named(model, None).map(|card| card.memory_gib).filter(|&gib| gib > 0);
    of_card.or_else(|| words(model).iter().find_map(|word| number_before(word, "gb")))
}

/// A MIG profile anywhere in the text, as NVIDIA spells it: `3g.40gb`.
pub fn mig_profile(text: &str) -> Option<String> {
    profile_sizes(text).map(|(slices, gib)| format!("{slices}g.{gib}gb"))
}

fn profile_sizes(text: &str) -> Option<(u32, u32)> {
    let words = words(text);
    let sizes = words.windows(2).find_map(|pair| number_before(&pair[0], "g").zip(number_before(&pair[1], "gb")));
    sizes.filter(|(slices, _)| (1..=7).contains(slices))
}

/// The compute slices of a MIG profile such as `3g.40gb`, anywhere in the text.
pub fn mig_slices(text: &str) -> Option<u32> {
    profile_sizes(text).map(|(slices, _)| slices)
}

/// How many MIG compute slices a card has. Where a name gives no family, its profile may belong to only one kind of card.
fn card_slices(name: &str) -> u32 {
    let has_profile = |card: &&Card| {
        profile_sizes(name).is_some_and(|(slices, gib)| {
            card.profiles.get(slices as usize - 1) == Some(&gib) || (card.slices, card.memory_gib) == (slices, gib)
        })
    };
    let of_family = Card::variants(name).map(|card| card.slices).find(|&slices| slices > 0);
    of_family.or_else(|| CARDS.iter().filter(has_profile).map(|card| card.slices).max()).unwrap_or(7)
}

/// Into how many compute partitions a mode of AMD's splits a card, at least. `None` if it is no such mode.
pub fn partitions(mode: &str, model: &str) -> Option<u32> {
    Some(match mode {
        UNKNOWN_MODE => 1,
        "dpx" => 2,
        "tpx" => 3,
        "qpx" => 4,
        // One for each compute die.
        "cpx" if contains_words(model, "mi308x") => 4,
        "cpx" if contains_words(model, "mi300a") => 6,
        "cpx" => 8,
        _ => return None,
    })
}

/// Whether a lower-case word describes hardware, and so says nothing about a site.
pub fn is_hardware_word(word: &str) -> bool {
    CARDS.iter().any(|card| card.family == word)
        || OTHER_HARDWARE_WORDS.split_whitespace().any(|known| known == word)
        || number_before(word, "gb").or(number_before(word, "g")).is_some()
}

/// The name of a job's mix of GPU types: `2 x a100 + 1 x v100`.
pub fn mix_name(types: &[(String, u32)]) -> String {
    types.iter().map(|(model, count)| format!("{count} x {model}")).collect::<Vec<_>>().join(" + ")
}

/// The types and counts in a [`mix_name`]; any other name is one of itself.
pub fn mix_parts(name: &str) -> Vec<(&str, u32)> {
    let parts = name.split(" + ").map(|part| {
        let (count, model) = part.split_once(" x ")?;
        Some((model, count.parse().ok()?))
    });
    parts.collect::<Option<_>>().unwrap_or_else(|| vec![(name, 1)])
}

pub fn has_mig(model: &str) -> bool {
    Card::variants(model).any(|card| card.slices > 0)
}

/// The share of a card that one GPU of this name is: less than 1 for a MIG slice.
pub fn card_share(name: &str) -> f64 {
    mig_slices(name).map_or(1.0, |slices| (f64::from(slices) / f64::from(card_slices(name))).min(1.0))
}

/// The words that tell a card from others.
pub fn card_words(name: &str) -> std::collections::BTreeSet<String> {
    words(&card_name(name)).into_iter().collect()
}

/// A name without its maker and without a MIG profile, as Slurm would spell it.
pub fn card_name(name: &str) -> String {
    let mut words = words(name);
    let is_profile = |pair: &[String]| number_before(&pair[0], "g").and(number_before(&pair[1], "gb")).is_some();
    if let Some(profile) = words.windows(2).position(is_profile) {
        words.drain(profile..profile + 2);
    }
    words.retain(|word| !["nvidia", "tesla", "mig", "me"].contains(&word.as_str()));
    words.join("_")
}

/// False if two names give different families or different sizes of memory.
pub fn may_be_same(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(card_words);
    let kinds: [fn(&&String) -> bool; 2] =
        [|word| CARDS.iter().any(|card| card.family == *word), |word| number_before(word, "gb").is_some()];
    kinds.iter().all(|kind| a.iter().find(kind).zip(b.iter().find(kind)).is_none_or(|(a, b)| a == b))
}
