//! The update for noise of full rank, one decorrelated row at a time.

use core::array;

use super::fuse::{Gains, Reading};
use crate::arrays::entries;
use crate::factor::{Factor, Shape, Whole, all_finite, product, tolerance};
use crate::{Error, Gaussian, Innovation, Real};

/// Never shown to the caller. It is an `Error` so that the result is built in the caller's place.
const GIVE_UP: Error = Error::Overflow;

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// At anything unusual it gives up and changes nothing, so it never has to decide a rank or name
    /// an error. It also gives up on a singular state or a nearly exact reading unless it is lent
    /// `prior`, a copy of the factor that the usual step has no stack for.
    #[inline(never)]
    pub(super) fn update_row_by_row<const M: usize>(
        &mut self,
        reading: &Reading<'_, M, N, T>,
        prior: Option<&Factor<Whole<N>, T>>,
        wanted: Option<&mut Gains<M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        let (mut h, r) = (&reading.h.data.0, &reading.r.factor);
        if !r.is_full_rank() || prior.is_none() && self.reach.is_some() {
            return Err(GIVE_UP);
        }
        let correlated = !r.is_diagonal();
        let mut decorrelated;
        if correlated {
            decorrelated = *h;
            decorrelated.iter_mut().for_each(|column| *column = r.solve(*column));
            h = &decorrelated;
        }

        // From the last row to the first, so that S comes out as a U D Uᵀ factor too.
        let before = self.factor().snapshot();
        let factor = &mut self.covariance.factor;
        let (mut gains, mut pivots) = ([Whole::<N>::blank(); M], Whole::<M>::blank());
        let mut valid = true;
        for j in (0..M).rev() {
            (gains[j], pivots[j]) = factor.observe(|k| h[k][j], r.d[j]);
            if r.d[j] < tolerance::resolution::<T>() * pivots[j] {
                match prior {
                    Some(prior) => factor.drop_residues(prior),
                    None => valid = false,
                }
            }
        }

        // H times the mean and the gains, in one pass.
        let (mut s, mut predicted) = (Factor::<Whole<M>, T>::diagonal(pivots), [T::ZERO; M]);
        for k in 0..width(h).min(N) {
            Whole::<M>::each(
                #[inline(always)]
                |j| {
                    predicted[j] += reading.h.data.0[k][j] * entries(&self.mean)[k];
                    for i in 0..j {
                        s.u[j][i] += h[k][i] * gains[j][k];
                    }
                },
            );
        }
        let mut residual = *entries(&reading.value);
        if !reading.is_residual {
            residual = array::from_fn(|i| residual[i] - predicted[i]);
        }
        let y = s.solve(if correlated { r.solve(residual) } else { residual });
        let nis = s.squared_length(&y);
        let shift = product::<Whole<N>, Whole<M>, T>(&gains, &y);
        let mean: [T; N] = array::from_fn(|k| entries(&self.mean)[k] + shift[k]);
        if correlated {
            valid &= recorrelate(&mut s, r);
        }

        // S is checked here, not by `check_overflow`, to keep it out of memory.
        valid = valid
            && mean.iter().fold(nis, |sum, &x| sum + x).is_finite()
            && all_finite::<Whole<M>, T>(&array::from_fn(|i| s.entry(i, i)))
            && factor.is_finite();
        let innovation = reading.judged(residual, &s, nis);
        if valid
            && innovation.accepted
            && (!factor.d.iter().any(|&d| tolerance::underflows(d))
                || prior.is_some_and(|prior| self.keep_constraints(prior)))
        {
            self.mean = mean.into();
            if let Some(wanted) = wanted {
                *wanted = gains;
            }
            return Ok(innovation);
        }
        self.covariance.factor.copy_from(&before);
        if valid && !innovation.accepted { Ok(innovation) } else { Err(GIVE_UP) }
    }
}

/// How many columns of H can matter. Sensors seldom see the last states, such as rates and biases.
#[inline(always)]
fn width<const M: usize, const N: usize, T: Real>(h: &[[T; M]; N]) -> usize {
    let is_seen = |column: &[T; M]| column.iter().fold(false, |seen, h| seen | !h.is_nil());
    // With two rows, a column costs no more than the test that would skip it.
    if M <= 2 { N } else { h.iter().rposition(is_seen).map_or(0, |k| k + 1) }
}

/// Brings the innovation covariance of the decorrelated rows into the sensor's own components.
/// False where decorrelating cost too many digits: a precise row swamped one that it was subtracted
/// from.
#[inline(always)]
fn recorrelate<const M: usize, T: Real>(
    s: &mut Factor<Whole<M>, T>,
    r: &Factor<Whole<M>, T>,
) -> bool {
    let inflated: [T; M] = array::from_fn(|i| s.entry(i, i));
    Whole::<M>::each(
        #[inline(always)]
        |j| {
            for i in 0..j {
                s.u[j][i] = (i + 1..j + 1).fold(s.u[j][i], |sum, k| sum + r.u[k][i] * s.u[j][k]);
            }
        },
    );
    (0..M).all(|i| inflated[i] / tolerance::inflation() <= s.entry(i, i))
}
