//! The factor of a joint, in two blocks.
//!
//! ```text
//! U = [ U₁₁  U₁₂ ]      D = [ D₁     ]
//!     [  0   U₂₂ ]          [     D₂ ]
//! ```
//!
//! A column (g₁, g₂) is [absorbed](super::absorb) by the same kernel as any other. First g₂ goes through the second block, which
//! does not depend on the rows above it. Those rotations are then applied to g₁ and U₁₂, and what is left of g₁ goes through
//! the first block.

use heapless::Vec;

use super::absorb::{last_entry, rotate_plainly};
use super::rotation::Rotation;
use super::transform::Follower;
use super::{Factor, Noise, Renewal, Through};
use crate::number::hints::{counted, rolled, zeros};
use crate::number::loops::{descend, each};
use crate::number::{Entries, Real, Scalar, tolerance};

/// The rows of a joint's factor that belong to its first block, while the joint is built. They start as zeros.
pub struct UpperRows<'a, const A: usize, const B: usize, T> {
    pub(super) first: &'a mut Factor<A, T>,
    u12: &'a mut [[T; A]; B],
    /// U₁₂ is still zero from this row on.
    height: usize,
}

impl<'a, const A: usize, const B: usize, T: Real> UpperRows<'a, A, B, T> {
    pub fn new(first: &'a mut Factor<A, T>, u12: &'a mut [[T; A]; B]) -> Self {
        Self { first, u12, height: 0 }
    }

    /// Adds w g gᵀ to the joint, where g₂ ends with `p` in row `last`.
    #[inline(never)]
    fn absorb(
        &mut self,
        second: &mut Factor<B, T>,
        w: T,
        (g1, g2): (&[T; A], &[T; B]),
        end: (usize, T),
    ) {
        // For each pivot that g₂ meets: its index, the entry that met it, β, and 1/p if the columns have changed places.
        let mut rotations = Vec::<_, B>::new();
        let w = second.absorb_watched(
            w,
            g2,
            end,
            #[inline(always)]
            |j, _, p, Rotation { beta, exchange, .. }| {
                rotations.push((j, p, beta, exchange.unwrap_or(T::ZERO))).ok();
            },
        );
        self.height = self.height.max(last_entry(g1).0 + 1);
        let mut g = *g1;
        for &(j, mut p, beta, scale) in rolled(&rotations) {
            let Some(u) = self.u12.get_mut(j) else { continue };
            if !scale.is_nil() {
                each!(A, for i in 0..A => (u[i], g[i]) = (g[i] * scale, u[i]));
                p = T::ONE;
            }
            descend::<A>(
                self.height,
                #[inline(always)]
                |i| {
                    u[i] = rotate_plainly(u[i], &mut g[i], p, beta);
                    true
                },
            );
        }
        // The rotations mostly leave the 1 at the end of g₁. If its pivot is still empty, g₁ is that column of U as it stands.
        let (last, p) = last_entry(&g);
        if p == T::ONE && self.first.d.at(last).is_positive_zero() && tolerance::is_pivot(w) {
            self.first.d.set(last, w);
            if let Some(column) = self.first.u.get_mut(last) {
                each!(A, for i in rolled 0..last => column[i] = g[i]);
            }
        } else if !w.is_positive_zero() {
            self.first.without_carries(|first| first.absorb(w, &g));
        }
    }

    /// Adds w g gᵀ to a joint that keeps no carries.
    #[inline(always)]
    pub fn add_column(&mut self, second: &mut Factor<B, T>, w: T, g1: &[T; A], g2: &[T; B]) {
        second.without_carries(|second| self.absorb(second, w, (g1, g2), last_entry(g2)));
    }

