//! Solving U w = x, by back substitution.

use super::{Factor, FactorRef};
use crate::number::hints::{keep_rolled, rolled};
use crate::number::loops::{ascend, descend};
use crate::number::{Real, Scalar};

/// One step of back substitution. Once wⱼ is known, its `column` of U is taken off the entries `above` it.
///
/// With many right sides at once the roles are exchanged: `w` is one entry of U, and `column` holds the known wⱼ of each.
#[inline(always)]
pub fn substitute<'a, T: Real>(above: impl Iterator<Item = &'a mut T>, w: T, column: &[T]) {
    for (x, &u) in above.zip(column) {
        *x -= u * w;
    }
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// U⁻¹x.
    #[inline(always)]
    pub fn solve(&self, mut x: [T; N]) -> [T; N] {
        descend::<N>(
            N,
            #[inline(always)]
            |j| {
                let w = x[j];
                substitute(x.iter_mut().take(j), w, &self.u[j]);
                true
            },
        );
        x
    }

    /// U·w.
    #[inline(always)]
    pub fn multiply(&self, mut w: [T; N]) -> [T; N] {
        ascend::<N>(
            0,
            #[inline(always)]
            |j| {
                let entry = w[j];
                substitute(w.iter_mut().take(j), -entry, &self.u[j]);
                true
            },
        );
        w
    }

    /// A·U⁻¹.
    #[inline]
    pub fn divide<const R: usize>(&self, mut a: [[T; R]; N]) -> [[T; R]; N] {
        for j in 0..N {
            for earlier in 0..j {
                keep_rolled();
                let (column, u) = (a[earlier], self.u[j][earlier]);
                substitute(a[j].iter_mut(), u, &column);
            }
        }
        a
    }

    /// xᵀΣ⁻¹x = Σ wⱼ²/dⱼ. A zero pivot makes it infinite or NaN.
    #[inline(always)]
    pub fn squared_length(&self, x: [T; N]) -> T {
        let w = self.solve(x);
        (0..N).fold(T::ZERO, |sum, j| sum + w[j] / self.d[j] * w[j])
    }
}

impl<T: Real> FactorRef<'_, T> {
    /// x ← U⁻¹x.
    pub fn solve(&self, mut x: &mut [T]) {
        while let Some((&mut w, above)) = x.split_last_mut() {
            let column = self.above(above.len());
            substitute(rolled(&mut *above), w, column);
            x = above;
        }
    }

    /// Σ wⱼ²/dⱼ, over the positive pivots.
    pub fn squared_length_of_coordinates(&self, w: &[T]) -> T {
        let terms = rolled(w.iter().zip(self.d)).filter(|(_, d)| !d.is_nil());
        terms.fold(T::ZERO, |sum, (&w, &d)| sum + w / d * w)
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;

    #[test]
    fn each_solution_gives_back_its_right_side() {
        fn check<const N: usize>() {
            let (factor, x) = (dense::<N>(1), irregular::<N, 1>(2));
            let u = Square::from(core::array::from_fn(|j| factor.column(j)));
            let (w, mut by_view) = (factor.solve(x.into()), <[f64; N]>::from(x));
            approx::assert_abs_diff_eq!(u * nalgebra::SVector::from(w), x, epsilon = 1e-14);
            factor.view().solve(&mut by_view);
            assert_eq!(by_view, w);
            let a = irregular::<2, N>(3);
            approx::assert_abs_diff_eq!(
                nalgebra::SMatrix::<f64, 2, N>::from(factor.divide(a.into())) * u,
                a,
                epsilon = 1e-14
            );
        }
        at_each_size!(check);
    }
}
