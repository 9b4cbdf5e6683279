//! The update for an automatic measurement, iterated or not.
//!
//! Each round is a step of Gauss and Newton on the posterior density. At the point x = μ ⊞ d it takes h as linear,
//! so that the prior's mean has the residual z ⊟ h(x) + H d, and updates a copy of the prior with that. Where h
//! bends, the whole step to the result can overshoot, so it is halved until the [`Cost`] falls.

use core::array;

use nalgebra::{SMatrix, SVector};

use super::Innovation;
use super::cost::Cost;
use super::sensor::Lower;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::model::chart::{composed, rounding_sizes};
use crate::model::parts::{Shape, each_curved, named};
use crate::model::{Automatic, Manifold, Measurement};
use crate::number::hints::{counted, rolled, zero_matrix};
use crate::number::{Dual, Entries, Real, Scalar, all_finite, entries, product, tolerance};

/// The share of a standard deviation below which a round has found nothing new. That last step is taken whole, and
/// where the reading is far from the prior it can overshoot tenfold.
const SETTLED: f64 = 1e-4;
/// A step that is below this share and does not lower the cost is only following the rounding of h.
const ROUNDED: f64 = 0.1;
/// The most times that one step is halved.
const HALVINGS: usize = 48;

impl<const M: usize, const N: usize, const W: usize, T: Real, H, X, Y, Z> Lower<X::In<T>, M, N, T>
    for Automatic<H, X, Z>
where
    H: Fn(&X) -> Y,
    X: Manifold<Scalar = Dual<W, T>>,
    Y: Manifold<Scalar = Dual<W, T>, In<T> = Z>,
    Z: Manifold<Scalar = T>,
{
    #[inline(always)]
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &X::In<T>,
        then: impl FnOnce(
            &mut Gaussian<N, T>,
            &Measurement<'_, M, N, T>,
            Option<&Search<N, T>>,
        ) -> Result<R, Error>,
    ) -> Result<R, Error> {
        // These are copied before the closure runs. Its address goes to code that the compiler cannot see into, which
        // might change whatever lies beside it, so every option would otherwise have to be linked.
        let (model, options, rounds) =
            (&measurement.model, measurement.options(), measurement.model.rounds);
        let (mut jacobian, mut search) = (zero_matrix().into(), None);
        let mut residual = model.linearise(&options, state, None, &mut jacobian);
        if rounds > 1 {
            let step_from = |from: &[T; N], step: &[T; N]| {
                let mut jacobian = zero_matrix().into();
                // The prior's covariance holds around any estimate, unless the axes of the error can differ between them.
                let (offset, residual) = if const { matches!(X::SHAPE, Shape::General) } {
                    let offset = SVector::from(*from) + SVector::from(*step);
                    (offset.into(), model.linearise(&options, state, Some(offset), &mut jacobian))
                } else {
                    let offset = composed::<X::In<T>, N, T>(from, step);
                    (
                        offset,
                        model.linearise(
                            &options,
                            &state.plus(&named(offset.into())),
                            None,
                            &mut jacobian,
                        ),
                    )
                };
                Iterate { offset, jacobian, residual }
            };
            let (mut sizes, of_curved) =
                (*entries(gaussian.mean()), rounding_sizes::<_, N, T>(state));
            each_curved::<X>(|i| sizes.set(i, of_curved.at(i)));
            let first = options.linearised(&jacobian, residual);
            let start = Iterate { offset: [T::ZERO; N], jacobian, residual };
            let problem =
                Problem { prior: gaussian, options: &first, sizes, step_from: &step_from };
            let (last, end) = problem.solve(start, rounds);
            (jacobian, residual, search) = (last.jacobian, last.residual_of_prior(), Some(end));
        }
        then(gaussian, &options.linearised(&jacobian, residual), search.as_ref())
    }
}

/// How an iteration has ended.
pub struct Search<const N: usize, T> {
    /// The way from the result of the last round's update to the best point that was found.
    correction: [T; N],
    has_converged: bool,
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The update for a linear `measurement`, which may be the last round of a `search`.
    #[inline(always)]
    pub(super) fn take_after<const M: usize>(
        &mut self,
        search: Option<&Search<N, T>>,
        measurement: &Measurement<'_, M, N, T>,
        is_trial: bool,
    ) -> Result<Innovation<M, T>, Error> {
        let mut report = self.take_weighted(measurement, is_trial)?;
        if let Some(search) = search {
            let mut step = search.correction.map(|x| x * report.weight);
            rolled(measurement.held).for_each(|&i| step.set(i, T::ZERO));
            let (mean, factor, _) = self.parts_mut();
            if let Some(corrected) = mean.plus(&step).filter(|_| !step.iter().all(|x| x.is_nil())) {
                if !factor.is_full_rank() {
                    mean.widen_reach();
                }
                mean.assign(&corrected);
            }
            report.has_converged = search.has_converged;
        }
        Ok(report)
    }
}

