//! Random draws.

use nalgebra::SVector;

use crate::arrays::entries;
use crate::factor::{Pair, Shape, Sum, Vector, product};
use crate::normal::Normal;
use crate::{Gaussian, Mvn, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Turns `N` independent standard normal values into a draw, μ + U√D·`standard`, which is on
    /// the support. NaN for NaN. Costs O(N²) at full rank.
    ///
    /// With the feature `rand`, a `Gaussian` is also a `rand::distr::Distribution`.
    ///
    /// ```
    /// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// let height = Gaussian::new(vector![10.0], matrix![4.0])?;
    /// assert_eq!(height.draw(&vector![-1.5]), vector![7.0]);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn draw(&self, standard: &SVector<T, N>) -> SVector<T, N> {
        self.normal().draw(entries(standard)).into()
    }
}

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// A draw of (x₁, x₂), as [`Gaussian::draw`] makes it for the whole.
    pub fn draw(
        &self,
        standard1: &SVector<T, D1>,
        standard2: &SVector<T, D2>,
    ) -> (SVector<T, D1>, SVector<T, D2>) {
        let standard = Pair(*entries(standard1), *entries(standard2));
        let Pair(x1, x2) = self.with_normal(|joint| joint.draw(&standard));
        (x1.into(), x2.into())
    }
}

impl<S: Shape, T: Real> Normal<'_, S, T> {
    fn draw(&self, standard: &Vector<S, T>) -> Vector<S, T> {
        let w = S::array(|j| self.factor.d[j].sqrt() * standard[j]);
        let mut offset = product::<S, S, T>(&self.factor.u, &w);
        // An offset that cancels to nearly zero has the rounding of its terms, which it no longer
        // shows. That would put the draw off the support.
        for j in 0..S::LEN {
            if self.factor.d[j].is_nil() {
                let n = self.factor.constraint(j);
                let miss = Sum::of((0..S::LEN).map(|i| n[i] * offset[i]));
                // The coefficients of a very steep constraint overflow.
                if miss.value.is_finite() {
                    offset[j] -= miss.cleaned();
                }
            }
        }
        S::array(|i| self.mean[i] + offset[i])
    }
}

#[cfg(feature = "rand")]
mod with_rand {
    use rand::{Rng, distr::Distribution};
    use rand_distr::StandardNormal;

    use super::*;

    fn standard<const N: usize, T: Real>(rng: &mut (impl Rng + ?Sized)) -> SVector<T, N> {
        core::array::from_fn(|_| T::of(StandardNormal.sample(rng))).into()
    }

    impl<const N: usize, T: Real> Distribution<SVector<T, N>> for Gaussian<N, T> {
        fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> SVector<T, N> {
            self.draw(&standard(rng))
        }
    }

    impl<const D1: usize, const D2: usize, T: Real> Distribution<(SVector<T, D1>, SVector<T, D2>)>
        for Mvn<D1, D2, T>
    {
        fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> (SVector<T, D1>, SVector<T, D2>) {
            self.draw(&standard(rng), &standard(rng))
        }
    }
}
