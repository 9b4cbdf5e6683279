//! The covariance of some components, in any order, where its rank is plain to see.
//!
//! It is the sum of the chosen rows of the columns of U, weighted by D. The result has full rank if the source has, but a pivot
//! that has cancelled might not show that. The caller then takes the way of an [`Image`](super::Image).

use super::{Factor, UpperRows};
use crate::number::hints::{counted, zeros};
use crate::number::loops::{all, each};
use crate::number::{Entries, Real, Scalar, tolerance};

/// A factor of full rank, in one block or in two.
pub trait Source<T> {
    const LEN: usize;

    fn pivot(&self, k: usize) -> T;

    /// Uᵢₖ, for i < k.
    fn above_diagonal(&self, i: usize, k: usize) -> T;

    /// These `rows` of column k. It also adds the column's share to their `variances`.
    #[inline(always)]
    fn rows_of<const K: usize>(&self, k: usize, rows: &[usize; K], variances: &mut [T; K]) -> [T; K]
    where
        T: Real,
    {
        let (mut column, d) = (zeros::<K, T>(), self.pivot(k));
        each!(K, for n in rolled 0..K => if rows[n] <= k {
            column[n] = if rows[n] == k { T::ONE } else { self.above_diagonal(rows[n], k) };
            variances[n] += d * column[n] * column[n];
        });
        column
    }
}

impl<const N: usize, T: Real> Source<T> for Factor<N, T> {
    const LEN: usize = N;

    #[inline(always)]
    fn pivot(&self, k: usize) -> T {
        self.d.at(k)
    }

    #[inline(always)]
    fn above_diagonal(&self, i: usize, k: usize) -> T {
        self.u.as_flattened().at(k * N + i)
    }
}

impl<const A: usize, const B: usize, T: Real> Source<T>
    for (&Factor<A, T>, &[[T; A]; B], &Factor<B, T>)
{
    const LEN: usize = A + B;

    #[inline(always)]
    fn pivot(&self, k: usize) -> T {
        if k < A { self.0.pivot(k) } else { self.2.pivot(k - A) }
    }

    #[inline(always)]
    fn above_diagonal(&self, i: usize, k: usize) -> T {
        match (i.checked_sub(A), k.checked_sub(A)) {
            (_, None) => self.0.above_diagonal(i, k),
            (None, Some(k)) => self.1.as_flattened().at(k * A + i),
            (Some(i), Some(k)) => self.2.above_diagonal(i, k),
        }
    }
}

impl<const K: usize, T: Real> Factor<K, T> {
    /// Fills a zero factor with the covariance of the components at `rows`. False if a pivot has cancelled, and the factor is
    /// then not valid.
    #[inline(always)]
    pub fn choose<S: Source<T>>(&mut self, source: &S, rows: &[usize; K]) -> bool {
        let mut variances = zeros();
        self.without_carries(|factor| {
            counted(0, S::LEN).for_each(|k| {
                factor.absorb(source.pivot(k), &source.rows_of(k, rows, &mut variances))
            });
        });
        self.keeps_share(tolerance::residue(), &variances)
    }

    /// Takes the K components of `whole` from `first` on, given those after them.
    #[inline(always)]
    pub fn take_block<const N: usize>(&mut self, whole: &Factor<N, T>, first: usize) {
        each!(K, for j in rolled 0..K => {
            let column = whole.u.as_flattened().after((first + j) * N + first);
            each!(K, for i in rolled 0..j => self.u[j][i] = column.at(i));
            self.d[j] = whole.d.at(first + j);
        });
        self.ceiling = whole.ceiling;
    }

    /// Whether each pivot is more than this `share` of its component's variance, which sets the ceiling.
    #[inline(always)]
    fn keeps_share(&mut self, share: T, variances: &[T; K]) -> bool {
        each!(K, for j in 0..K => self.raise_ceiling(variances[j]));
        self.is_far_from_overflow()
            && all::<K>(
                #[inline(always)]
                |j| self.d[j] > share * variances[j],
            )
    }
}

impl<const A: usize, const B: usize, T: Real> UpperRows<'_, A, B, T> {
    /// [`Factor::choose`] for a joint. Its pivots must keep half their digits, since rounding that correlates the two blocks
    /// would show where one is read precisely.
    #[inline(always)]
    pub fn choose<S: Source<T>>(
        &mut self,
        second: &mut Factor<B, T>,
        source: &S,
        (rows1, rows2): (&[usize; A], &[usize; B]),
    ) -> bool {
        let (mut variances1, mut variances2) = (zeros(), zeros());
        for k in counted(0, S::LEN) {
            let (g1, g2) = (
                source.rows_of(k, rows1, &mut variances1),
                source.rows_of(k, rows2, &mut variances2),
            );
            self.add_column(second, source.pivot(k), &g1, &g2);
        }
        self.first.keeps_share(tolerance::cancelled(), &variances1)
            && second.keeps_share(tolerance::cancelled(), &variances2)
    }
}