/// The model at the point x = μ ⊞ `offset`.
#[derive(Clone, Copy)]
struct Iterate<const M: usize, const N: usize, T> {
    offset: [T; N],
    jacobian: SMatrix<T, M, N>,
    /// z ⊟ h(x).
    residual: SVector<T, M>,
}

impl<const M: usize, const N: usize, T: Real> Iterate<M, N, T> {
    /// The residual that this linear model gives the prior's mean.
    fn residual_of_prior(&self) -> SVector<T, M> {
        self.residual + product(&self.jacobian, &self.offset.into())
    }
}

/// Linearises h at an offset from the prior's mean plus a step.
type StepFrom<'a, const M: usize, const N: usize, T> =
    &'a dyn Fn(&[T; N], &[T; N]) -> Iterate<M, N, T>;

struct Problem<'a, const M: usize, const N: usize, T: Real> {
    prior: &'a Gaussian<N, T>,
    /// Only the noise and the mask of this measurement are used.
    options: &'a Measurement<'a, M, N, T>,
    /// The size at which each component of the state is rounded.
    sizes: [T; N],
    step_from: StepFrom<'a, M, N, T>,
}

impl<const M: usize, const N: usize, T: Real> Problem<'_, M, N, T> {
    /// The linear model for the last round. `update` has accepted it already, unless it refused the very first.
    #[inline(never)]
    fn solve(&self, mut here: Iterate<M, N, T>, rounds: usize) -> (Iterate<M, N, T>, Search<N, T>) {
        let mut last = (here, Search { correction: [T::ZERO; N], has_converged: false });
        let present = self.options.present;
        let Ok(mut cost) = Cost::new(self.prior.factor(), self.options.r.factor(), &present) else {
            return last;
        };
        for _ in counted(0, rounds) {
            let mut posterior = *self.prior;
            let reading =
                Measurement::extended(&here.jacobian, here.residual_of_prior(), self.options.r);
            let Ok(report) = posterior.take(&reading.mask(present), false) else { break };
            cost.allow_for(&report);
            let target = posterior.parts().0.minus(self.prior.parts().0);
            let step: [T; N] = array::from_fn(|i| target[i] - here.offset[i]);

            let sd = posterior.factor().variances().map(T::sqrt);
            let is_within = |step: &[T; N], share: f64| {
                counted(0, N).all(|i| {
                    let rounding = tolerance::rounding::<T>()
                        * (self.sizes[i].absolute() + target[i].absolute());
                    step[i].absolute() <= rounding.at_least(T::narrowed(share) * sd[i])
                })
            };
            if is_within(&step, SETTLED) {
                return (here, Search { correction: [T::ZERO; N], has_converged: true });
            }
            let next = self.backtrack(&here, step, &cost, &|step| is_within(step, SETTLED));
            let correction =
                array::from_fn(|i| next.as_ref().unwrap_or(&here).offset[i] - target[i]);
            last = (
                here,
                Search { correction, has_converged: next.is_none() && is_within(&step, ROUNDED) },
            );
            let Some(next) = next else { break };
            here = next;
        }
        last
    }

    /// The first of the `step` and its halves that stays in the domain of h and lowers the cost, unless they become
    /// negligible before that.
    fn backtrack(
        &self,
        here: &Iterate<M, N, T>,
        mut step: [T; N],
        cost: &Cost<M, N, T>,
        is_negligible: &dyn Fn(&[T; N]) -> bool,
    ) -> Option<Iterate<M, N, T>> {
        for _ in counted(0, HALVINGS) {
            let next = (self.step_from)(&here.offset, &step);
            let [foreseen, for_next_round] =
                [here.residual - product(&here.jacobian, &step.into()), next.residual_of_prior()]
                    .map(|residual| self.options.without_absent(residual));
            let residuals = [&here.residual, &foreseen, &next.residual].map(entries);
            if all_finite(entries(&for_next_round)) && cost.falls(&here.offset, &step, residuals) {
                return Some(next);
            }
            step = step.map(|x| x * T::narrowed(0.5));
            if is_negligible(&step) {
                break;
            }
        }
        None
    }
}