    /// Makes the joint of x and H x + noise, given that `second` is a zero factor. False, with nothing changed, unless x and the
    /// noise have full rank and the noise is well above the rounding of H x, so that there is no rank to decide.
    #[inline(always)]
    pub fn observe(
        &mut self,
        second: &mut Factor<B, T>,
        prior: &Factor<A, T>,
        h: &[[T; B]; A],
        noise: &Factor<B, T>,
    ) -> bool {
        let image = Through::new::<A>(h, prior.view());
        let (spread, mut largest) = (image.spread(&prior.variances()), noise.ceiling);
        let mut is_regular = prior.is_full_rank();
        each!(B, for j in 0..B => {
            is_regular &= noise.d[j] > tolerance::resolution::<T>() * spread[j];
            largest += spread[j] * T::narrowed(A as f64);
        });
        if !(is_regular && tolerance::is_far_from_overflow(largest + prior.ceiling)) {
            return false;
        }
        *second = *noise;
        second.renewal = Renewal::NONE;
        image.each_column(
            #[inline(always)]
            |k, _, column, weight| self.add_column(second, weight, &prior.column(k), column),
        );
        (self.first.ceiling, second.ceiling) = (prior.ceiling, largest);
        true
    }
}

/// Makes the joint of a state and the next one, by following the prediction of the `second` block. Each column of the joint
/// starts as a column of U above the same column of F·U, and each column of the noise has zeros above it.
pub struct Recorder<'a, const N: usize, T> {
    rows: UpperRows<'a, N, N, T>,
    before: &'a Factor<N, T>,
    q: &'a Factor<N, T>,
}

impl<'a, const N: usize, T: Real> Recorder<'a, N, T> {
    /// For a step from the covariance `before`, with the noise `q`.
    #[inline(always)]
    pub fn new(
        rows: UpperRows<'a, N, N, T>,
        before: &'a Factor<N, T>,
        q: &'a Factor<N, T>,
    ) -> Self {
        counted(0, N).for_each(|k| rows.u12[k] = before.column(k));
        rows.first.ceiling = before.ceiling;
        Self { rows: UpperRows { height: N, ..rows }, before, q }
    }

    /// For a step that has left zero pivots in the `second` block. It makes their columns those of the identity.
    pub fn drop_empty_columns(&mut self, second: &mut Factor<N, T>) {
        second.drop_empty_columns();
        counted(0, N).filter(|&k| second.d.at(k).is_positive_zero()).for_each(|k| {
            self.rows.u12.get_mut(k).into_iter().for_each(|column| *column = [T::ZERO; N])
        });
    }
}

impl<const N: usize, T: Real> Follower<N, T> for Recorder<'_, N, T> {
    fn rescale(&mut self, k: usize, shrink: T) {
        self.rows.u12.get_mut(k).into_iter().flatten().for_each(|u| *u += *u * shrink);
    }

    fn absorb(
        &mut self,
        factor: &mut Factor<N, T>,
        w: T,
        column: &[T; N],
        end: (usize, T),
        from: usize,
    ) {
        self.rows.absorb(factor, w, (&self.before.column(from), column), end);
    }

    fn add_noise(&mut self, factor: &mut Factor<N, T>, _: Noise<N, T>) {
        let (q, above) = (self.q, zeros());
        factor.renewed_by(|factor| {
            for j in counted(0, N).filter(|&j| !q.d.at(j).is_positive_zero()) {
                if let Some(column) = q.u.get(j) {
                    self.rows.absorb(factor, q.d.at(j), (&above, column), (j, T::ONE));
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;

    #[test]
    fn the_joint_of_a_reading_has_the_textbook_blocks() {
        fn check<const N: usize>() {
            let (prior, noise, h) = (dense::<N>(1), dense::<3>(2), irregular::<3, N>(3));
            let (mut first, mut u12, mut second) = (Factor::zero(), [[0.0; N]; 3], Factor::zero());
            assert!(UpperRows::new(&mut first, &mut u12).observe(
                &mut second,
                &prior,
                &h.data.0,
                &noise
            ));
            let (p, gain) = (matrix_of(&prior), nalgebra::SMatrix::from(second.divide(u12)));
            let s = h * p * h.transpose() + matrix_of(&noise);
            assert_is(&second, s);
            approx::assert_abs_diff_eq!(gain * s, p * h.transpose(), epsilon = 1e-12);
            assert_is(&first, p - gain * h * p);
        }
        at_each_size!(check);
    }
}
