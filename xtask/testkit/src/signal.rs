/// A signal for [`Process::signal`](crate::Process::signal).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Ask it to end.
    Term,
    /// End it at once.
    Kill,
    /// Freeze it.
    Stop,
    /// Thaw it.
    Cont,
}
