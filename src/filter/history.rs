//! Late events, fused by replay.

use super::time::{Clock, Tick, Timed};
use crate::error::Error;

/// A filter's state, with its last events and checkpoints from before them, so that an event that is up to
/// `CAPACITY` events late has exactly the effect that it would have had on time. For a cost that does not
/// depend on the lateness, see [`Horizon`](crate::Horizon).
///
/// `State` is all that the events change, such as a [`Gaussian`](crate::Gaussian) or an
/// [`ErrorState`](crate::ErrorState). Three are stored, and 2·`CAPACITY` events. A history can live in a
/// `static`.
///
/// - **Time** is a [`Tick`] counter. Give the history a [longest gap](Self::with_longest_gap) unless its
///   ticks cannot be corrupt.
/// - **Ties** are replayed in the order in which they arrived.
/// - **Cost:** an event on time is run once, and the state is copied. A late one runs all the events since
///   the last checkpoint before it. One is made every `CAPACITY` events, so that is at most 2·`CAPACITY`.
///
/// ```
/// use condgauss::nalgebra::{self, Matrix2, vector};
/// use condgauss::{Covariance, Gaussian, History, Measurement, constant_velocity};
///
/// let r = Covariance::from_variances(vector![1.0])?;
/// let replay = |state: &mut Gaussian<2>, seconds: u32, position: &f64| {
///     let (f, q) = constant_velocity(f64::from(seconds), 0.0)?;
///     state.predict(&f, &q)?;
///     state.update(&Measurement::components([0], vector![*position], &r))
/// };
/// let mut history = History::<_, _, 8>::new();
/// history.start(Gaussian::new(vector![0.0, 0.0], Matrix2::identity())?, 0);
/// history.insert(1, 3.0, replay)?;
/// history.insert(0, 1.0, replay)?;
/// approx::assert_relative_eq!(history.state()?.mean(), &vector![2.0, 1.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct History<State, Event, const CAPACITY: usize, Time = u32> {
    /// The state before all the stored events, that after the first `CAPACITY` if there are so many, and the
    /// present one. So a checkpoint is a copy of what was once the present, and costs no replay.
    states: Option<[Timed<State>; 3]>,
    /// In time order. Fewer than 2·`CAPACITY` are in use.
    events: [[Option<Timed<Event>>; CAPACITY]; 2],
    len: usize,
    clock: Clock<Time>,
}

impl<State: Clone, Event, const CAPACITY: usize, Time: Tick> History<State, Event, CAPACITY, Time> {
    /// A history that waits to be [started](Self::start), and takes any tick that is not late.
    /// `CAPACITY` is at least 1.
    pub const fn new() -> Self {
        Self::with_longest_gap(Time::MAX)
    }

    /// The same, but a tick that is more than `ticks` after the newest is an error. Otherwise one wild tick
    /// would make all later events too late. After a true gap of that length, [`start`](Self::start) again.
    pub const fn with_longest_gap(ticks: Time) -> Self {
        const { assert!(CAPACITY > 0, "a history needs room for an event") };
        let events = [const { [const { None }; CAPACITY] }; 2];
        Self { states: None, events, len: 0, clock: Clock::new(ticks) }
    }

    /// Starts, or starts again, from `state` at `tick`, with no events.
    pub fn start(&mut self, state: State, tick: Time) {
        let start = Timed { time: 0, value: state };
        (self.states, self.len) = (Some([start.clone(), start.clone(), start]), 0);
        self.events.as_flattened_mut().fill_with(|| None);
        self.clock.start(tick);
    }

    /// The state after all the events.
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn state(&self) -> Result<&State, Error> {
        self.states.as_ref().map(|[.., present]| &present.value).ok_or(Error::NotStarted)
    }

    /// The oldest tick that an event may have, and the tick of [`state`](Self::state).
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn ticks(&self) -> Result<(Time, Time), Error> {
        let (oldest, newest) = self.times()?;
        Ok((self.clock.tick(oldest), self.clock.tick(newest)))
    }

    /// Adds an event at its place in time, and returns what `replay` made of it.
    ///
    /// `replay(state, elapsed, event)` applies one event, which comes `elapsed` ticks after the one
    /// before. It may be run again for the same event, so it must depend on nothing else that changes.
    ///
    /// # Errors
    /// [`Error::TooLate`] for a tick before the [oldest](Self::ticks), [`Error::TimeJump`],
    /// [`Error::NotStarted`], and whatever `replay` fails with, on this event or a later one. The history is
    /// then unchanged.
    pub fn insert<Outcome, Failure: From<Error>>(
        &mut self,
        tick: Time,
        event: Event,
        mut replay: impl FnMut(&mut State, Time, &Event) -> Result<Outcome, Failure>,
    ) -> Result<Outcome, Failure> {
        let new = Timed { time: self.clock.time(tick, self.times()?)?, value: event };
        let [oldest, middle, present] = self.states.as_mut().ok_or(Error::NotStarted)?;
        let events = self.events.as_flattened_mut();
        let outcome = if new.time >= present.time {
            present.try_apply(&new, &mut replay)?
        } else {
            let is_recent = self.len >= CAPACITY && new.time >= middle.time;
            let (mut state, done) =
                if is_recent { (middle.clone(), CAPACITY) } else { (oldest.clone(), 0) };
            let stored = || events.iter().skip(done).flatten();
            let place = stored().take_while(|event| event.time <= new.time).count();
            let in_order = stored().take(place).chain([&new]).chain(stored().skip(place));
            let (mut outcome, mut checkpoint) = (None, None);
            for (n, event) in in_order.enumerate() {
                let result = state.apply(event, &mut replay)?;
                if n == place {
                    outcome = Some(result);
                }
                if done + n + 1 == CAPACITY {
                    checkpoint = Some(state.clone());
                }
            }
            let outcome = outcome.ok_or(Error::TooLate)?;
            *present = state;
            checkpoint.into_iter().for_each(|state| *middle = state);
            outcome
        };

        new.sink_into(events.iter_mut().take(self.len + 1));
        self.len += 1;
        if self.len == 2 * CAPACITY {
            let [older, newer] = &mut self.events;
            older.iter_mut().zip(newer).for_each(|(older, newer)| *older = newer.take());
            oldest.clone_from(middle);
            self.len = CAPACITY;
        }
        if self.len == CAPACITY {
            middle.clone_from(present);
        }
        Ok(outcome)
    }

    /// That before the last `CAPACITY` events, and the present.
    fn times(&self) -> Result<(i64, i64), Error> {
        let [oldest, _, present] = self.states.as_ref().ok_or(Error::NotStarted)?;
        let before =
            self.events[0].get(self.len.wrapping_sub(CAPACITY + 1)).and_then(Option::as_ref);
        Ok((before.map_or(oldest.time, |event| event.time), present.time))
    }
}

impl<State: Clone, Event, const CAPACITY: usize, Time: Tick> Default
    for History<State, Event, CAPACITY, Time>
{
    fn default() -> Self {
        Self::new()
    }
}
