//! The end of an update that may have read something exactly: the mean moves, and the new constraints are made to
//! hold to the last digits. Otherwise rounding builds up until a repeat of the reading passes for a contradiction.

use super::rows::{Taken, Work};
use crate::distribution::Mean;
use crate::error::Error;
use crate::factor::{Factor, FactorRef};
use crate::model::Reading;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

/// For rows that were taken one at a time. With r = 0, Bierman's kernel zeroes the pivot of the first coordinate
/// that the row sees. So this fails if more pivots than that have left the range.
#[inline(always)]
pub fn finish_rows<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &FactorRef<T>,
    reading: &Reading<N, T>,
    work: &mut Work<N, T>,
    nis: T,
) -> Result<(), Error> {
    let mut row = [T::ZERO; N];
    for (j, _) in rolled(reading.r.d.iter().enumerate()).filter(|(_, r)| r.is_positive_zero()) {
        reading.h.copy_row(j, &mut row);
        work.decorrelated.push(row).ok();
    }
    let lost = counted(0, N).filter(|&j| !tolerance::is_pivot(factor.pivots()[j])).count();
    if lost != work.decorrelated.len() {
        return Err(Error::Overflow);
    }
    factor.drop_underflows()?;
    finish(mean, factor, prior, reading, reading.value, work, nis)
}

/// For a `factor` that has been conditioned. There is an exact row for each zero pivot of R, in order, with its entry
/// of `values`. After a failure the mean is unchanged, and the factor spoilt.
#[cold]
#[inline(never)]
pub fn finish<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &FactorRef<T>,
    reading: &Reading<N, T>,
    values: &[T],
    work: &mut Work<N, T>,
    nis: T,
) -> Result<(), Error> {
    let mut new = *mean;
    move_mean(&mut new, reading, work)?;
    let exact = rolled(reading.r.d.iter().zip(values)).filter(|(r, _)| r.is_positive_zero());
    let mut are_obeyed = prior.is_full_rank();
    for ((_, &value), h) in exact.zip(work.decorrelated.iter()) {
        let z = if reading.is_residual { value + Sum::dot(h, mean.value()).value } else { value };
        new.impose(h, z, prior, nis)?;
        are_obeyed = are_obeyed && factor.view().obeys(h);
    }
    new.restore(mean, reading.held);
    if !are_obeyed {
        factor.reimpose(work.decorrelated, prior, true)?;
    }
    factor.check_overflow()?;
    *mean = new;
    Ok(())
}

/// Adds each row's gain times its news, and widens the reach to the size at which that was rounded: the size of the
/// row's own reading, or of what the later rows predict of it.
#[inline(always)]
fn move_mean<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    reading: &Reading<N, T>,
    Work { components, s, taken, .. }: &mut Work<N, T>,
) -> Result<(), Error> {
    let (mut shift, reach, mut rest) = ([T::ZERO; N], mean.widen_reach(), &mut taken[..]);
    while let Some((Taken { index, news, gain, rounded_at, .. }, earlier)) = rest.split_first_mut() {
        let residual = components.get(*index).map_or(T::ZERO, |own| own.residual.absolute());
        let size = rounded_at.at_least(residual).at_least(reading.value.at(*index).absolute());
        for k in counted(0, N) {
            shift[k] += gain[k] * *news;
            reach[k] = reach[k].at_least((gain[k] * size).absolute());
        }
        for row in rolled(&mut *earlier) {
            let inherited = s.at(*index * components.len() + row.index) * size;
            row.rounded_at = row.rounded_at.at_least(inherited.absolute());
        }
        rest = earlier;
    }
    mean.add(&shift)
}
