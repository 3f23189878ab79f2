//! GPU models. Slurm says `h100` where DCGM says `NVIDIA H100 80GB HBM3`: one model, with one name and one price.

use std::collections::{BTreeMap, BTreeSet};

use super::Workspace;
use crate::contract::Dimension;
use crate::model::{Job, Map, Name, hardware};
use crate::settings::Pricing;

/// Indexes [`Models::spellings`]. Zero is a GPU of unknown model.
pub type SpellingId = u32;

/// A kind of card.
#[derive(Default)]
pub struct Model {
    /// Slurm's if it has one. Empty for the unknown model.
    pub name: String,
    /// Every name that the data gives a whole card of it.
    pub names: Vec<String>,
    /// Whether `names` may lack words that a price has, with no other model in the data that the price could mean.
    is_short: bool,
}

/// A GPU as one record or sample names it.
#[derive(Clone, Default)]
pub struct Spelling {
    pub text: String,
    /// Indexes [`Models::list`].
    pub model: usize,
    /// How much of a card one such GPU is.
    pub cards: f64,
    /// Of a card-hour; NaN if there is none.
    pub price: f64,
    /// For a job's mix of types.
    pub parts: Vec<Part>,
    /// Whether the cards on a job's nodes may say more.
    is_vague: bool,
}

/// One type of a mix.
#[derive(Clone, Copy)]
pub struct Part {
    pub spelling: SpellingId,
    /// Of the mix's cards.
    pub share: f64,
    /// Of its GPUs, among which a slice is one.
    pub gpu_share: f64,
}

/// The models in the loaded data.
#[derive(Default)]
pub struct Models {
    pub list: Vec<Model>,
    pub spellings: Vec<Spelling>,
    by_name: Vec<SpellingId>,
    /// What a vague spelling means on a list of nodes.
    by_nodes: Map<(SpellingId, Name), SpellingId>,
    by_words: BTreeMap<BTreeSet<String>, usize>,
    by_text: Map<String, SpellingId>,
}

impl Models {
    pub fn of(workspace: &Workspace) -> Models {
        let names = workspace.names();
        let mut models = Models { by_name: vec![0; names.bound()], ..Models::default() };
        models.spell("", 0);
        // In the order of their text, so that the order of the files decides nothing.
        let sorted = |all: &mut dyn Iterator<Item = Name>| -> BTreeSet<(&str, Name)> {
            all.map(|name| (names.text(name), name)).collect()
        };
        for (text, name) in sorted(&mut workspace.fleet.devices.iter().map(|device| device.labels.model)) {
            models.by_name[name.index()] = models.spell(text, 0);
        }
        let sampled = models.list.len();
        for (text, name) in sorted(&mut workspace.facets.job_names[Dimension::GpuModel as usize].iter().copied()) {
            models.by_name[name.index()] = models.spell(text, sampled);
        }
        if sampled > 1 {
            models.resolve_by_nodes(workspace);
        }
        models.weigh_slices();
        models.set_prices(&workspace.settings().pricing);
        models
    }

    /// What a name from a record or a sample spells.
    #[inline]
    pub fn named(&self, name: Name) -> SpellingId {
        self.by_name[name.index()]
    }

    /// A job's GPUs.
    #[inline(always)]
    pub fn of_job(&self, job: &Job) -> SpellingId {
        let own = self.named(job.gpu_model);
        if self.by_nodes.is_empty() || job.has_no_gpu() {
            return own;
        }
        self.by_nodes.get(&(own, job.node_list)).copied().unwrap_or(own)
    }

    #[inline]
    pub fn spelling(&self, id: SpellingId) -> &Spelling {
        &self.spellings[id as usize]
    }

    pub fn model(&self, id: SpellingId) -> &Model {
        &self.list[self.spelling(id).model]
    }

    /// The models that have a name, each once.
    pub fn known(&self) -> impl Iterator<Item = &Model> {
        let used: BTreeSet<usize> = self.spellings.iter().map(|spelling| spelling.model).collect();
        used.into_iter().map(|model| &self.list[model]).filter(|model| !model.name.is_empty())
    }

    /// The first `sampled` models are those of telemetry, whose names are the fuller ones.
    fn spell(&mut self, text: &str, sampled: usize) -> SpellingId {
        if let Some(&known) = self.by_text.get(text) {
            return known;
        }
        let types = hardware::mix_parts(text);
        let spelling = if types.len() > 1 { self.mix(text, &types, sampled) } else { self.single(text, sampled) };
        self.spellings.push(spelling);
        self.by_text.insert(text.to_owned(), self.spellings.len() as SpellingId - 1);
        self.spellings.len() as SpellingId - 1
    }

    fn mix(&mut self, text: &str, types: &[(&str, u32)], sampled: usize) -> Spelling {
        let gpus: f64 = types.iter().map(|&(_, count)| f64::from(count)).sum();
        let part = |&(text, count): &(&str, u32)| {
            let spelling = self.spell(text, sampled);
            Part {
                spelling,
                share: f64::from(count) * self.spelling(spelling).cards,
                gpu_share: f64::from(count) / gpus,
            }
        };
        let mut parts: Vec<Part> = types.iter().map(part).filter(|part| part.share > 0.0).collect();
        let cards: f64 = parts.iter().map(|part| part.share).sum();
        parts.iter_mut().for_each(|part| part.share /= cards);
        Spelling {
            text: text.to_owned(),
            cards: if gpus > 0.0 { cards / gpus } else { 1.0 },
            parts,
            ..Spelling::default()
        }
    }

