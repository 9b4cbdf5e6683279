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
    pub fn check_support(
        &self,
        w: &[T],
        offset: &[T],
        magnitude: &[T],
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
            if !(miss.absolute() <= allowed + (tolerance::cancelled::<T>() * travel).at_most(tilt))
            {
                return Err(Error::OutsideSupport { component: j });
            }
        }
        Ok(())
    }
}
