//! Conditioning on a linear reading, to which every `Measurement` is reduced.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::factor::{Factor, Whole, check_finite};
use crate::{Covariance, Error, Gate, Gaussian, Innovation, Real};

#[derive(Clone, Copy)]
pub struct Reading<'a, const M: usize, const N: usize, T: Real> {
    pub h: &'a SMatrix<T, M, N>,
    /// z, or z − Hμ.
    pub value: SVector<T, M>,
    pub is_residual: bool,
    pub r: &'a Covariance<M, T>,
    pub gate: Option<&'a Gate<M, T>>,
    /// Given if a component is absent. Its row is then mere noise.
    pub present: Option<[bool; M]>,
    /// Whether only the innovation is wanted.
    pub is_trial: bool,
}

/// How the state moves with each independent coordinate of the residual, whose variance is that
/// pivot of S.
pub type Gains<const M: usize, const N: usize, T> = [[T; N]; M];

impl<const M: usize, const N: usize, T: Real> Reading<'_, M, N, T> {
    #[inline(always)]
    pub fn judged(&self, residual: [T; M], s: &Factor<Whole<M>, T>, nis: T) -> Innovation<M, T> {
        let mut factor = s.snapshot();
        if let Some(present) = self.present {
            factor.d = array::from_fn(|i| if present[i] { s.d[i] } else { T::ZERO });
        }
        let accepted =
            nis.is_finite() && self.gate.is_none_or(|gate| nis <= gate.limit(factor.rank()));
        Innovation { residual: residual.into(), covariance: Covariance { factor }, nis, accepted }
    }
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// All or nothing. Each method is tried only where the cheaper one gives up.
    #[inline(always)]
    pub(super) fn fuse<const M: usize>(
        &mut self,
        reading: &Reading<'_, M, N, T>,
        mut gains: Option<&mut Gains<M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        let mut outcome = self.update_row_by_row(reading, None, gains.as_deref_mut());
        if outcome.is_err() {
            outcome = self.fuse_with_care(reading, gains);
        }
        outcome
    }

    #[cold]
    #[inline(never)]
    fn fuse_with_care<const M: usize>(
        &mut self,
        reading: &Reading<'_, M, N, T>,
        mut gains: Option<&mut Gains<M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        // A corrupt reading is refused here, without the stack that the joint takes.
        check_finite(&reading.value)?;
        check_finite(reading.h)?;
        let prior = *self.factor();
        self.update_row_by_row(reading, Some(&prior), gains.as_deref_mut())
            .or_else(|_| self.update_through_joint(reading, gains))
    }
}
