//! Scaling a factor, or one of its components. Neither needs a rotation, unless a pivot underflows.

use super::Factor;
use crate::error::Error;
use crate::number::hints::counted;
use crate::number::loops::each;
use crate::number::{Entries, Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Σ ← `scale`·Σ, unless that is negative or not finite. After a failure the factor is not valid.
    #[inline(always)]
    pub fn scale(&mut self, scale: T) -> Result<(), Error> {
        if !(scale >= T::ZERO && scale <= T::MAX) {
            return Err(Error::InvalidScale);
        }
        let mut underflows = false;
        each!(N, for j in 0..N => {
            // A scale or a time step of −0 must not leave its sign.
            (self.d[j], self.u[j][j]) = ((self.d[j] * scale).absolute(), T::ZERO);
            underflows |= tolerance::underflows(self.d[j]);
        });
        self.scale_ceiling(scale);
        if underflows {
            self.drop_underflows()?;
        }
        self.check_overflow()
    }

    /// Zeroes each pivot that has underflowed, and its column.
    #[cold]
    #[inline(never)]
    fn drop_underflows(&mut self) -> Result<(), Error> {
        for j in counted(0, N) {
            let d = self.d[j];
            if !tolerance::underflows(d) {
                continue;
            }
            if !d.is_nil() && counted(0, j).any(|i| !self.u[j][i].is_nil()) {
                self.fold_pivot(j)?;
            }
            counted(0, j).for_each(|i| (self.u[j][i], self.u[i][j]) = (T::ZERO, T::ZERO));
            self.d[j] = T::ZERO;
        }
        Ok(())
    }

    /// Even a subnormal pivot can give a sizeable variance to earlier components. They keep it.
    fn fold_pivot(&mut self, j: usize) -> Result<(), Error> {
        if !cfg!(feature = "singular") {
            return Err(Error::NeedsSingular);
        }
        self.edit(|factor| {
            factor.fold_pivot(j, factor.d.at(j), &mut [T::ZERO; N], false);
            Ok(())
        })
    }

    /// xᵢ ← `scale`·xᵢ, for a scale in (0, 1]: row i of U is multiplied by it, column i divided, and the
    /// pivot multiplied by its square. False, with nothing changed, if the pivot would underflow, or rounding
    /// might overflow another variance.
    #[inline]
    pub fn scale_component(&mut self, i: usize, scale: T) -> bool {
        _ = self.check_overflow();
        if i >= N
            || !self.is_far_from_overflow()
            || tolerance::underflows(self.d[i] * scale * scale)
        {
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
