//! The meter on a host.

extern crate std;

use std::time::{Duration, Instant};

/// The fastest batch counts, since other work on the machine can only slow one down.
const BATCHES: u32 = 200;
const BATCH: Duration = Duration::from_micros(50);

/// Nanoseconds per call.
pub fn time(call: &mut dyn FnMut()) -> f64 {
    let mut batch = |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| call());
        start.elapsed()
    };
    let calls =
        (3..20).map(|power| 1 << power).find(|&calls| batch(calls) > BATCH).unwrap_or(1 << 20);
    (0..BATCHES).map(|_| batch(calls)).min().unwrap().as_secs_f64() * 1e9 / f64::from(calls)
}
