//! Predictions, updates, and what is built on them.

use core::array;

use condgauss::nalgebra::{SMatrix, SVector};
use condgauss::{Error, Gate, Gaussian, Innovation, Measurement, Motion, wrap_angle};

use super::rig::{is_nan, times};
use super::{Rig, Scalar, World};

fn wrapped<const M: usize, T: Scalar>(a: &SVector<T, M>, b: &SVector<T, M>) -> SVector<T, M> {
    <[T; M]>::from(a - b).map(wrap_angle).into()
}

fn gate<const M: usize, T: Scalar>(rig: &mut impl Rig<T>) -> Option<Gate<M, T>> {
    let gate = match rig.below(12) {
        9 => Gate::probability(rig.probability()),
        10 => Gate::threshold(rig.number()),
        11 => Gate::thresholds(rig.matrix::<M, 1>().into()),
        _ => return None,
    };
    let freedom = rig.below(M + 2);
    gate.ok()
        .inspect(|gate| rig.expect("a limit is not negative", gate.limit(freedom) >= T::zero()))
}

/// Whether it was accepted.
pub fn judge<const M: usize, T: Scalar>(rig: &mut impl Rig<T>, report: &Innovation<M, T>) -> bool {
    rig.store(report.covariance());
    rig.finite("the innovation's variances are finite", &report.variances());
    rig.expect("the NIS is not negative", report.nis() >= T::zero());
    rig.expect("the likelihood is a number", !is_nan(report.ln_likelihood()));
    rig.expect("no more freedom than components", report.degrees_of_freedom() <= M);
    rig.expect("a weight is a share", report.weight() >= T::zero() && report.weight() <= T::one());
    core::hint::black_box(report.has_converged());
    if report.is_accepted() {
        rig.finite("an accepted residual is finite", report.residual());
        rig.expect("an accepted NIS is finite", report.nis().is_finite());
    }
    report.is_accepted()
}

impl<const N: usize, const M: usize, const W: usize, T: Scalar> World<N, M, W, T> {
    #[inline(never)]
    pub fn advance(&mut self, rig: &mut impl Rig<T>) {
        let f = if rig.flag() { rig.matrix() } else { rig.matrix() + SMatrix::identity() };
        let bend = rig.number();
        let curved = |x: &SVector<T, N>| times(&f, x) + x.component_mul(x) * bend;
        let kind = rig.below(7);
        let motion = match kind {
            0 => Motion::linear(&f, &self.q),
            1 => Motion::extended(&f, rig.matrix(), &self.q),
            2 => Motion::incremental(&f, rig.matrix(), &self.q),
            3 => Motion::controlled(&f, &rig.matrix::<N, M>(), &rig.matrix(), &self.q),
            5 => Motion::sigma_points(&curved, &self.q),
            4 => Motion::incremental_sigma_points(&curved, &self.q),
            _ => Motion::sigma_points(&curved, &self.q).difference(&wrapped),
        };
        let (g, dt) = (rig.matrix::<N, M>(), rig.number());
        let motion =
            if kind == 0 && rig.flag() { Motion::linear(&f, &self.r).through(&g) } else { motion };
        let is_density = rig.below(4) == 3;
        let motion = if is_density { motion.over(dt) } else { motion };
        let motion = if rig.below(8) == 7 { motion.difference(&wrapped) } else { motion };
        let is_corrupt = kind < 4 && !is_density && !f.iter().all(T::is_finite);
        let is_refused = matches!({ self.state }.advance(&motion), Err(Error::NotFinite { .. }));
        rig.expect("an F that is not finite is refused", !is_corrupt || is_refused);
        rig.all_or_nothing(&mut self.state, |rig, state| match rig.below(3) {
            0 => state.predict(&f, &self.q).is_ok(),
            1 => state.advance(&motion).is_ok(),
            _ => rig
                .valid(state.advance_recorded(&motion))
                .map(|step| self.window.push(step))
                .is_some(),
        });
    }

