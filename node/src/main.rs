//! The `gleaner` binary: the command line, the node and its workers.

mod channel;
mod cli;
mod cluster;
mod control;
mod home;
mod invite;
mod manifest;
mod memory;
mod network;
mod os;
mod outcome;
mod owner;
mod settings;
mod store;
mod values;
mod workers;

use std::process::ExitCode;

use cli::text::{note, plain};

fn main() -> ExitCode {
    // A dead node is safe. One that has lost an actor and keeps its heartbeat is not.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1);
    }));
    cli::Arguments::read().run().unwrap_or_else(|error| {
        format!("error: {error:#}").lines().map(plain).for_each(note);
        ExitCode::FAILURE
    })
}
