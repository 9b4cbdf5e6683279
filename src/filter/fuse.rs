//! Conditioning on a linear reading, to which every `Measurement` is reduced.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::factor::{Factor, Whole, check_finite, product, tolerance};
use crate::normal::entries;
use crate::{Covariance, Error, Gate, Gaussian, Innovation, Real};

#[derive(Clone, Copy)]
pub struct Reading<'a, const M: usize, const N: usize, T: Real> {
    pub h: &'a SMatrix<T, M, N>,
    /// z, or z − Hμ.
    pub value: SVector<T, M>,
    pub is_residual: bool,
    pub r: &'a Covariance<M, T>,
    pub gate: Option<&'a Gate<M, T>>,
    /// How many rows are mere noise, standing in for absent components.
    pub absent: usize,
    /// Whether only the innovation is wanted.
    pub is_trial: bool,
}

/// How the state moves with each independent coordinate of the residual, whose variance is that
/// pivot of S.
pub type Gains<const M: usize, const N: usize, T> = [[T; N]; M];

impl<const M: usize, const N: usize, T: Real> Reading<'_, M, N, T> {
    #[inline(always)]
    pub fn judged(&self, residual: SVector<T, M>, s: Covariance<M, T>, nis: T) -> Innovation<M, T> {
        let passes = |gate: &Gate<M, T>| nis <= gate.limit(s.rank().saturating_sub(self.absent));
        let accepted = nis.is_finite() && self.gate.is_none_or(passes);
        Innovation { residual, covariance: s, nis, accepted }
    }
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// All or nothing.
    pub(super) fn fuse<const M: usize>(
        &mut self,
        reading: &Reading<'_, M, N, T>,
        mut gains: Option<&mut Gains<M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        if reading.r.factor.is_full_rank() {
            let before = self.factor().snapshot();
            let outcome = self.update_row_by_row(reading, &before, gains.as_deref_mut());
            if let Some((mean, innovation)) = outcome
                && innovation.accepted
                && (!self.factor().d.iter().any(|&d| tolerance::underflows(d))
                    || self.keep_constraints(&before.snapshot()))
            {
                self.mean = mean.into();
                return Ok(innovation);
            }
            self.covariance.factor.copy_from(&before);
            if let Some((_, innovation @ Innovation { accepted: false, .. })) = outcome {
                return Ok(innovation);
            }
        }
        // A corrupt reading is refused here, without the stack that the joint takes.
        check_finite(&reading.value)?;
        check_finite(reading.h)?;
        self.update_through_joint(reading, gains)
    }

    /// For noise of full rank: updates the covariance and returns the new mean. At anything unusual
    /// it gives up, with the covariance spoilt, so it never has to decide a rank or name an error.
    #[inline(always)]
    fn update_row_by_row<const M: usize>(
        &mut self,
        reading: &Reading<'_, M, N, T>,
        before: &Factor<Whole<N>, T>,
        mut gains: Option<&mut Gains<M, N, T>>,
    ) -> Option<([T; N], Innovation<M, T>)> {
        let (h, r) = (&reading.h.data.0, &reading.r.factor);
        let mut residual = *entries(&reading.value);
        if !reading.is_residual {
            let predicted = product::<Whole<M>, Whole<N>, T>(h, entries(&self.mean));
            residual = array::from_fn(|i| residual[i] - predicted[i]);
        }
        let correlated = !r.is_diagonal();
        let (h, mut y) = if correlated {
            (&h.map(|column| r.solve(column)), r.solve(residual))
        } else {
            (h, residual)
        };

        // From the last row to the first, so that S comes out as a U D Uᵀ factor too.
        let factor = &mut self.covariance.factor;
        let mut s = Factor::<Whole<M>, T>::zero();
        let (mut shift, mut nis) = ([T::ZERO; N], T::ZERO);
        for j in (0..M).rev() {
            let (gain, variance) = factor.observe(|k| h[k][j], r.d[j]);
            if r.d[j] < tolerance::resolution::<T>() * variance {
                factor.drop_residues(&before.snapshot());
            }
            if let Some(gains) = &mut gains {
                gains[j] = gain;
            }
            s.d[j] = variance;
            nis += y[j] / variance * y[j];
            for k in 0..N {
                shift[k] += gain[k] * y[j];
            }
            for i in 0..j {
                s.u[j][i] = (0..N).fold(T::ZERO, |sum, k| sum + h[k][i] * gain[k]);
                y[i] -= s.u[j][i] * y[j];
            }
        }
        if correlated {
            s = recorrelated(&s, r)?;
        }

        let mean: [T; N] = array::from_fn(|k| entries(&self.mean)[k] + shift[k]);
        let total = mean.iter().fold(nis, |sum, &x| sum + x);
        factor.check_overflow().ok()?;
        s.check_overflow().ok()?;
        total
            .is_finite()
            .then(|| (mean, reading.judged(residual.into(), Covariance { factor: s }, nis)))
    }
}

/// The innovation covariance in the sensor's own components, from that of the decorrelated rows.
/// `None` where decorrelating cost too many digits: a precise row swamped one that it was
/// subtracted from.
fn recorrelated<const M: usize, T: Real>(
    decorrelated: &Factor<Whole<M>, T>,
    r: &Factor<Whole<M>, T>,
) -> Option<Factor<Whole<M>, T>> {
    let u = decorrelated.u.map(|column| product::<Whole<M>, Whole<M>, T>(&r.u, &column));
    let s = Factor::<Whole<M>, T> { u, d: decorrelated.d };
    let accurate = |i| decorrelated.entry(i, i) / tolerance::inflation() <= s.entry(i, i);
    (0..M).all(accurate).then_some(s)
}
