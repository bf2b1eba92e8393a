//! The thread on which the store's jobs change, one change after another.

use actix::{Actor, Addr, Handler, Message, MessageResult, SyncArbiter, SyncContext};

pub struct Keeper;

/// Shows that the code runs on the keeper's thread.
#[derive(Clone, Copy)]
pub struct Permit(());

pub struct Change<R>(pub Box<dyn FnOnce(Permit) -> R + Send>);

impl Keeper {
    pub fn start() -> Addr<Self> {
        SyncArbiter::start(1, || Self)
    }
}

impl Actor for Keeper {
    type Context = SyncContext<Self>;
}

impl<R: 'static> Message for Change<R> {
    type Result = R;
}

impl<R: 'static> Handler<Change<R>> for Keeper {
    type Result = MessageResult<Change<R>>;

    fn handle(&mut self, change: Change<R>, _: &mut Self::Context) -> Self::Result {
        MessageResult(change.0(Permit(())))
    }
}
