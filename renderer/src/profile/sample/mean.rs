//! A weighted mean.

#[derive(Clone, Copy, Default)]
pub(super) struct Mean {
    sum: f64,
    pub weight: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64, weight: f64) {
        self.sum += weight * value;
        self.weight += weight;
    }

    /// It is 0 if there are no values.
    pub fn value(self) -> f64 {
        self.shrunk(0.0)
    }

    /// The mean, with a zero of this weight among the values.
    pub fn shrunk(self, weight_of_zero: f64) -> f64 {
        self.sum / (self.weight + weight_of_zero).max(f64::MIN_POSITIVE)
    }
}

impl FromIterator<(f64, f64)> for Mean {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(values_and_weights: I) -> Self {
        let mut mean = Self::default();
        values_and_weights.into_iter().for_each(|(value, weight)| mean.add(value, weight));
        mean
    }
}
