//! Late events.

use std::sync::Mutex;

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Error, Gaussian, History, Real, constant_velocity};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(a_late_position_gives_the_result_in_order);

fn a_late_position_gives_the_result_in_order<T: Real>() {
    let replay = |state: &mut Gaussian<2, T>, elapsed: u32, &z: &f64| {
        let (f, q) = constant_velocity(convert(f64::from(elapsed)), T::zero())?;
        state.predict(&f, &q)?;
        update(state, matrix![1.0, 0.0], vector![z], matrix![1.0])
    };
    let mut history = History::<_, _, 4>::new();
    history.start(gaussian(Vector::zeros(), Matrix::identity()), 0);
    history.insert(1, 3.0, replay).unwrap();
    assert_close(history.insert(0, 1.0, replay).unwrap().nis(), 0.5);
    assert_eq!(history.insert(0, f64::NAN, replay).err(), Some(Error::NotFinite { component: 0 }));
    assert_moments(history.state().unwrap(), (vector![2.0, 1.0], matrix![0.6, 0.4; 0.4, 0.6]));
}

#[test]
fn any_order_of_arrival_replays_in_time_order_across_wraps() {
    let tick_lengths = prop_oneof![Just(1u32), Just(1 << 27)];
    for_all((prop::collection::vec(-6..4i64, 60), tick_lengths), |(lateness, length)| {
        let tick = |time: i64| (time as u32).wrapping_mul(length).wrapping_sub(9);
        let mut history = History::<Journal<u32>, usize, 3>::new();
        history.start(Vec::new(), tick(0));
        let mut sorted: Vec<(i64, usize)> = Vec::new();
        for (event, ahead) in lateness.into_iter().enumerate() {
            let time = sorted.last().map_or(0, |newest| newest.0) + ahead;
            let checkpoint = sorted.iter().rev().nth(3).map_or(0, |folded| folded.0);
            assert_eq!(history.ticks().unwrap().0, tick(checkpoint));
            let outcome = history.insert(tick(time), event, record);
            assert_eq!(outcome, if time < checkpoint { Err(Error::TooLate) } else { Ok(()) });
            sorted.extend(outcome.map(|()| (time, event)));
            sorted.sort();

            let times = || sorted.iter().map(|event| event.0);
            let elapsed =
                times().zip([0].into_iter().chain(times())).map(|(a, b)| (a - b) as u32 * length);
            let expected: Journal<u32> = elapsed.zip(sorted.iter().map(|event| event.1)).collect();
            assert_eq!(history.state(), Ok(&expected));
        }
    });
}

#[test]
fn a_failure_anywhere_in_the_replay_changes_nothing() {
    static HISTORY: Mutex<History<Journal<u32>, usize, 2>> = Mutex::new(History::new());
    let mut history = HISTORY.lock().unwrap();
    assert_eq!(history.insert(0, 0, record), Err(Error::NotStarted));
    history.start(Vec::new(), 0);
    history.insert(10, 0, record).unwrap();
    history.insert(20, 1, record).unwrap();
    let before = format!("{history:?}");
    // A late event runs all three, and one on time only itself.
    for (tick, failing_call) in [(15, 1), (15, 2), (15, 3), (25, 1)] {
        let mut calls = 0;
        let outcome = history.insert(tick, 2, |journal, elapsed, event| {
            calls += 1;
            record(journal, elapsed, event).and(if calls == failing_call {
                Err(Error::Overflow)
            } else {
                Ok(())
            })
        });
        assert_eq!((outcome, format!("{history:?}")), (Err(Error::Overflow), before.clone()));
    }
}

#[test]
fn an_event_on_time_is_run_once_and_a_late_one_at_most_twice_the_capacity() {
    for events in 4..20 {
        let mut history = History::<Journal<u32>, usize, 4>::new();
        history.start(Vec::new(), 0);
        let runs = |history: &mut History<_, _, 4>, tick| {
            let mut runs = 0;
            let count = |_: &mut _, _, _: &_| {
                runs += 1;
                Ok::<_, Error>(())
            };
            history.insert(tick, 0, count).map(|()| runs).unwrap()
        };
        assert!((1..=events).all(|tick| runs(&mut history, tick) == 1));
        assert!((5..=8).contains(&runs(&mut history, events - 4)));
    }
}

#[test]
fn a_wild_tick_is_refused_and_time_goes_on() {
    let mut history = History::<Vec<u64>, (), 2, u64>::with_longest_gap(1 << 40);
    let mut insert = |tick| {
        if history.state().is_err() {
            history.start(Vec::new(), u64::MAX - 4);
        }
        history.insert(tick, (), |journal, elapsed, ()| {
            journal.push(elapsed);
            Ok::<_, Error>(())
        })
    };
    assert_eq!(
        [1 << 40, 1 << 62, 1 << 63].map(&mut insert),
        [Error::TimeJump, Error::TimeJump, Error::TooLate].map(Err)
    );
    assert_eq!([1 << 39, 0].map(insert), [Ok(()); 2]);
    assert_eq!(
        (history.state(), history.ticks()),
        (Ok(&vec![5, 1 << 39]), Ok((u64::MAX - 4, 1 << 39)))
    );
}
