//! Small operations on the arrays that the kernels take.

use nalgebra::SVector;

use crate::factor::{Matrix, Shape, Vector, Whole, all_finite};
use crate::{Error, Real};

/// A vector as the array that the kernels take.
#[inline(always)]
pub fn entries<const N: usize, T>(vector: &SVector<T, N>) -> &[T; N] {
    let [column] = &vector.data.0;
    column
}

/// For each row of A·x, the size of its largest term.
pub fn largest_terms<R: Shape, C: Shape, T: Real>(
    a: &Matrix<R, C, T>,
    x: &Vector<C, T>,
) -> Vector<R, T> {
    R::array(|i| (0..C::LEN).fold(T::ZERO, |largest, j| largest.max((a[j][i] * x[j]).size())))
}

/// The matrix that picks the components at `indices`.
pub fn selection<R: Shape, C: Shape, T: Real>(indices: &Vector<R, usize>) -> Matrix<R, C, T> {
    C::array(|j| R::array(|i| if indices[i] == j { T::ONE } else { T::ZERO }))
}

/// The diagonal matrix with these entries.
pub fn scaling<const N: usize, T: Real>(entry: impl Fn(usize) -> T) -> [[T; N]; N] {
    Whole::<N>::array(|j| Whole::<N>::array(|i| if i == j { entry(j) } else { T::ZERO }))
}

/// Fails unless a computed vector is finite.
#[inline]
pub fn check_result<S: Shape, T: Real>(x: &Vector<S, T>) -> Result<(), Error> {
    if all_finite::<S, T>(x) { Ok(()) } else { Err(Error::Overflow) }
}

pub fn check_indices<S: Shape>(indices: &Vector<S, usize>, len: usize) -> Result<(), Error> {
    for i in 0..S::LEN {
        let index = indices[i];
        if index >= len {
            return Err(Error::IndexOutOfRange { index });
        }
        if (0..i).any(|earlier| indices[earlier] == index) {
            return Err(Error::RepeatedIndex { index });
        }
    }
    Ok(())
}