    #[inline(never)]
    pub fn update(&mut self, rig: &mut impl Rig<T>) {
        let (h, bend) = (rig.matrix::<M, N>(), rig.number());
        // A reading that agrees with the state gets past the check of an exact one.
        let z = if rig.flag() { rig.matrix() } else { times(&h, self.state.mean()) };
        let curved = |x: &SVector<T, N>| times(&h, &(x + x.component_mul(x) * bend));
        let (soft, gate, held) = (gate(rig), gate(rig), rig.indices::<1>(0, N));
        let is_corrupt = !h.iter().chain(&z).all(T::is_finite);
        let outcome = self.state.innovation(&Measurement::extended(&h, z, &self.r));
        let is_refused = matches!(outcome, Err(Error::NotFinite { .. }));
        rig.expect("a reading is corrupt if it is not finite", is_corrupt == is_refused);
        let mut reading = match rig.below(5) {
            0 | 1 => Measurement::linear(&h, z, &self.r),
            2 => Measurement::components(rig.indices(0, N), z, &self.r),
            3 => Measurement::extended(&h, z, &self.r),
            _ => Measurement::sigma_points(&curved, z, &self.r),
        };
        reading = gate.as_ref().map_or(reading, |gate| reading.gate(gate));
        reading = soft.as_ref().map_or(reading, |limits| reading.robust(limits));
        reading = if rig.below(5) == 4 { reading.difference(&wrapped) } else { reading };
        reading = if rig.below(5) == 4 { reading.holding(&held) } else { reading };
        if rig.below(5) == 4 {
            reading = reading.mask(array::from_fn(|_| rig.flag()));
        }
        if let Ok(report) = self.state.innovation(&reading) {
            judge(rig, &report);
        }
        self.state.gain(&reading).iter().for_each(|gain| rig.see(gain));
        rig.all_or_nothing(&mut self.state, |rig, state| {
            state.update(&reading).is_ok_and(|report| judge(rig, &report))
        });
    }

    #[inline(never)]
    pub fn adjust(&mut self, rig: &mut impl Rig<T>) {
        rig.all_or_nothing(&mut self.state, |rig, state| match rig.below(6) {
            5 => state.keep_within(rig.below(N + 1), rig.number(), rig.number()) == Ok(true),
            0 => state.set_mean(rig.matrix()).is_ok(),
            1 => state.reset(&rig.matrix()).is_ok(),
            2 => state.cap_variance(rig.below(N + 1), rig.number()) == Ok(true),
            3 => state.truncate(rig.below(N + 1), rig.number(), rig.number()).is_ok_and(|ln| {
                rig.expect("a probability is at most 1", ln <= T::zero());
                true
            }),
            _ => Gaussian::from_covariance(rig.matrix(), self.r)
                .is_ok_and(|fresh| state.reinitialise(rig.indices(0, N), &fresh).is_ok()),
        });
    }

    #[inline(never)]
    pub fn smooth(&mut self, rig: &mut impl Rig<T>) {
        self.state.smooth(self.window.steps()).for_each(|state| _ = rig.valid(state));
        rig.valid(self.window.oldest(&self.state));
        if rig.flag() {
            self.window.clear();
        }
    }

    #[inline(never)]
    pub fn replay(&mut self, rig: &mut impl Rig<T>) {
        let (history, q) = (&mut self.history, &self.q);
        let tick = (rig.below(8) as u32).wrapping_sub(4) << (4 * rig.below(8) % 32);
        if rig.below(4) == 3 {
            history.start(self.state, tick);
        }
        let before = (history.state().map(|state| rig.store(state)), history.ticks());
        let inserted = history.insert(tick, rig.number(), |state, _, &scale| {
            state.predict(&(SMatrix::identity() * scale), q)
        });
        let after = (history.state().map(|state| rig.store(state)), history.ticks());
        rig.expect("a refused event changes nothing", inserted.is_ok() || after == before);
    }

    #[inline(never)]
    pub fn delay(&mut self, rig: &mut impl Rig<T>) {
        let (horizon, q) = (&mut self.horizon, &self.q);
        let tick = (rig.below(8) as u64).wrapping_sub(2) << (8 * rig.below(8) % 64);
        if rig.below(4) == 3 {
            horizon.start(self.state, tick);
        }
        let (waiting, before) =
            (horizon.pending().count(), horizon.state().map(|state| rig.store(state)));
        let added = usize::from(horizon.insert(tick, rig.number()).is_ok());
        rig.expect(
            "only an event that is taken waits",
            horizon.pending().count() == waiting.wrapping_add(added),
        );
        let ticks = horizon.ticks();
        let fused =
            horizon.fuse(|state, _, &scale| state.predict(&(SMatrix::identity() * scale), q));
        let after = (horizon.state().map(|state| rig.store(state)), horizon.ticks());
        rig.expect(
            "a refused event changes nothing",
            fused == Some(Ok(())) || after == (before, ticks),
        );
    }
}
