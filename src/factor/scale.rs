//! Scaling a factor, or one of its components. Neither needs a rotation, unless a pivot underflows.

use super::{Factor, FactorMut};
use crate::error::Error;
use crate::number::{Entries, Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Σ ← `scale`·Σ, for a finite scale that is not negative. After a failure the factor is spoilt.
    #[inline]
    pub fn scale(&mut self, scale: T) -> Result<(), Error> {
        let mut underflows = false;
        for j in 0..N {
            // A scale or a time step of −0 must not leave its sign.
            let scaled = (self.d[j] * scale).absolute();
            underflows |= tolerance::underflows(scaled)
                && self.view().above(j).iter().fold(!scaled.is_nil(), |any, u| any | !u.is_nil());
            (self.d[j], self.u[j][j]) = (scaled, T::ZERO);
        }
        self.ceiling *= scale;
        if underflows {
            self.edit(|factor| {
                factor.fold_underflows(&mut [T::ZERO; N]);
                Ok(())
            })
        } else {
            self.check_overflow()
        }
    }

    /// xᵢ ← `scale`·xᵢ, for a scale in (0, 1]: row i of U is multiplied by it, column i divided, and the
    /// pivot multiplied by its square. False, with nothing changed, if the pivot would underflow.
    #[inline]
    pub fn scale_component(&mut self, i: usize, scale: T) -> bool {
        if i >= N || tolerance::underflows(self.d[i] * scale * scale) {
            return false;
        }
        let inverse = T::ONE / scale;
        (self.d[i], self.u[i][i]) = (self.d[i] * scale * scale, T::ZERO);
        for k in 0..N {
            if k < i {
                (self.u[i][k], self.u[k][i]) = (self.u[i][k] * inverse, T::ZERO);
            } else if k > i {
                (self.u[k][i], self.u[i][k]) = (self.u[k][i] * scale, T::ZERO);
            }
        }
        true
    }
}

impl<T: Real> FactorMut<'_, T> {
    /// Zeroes each subnormal pivot, and keeps the variance that it gave to earlier components.
    #[cold]
    #[inline(never)]
    fn fold_underflows(&mut self, scratch: &mut [T]) {
        for j in 0..self.len() {
            let d = self.d.at(j);
            if tolerance::underflows(d) {
                self.fold_pivot(j, d, scratch, false);
            }
        }
    }
}
