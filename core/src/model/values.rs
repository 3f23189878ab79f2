//! The values of a series, in one allocation: there can be millions of series with a few samples each.

use super::Metric;

/// Metric by metric: nothing if it is absent, one value if it never changes, else one for each time. NaN is a blank.
#[derive(Clone, Debug, Default)]
pub struct Values {
    all: Box<[f32]>,
    /// How many each varying metric has.
    count: u32,
    /// Metrics, by bit.
    constant: u16,
    varying: u16,
}

impl Values {
    /// `parts` has each metric at most once, and those with several values have as many.
    pub fn new(parts: &[(Metric, &[f32])]) -> Values {
        let (mut values, mut all) = (Values::default(), Vec::with_capacity(parts.iter().map(|own| own.1.len()).sum()));
        for metric in Metric::ALL {
            match parts.iter().find(|own| own.0 == metric).map_or(&[][..], |own| own.1) {
                [] => {}
                &[only] => {
                    values.constant |= 1 << metric as u16;
                    all.push(only);
                }
                own => {
                    (values.count, values.varying) = (own.len() as u32, values.varying | 1 << metric as u16);
                    all.extend_from_slice(own);
                }
            }
        }
        Values { all: all.into(), ..values }
    }

    #[inline]
    fn range(&self, metric: Metric) -> std::ops::Range<usize> {
        let room = |metrics: u16| {
            (self.constant & metrics).count_ones() as usize
                + (self.varying & metrics).count_ones() as usize * self.count as usize
        };
        let (bit, first) = (1 << metric as u16, room((1 << metric as u16) - 1));
        first..first + room(bit)
    }

    #[inline]
    pub fn has(&self, metric: Metric) -> bool {
        (self.constant | self.varying) >> metric as u16 & 1 == 1
    }

    #[inline]
    pub fn of(&self, metric: Metric) -> &[f32] {
        &self.all[self.range(metric)]
    }

    pub fn of_mut(&mut self, metric: Metric) -> &mut [f32] {
        let range = self.range(metric);
        &mut self.all[range]
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }
}

impl std::hash::Hash for Values {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.constant, self.varying, bytemuck::cast_slice::<f32, u32>(&self.all)).hash(hasher);
    }
}
