//! Random draws.

use nalgebra::SVector;

use super::blocks::stack;
use super::normal::Normal;
use super::{Gaussian, Mvn};
use crate::factor::split;
use crate::number::{Entries, Real, Scalar, Sum, copy, entries};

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
        let mut x = *entries(standard);
        self.normal().draw(&mut x, &mut [T::ZERO; N]);
        x.into()
    }
}

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// A draw of (x₁, x₂), as [`Gaussian::draw`] makes it for the whole.
    pub fn draw(
        &self,
        standard1: &SVector<T, D1>,
        standard2: &SVector<T, D2>,
    ) -> (SVector<T, D1>, SVector<T, D2>) {
        let (mut x1, mut x2) = ([T::ZERO; D1], [T::ZERO; D2]);
        self.with_whole(2 * (D1 + D2), |joint, scratch| {
            let ([x, n], _) = split(scratch, D1 + D2);
            stack(entries(standard1), entries(standard2), x);
            joint.draw(x, n);
            copy(&mut x1, x);
            copy(&mut x2, x.after(D1));
        });
        (x1.into(), x2.into())
    }
}

impl<T: Real> Normal<'_, T> {
    /// Turns standard normal values into a draw, in place. `n` is scratch.
    #[inline(never)]
    fn draw(&self, x: &mut [T], n: &mut [T]) {
        for (j, d) in self.factor.d.iter().enumerate() {
            let w = d.sqrt() * x.at(j);
            x.set(j, w);
            x.iter_mut().zip(self.factor.above(j)).for_each(|(x, &u)| *x += u * w);
        }
        // An offset that cancels to nearly zero has the rounding of its terms, which it no longer
        // shows. That would put the draw off the support.
        for (j, _) in self.factor.d.iter().enumerate().filter(|(_, d)| d.is_nil()) {
            self.factor.constraint(j, n);
            let miss = Sum::dot(n, x);
            // The coefficients of a very steep constraint overflow.
            if miss.value.is_finite() {
                x.set(j, x.at(j) - miss.cleaned());
            }
        }
        x.iter_mut().zip(self.mean).for_each(|(x, &mean)| *x += mean);
    }
}
