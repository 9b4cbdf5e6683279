//! Whether a point obeys the constraints.

use crate::error::Error;
use crate::factor::FactorRef;
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar, tolerance};

impl<T: Real> FactorRef<'_, T> {
    /// Fails, naming the last such component, if w = U⁻¹·`offset` breaks a constraint by more than
    /// rounding. `magnitude` holds the largest numbers that went into the offset, and `n` is scratch.
    ///
    /// A constraint nᵀ·offset = 0 may be missed for two reasons. The offset is rounded, in proportion to
    /// the magnitudes. And n is rounded, which tilts the support: the farther out the point lies along a
    /// thin direction, the more that shows.
    ///
    /// Both grow with the steepness of the constraint, and the point is then near the support only because the
    /// later components could have been rounded otherwise. That is not enough where the point `is_evidence`.
    /// Conditioning takes those components as they are and ignores this one, so it would end far from the evidence.
    pub fn check_support(
        &self,
        w: &[T],
        offset: &[T],
        magnitude: &[T],
        is_evidence: bool,
        n: &mut [T],
    ) -> Result<(), Error> {
        let rounding = |i: usize| tolerance::accumulated::<T>() * magnitude.at(i);
        for j in (0..self.len()).rev() {
            if !self.d.at(j).is_nil() || w.at(j).absolute() <= rounding(j) {
                continue;
            }
            self.constraint(j, n);
            let (mut allowed, mut travel, mut spread) = (T::ZERO, T::ZERO, T::ZERO);
            let (mut miss, mut leverage) = (T::ZERO, T::ONE);
            for (i, (&n, &offset)) in rolled(n.iter().zip(offset).enumerate()) {
                if n.is_nil() {
                    continue;
                }
                let sd = self.variance(i).sqrt();
                miss += n * offset;
                allowed += n.absolute() * rounding(i);
                travel += n.absolute() * offset.absolute();
                spread += n.absolute() * sd;
                if i != j {
                    leverage += w.at(i).absolute() / self.d.at(i) * sd;
                }
            }
            let tilt = tolerance::tilt::<T>() * spread * leverage;
            let mut is_met =
                miss.absolute() <= allowed + (tolerance::cancelled::<T>() * travel).at_most(tilt);
            if is_evidence {
                // A steep constraint may cost half the digits of this component, and no more.
                let half_the_digits = tolerance::cancelled::<T>() * self.variance(j).sqrt();
                let share = half_the_digits / (tolerance::accumulated::<T>() * spread);
                is_met &= w.at(j).absolute() <= half_the_digits + allowed * T::ONE.at_most(share);
            }
            if !is_met {
                return Err(Error::OutsideSupport { component: j });
            }
        }
        Ok(())
    }
}
