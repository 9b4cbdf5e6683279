//! The cost by which an iterated update judges a step: −2 times the logarithm of the posterior density.
//!
//! For the offset d from the prior's mean and the residual r, that is dᵀΣ⁻¹d + rᵀR⁻¹r. But an exact reading makes
//! the second term infinite, and a sharp one makes it a narrow, curved valley that only tiny steps can follow. So
//! each decorrelated component w of r, with variance ρ, counts as in Huber's loss:
//!
//! ```text
//! w²/ρ   where |w| < νρ,      2ν|w| − ν²ρ   elsewhere
//! ```
//!
//! The minimum stays where it was, so long as each slope ν is above that component's Lagrange multiplier in S⁻¹y.
//! For an exact reading this is the exact penalty function of sequential quadratic programming.

use super::Innovation;
use crate::error::Error;
use crate::factor::{Factor, FactorRef};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar};

pub struct Cost<'a, const M: usize, const N: usize, T> {
    prior: FactorRef<'a, T>,
    /// R, with its absent components made independent of the others.
    noise: Factor<M, T>,
    /// The ν. They only ever grow, so that the search cannot go round in a circle.
    slopes: [T; M],
}

impl<'a, const M: usize, const N: usize, T: Real> Cost<'a, M, N, T> {
    pub fn new(
        prior: &'a Factor<N, T>,
        r: &Factor<M, T>,
        present: &[bool; M],
    ) -> Result<Self, Error> {
        let mut noise = *r;
        if present.contains(&false) {
            noise.isolate(r, present)?;
        }
        Ok(Self { prior: prior.view(), noise, slopes: [T::ZERO; M] })
    }

    /// Raises each slope to twice a bound on its multiplier in this round. With u its column of R's factor, the
    /// multiplier is uᵀS⁻¹y, which is at most √(uᵀS⁻¹u·NIS) by the inequality of Cauchy and Schwarz.
    pub fn allow_for(&mut self, report: &Innovation<M, T>) {
        let s = report.covariance.factor().view();
        for j in counted(0, M) {
            let mut column = self.noise.column(j);
            s.solve(&mut column);
            let bound = s.squared_length_of_coordinates(&column).sqrt() * report.nis.sqrt();
            self.slopes[j] = self.slopes[j].at_least(bound + bound);
        }
    }

    /// Whether a `step` from `offset` lowers the cost by at least half of what the linear model promises (Armijo's
    /// rule). The residuals are that before the step, that which the model foresees, and the true one.
    pub fn falls(&self, offset: &[T; N], step: &[T; N], residuals: [&[T; M]; 3]) -> bool {
        let (mut offset, mut step) = (*offset, *step);
        self.prior.solve(&mut offset);
        self.prior.solve(&mut step);
        let mut prior_rise = T::ZERO;
        for k in counted(0, N).filter(|&k| !self.prior.d.at(k).is_nil()) {
            prior_rise +=
                step.at(k) / self.prior.d.at(k) * (offset.at(k) + offset.at(k) + step.at(k));
        }
        let [before, foreseen, found] = residuals.map(|residual| self.of_residual(*residual));
        found - foreseen <= T::narrowed(0.5) * (before - foreseen - prior_rise).absolute()
    }

    #[inline(never)]
    fn of_residual(&self, mut residual: [T; M]) -> T {
        self.noise.view().solve(&mut residual);
        counted(0, M).fold(T::ZERO, |sum, j| {
            let (w, variance, slope) =
                (residual[j].absolute(), self.noise.pivots()[j], self.slopes[j]);
            sum + if w < slope * variance {
                w / variance * w
            } else {
                slope * (w + w - slope * variance)
            }
        })
    }
}
