//! How the library tells its caller what is going on, without printing.

pub trait Reporter: Sync {
    /// A new phase begins, and the previous one is over.
    fn step(&self, title: &str);
    /// A decision that the user should know about.
    fn note(&self, text: &str);
    /// Compile steps finished so far in the current phase.
    fn progress(&self, done: u64, total: u64);
}

/// For work whose steps have been told before.
pub struct Silent;

impl Reporter for Silent {
    fn step(&self, _: &str) {}
    fn note(&self, _: &str) {}
    fn progress(&self, _: u64, _: u64) {}
}
