//! Rules that the simulator's tests break on purpose, to show that its checks would notice.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// What a dead node held is no longer done.
    DeathLosesResults,
    /// A collection starts again when another chain of plans wins.
    CollectOneChain,
    /// A forgotten job cannot come back.
    TombstonesStay,
    /// Inputs have two copies.
    CopyInputsTwice,
}

#[cfg(feature = "sabotage")]
thread_local! {
    static BROKEN: std::cell::Cell<Option<Rule>> = const { std::cell::Cell::new(None) };
}

impl Rule {
    /// For the rest of this thread's life.
    #[cfg(feature = "sabotage")]
    pub fn sabotage(self) {
        BROKEN.set(Some(self));
    }

    pub(crate) fn is_broken(self) -> bool {
        #[cfg(feature = "sabotage")]
        return BROKEN.get() == Some(self);
        #[cfg(not(feature = "sabotage"))]
        false
    }
}
