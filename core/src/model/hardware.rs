//! What GPU model names say.

/// Known families, with their memory in GiB where all cards of the family have the same.
const FAMILIES: &[(&str, u32)] = &[
    ("a100", 0),
    ("h100", 80),
    ("h200", 141),
    ("h800", 80),
    ("a800", 0),
    ("h20", 96),
    ("b100", 0),
    ("b200", 180),
    ("b300", 0),
    ("gb200", 0),
    ("gb300", 0),
    ("gh200", 0),
    ("v100", 0),
    ("v100s", 32),
    ("p100", 0),
    ("p40", 24),
    ("p4", 8),
    ("k80", 12),
    ("k40", 12),
    ("t4", 16),
    ("a2", 16),
    ("a10", 24),
    ("a10g", 24),
    ("a16", 16),
    ("a30", 24),
    ("a40", 48),
    ("l4", 24),
    ("l20", 48),
    ("l40", 48),
    ("l40s", 48),
    ("a4000", 16),
    ("a4500", 20),
    ("a5000", 24),
    ("a6000", 48),
    ("mi100", 32),
    ("mi210", 64),
    ("mi250", 0),
    ("mi250x", 0),
    ("mi300a", 0),
    ("mi300x", 192),
    ("mi325x", 256),
];

const OTHER_HARDWARE_WORDS: &str = "nvidia amd tesla quadro geforce instinct rtx gtx titan pro ti super ada generation \
    blackwell sxm sxm2 sxm3 sxm4 sxm5 pcie nvl hbm2 hbm2e hbm3 hbm3e mig me 1080 2080 3090 4090 5090 2000 4000 5000 \
    6000 8000 rtx2080 rtx2080ti rtx3090 rtx4090 rtx6000 rtx8000";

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
    let words = words(model);
    let of_family = |word: &String| FAMILIES.iter().find(|family| family.0 == word && family.1 > 0);
    words.iter().find_map(|word| number_before(word, "gb")).or_else(|| Some(words.iter().find_map(of_family)?.1))
}

/// The compute slices of a MIG profile such as `3g.40gb`, anywhere in the text.
pub fn mig_slices(text: &str) -> Option<u32> {
    let words = words(text);
    let slices = words.windows(2).find_map(|pair| number_before(&pair[1], "gb").and(number_before(&pair[0], "g")));
    slices.filter(|slices| (1..=7).contains(slices))
}

/// How many MIG compute slices a card has.
pub fn card_slices(model: &str) -> u32 {
    if contains_words(model, "a30") { 4 } else { 7 }
}

/// Whether a lower-case word describes hardware, and so says nothing about a site.
pub fn is_hardware_word(word: &str) -> bool {
    FAMILIES.iter().any(|family| family.0 == word)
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

/// With seven slices. The A30 has four, which the profiles here do not describe.
pub fn has_mig(model: &str) -> bool {
    ["a100", "a800", "h20", "h100", "h200", "h800", "b100", "b200", "b300", "gb200", "gb300", "gh200"]
        .iter()
        .any(|family| contains_words(model, family))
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
        [|word| FAMILIES.iter().any(|family| family.0 == *word), |word| number_before(word, "gb").is_some()];
    kinds.iter().all(|kind| a.iter().find(kind).zip(b.iter().find(kind)).is_none_or(|(a, b)| a == b))
}
