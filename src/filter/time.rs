//! Ticks, and the events and states that they stamp.

use core::mem;

use crate::error::Error;

/// A counter of time that may wrap: `u32` or `u64`.
///
/// A tick less than half the range after the newest is new, and any other is late. Shift a narrower counter
/// up, to fill 32 bits.
pub trait Tick: Copy + Counter {}

pub trait Counter: Sized {
    const MAX: Self;

    /// The shortest way from `other` to this.
    fn since(self, other: Self) -> i64;
    fn later_by(self, ticks: i64) -> Self;
    fn of_length(ticks: i64) -> Self;
    fn length(self) -> i64;
}

macro_rules! tick {
    ($($type:ty),+) => {$(
        impl Tick for $type {}

        impl Counter for $type {
            const MAX: Self = <$type>::MAX;

            fn since(self, other: Self) -> i64 {
                self.wrapping_sub(other).cast_signed().into()
            }

            fn later_by(self, ticks: i64) -> Self {
                self.wrapping_add(ticks as Self)
            }

            fn of_length(ticks: i64) -> Self {
                ticks as Self
            }

            fn length(self) -> i64 {
                u64::from(self).min(i64::MAX.cast_unsigned()).cast_signed()
            }
        }
    )+};
}

tick!(u32, u64);

/// Turns ticks into a *time*: the ticks since the start, counted on through the wraps.
#[derive(Clone, Debug)]
pub struct Clock<Time> {
    start: Time,
    longest_gap: Time,
}

impl<Time: Tick> Clock<Time> {
    pub const fn new(longest_gap: Time) -> Self {
        Self { start: Time::MAX, longest_gap }
    }

    pub fn start(&mut self, tick: Time) {
        self.start = tick;
    }

    pub fn tick(&self, time: i64) -> Time {
        self.start.later_by(time)
    }

    /// The time of `tick`, unless it is before the `oldest`, or too far beyond the `newest`.
    pub fn time(&self, tick: Time, (oldest, newest): (i64, i64)) -> Result<i64, Error> {
        let ahead = tick.since(self.tick(newest));
        let time = newest.checked_add(ahead).filter(|_| ahead <= self.longest_gap.length());
        time.ok_or(Error::TimeJump)
            .and_then(|time| if time < oldest { Err(Error::TooLate) } else { Ok(time) })
    }
}

#[derive(Clone, Debug)]
pub struct Timed<V> {
    pub time: i64,
    pub value: V,
}

impl<V> Timed<V> {
    /// Takes this state on to the event. After a failure it is not valid.
    pub fn apply<Event, Time: Tick, R>(
        &mut self,
        event: &Timed<Event>,
        replay: impl FnOnce(&mut V, Time, &Event) -> R,
    ) -> R {
        let elapsed = event.time.wrapping_sub(mem::replace(&mut self.time, event.time));
        replay(&mut self.value, Time::of_length(elapsed), &event.value)
    }

    /// The same, all or nothing.
    pub fn try_apply<Event, Time: Tick, Outcome, Failure>(
        &mut self,
        event: &Timed<Event>,
        replay: impl FnOnce(&mut V, Time, &Event) -> Result<Outcome, Failure>,
    ) -> Result<Outcome, Failure>
    where
        V: Clone,
    {
        let before = self.clone();
        self.apply(event, replay).inspect_err(|_| *self = before)
    }
}

/// Lets the last event sink past those that are later. The others are in time order.
pub fn sink_last<'a, Event: 'a>(events: impl DoubleEndedIterator<Item = &'a mut Timed<Event>>) {
    let mut backwards = events.rev();
    let Some(mut sinking) = backwards.next() else { return };
    for before in backwards {
        if before.time <= sinking.time {
            break;
        }
        mem::swap(before, sinking);
        sinking = before;
    }
}
