//! Late events at a fixed cost.

use std::sync::Mutex;

use condgauss::{Error, Horizon};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn any_order_within_the_delay_is_run_once_and_in_time_order() {
    for_all(
        (prop::collection::vec(-5..4i64, 60), prop_oneof![Just(1u64), Just(1 << 40)]),
        |(lateness, length)| {
            let tick = |time: i64| (time as u64).wrapping_mul(length).wrapping_sub(9);
            let mut horizon = Horizon::<Journal<u64>, usize, 64, u64>::new(5 * length, 8 * length);
            horizon.start(Vec::new(), tick(0));
            let (mut sorted, mut runs) = (Vec::<(i64, usize)>::new(), 0);
            for (event, ahead) in lateness.into_iter().enumerate() {
                let time = sorted.last().map_or(5, |newest| newest.0 + ahead).max(0);
                horizon.insert(tick(time), event).unwrap();
                runs += std::iter::from_fn(|| horizon.fuse(record)).count();
                sorted.push((time, event));
                sorted.sort();

                let (newest, before) =
                    (sorted[event].0, |i: usize| i.checked_sub(1).map_or(0, |i| sorted[i].0));
                let expected = sorted
                    .iter()
                    .enumerate()
                    .map(|(i, e)| ((e.0 - before(i)) as u64 * length, e.1));
                let pending = horizon.pending().map(|(elapsed, &event)| (elapsed, event));
                assert!(horizon.state().unwrap().iter().copied().chain(pending).eq(expected));
                assert_eq!(runs, sorted.iter().filter(|e| e.0 <= newest - 5).count());
                assert_eq!(horizon.ticks(), Ok((tick(before(runs)), tick(newest))));
            }
        },
    );
}

#[test]
fn a_bad_tick_or_event_changes_nothing() {
    static HORIZON: Mutex<Horizon<Journal<u64>, usize, 2, u64>> =
        Mutex::new(Horizon::new(100, 1000));
    let mut horizon = HORIZON.lock().unwrap();
    assert_eq!(horizon.insert(0, 0), Err(Error::NotStarted));
    horizon.start(Vec::new(), 50);
    horizon.insert(60, 0).unwrap();
    assert_eq!(
        [49, 1061].map(|tick| horizon.insert(tick, 9)),
        [Err(Error::TooLate), Err(Error::TimeJump)]
    );
    assert_eq!(horizon.fuse(record), None);
    horizon.insert(70, 1).unwrap();
    assert_eq!(horizon.insert(80, 9), Err(Error::QueueFull));

    // A full queue gives up its oldest event early. That one fails, so its time goes to the next.
    let failing = |journal: &mut Journal<u64>, elapsed, event: &usize| {
        record(journal, elapsed, event).and(Err::<(), _>(Error::Overflow))
    };
    assert_eq!(horizon.fuse(failing), Some(Err(Error::Overflow)));
    horizon.insert(1070, 2).unwrap();
    assert_eq!([(); 2].map(|()| horizon.fuse(record)), [Some(Ok(())), None]);
    assert_eq!(horizon.state(), Ok(&vec![(20, 1)]));
}
