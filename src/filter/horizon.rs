//! Late events, fused in order at a delayed horizon.

use heapless::Deque;

use super::time::{Clock, Tick, Timed, sink_last};
use crate::error::Error;

/// A filter that runs a fixed delay behind the newest event, so that late events can take their places
/// before their turn comes. Each event is run once, however late it is, and the result is that of a run in order.
///
/// For an estimate of the present, carry only the mean on through the [`pending`](Self::pending) events. That
/// costs a small share of a step for each, but a reading shows in it only after the delay.
///
/// `CAPACITY` is the most events that can wait, so it must be above the delay times their rate. Time and ties
/// are as in [`History`](crate::History), and so is `replay`. A horizon can live in a `static`.
///
/// ```
/// use condgauss::nalgebra::{self, Matrix2, vector};
/// use condgauss::{Covariance, Gaussian, Horizon, Measurement, constant_velocity};
///
/// let r = Covariance::from_variances(vector![1.0])?;
/// let replay = |state: &mut Gaussian<2>, seconds: u32, position: &f64| {
///     let (f, q) = constant_velocity(f64::from(seconds), 0.0)?;
///     state.predict(&f, &q)?;
///     state.update(&Measurement::components([0], vector![*position], &r))
/// };
/// let mut horizon = Horizon::<_, _, 8>::new(2, 60);
/// horizon.start(Gaussian::new(vector![0.0, 0.0], Matrix2::identity())?, 0);
/// for (tick, position) in [(1, 3.0), (0, 1.0), (3, 4.2)] {
///     horizon.insert(tick, position)?;
///     while let Some(outcome) = horizon.fuse(replay) {
///         println!("NIS {:.2}", outcome?.nis());
///     }
/// }
/// let delayed = *horizon.state()?.mean();
/// let now = horizon.pending().fold(delayed.x, |x, (seconds, _)| x + delayed.y * f64::from(seconds));
/// approx::assert_relative_eq!(now, 4.0);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Horizon<State, Event, const CAPACITY: usize, Time = u32> {
    state: Option<Timed<State>>,
    /// In time order.
    events: Deque<Timed<Event>, CAPACITY>,
    newest: i64,
    delay: Time,
    clock: Clock<Time>,
}

impl<State: Clone, Event, const CAPACITY: usize, Time: Tick> Horizon<State, Event, CAPACITY, Time> {
    /// A horizon that waits to be [started](Self::start). It takes events up to `delay` ticks before the
    /// newest, and up to `longest_gap` after. `CAPACITY` is at least 1.
    pub const fn new(delay: Time, longest_gap: Time) -> Self {
        Self { state: None, events: Deque::new(), newest: 0, delay, clock: Clock::new(longest_gap) }
    }

    /// Starts, or starts again, from `state` at `tick`, with no events.
    pub fn start(&mut self, state: State, tick: Time) {
        (self.state, self.newest) = (Some(Timed { time: 0, value: state }), 0);
        self.events.clear();
        self.clock.start(tick);
    }

    /// The state after the events that have been fused.
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn state(&self) -> Result<&State, Error> {
        self.state.as_ref().map(|state| &state.value).ok_or(Error::NotStarted)
    }

    /// The tick of [`state`](Self::state), which is the oldest that an event may have, and the newest.
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn ticks(&self) -> Result<(Time, Time), Error> {
        let state = self.state.as_ref().ok_or(Error::NotStarted)?;
        Ok((self.clock.tick(state.time), self.clock.tick(self.newest)))
    }

    /// Queues an event at its place in time.
    ///
    /// # Errors
    /// [`Error::TooLate`], [`Error::TimeJump`], [`Error::QueueFull`], [`Error::NotStarted`]. The horizon is then
    /// unchanged.
    pub fn insert(&mut self, tick: Time, event: Event) -> Result<(), Error> {
        let state = self.state.as_ref().ok_or(Error::NotStarted)?;
        let time = self.clock.time(tick, (state.time, self.newest))?;
        self.events.push_back(Timed { time, value: event }).or(Err(Error::QueueFull))?;
        sink_last(self.events.iter_mut());
        self.newest = self.newest.max(time);
        Ok(())
    }

    /// Runs the oldest event if it is due, and returns what `replay` made of it. It is due once the newest is
    /// the delay ahead of it, or the queue is full.
    ///
    /// If `replay` fails, the event is dropped and the state stays as it was, at its old tick.
    pub fn fuse<Outcome, Failure>(
        &mut self,
        replay: impl FnOnce(&mut State, Time, &Event) -> Result<Outcome, Failure>,
    ) -> Option<Result<Outcome, Failure>> {
        let age = self.newest.wrapping_sub(self.events.front()?.time);
        if age < self.delay.length() && !self.events.is_full() {
            return None;
        }
        Some(self.state.as_mut()?.try_apply(&self.events.pop_front()?, replay))
    }

    /// The events that wait, in time order, each with the ticks since the one before it or since the state.
    pub fn pending(&self) -> impl Iterator<Item = (Time, &Event)> {
        let mut last = Timed { time: self.state.as_ref().map_or(0, |state| state.time), value: () };
        let events = self.events.iter();
        events.map(move |event| (last.apply(event, |(), elapsed, _| elapsed), &event.value))
    }
}
