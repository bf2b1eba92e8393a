//! The life of a worker process: it takes commands on its standard input, which is a socket.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use anyhow::Result;
use gleaner_analyses::task::{Host, Runner, STACK_BYTES};

use super::{Command, Finished, Order, Report, Setup};
use crate::channel::{receive, send};
use crate::memory;
use crate::os::priority;
use crate::outcome::MAX_BYTES;

const LARGE_BYTES: usize = 16 << 20;

pub fn run() -> Result<()> {
    crate::os::process::take_name();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let Ok(setup) = receive(&socket) else { return Ok(()) };
    let fault = set_up(&setup).err().map(|error| format!("{error:#}"));
    if send(&socket, &fault).is_ok() && fault.is_none() {
        // The only error is that the node has hung up, which is how it dismisses a worker.
        _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(&socket))?.join();
    }
    Ok(())
}

fn set_up(Setup { terms, inputs, scratch, turn }: &Setup) -> Result<()> {
    priority::detach(terms.runs_tools)?;
    if terms.is_polite {
        priority::yield_to_all()?;
    }
    terms.cpus.map(|count| priority::confine_to_cores(count, *turn)).transpose()?;
    let raise = |walls: &crate::os::sandbox::Walls| {
        walls.raise(std::slice::from_ref(inputs), Some(scratch), terms.runs_tools)
    };
    terms.walls.iter().try_for_each(raise)
}

fn serve(socket: &UnixStream) -> io::Result<()> {
    // Freeing what it has cached would only delay the exit.
    let mut runner = std::mem::ManuallyDrop::new(Runner::default());
    loop {
        let Command::<Order>::Run(order) = receive(socket)? else { continue };
        let mut finished =
            Finished::from(runner.run(&order.task, &order.site, &Link { socket, order: &order }));
        if finished.outcome.size() > MAX_BYTES {
            let reason =
                format!("its result has {} bytes, past the limit of {MAX_BYTES}", finished.outcome.size());
            finished = order.task.failure(&order.site, &reason).into();
        }
        // The node is about to hold such a result too, so what making it took is given back first.
        let is_large = finished.outcome.size() > LARGE_BYTES;
        is_large.then(memory::release);
        send(socket, &Report::Finished(finished))?;
        is_large.then(memory::release);
    }
}

struct Link<'a> {
    socket: &'a UnixStream,
    order: &'a Order,
}

impl Host for Link<'_> {
    fn enter(&self, item: u32) -> Option<String> {
        if self.order.trace {
            _ = send(self.socket, &Report::Entering(item));
        }
        self.order.blamed.get(&item).cloned()
    }

    fn alarm(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn reason(&self) -> String {
        if let Ok(Command::<Order>::Halt(reason)) = receive(self.socket) {
            reason
        } else {
            "its node has gone".into()
        }
    }
}
