//! The end of an update that has read something exactly.
//!
//! The mean moves, and the new constraints are made to hold to the last digits. Otherwise rounding would build up
//! until a repeat of the same reading passed for a contradiction.

use super::row::Row;
use crate::distribution::Mean;
use crate::error::Error;
use crate::factor::{Factor, FactorRef, split};
use crate::model::ReadingRef;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, check_rows};

/// Each zero pivot of R is a combination of the readings that is free of noise, and so an exact reading of some hᵀx.
pub struct ExactRows<'a, T> {
    /// The rows h, one after another.
    pub h: &'a [T],
    /// What was read of each.
    values: &'a [T],
}

impl<'a, T: Real> ExactRows<'a, T> {
    /// Finds those of a reading of `n` states, and keeps them in `scratch`, of which it returns the rest.
    #[inline(never)]
    pub fn of(reading: &ReadingRef<T>, n: usize, scratch: &'a mut [T]) -> (Self, &'a mut [T]) {
        let count = reading.len() - reading.r.rank().min(reading.len());
        let ([h], scratch) = split(scratch, count * n);
        let ([values], scratch) = split(scratch, count);
        for (place, j) in counted(0, reading.len()).filter(|&j| reading.is_exact(j)).enumerate() {
            let row = h.after_mut(place * n);
            values.set(place, independent_row(reading, j, reading.value, (row, 1, n), scratch));
        }
        (Self { h, values }, scratch)
    }

    /// The rows h, given that each has `N` entries.
    pub fn rows<const N: usize>(&self) -> impl Iterator<Item = &'a [T; N]> {
        let h = self.h;
        counted(0, self.values.len()).map_while(move |place| h.after(place * N).first_chunk())
    }
}

/// The combination of the readings whose noise is pivot j of R. Writes the `n` entries of its row of H into `row`,
/// `stride` apart, and returns the same combination of the `values`.
#[inline(never)]
pub fn independent_row<T: Real>(
    reading: &ReadingRef<T>,
    j: usize,
    values: &[T],
    (row, stride, n): (&mut [T], usize, usize),
    scratch: &mut [T],
) -> T {
    if !reading.r.has_columns() {
        counted(0, n).for_each(|k| row.set(k * stride, reading.h.at(j, k)));
        return values.at(j);
    }
    let ([weights], _) = split(scratch, reading.len());
    reading.r.constraint(j, weights);
    counted(0, n)
        .for_each(|k| row.set(k * stride, Sum::dot(weights, reading.h.column(k)).cleaned()));
    Sum::dot(weights, values).value
}

/// For a `factor` that has been conditioned, with the `rows`, the U of S and the NIS that this gave. After a failure the
/// mean is unchanged, and the factor is not valid.
#[cold]
#[inline(never)]
pub fn finish<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &FactorRef<T>,
    (reading, exact): (&ReadingRef<T>, &ExactRows<T>),
    (rows, s, nis): (&mut [Row<N, T>], &[T], T),
) -> Result<(), Error> {
    let mut new = *mean;
    move_mean(&mut new, reading, rows, s);
    let mut are_obeyed = prior.is_full_rank();
    for (h, &value) in exact.rows().zip(exact.values) {
        let z = if reading.is_residual { value + Sum::dot(h, mean.value()).value } else { value };
        new.impose(h, z, prior, nis);
        are_obeyed = are_obeyed && factor.view().obeys(h);
    }
    check_range(new.value())?;
    check_range(new.carry())?;
    if !are_obeyed {
        factor.reimpose(exact.h, prior)?;
    }
    factor.check_overflow()?;
    *mean = new;
    Ok(())
}

/// Adds each row's gain times its innovation, and widens the mean's reach to the size at which that was rounded.
///
/// An innovation was rounded at the size of the reading, or of what the later rows predict of it. That size is left in
/// the place of the innovation, for the earlier rows.
#[inline(always)]
fn move_mean<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    reading: &ReadingRef<T>,
    rows: &mut [Row<N, T>],
    s: &[T],
) {
    let (mut shift, reach, m) = ([T::ZERO; N], mean.widen_reach(), rows.len());
    let mut i = m;
    while let Some(([.., Row { innovation, gain, .. }], later_rows)) = rows.split_at_mut_checked(i)
    {
        i -= 1;
        let mut size = innovation.absolute().at_least(reading.value.at(i).absolute());
        for (n, later) in rolled(later_rows.iter().enumerate()) {
            size = size.at_least((s.at((i + 1 + n) * m + i) * later.innovation).absolute());
        }
        for k in counted(0, N) {
            shift[k] += gain[k] * *innovation;
            reach[k] = reach[k].at_least((gain[k] * size).absolute());
        }
        *innovation = size;
    }
    mean.add(&shift);
}

/// `check_overflow` without its unrolled loop.
pub fn check_range<T: Real>(result: &[T]) -> Result<(), Error> {
    check_rows(result, 1).or(Err(Error::Overflow))
}
