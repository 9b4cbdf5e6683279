//! Continuous models, steady states, mixtures and noise fits.

use core::array;

use condgauss::nalgebra::{SMatrix, SVector};
use condgauss::{
    Consistency, ConstantGain, Covariance, Gate, Gaussian, Measurement, Mixture, NoiseFit,
    discretise, discretise_controlled, random_walk, stacked, steady_state,
};

use super::rig::is_nan;
use super::{Rig, Scalar, World};

/// Checks a mixture, and returns all that shows of it.
fn examine<const N: usize, T: Scalar, R: Rig<T>>(
    rig: &mut R,
    mixture: &Mixture<2, N, T>,
) -> R::Bytes {
    let [a, b] = *mixture.weights();
    core::hint::black_box(mixture.modes());
    let is_whole = (a + b - T::one()).abs() < T::default_epsilon().sqrt();
    rig.expect("the weights are probabilities", a >= T::zero() && b >= T::zero() && is_whole);
    rig.store(mixture)
}

pub fn constants(rig: &mut impl Rig<f32>) {
    let list = rig.matrix::<2, 1>().into();
    let (constant, checked) =
        (Covariance::<2, f32>::constant(list), Covariance::from_variances(list.into()));
    rig.expect("a constant is checked like any other", constant.is_some() == checked.is_ok());
    let state = constant
        .and_then(|spread| Gaussian::<2, f32>::constant(rig.matrix::<2, 1>().into(), spread));
    state.iter().for_each(|state| _ = rig.store(state));
    rig.expect("so is a gate", Gate::<2, f32>::constant(list) == Gate::thresholds(list).ok());
}

impl<const N: usize, const M: usize, const W: usize, T: Scalar> World<N, M, W, T> {
    #[inline(never)]
    pub fn design(&mut self, rig: &mut impl Rig<T>) {
        let (a, dt) = (rig.matrix(), rig.number());
        let (model, drift) = (discretise(&a, &self.q, dt), random_walk::<M, T>(dt, rig.number()));
        rig.valid(model.map(|(_, q)| q));
        model.iter().for_each(|(f, _)| rig.finite("F is finite", f));
        let controlled = discretise_controlled(&a, &rig.matrix::<N, M>(), &self.q, dt);
        controlled.iter().for_each(|(_, b, _)| rig.finite("B is finite", b));
        if let (Ok(model), Ok(drift)) = (model, drift) {
            rig.store(&stacked::<N, M, W, T>(&model, &drift).1);
        }

        let (f, h) = (model.map_or(a, |(f, _)| f), rig.matrix());
        let joint = if rig.below(4) == 3 {
            rig.valid(steady_state(&f, &self.q, &h, &self.r))
        } else {
            None
        };
        let gain = joint.map_or_else(|| rig.matrix(), |joint| joint.gain());
        let Ok(mut filter) = ConstantGain::new(*self.state.mean(), &f, &h, &gain) else { return };
        let acted = match rig.below(3) {
            0 => filter.predict().is_ok(),
            1 => filter.shift(&rig.matrix()).is_ok(),
            _ => filter.update(&rig.matrix()).is_ok(),
        };
        rig.finite("the mean is finite", filter.mean());
        rig.expect(
            "a refusal changes nothing",
            acted || filter.mean().iter().eq(self.state.mean()),
        );
    }

    #[inline(never)]
    pub fn mix(&mut self, rig: &mut impl Rig<T>) {
        let other = Gaussian::from_covariance(rig.matrix(), self.q).unwrap_or(self.state);
        let weights = [rig.probability(), rig.probability()];
        let Ok(mut mixture) = Mixture::new([self.state, other], weights) else { return };
        for _ in 0..3 {
            let (before, [a, b]) = (examine(rig, &mixture), [rig.probability(), rig.probability()]);
            let (f, h, z) = (rig.matrix(), rig.matrix(), rig.matrix::<M, 1>());
            let transition = SMatrix::from([[a, b], [T::one() - a, T::one() - b]]);
            let acted = match rig.below(3) {
                0 => mixture.advance(&transition, |_, mode| mode.predict(&f, &self.q)).is_ok(),
                1 => mixture
                    .update(&Measurement::linear(&h, z, &self.r))
                    .is_ok_and(|report| report.is_accepted()),
                _ => mixture
                    .update_each(|_, mode| mode.update(&Measurement::extended(&h, z, &self.r)))
                    .is_ok_and(|report| report.is_accepted()),
            };
            let after = examine(rig, &mixture);
            rig.tally(acted);
            rig.expect("a refusal changes nothing", acted || after == before);
        }
        let x = rig.matrix();
        rig.expect(
            "a density is a number",
            !is_nan(mixture.pdf(&x)) || x.iter().any(|&x| is_nan(x)),
        );
        self.state = rig.valid(mixture.collapse()).unwrap_or(self.state);
    }

    #[inline(never)]
    pub fn refit(&mut self, rig: &mut impl Rig<T>) {
        let (mut q, mut r, h) = (NoiseFit::new(), NoiseFit::default(), rig.matrix());
        for step in self.window.steps() {
            let pushed = q.push_step(&self.state, step, &rig.matrix()).is_ok();
            rig.tally(pushed);
        }
        let z = array::from_fn(|_| (rig.below(4) < 3).then(|| rig.number()));
        let is_refused = r.push_reading(&self.state, &h, z, &self.r).is_err();
        rig.expect("a refused reading is not counted", !is_refused || r.whole().is_err());
        q.whole().iter().for_each(|q| _ = rig.store(q));
        r.diagonal().iter().for_each(|r| _ = rig.store(r));

        let (mut errors, x) = (Consistency::new(), rig.matrix::<N, 1>());
        errors.push_nees(self.state.mahalanobis(&x), N);
        let none = Covariance::<M, T>::isotropic(rig.number()).unwrap_or(Covariance::zero());
        rig.see(&self.q.u());
        rig.finite("the pivots are finite", &self.q.d());
        let reading = Measurement::linear(&h, SVector::from([T::one(); M]), &none);
        self.state.innovation(&reading).iter().for_each(|report| errors.push_nis(report));
        rig.expect("NaN lies in no band", !(errors.means().0.is_nan() && errors.is_within(0.5)));
    }
}
