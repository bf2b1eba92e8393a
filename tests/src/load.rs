//! The log of a load test: many requests at once, with ordinary branches and, if wanted, planted faults.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// For each planted fault, the start of the message before it and of the one that is then seen.
pub const FAULTS: [(&str, &str); 3] =
    [("Request received", "Cache"), ("Query returned", "Pool exhausted"), ("Calling the payment", "")];

/// When the test starts, in milliseconds since 1970.
const START: i64 = 1_710_684_000_000;

#[derive(Clone, Copy, Debug)]
pub enum Style {
    Log4j,
    /// The id has no name, and there is no year.
    Syslog,
    Json,
    Logfmt,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub seed: u64,
    pub style: Style,
    pub requests: usize,
    /// One request in so many has each fault.
    pub faulty: Option<usize>,
    /// Queries take so many times as long.
    pub slowness: i64,
}

impl Default for Load {
    fn default() -> Self {
        Self { seed: 1, style: Style::Log4j, requests: 3_000, faulty: None, slowness: 1 }
    }
}

impl Load {
    /// Each entry is its delay, level, class and message.
    fn request(
        &self,
        number: usize,
        random: &mut Xoshiro256PlusPlus,
    ) -> Vec<(i64, &'static str, &'static str, String)> {
        let has_fault = |fault: usize| self.faulty.is_some_and(|every| number % every == every / 4 + fault);
        let user = ["ann", "bob", "carla", "dmitri", "eve"].choose(random).unwrap();
        let [item, rows, address, bytes] =
            [50_000, 90, 250, 90_000].map(|limit| random.random_range(1..limit));
        let mut entries =
            vec![(0, "INFO", "Gateway", format!("Request received from 10.0.3.{address} for /items/{item}"))];
        entries
            .extend((!has_fault(0)).then(|| (4, "INFO", "Auth", format!("Token accepted for user {user}"))));
        if random.random_bool(0.3) && !has_fault(1) {
            entries.push((2, "DEBUG", "Cache", format!("Cache hit for key item:{item}")));
        } else {
            entries.push((2, "DEBUG", "Cache", format!("Cache miss for key item:{item}")));
            entries.push((30 * self.slowness, "INFO", "Store", format!("Query returned {rows} rows")));
            if has_fault(1) {
                entries.push((5, "ERROR", "Store", format!("Pool exhausted after {rows} tries")));
                return entries;
            }
        }
        if random.random_bool(0.1) || has_fault(2) {
            entries.push((
                3,
                "INFO",
                "Checkout",
                format!("Calling the payment service with amount={rows}.50"),
            ));
            if has_fault(2) {
                return entries;
            }
            entries.push((80, "INFO", "Checkout", format!("Payment confirmed as TX{bytes}")));
        }
        entries.push((5, "INFO", "Gateway", format!("Response sent status=200 bytes={bytes}")));
        entries
    }

    fn line(&self, time: i64, id: u64, (level, class, message): (&str, &str, &str)) -> String {
        let (time, thread) = (jiff::Timestamp::from_millisecond(time).unwrap(), (id as i64 ^ time) & 15);
        let trace = if level == "ERROR" {
            "java.sql.SQLException: no slot\n\tat org.shop.Pool.take(Pool.java:88)\n"
        } else {
            ""
        };
        match self.style {
            Style::Log4j => {
                let time = time.strftime("%F %T,%3f");
                format!(
                    "{time} {level:5} [worker-{thread}] org.shop.{class} - [req={id:012x}] {message}\n{trace}"
                )
            }
            Style::Syslog => {
                format!("{} web1 shop[41{thread}]: {id:016x} {message}\n{trace}", time.strftime("%b %e %T"))
            }
            Style::Json => format!(
                r#"{{"ts":"{time}","level":"{level}","logger":"{class}","msg":"{message}","ctx":{{"traceId":"{id:x}"}}}}{}"#,
                '\n'
            ),
            Style::Logfmt => {
                format!("time={time} level={level} msg=\"{message}\" tid={thread} session={id}\n")
            }
        }
    }

    /// The log ends while requests are under way. Gives the number of entries.
    pub fn write(&self, mut out: impl Write) -> usize {
        let (mut random, mut due, mut entries) =
            (Xoshiro256PlusPlus::seed_from_u64(self.seed), BinaryHeap::new(), 0);
        for number in 0..self.requests {
            let (now, id) = (START + 10 * number as i64, random.random::<u64>() >> 16);
            let mut time = now;
            for (delay, level, class, message) in self.request(number, &mut random) {
                time += random.random_range(1 + delay / 2..2 + 2 * delay);
                due.push(Reverse((time, self.line(time, id, (level, class, &message)))));
            }
            while due.peek().is_some_and(|Reverse((time, _))| *time <= now) {
                out.write_all(due.pop().unwrap().0.1.as_bytes()).unwrap();
                entries += 1;
            }
        }
        out.flush().unwrap();
        entries
    }

    pub fn text(&self) -> String {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        String::from_utf8(bytes).unwrap()
    }
}
