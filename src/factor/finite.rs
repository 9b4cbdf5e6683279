//! The check on input that every operation shares.

use nalgebra::SMatrix;

use super::{Matrix, Shape, Vector, Whole};
use crate::{Error, Real};

/// With one comparison: x − x is zero for every finite x, and NaN for the rest.
#[expect(clippy::eq_op)]
#[inline(always)]
pub fn all_finite<S: Shape, T: Real>(x: &Vector<S, T>) -> bool {
    (0..S::LEN).fold(-T::ZERO, |sum, i| sum + (x[i] - x[i])).is_nil()
}

/// Names the first row of `input` that holds a NaN or an infinity.
pub fn check_rows<R: Shape, C: Shape, T: Real>(input: &Matrix<R, C, T>) -> Result<(), Error> {
    for component in 0..R::LEN {
        for j in 0..C::LEN {
            if !input[j][component].is_finite() {
                return Err(Error::NotFinite { component });
            }
        }
    }
    Ok(())
}

/// [`check_rows`] for a caller's matrix or vector.
pub fn check_finite<const R: usize, const C: usize, T: Real>(
    input: &SMatrix<T, R, C>,
) -> Result<(), Error> {
    check_rows::<Whole<R>, Whole<C>, T>(&input.data.0)
}