    fn single(&mut self, text: &str, sampled: usize) -> Spelling {
        let (words, is_slice) = (hardware::card_words(text), hardware::mig_slices(text).is_some());
        let fuller = self.by_words.iter().filter(|&(own, &model)| model < sampled && words.is_subset(own));
        let fuller: Vec<usize> = fuller.map(|(_, &model)| model).filter(|_| !words.is_empty()).collect();
        let model = match (self.by_words.get(&words), &fuller[..]) {
            (Some(&same), _) if !words.is_empty() => same,
            (_, &[only]) => only,
            _ => {
                self.by_words.entry(words).or_insert(self.list.len());
                self.list.push(Model { is_short: sampled > 0 && fuller.is_empty(), ..Model::default() });
                self.list.len() - 1
            }
        };
        self.list[model].learn(text, is_slice);
        Spelling {
            text: text.to_owned(),
            model,
            cards: hardware::card_share(text),
            is_vague: text.is_empty() || sampled > 0 && model >= sampled,
            ..Spelling::default()
        }
    }

    /// Where Slurm's name fits no sampled model or several, a job has the model that its nodes' samples give.
    fn resolve_by_nodes(&mut self, workspace: &Workspace) {
        let nodes = workspace.nodes();
        let mut on_node = vec![BTreeSet::new(); nodes.count()];
        for device in workspace.fleet.devices.iter().filter(|device| device.labels.model.is_some()) {
            on_node[nodes.first(device.labels.node) as usize]
                .insert(self.spelling(self.named(device.labels.model)).model);
        }
        let mut found: BTreeMap<(SpellingId, Name), Option<usize>> = BTreeMap::new();
        workspace.jobs.each(|_, job| {
            let own = self.named(job.gpu_model);
            if self.spelling(own).is_vague && job.node_list.is_some() && (job.gpus.get() > Some(0) || job.shards > 0) {
                found.entry((own, job.node_list)).or_insert_with(|| {
                    let sampled = nodes.of(job.node_list).iter().flat_map(|&node| &on_node[node as usize]);
                    let sampled: BTreeSet<usize> = sampled.copied().collect();
                    let fits = |&model: &usize| hardware::may_be_same(&self.spelling(own).text, &self.list[model].name);
                    sampled.first().copied().filter(fits).filter(|_| sampled.len() == 1)
                });
            }
        });
        let meant: BTreeSet<(SpellingId, usize)> =
            found.iter().filter_map(|(&(own, _), &model)| Some((own, model?))).collect();
        let mut resolved = Map::default();
        for &(own, model) in &meant {
            let is_sole = meant.iter().filter(|&&(other, its)| other == own || other > 0 && its == model).count() == 1;
            if is_sole && self.model(own).is_short {
                // A site's own name for the model, which then holds on its unsampled nodes too.
                let text = self.spelling(own).text.clone();
                self.list[model].learn(&text, hardware::mig_slices(&text).is_some());
                self.spellings[own as usize].model = model;
            } else {
                resolved.insert((own, model), self.spellings.len() as SpellingId);
                self.spellings.push(Spelling { model, ..self.spelling(own).clone() });
            }
        }
        let by_nodes = found.into_iter().filter_map(|(key, model)| Some((key, *resolved.get(&(key.0, model?))?)));
        self.by_nodes = by_nodes.collect();
    }

    /// A type such as `1g.24gb` is a seventh of one card and a quarter of another.
    fn weigh_slices(&mut self) {
        for own in self.spellings.iter_mut().filter(|own| own.parts.is_empty() && own.cards < 1.0) {
            own.cards = hardware::card_share(&format!("{} {}", own.text, self.list[own.model].names.join(" ")));
        }
    }

    fn set_prices(&mut self, pricing: &Pricing) {
        // A mix comes after its parts.
        for id in 0..self.spellings.len() {
            let own = &self.spellings[id];
            let price = if own.parts.is_empty() {
                let of_slice = pricing.entry_of_slice(&own.text).map(|entry| entry.1 / own.cards);
                let of_card = || self.list[own.model].price_entry(pricing).or(pricing.default_entry());
                of_slice.or_else(|| Some(of_card()?.1)).unwrap_or(f64::NAN)
            } else {
                own.parts.iter().map(|part| part.share * self.spelling(part.spelling).price).sum()
            };
            self.spellings[id].price = price;
        }
    }
}

impl Model {
    /// The entry of the prices that names it.
    pub fn price_entry<'a>(&self, pricing: &'a Pricing) -> Option<&'a (String, f64)> {
        let names = if self.names.is_empty() { std::slice::from_ref(&self.name) } else { &self.names };
        pricing.entry_of_card(names, self.is_short)
    }

    /// The shortest name of a whole card is its name; until there is one, that of a slice without its profile.
    fn learn(&mut self, text: &str, is_slice: bool) {
        if !is_slice && !text.is_empty() {
            self.names.push(text.to_owned());
        }
        let shortest = self.names.iter().min_by_key(|name| (name.len(), *name));
        let of_card = || Some(hardware::card_name(text)).filter(|name| !name.is_empty()).unwrap_or(text.to_owned());
        self.name = shortest.cloned().unwrap_or_else(of_card);
    }
}
