//! The update for an automatic measurement, iterated or not.
//!
//! Each round is a step of Gauss and Newton on the posterior density. At the point
//! x = μ ⊞ d it takes h as linear, so that the prior's mean has the residual z ⊟ h(x) + H d, and updates a copy
//! of the prior with that.

use nalgebra::{SMatrix, SVector};

use super::Sensor;
use crate::distribution::Gaussian;
use crate::model::point::{each_rotation, named, three};
use crate::model::rotation::Twist;
use crate::model::{Automatic, Manifold, Measurement};
use crate::number::hints::{counted, zeros};
use crate::number::{Dual, Real, Scalar, entries, product};

/// The share of a standard deviation below which a round has found nothing new.
const SETTLED: f64 = 1e-3;

impl<const M: usize, const N: usize, const W: usize, T: Real, H, X, Y, Z> Sensor<X::In<T>, M, N, T>
    for Automatic<H, X, Z>
where
    H: Fn(&X) -> Y,
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>>,
    Z: Manifold<Scalar = T>,
{
    #[inline(always)]
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &X::In<T>,
        then: impl FnOnce(&mut Gaussian<N, T>, &Measurement<'_, M, N, T>) -> R,
    ) -> R {
        let mut jacobian = [zeros(); N].into();
        let mut residual = measurement.linearise(state, &mut jacobian);
        if measurement.model.rounds > 1 {
            let update = |(jacobian, residual): &Linear<M, N, T>| {
                let mut copy = *gaussian;
                copy.take_weighted(&measurement.linearised(jacobian, *residual, false), false)
                    .ok()
                    .map(|_| copy)
            };
            let linearise = |step: &SVector<T, N>| {
                let mut jacobian = [zeros(); N].into();
                let residual = measurement.linearise(&state.plus(&named(*step)), &mut jacobian);
                each_rotation::<X>(|i| {
                    Twist::of_exp(&three(entries(step), i)).precede(&mut jacobian.data.0, i);
                });
                (jacobian, residual + product(&jacobian, step))
            };
            let rounds = measurement.model.rounds;
            (jacobian, residual) =
                iterate(gaussian, (jacobian, residual), rounds, &update, &linearise);
        }
        then(gaussian, &measurement.linearised(&jacobian, residual, true))
    }
}

/// H, and the residual of the prior's mean.
type Linear<const M: usize, const N: usize, T> = (SMatrix<T, M, N>, SVector<T, M>);

/// The model for the last round. It is one that `update` has taken, unless that refuses the first.
#[inline(never)]
fn iterate<const M: usize, const N: usize, T: Real>(
    prior: &Gaussian<N, T>,
    mut model: Linear<M, N, T>,
    rounds: usize,
    update: &dyn Fn(&Linear<M, N, T>) -> Option<Gaussian<N, T>>,
    linearise: &dyn Fn(&SVector<T, N>) -> Linear<M, N, T>,
) -> Linear<M, N, T> {
    let (mut step, mut last, mut share) = ([T::ZERO; N], [T::ZERO; N], T::ONE);
    let (mut next, spreads) = (model, prior.factor().variances());
    for round in 1..=rounds {
        let Some(posterior) = update(&next) else { break };
        model = next;
        let (mut wanted, variances) = ([T::ZERO; N], posterior.factor().variances());
        let (mut is_settled, mut before, mut along) = (true, T::ZERO, T::ZERO);
        for i in counted(0, N) {
            let mean = entries(posterior.mean())[i];
            wanted[i] = (mean - entries(prior.mean())[i]) - step[i];
            is_settled &= wanted[i] * wanted[i] <= T::narrowed(SETTLED * SETTLED) * variances[i]
                || wanted[i].absolute() <= T::EPSILON * mean.absolute();
            if spreads[i] > T::ZERO {
                before += last[i] / spreads[i] * last[i];
                along += last[i] / spreads[i] * wanted[i];
            }
        }
        if is_settled || round == rounds {
            break;
        }
        // A round that wants to go back has overshot, and plain rounds may swing wider and wider. The secant
        // through the last two wishes tells what share of one to grant (Aitken's relaxation).
        if along < before {
            share = (share * before / (before - along)).at_most(T::ONE);
        }
        counted(0, N).for_each(|i| step[i] += share * wanted[i]);
        (last, next) = (wanted, linearise(&step.into()));
    }
    model
}
