//! Late events, fused by replay.

use heapless::Vec;

use super::time::{Clock, Tick, Timed, sink_last};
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
    /// The checkpoint before each run of events, and the present.
    states: Option<([Timed<State>; 2], Timed<State>)>,
    /// Two runs, each in time order. The older is full, or empty at first. When the newer fills up it becomes the
    /// older, and a new run starts from a copy of the present. So a checkpoint costs no replay.
    runs: [Vec<Timed<Event>, CAPACITY>; 2],
    is_first_newer: bool,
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
        Self {
            states: None,
            runs: [const { Vec::new() }; 2],
            is_first_newer: false,
            clock: Clock::new(ticks),
        }
    }

    /// Starts, or starts again, from `state` at `tick`, with no events.
    pub fn start(&mut self, state: State, tick: Time) {
        let start = Timed { time: 0, value: state };
        self.states = Some(([start.clone(), start.clone()], start));
        self.runs.iter_mut().for_each(Vec::clear);
        self.clock.start(tick);
    }

    /// The state after all the events.
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn state(&self) -> Result<&State, Error> {
        self.states.as_ref().map(|(_, present)| &present.value).ok_or(Error::NotStarted)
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
        let (checkpoints, present) = self.states.as_mut().ok_or(Error::NotStarted)?;
        let [oldest, middle] = by_age(checkpoints.each_mut(), self.is_first_newer);
        let [older, newer] = by_age(self.runs.each_mut(), self.is_first_newer);
        let outcome = if new.time >= present.time {
            present.try_apply(&new, &mut replay)?
        } else if new.time >= middle.time {
            replay_with(&new, [&[], newer], None, middle.clone(), present, &mut replay)?
        } else {
            replay_with(&new, [older, newer], Some(middle), oldest.clone(), present, &mut replay)?
        };
        newer.push(new).ok();
        sink_last(older.iter_mut().chain(newer.iter_mut()));
        if newer.is_full() {
            oldest.clone_from(present);
            older.clear();
            self.is_first_newer = !self.is_first_newer;
        }
        Ok(outcome)
    }

    /// The time before the last `CAPACITY` events, and the present time.
    fn times(&self) -> Result<(i64, i64), Error> {
        let (checkpoints, present) = self.states.as_ref().ok_or(Error::NotStarted)?;
        let [oldest, _] = by_age(checkpoints.each_ref(), self.is_first_newer);
        let [older, newer] = by_age(self.runs.each_ref(), self.is_first_newer);
        let before = older.get(newer.len().wrapping_sub(1));
        Ok((before.map_or(oldest.time, |event| event.time), present.time))
    }
}

/// The events of both runs, those of the older run first.
fn by_age<V>([first, second]: [V; 2], is_first_newer: bool) -> [V; 2] {
    if is_first_newer { [second, first] } else { [first, second] }
}

/// Takes `state` through both runs, with the `new` event in its place. Only if all goes well does it renew the
/// `present`, and the checkpoint in the `middle`.
#[inline(never)]
fn replay_with<State: Clone, Event, Time: Tick, Outcome, Failure: From<Error>>(
    new: &Timed<Event>,
    [older, newer]: [&[Timed<Event>]; 2],
    middle: Option<&mut Timed<State>>,
    mut state: Timed<State>,
    present: &mut Timed<State>,
    replay: &mut impl FnMut(&mut State, Time, &Event) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    let stored = || older.iter().chain(newer);
    let place = stored().take_while(|event| event.time <= new.time).count();
    let (mut outcome, mut checkpoint) = (None, None);
    for (n, event) in stored().take(place).chain([new]).chain(stored().skip(place)).enumerate() {
        let result = state.apply(event, &mut *replay)?;
        if n == place {
            outcome = Some(result);
        }
        if n + 1 == older.len() {
            checkpoint = Some(state.clone());
        }
    }
    let outcome = outcome.ok_or(Error::TooLate)?;
    *present = state;
    if let (Some(middle), Some(checkpoint)) = (middle, checkpoint) {
        *middle = checkpoint;
    }
    Ok(outcome)
}

impl<State: Clone, Event, const CAPACITY: usize, Time: Tick> Default
    for History<State, Event, CAPACITY, Time>
{
    fn default() -> Self {
        Self::new()
    }
}
