//! Lists of numbers whose length is known only at run time.
//!
//! Indexing a slice can panic, and the compiler seldom sees that an index is in range. So code that
//! serves every size goes through these, for which a list is followed by zeros that stay zero.

use nalgebra::{SMatrix, SVector};

use super::{Real, Scalar};

pub trait Entries<T> {
    /// Entry i, or zero.
    fn at(&self, i: usize) -> T;
    fn set(&mut self, i: usize, value: T);
    /// All but the first `count` entries.
    fn after(&self, count: usize) -> &Self;
    fn after_mut(&mut self, count: usize) -> &mut Self;
}

impl<T: Real> Entries<T> for [T] {
    #[inline(always)]
    fn at(&self, i: usize) -> T {
        if i < self.len() { self[i] } else { T::ZERO }
    }

    #[inline(always)]
    fn set(&mut self, i: usize, value: T) {
        if i < self.len() {
            self[i] = value;
        }
    }

    #[inline(always)]
    fn after(&self, count: usize) -> &Self {
        self.get(count..).unwrap_or_default()
    }

    #[inline(always)]
    fn after_mut(&mut self, count: usize) -> &mut Self {
        self.get_mut(count..).unwrap_or_default()
    }
}

/// Copies as many entries as both lists have.
#[inline(never)]
pub fn copy<T: Real>(to: &mut [T], from: &[T]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
}

/// A vector as the array that the kernels take.
#[inline(always)]
pub fn entries<const N: usize, T>(vector: &SVector<T, N>) -> &[T; N] {
    let [column] = &vector.data.0;
    column
}

/// A·B. nalgebra's own product links a panic at `opt-level = "z"`.
pub fn product<const R: usize, const K: usize, const C: usize, T: Real>(
    a: &SMatrix<T, R, K>,
    b: &SMatrix<T, K, C>,
) -> SMatrix<T, R, C> {
    let mut product = [[T::ZERO; R]; C];
    for (product, b) in product.iter_mut().zip(&b.data.0) {
        for (a, &b) in a.data.0.iter().zip(b) {
            product.iter_mut().zip(a).for_each(|(product, &a)| *product += a * b);
        }
    }
    product.into()
}
