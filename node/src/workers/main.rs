//! The life of a worker process: it takes orders on its standard input, which is a socket.

use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use anyhow::Result;
use gleaner_analyses::task::{Runner, STACK_BYTES};
use rustix::process::{Signal, set_parent_process_death_signal, setpriority_process};

use super::{Finished, Order, Report};
use crate::channel::{receive, send};
use crate::outcome::{MAX_BYTES, Outcome};

/// A `polite` worker takes only the cycles that nobody else wants.
pub fn run(polite: bool) -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    crate::process::take_name();
    if polite {
        setpriority_process(None, 19)?;
    }
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // The only error is that the node has hung up, which is how it dismisses a worker.
    _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(&socket))?.join();
    Ok(())
}

fn serve(socket: &UnixStream) -> io::Result<()> {
    // Freeing what it has cached would only delay the exit.
    let mut runner = std::mem::ManuallyDrop::new(Runner::default());
    let mut orders = BufReader::new(socket);
    loop {
        let order: Order = receive(&mut orders)?;
        let output = runner.run(&order.task, &order.input, |item| {
            if order.trace {
                _ = send(socket, &Report::Entering(item));
            }
            order.blamed.get(&item).cloned()
        });
        let mut finished = Finished { cacheable: output.cacheable, outcome: Outcome::new(output) };
        if finished.outcome.size() > MAX_BYTES {
            let reason =
                format!("its result has {} bytes, past the limit of {MAX_BYTES}", finished.outcome.size());
            finished = Finished::failure(&order.task, &reason);
        }
        send(socket, &Report::Finished(finished))?;
    }
}
