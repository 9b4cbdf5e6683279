//! The end of an update that may have read something exactly: the mean moves, and the new constraints are made to
//! hold to the last digits. Otherwise rounding builds up until a repeat of the reading passes for a contradiction.

use super::rows::{TAKES_EXACT_ROWS, Taken, Work, push_row};
use crate::distribution::Mean;
use crate::error::Error;
use crate::factor::{Factor, FactorRef};
use crate::model::Reading;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, check_rows};

/// For rows that were taken one at a time. With r = 0, Bierman's kernel zeroes the pivot of the first coordinate
/// that the row sees. So this fails if more pivots than that were `lost`.
#[inline(always)]
pub fn finish_rows<const N: usize, T: Real>(
    (mean, factor): (&mut Mean<N, T>, &mut Factor<N, T>),
    prior: &FactorRef<T>,
    reading: &Reading<N, T>,
    work: &mut Work<N, T>,
    nis: T,
    lost: usize,
) -> Result<(), Error> {
    let mut row = [T::ZERO; N];
    work.decorrelated.clear();
    for j in counted(0, reading.r.len()) {
        if reading.r.d.at(j).is_positive_zero() {
            reading.h.copy_row(j, &mut row);
            push_row(work.decorrelated, &row);
        }
    }
    if lost != work.decorrelated.len() {
        return Err(Error::Overflow);
    }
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
    move_mean(&mut new, reading, work);
    let (mut are_obeyed, mut rows) =
        (TAKES_EXACT_ROWS && prior.is_full_rank(), work.decorrelated.iter());
    for j in counted(0, values.len()) {
        if !reading.r.d.at(j).is_positive_zero() {
            continue;
        }
        let (Some(h), value) = (rows.next(), values[j]) else { break };
        let z = if reading.is_residual { value + Sum::dot(h, mean.value()).value } else { value };
        new.impose(h, z, prior, nis);
        are_obeyed = are_obeyed && factor.view().obeys(h);
    }
    check_range(new.value())?;
    check_range(new.carry())?;
    if !are_obeyed {
        factor.reimpose(work.decorrelated, prior, true)?;
    }
    factor.check_overflow()?;
    *mean = new;
    Ok(())
}

/// Adds each row's gain times its news, and widens the reach to the size at which that was rounded: the size of the
/// row's own reading or news, or of what the later rows predict of it. That size then takes the place of the news.
#[inline(always)]
fn move_mean<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    reading: &Reading<N, T>,
    Work { s, taken, .. }: &mut Work<N, T>,
) {
    let (mut shift, reach) = ([T::ZERO; N], mean.widen_reach());
    for n in counted(0, taken.len()) {
        let Some((later, [Taken { index, news, gain, .. }, ..])) = taken.split_at_mut_checked(n)
        else {
            break;
        };
        let mut size = news.absolute().at_least(reading.value.at(*index).absolute());
        for row in rolled(later) {
            size =
                size.at_least((s.at(row.index * reading.r.len() + *index) * row.news).absolute());
        }
        for k in counted(0, N) {
            shift[k] += gain[k] * *news;
            reach[k] = reach[k].at_least((gain[k] * size).absolute());
        }
        *news = size;
    }
    mean.add(&shift);
}

/// `check_overflow` without its unrolled loop.
#[inline(always)]
pub fn check_range<T: Real>(result: &[T]) -> Result<(), Error> {
    check_rows(result, 1).or(Err(Error::Overflow))
}
