//! Scaling a factor, or one of its components. Neither needs a rotation, unless a pivot underflows.

use super::{Factor, FactorMut};
use crate::error::Error;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Σ ← `scale`·Σ, unless that is negative or not finite. After a failure the factor is spoilt.
    #[inline(always)]
    pub fn scale(&mut self, scale: T) -> Result<(), Error> {
        if !(scale >= T::ZERO && scale <= T::MAX) {
            return Err(Error::InvalidScale);
        }
        let mut underflows = false;
        for j in 0..N {
            // A scale or a time step of −0 must not leave its sign.
            (self.d[j], self.u[j][j]) = ((self.d[j] * scale).absolute(), T::ZERO);
            underflows |= tolerance::underflows(self.d[j]);
        }
        self.ceiling *= scale;
        if underflows {
            self.drop_underflows()?;
        }
        self.check_overflow()
    }

    /// Zeroes each pivot that has underflowed, and its column.
    #[cold]
    #[inline(never)]
    pub fn drop_underflows(&mut self) -> Result<(), Error> {
        let ceiling = self.ceiling;
        let mut view = self.view_mut();
        let has_folded = view.drop_underflows(&mut [T::ZERO; N])?;
        (self.precision.coarse, self.ceiling) = if has_folded { view.tidy() } else { (view.coarse, ceiling) };
        Ok(())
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
        for k in counted(0, N) {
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
    /// Even a subnormal pivot can give a sizeable variance to earlier components. They keep it, and this tells whether
    /// any did.
    #[inline(never)]
    fn drop_underflows(&mut self, scratch: &mut [T]) -> Result<bool, Error> {
        let mut has_folded = false;
        for j in counted(0, self.len()) {
            let d = self.d.at(j);
            if !tolerance::underflows(d) {
                continue;
            }
            if !d.is_nil() && rolled(&*self.above_mut(j)).any(|u| !u.is_nil()) {
                if !cfg!(feature = "singular") {
                    return Err(Error::NeedsSingular);
                }
                self.fold_pivot(j, d, scratch, false);
                has_folded = true;
            }
            self.d.set(j, T::ZERO);
            for i in rolled(0..j) {
                // The entry, and its carry.
                self.set(i, j, T::ZERO);
                self.set(j, i, T::ZERO);
            }
        }
        Ok(has_folded)
    }
}
