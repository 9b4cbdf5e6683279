//! F Σ Fᵀ + Q by way of the matrix, which takes half the products that keeping it a factor does.
//!
//! A matrix rounds each entry at ε of its components' variances, and so loses a thin direction that the factor would
//! keep. But where independent noise is a fair share of every variance, no direction is thinner than that share.

use super::Factor;
use super::plain::Plain;
use crate::number::loops::{descend, unrolled};
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// The factor of `q` plus the `columns`, weighted by these pivots, and its trace. `None` unless `q` is
    /// independent and [fills](tolerance::filling) every variance.
    ///
    /// This is the recurrence of `decompose.rs`, with each column of the matrix formed as it is needed.
    #[inline(always)]
    pub(super) fn product(&self, columns: &[[T; N]; N], q: &Self) -> Option<(Plain<N, T>, T)> {
        // The old pivots tell of most failures beforehand.
        let margins = (0..N).map(|j| tolerance::filling::<T>() * self.d[j] - q.d[j]);
        if !(T::all_negative(margins) && q.is_diagonal()) {
            return None;
        }
        let (mut new, mut trace, mut is_filled) =
            (Plain { u: [[T::ZERO; N]; N], d: q.d }, -T::ZERO, true);
        descend::<N>(
            N,
            #[inline(always)]
            |j| {
                let mut sums = [-T::ZERO; N];
                unrolled!(N, for k in 0..N => add_column(&mut sums, j, self.d[k], &columns[k]));
                is_filled &= q.d[j] > tolerance::filling::<T>() * sums[j];
                trace += sums[j] + q.d[j];
                unrolled!(N, for k in rev j + 1..N => add_column(&mut sums, j, -new.d[k], &new.u[k]));
                new.d[j] += sums[j];
                let inverse = T::ONE / new.d[j];
                unrolled!(N, for i in 0..j => new.u[j][i] = sums[i] * inverse);
                true
            },
        );
        (is_filled & new.has_pivots()).then_some((new, trace))
    }
}

/// Adds column j of w g gᵀ, down to its diagonal.
#[inline(always)]
fn add_column<const N: usize, T: Real>(sums: &mut [T; N], j: usize, w: T, g: &[T; N]) {
    let weighted = w * g[j];
    unrolled!(N, for i in 0..j + 1 => sums[i] += weighted * g[i]);
}
