//! Solving U w = x, by back substitution.

use super::view::add_scaled;
use super::{Factor, FactorRef};
use crate::number::hints::{keep_rolled, rolled};
use crate::number::loops::descend;
use crate::number::{Real, Scalar};

impl<const N: usize, T: Real> Factor<N, T> {
    /// U⁻¹x.
    #[inline(always)]
    pub fn solve(&self, mut x: [T; N]) -> [T; N] {
        descend::<N>(
            N,
            #[inline(always)]
            |j| {
                let w = x[j];
                for i in 0..j {
                    x[i] -= self.u[j][i] * w;
                }
                true
            },
        );
        x
    }

    /// A·U⁻¹.
    #[inline]
    pub fn divide<const R: usize>(&self, mut a: [[T; R]; N]) -> [[T; R]; N] {
        for j in 0..N {
            for earlier in 0..j {
                keep_rolled();
                let (column, u) = (a[earlier], self.u[j][earlier]);
                (0..R).for_each(|i| a[j][i] -= column[i] * u);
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
            add_scaled(above, -w, self.above(above.len()));
            x = above;
        }
    }

    /// Σ wⱼ²/dⱼ, over the positive pivots.
    pub fn squared_length_of_coordinates(&self, w: &[T]) -> T {
        let terms = rolled(w.iter().zip(self.d)).filter(|(_, d)| !d.is_nil());
        terms.fold(T::ZERO, |sum, (&w, &d)| sum + w / d * w)
    }
}
