//! Lists of numbers whose length is known only at run time.
//!
//! Indexing a slice can panic, and the compiler seldom sees that an index is in range. So code that
//! serves every size goes through these. An index beyond the end is a bug, which fails a debug assertion, unless the
//! caller asks for the zeros that it takes to follow the list.

use nalgebra::{SMatrix, SVector};

use super::{Real, Scalar};

pub trait Entries<T> {
    /// Entry i.
    fn at(&self, i: usize) -> T;
    /// Entry i, or zero beyond the end.
    fn at_or_zero(&self, i: usize) -> T;
    fn set(&mut self, i: usize, value: T);
    /// Replaces entry i by `f` of it.
    fn edit(&mut self, i: usize, f: impl FnOnce(T) -> T);
    /// All but the first `count` entries.
    fn after(&self, count: usize) -> &Self;
    fn after_mut(&mut self, count: usize) -> &mut Self;
}

impl<T: Real> Entries<T> for [T] {
    fn at(&self, i: usize) -> T {
        debug_assert!(i < self.len(), "entry {i} of {} is read", self.len());
        self.at_or_zero(i)
    }

    #[inline(always)]
    fn at_or_zero(&self, i: usize) -> T {
        if i < self.len() { self[i] } else { T::ZERO }
    }

    #[inline(always)]
    fn set(&mut self, i: usize, value: T) {
        debug_assert!(i < self.len(), "entry {i} of {} is written", self.len());
        if i < self.len() {
            self[i] = value;
        }
    }

    #[inline(always)]
    fn edit(&mut self, i: usize, f: impl FnOnce(T) -> T) {
        self.set(i, f(self.at(i)));
    }

    fn after(&self, count: usize) -> &Self {
        self.get(count..).unwrap_or_default()
    }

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

#[cfg(test)]
mod tests {
    #[test]
    #[cfg(debug_assertions)]
    #[should_panic = "entry 2 of 2 is read"]
    fn a_read_beyond_the_end_is_a_bug_unless_it_asks_for_a_zero() {
        use super::Entries;
        assert_eq!([1.0, 2.0].at_or_zero(2), 0.0);
        [1.0, 2.0].at(2);
    }
}
