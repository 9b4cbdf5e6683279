//! Late events, fused by replay.

use core::mem;

use heapless::Deque;

use crate::error::Error;

/// A filter's state, with the last `CAPACITY` events and a checkpoint from before them, so that a
/// late event has exactly the effect that it would have had on time.
///
/// `State` is all that the events change: a [`Gaussian`](crate::Gaussian), or a struct with a
/// quaternion beside one. Only two are stored. A history can live in a `static`.
///
/// - **Time** is a `u32` tick counter that may wrap. A tick less than 2³¹ after the newest is new, and
///   any other is late. Shift a narrower counter up, to fill 32 bits.
/// - **Ties** are replayed in the order in which they arrived.
/// - **Cost:** an event on time is run once, and the oldest once more as it leaves for the
///   checkpoint. A late one runs them all.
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
pub struct History<State, Event, const CAPACITY: usize> {
    /// The checkpoint and the present.
    ends: Option<[Timed<State>; 2]>,
    events: Deque<Timed<Event>, CAPACITY>,
}

#[derive(Clone, Debug)]
struct Timed<V> {
    /// The tick, counted on through its wraps.
    time: i64,
    value: V,
}

impl<State: Clone, Event, const CAPACITY: usize> History<State, Event, CAPACITY> {
    /// A history that waits to be [started](Self::start). `CAPACITY` is at least 1.
    pub const fn new() -> Self {
        Self { ends: None, events: Deque::new() }
    }

    /// Starts, or starts again, from `state` at `tick`, with no events.
    pub fn start(&mut self, state: State, tick: u32) {
        let start = Timed { time: tick.into(), value: state };
        self.ends = Some([start.clone(), start]);
        self.events.clear();
    }

    /// The state after all the events.
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn state(&self) -> Result<&State, Error> {
        self.ends.as_ref().map(|[_, present]| &present.value).ok_or(Error::NotStarted)
    }

    /// The oldest tick that an event may have, and the tick of [`state`](Self::state).
    ///
    /// # Errors
    /// [`Error::NotStarted`].
    pub fn ticks(&self) -> Result<(u32, u32), Error> {
        let [checkpoint, present] = self.ends.as_ref().ok_or(Error::NotStarted)?;
        Ok((checkpoint.time as u32, present.time as u32))
    }

    /// Adds an event at its place in time, and returns what `replay` made of it.
    ///
    /// `replay(state, elapsed, event)` applies one event, which comes `elapsed` ticks after the one
    /// before. It is run again for the same event, so it must depend on nothing else that changes.
    ///
    /// # Errors
    /// [`Error::TooLate`] for a tick before the checkpoint's, [`Error::NotStarted`], and whatever
    /// `replay` fails with, on this event or a later one. The history is then unchanged.
    pub fn insert<Outcome, Failure: From<Error>>(
        &mut self,
        tick: u32,
        event: Event,
        mut replay: impl FnMut(&mut State, u32, &Event) -> Result<Outcome, Failure>,
    ) -> Result<Outcome, Failure> {
        let [checkpoint, present] = self.ends.as_mut().ok_or(Error::NotStarted)?;
        let ahead = tick.wrapping_sub(present.time as u32).cast_signed();
        let new = Timed { time: present.time.saturating_add(ahead.into()), value: event };
        if new.time < checkpoint.time {
            return Err(Error::TooLate.into());
        }
        let mut apply = |state: &mut Timed<State>, event: &Timed<Event>| {
            let elapsed = event.time.wrapping_sub(mem::replace(&mut state.time, event.time));
            replay(&mut state.value, elapsed as u32, &event.value)
        };

        let mut state = if ahead < 0 { checkpoint.clone() } else { present.clone() };
        let is_earlier = |event: &&Timed<Event>| event.time <= new.time;
        let again = || self.events.iter().take(if ahead < 0 { CAPACITY } else { 0 });
        again().take_while(is_earlier).try_for_each(|event| apply(&mut state, event).map(drop))?;
        let outcome = apply(&mut state, &new)?;
        again().skip_while(is_earlier).try_for_each(|event| apply(&mut state, event).map(drop))?;

        if self.events.is_full() {
            let oldest = self.events.front().filter(is_earlier);
            let mut moved = checkpoint.clone();
            apply(&mut moved, oldest.unwrap_or(&new))?;
            *checkpoint = moved;
            if oldest.is_none() {
                *present = state;
                return Ok(outcome);
            }
            self.events.pop_front();
        }
        *present = state;
        self.store(new);
        Ok(outcome)
    }

    /// Appends the event, and lets it sink past the later ones.
    fn store(&mut self, event: Timed<Event>) {
        self.events.push_back(event).ok();
        let mut backwards = self.events.iter_mut().rev();
        let Some(mut sinking) = backwards.next() else { return };
        for before in backwards {
            if before.time <= sinking.time {
                break;
            }
            mem::swap(before, sinking);
            sinking = before;
        }
    }
}

impl<State: Clone, Event, const CAPACITY: usize> Default for History<State, Event, CAPACITY> {
    fn default() -> Self {
        Self::new()
    }
}
