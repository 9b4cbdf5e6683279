//! Every public operation but text formatting, with what must hold of its result whatever the input.
//!
//! `tests/sweeps/hostile.rs` runs this on hostile numbers. `tests/bare-metal` links it on opaque ones,
//! so nothing here may panic.

pub mod direction;
mod distributions;
mod filters;
mod manifolds;
mod models;
mod rig;
mod statistics;
mod tuning;

use condgauss::{Accumulator, Covariance, FixedLag, Gaussian, History, Horizon, Mvn, Real};
use serde::{Serialize, de::DeserializeOwned};

pub use rig::Rig;
pub use tuning::constants;

pub trait Scalar: Real + Serialize + DeserializeOwned {}
impl Scalar for f32 {}
impl Scalar for f64 {}

/// What operations leave for later ones, with `N` states and `M` readings. `W` is their sum.
pub struct World<const N: usize, const M: usize, const W: usize, T: Real> {
    state: Gaussian<N, T>,
    q: Covariance<N, T>,
    r: Covariance<M, T>,
    joint: Option<Mvn<N, M, T>>,
    accumulators: [Accumulator<N, T>; 2],
    window: FixedLag<N, 2, T>,
    history: History<Gaussian<N, T>, T, 3>,
    horizon: Horizon<Gaussian<N, T>, T, 3, u64>,
    tracked: Option<models::Tracked<T>>,
    posed: manifolds::Filters<T>,
}

impl<const N: usize, const M: usize, const W: usize, T: Scalar> World<N, M, W, T> {
    pub fn new(state: Gaussian<N, T>) -> Self {
        Self {
            state,
            q: Covariance::zero(),
            r: Covariance::zero(),
            joint: None,
            accumulators: [Accumulator::new(), Accumulator::default()],
            window: FixedLag::new(),
            history: if N == M { History::new() } else { History::with_longest_gap(1 << 20) },
            horizon: Horizon::new(2, 1 << 40),
            tracked: None,
            posed: manifolds::Filters::new(),
        }
    }

    /// One operation, or a few that belong together.
    pub fn step(&mut self, rig: &mut impl Rig<T>) {
        match rig.below(33) {
            0 => self.q = distributions::covariance(rig, &self.q),
            1 => self.r = distributions::covariance(rig, &self.r),
            2 => self.new_state(rig),
            3 => self.new_joint(rig),
            4 => self.query_joint(rig),
            5 => self.query_state(rig),
            6..=8 => self.advance(rig),
            9..=12 => self.update(rig),
            13 => self.adjust(rig),
            14 => self.smooth(rig),
            15 => self.replay(rig),
            16 => self.fit(rig),
            17 => self.axes_and_ellipsoids(rig),
            18 => statistics::blocks::<N, M, T>(rig),
            19 => models::numbers(rig),
            20 | 21 => self.differentiate(rig),
            22..=24 => self.track(rig),
            25 => self.delay(rig),
            26 => self.design(rig),
            27 => self.mix(rig),
            28 => self.refit(rig),
            30..=32 => self.posed.step(rig),
            _ => statistics::of_fixed_size(rig),
        }
    }
}
