//! Holds a flow to a rate.

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// What was not used in so much time may be used at once.
const BURST_TIME: Duration = Duration::from_secs(1);

pub struct Pace {
    per_second: f64,
    /// When all that has passed would have, at the rate.
    due: Mutex<Instant>,
}

impl Pace {
    pub fn new(per_second: u64) -> Self {
        Self { per_second: per_second as f64, due: Mutex::new(Instant::now()) }
    }

    /// Counts `amount` if the flow is then at most `limit` ahead of its rate. Gives how far ahead it is.
    fn count(&self, amount: usize, limit: Duration) -> Option<Duration> {
        let (now, mut due) = (Instant::now(), self.due.lock().expect("a panic ends the process"));
        let next = now.max(*due) + Duration::from_secs_f64(amount as f64 / self.per_second);
        (next - now <= limit).then(|| (*due = next, next - now).1)
    }

    /// Returns when `amount` may pass.
    pub async fn wait(&self, amount: usize) {
        tokio::time::sleep(
            self.count(amount, Duration::MAX).unwrap_or_default().saturating_sub(BURST_TIME / 10),
        )
        .await;
    }

    /// Whether one more may pass now.
    pub fn admits(&self) -> bool {
        self.count(1, BURST_TIME).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_past_the_rate_waits_or_is_refused() {
        let (pace, hour) = (Pace::new(1), Duration::from_secs(3600));
        assert!(pace.admits());
        assert!(pace.count(3600, Duration::MAX).is_some_and(|ahead| (hour..hour * 2).contains(&ahead)));
        assert!(!pace.admits());
    }
}
