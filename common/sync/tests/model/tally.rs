//! How far the stories got.

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub operations: usize,
    /// Reconciles with at least one fault.
    pub faults: usize,
    pub calls: usize,
    pub approved_calls: usize,
    pub deletes: usize,
    pub rebuilds: usize,
    pub takeovers: usize,
    /// Reconciles that ended with something kept.
    pub kept: usize,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            operations: a.operations + b.operations,
            faults: a.faults + b.faults,
            calls: a.calls + b.calls,
            approved_calls: a.approved_calls + b.approved_calls,
            deletes: a.deletes + b.deletes,
            rebuilds: a.rebuilds + b.rebuilds,
            takeovers: a.takeovers + b.takeovers,
            kept: a.kept + b.kept,
        })
    }
}
