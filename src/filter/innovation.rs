//! What an update reports.

use nalgebra::SVector;

use crate::distribution::{Covariance, ln_peak};
use crate::factor::Factor;
use crate::number::{Real, Scalar};

/// How a reading compared with what the state predicted before the update. Every kind of filter returns one.
///
/// Variances and the log-likelihood are worked out only when asked for. An absent component has
/// residual 0 and variance 0.
#[derive(Clone, Copy, Debug)]
pub struct Innovation<const M: usize, T: Real = f64> {
    pub(super) residual: SVector<T, M>,
    pub(super) covariance: Covariance<M, T>,
    pub(super) nis: T,
    pub(super) weight: T,
    /// The components that a mask has left.
    pub(super) present: [bool; M],
    pub(super) has_converged: bool,
    /// That of a mixture, which does not follow from the other fields.
    pub(super) ln_likelihood: Option<T>,
}

impl<const M: usize, T: Real> Innovation<M, T> {
    /// The report of a plain update with all its components.
    pub(super) fn new(residual: [T; M], s: Factor<M, T>, nis: T, is_accepted: bool) -> Self {
        let (residual, covariance) = (residual.into(), Covariance::of(s));
        let weight = if is_accepted { T::ONE } else { T::ZERO };
        Self {
            residual,
            covariance,
            nis,
            weight,
            present: [true; M],
            has_converged: true,
            ln_likelihood: None,
        }
    }

    /// The report of a filter that keeps no covariance.
    pub(crate) fn of_residual(residual: [T; M]) -> Self {
        Self::new(residual, Factor::zero(), T::NAN, true)
    }

    /// The update has given each absent component the variance 1, and the report gives it none.
    #[inline(always)]
    pub(super) fn leave_out_absent(&mut self, present: [bool; M]) {
        self.present = present;
        if present.contains(&false) {
            let mut s = *self.covariance.factor();
            for (pivot, _) in
                s.view_mut().d.iter_mut().zip(present).filter(|(_, is_present)| !is_present)
            {
                *pivot = T::ZERO;
            }
            self.covariance = Covariance::of(s);
        }
    }

    /// Whether the reading got any weight. Without a gate or a robust limit, every update that succeeds is accepted.
    pub fn is_accepted(&self) -> bool {
        !self.weight.is_positive_zero()
    }

    /// The share of the usual gain that the reading got: 0 if it was rejected, less than 1 if it was
    /// [weakened](crate::Measurement::robust), and otherwise 1. The rest of the report is of the reading as given.
    pub fn weight(&self) -> T {
        self.weight
    }

    /// False if an [iterated](crate::Measurement::iterated) update has ended before it found the most probable state.
    /// The state has then moved to the best point so far. Any other update has converged.
    pub fn has_converged(&self) -> bool {
        self.has_converged
    }

    /// y = z − Hμ, in the sensor's own components and units.
    pub fn residual(&self) -> &SVector<T, M> {
        &self.residual
    }

    /// S = HΣHᵀ + R, the covariance of the residual.
    pub fn covariance(&self) -> &Covariance<M, T> {
        &self.covariance
    }

    /// The diagonal of S.
    pub fn variances(&self) -> SVector<T, M> {
        self.covariance.variances()
    }

    /// The normalised innovation squared, yᵀS⁺y. Where the model is right, it follows χ² with
    /// [`degrees_of_freedom`](Self::degrees_of_freedom). It is ∞ for a rejected reading that is
    /// impossible, or so far off that the square overflows.
    pub fn nis(&self) -> T {
        self.nis
    }

    /// The rank of S: `M`, less the absent components and the exact ones that told nothing new.
    pub fn degrees_of_freedom(&self) -> usize {
        self.covariance.rank()
    }

    /// The log density of the residual under N(0, S). Summed over a run, it scores the model.
    #[inline]
    pub fn ln_likelihood(&self) -> T {
        self.ln_likelihood
            .unwrap_or_else(|| ln_peak(self.covariance.factor()) - T::narrowed(0.5) * self.nis)
    }
}
