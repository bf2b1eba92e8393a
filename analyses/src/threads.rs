//! Work that the submitter or the collector spreads over its own cores.

use std::sync::Mutex;

/// Those that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The results are in the order of the items.
pub fn map<T, R: Send>(
    items: impl ExactSizeIterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let (threads, items) = (threads.min(items.len()), Mutex::new(items.enumerate()));
    let next = || items.lock().expect("a panic ends the process").next();
    let run = || std::iter::from_fn(next).map(|(at, item)| (at, work(item))).collect::<Vec<_>>();
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(run)).collect();
        let mut results = run();
        results.extend(helpers.into_iter().flat_map(|it| it.join().expect("a panic ends the process")));
        results
    });
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
