use std::time::Duration;

/// Delays that double from `first` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Backoff {
    pub first: Duration,
    pub most: Duration,
}

impl Backoff {
    /// Up to a quarter is taken off at random, so that what failed together does not retry together.
    pub fn delay(self, earlier_attempts: u32) -> Duration {
        let doubled = self.first.saturating_mul(2u32.saturating_pow(earlier_attempts));
        doubled.min(self.most).mul_f64(1.0 - fastrand::f64() / 4.0)
    }
}
