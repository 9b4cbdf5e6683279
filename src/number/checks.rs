//! The checks on input and on results that every operation shares.

use nalgebra::SMatrix;

use super::hints::counted;
use super::{Real, Scalar};
use crate::error::Error;

/// The one test for finite values. x − x is zero for every finite x and NaN for the rest, so a whole
/// list takes one comparison. The other checks only name what it finds.
#[expect(clippy::eq_op)]
#[cfg_attr(optimised_for = "size", inline(never))]
pub fn all_finite<T: Real>(x: &[T]) -> bool {
    x.iter().fold(-T::ZERO, |sum, &x| sum + (x - x)).is_nil()
}

/// For a computed result.
#[inline]
pub fn check_overflow<T: Real>(result: &[T]) -> Result<(), Error> {
    if all_finite(result) { Ok(()) } else { Err(Error::Overflow) }
}

/// For a caller's matrix or vector.
#[inline]
pub fn check_finite<const R: usize, const C: usize, T: Real>(
    input: &SMatrix<T, R, C>,
) -> Result<(), Error> {
    let entries = input.data.0.as_flattened();
    if all_finite(entries) { Ok(()) } else { check_rows(entries, R) }
}

#[inline]
pub fn check_time_step<T: Real>(dt: T) -> Result<(), Error> {
    if dt >= T::ZERO && dt <= T::MAX { Ok(()) } else { Err(Error::InvalidTimeStep) }
}

/// Names the first row that is not finite, in a matrix that is stored column by column.
#[inline(never)]
pub fn check_rows<T: Real>(input: &[T], rows: usize) -> Result<(), Error> {
    let (mut row, mut first) = (0, rows);
    for entry in counted(0, input.len()).map(|i| input[i]) {
        if !all_finite(&[entry]) {
            first = first.min(row);
        }
        row = if row + 1 < rows { row + 1 } else { 0 };
    }
    if first < rows { Err(Error::NotFinite { component: first }) } else { Ok(()) }
}

/// Fails unless the indices are below `len`, and differ.
#[inline]
pub fn check_indices<'a>(
    indices: impl IntoIterator<Item = &'a usize>,
    len: usize,
) -> Result<(), Error> {
    // A joint of two blocks has at most 128 components.
    let mut seen = [0u32; 4];
    for &index in indices {
        let word = seen.get_mut(index / 32).filter(|_| index < len);
        let (word, bit) = (word.ok_or(Error::IndexOutOfRange { index })?, 1 << (index % 32));
        if *word & bit != 0 {
            return Err(Error::RepeatedIndex { index });
        }
        *word |= bit;
    }
    Ok(())
}
