//! What `Gaussian` and `Mvn` share: a normal distribution over one block or two.

use crate::arrays::{check_indices, check_result, largest_terms, selection};
use crate::factor::{Factor, Matrix, Shape, Vector, Whole, check_rows, product};
use crate::{Error, Real};

/// The largest magnitude that has gone into each component of a mean while the covariance was
/// singular, or `None` where the mean itself shows it.
///
/// A mean that went to 1000 and came back to 0.1 meets its constraints only to the rounding of 1000,
/// and a value that misses it by that much is no contradiction.
pub type Reach<S, T> = Option<Vector<S, T>>;

/// A view of either type.
#[derive(Clone, Copy)]
pub struct Normal<'a, S: Shape, T: Real> {
    pub mean: Vector<S, T>,
    pub reach: &'a Reach<S, T>,
    pub factor: &'a Factor<S, T>,
}

impl<S: Shape, T: Real> Normal<'_, S, T> {
    /// The size at which each component of the mean has been rounded.
    pub fn magnitude(&self) -> Vector<S, T> {
        let reach = |i| self.reach.as_ref().map_or(T::ZERO, |reach| reach[i].min(T::MAX));
        S::array(|i| reach(i).max(self.mean[i].size()))
    }

    /// The distribution of A x + b + noise, for finite A and b. It is lent to `finish` rather than
    /// returned, since each move of a factor takes its size in stack.
    #[inline]
    pub fn image<R: Shape, V>(
        &self,
        a: &Matrix<R, S, T>,
        b: &Vector<R, T>,
        noise: &Factor<R, T>,
        finish: impl FnOnce(Normal<R, T>) -> V,
    ) -> Result<V, Error> {
        let ax = product::<R, S, T>(a, &self.mean);
        let mean = R::array(|i| ax[i] + b[i]);
        check_result::<R, T>(&mean)?;
        let factor = noise.plus_image(a, self.factor)?;
        let reach =
            (!factor.is_full_rank()).then(|| largest_terms::<R, S, T>(a, &self.magnitude()));
        Ok(finish(Normal { mean, reach: &reach, factor: &factor }))
    }

    /// The distribution of the components at `indices`, which must differ.
    pub fn select<R: Shape, V>(
        &self,
        indices: &Vector<R, usize>,
        finish: impl FnOnce(Normal<R, T>) -> V,
    ) -> Result<V, Error> {
        check_indices::<R>(indices, S::LEN)?;
        let a = selection::<R, S, T>(indices);
        self.image(&a, &R::filled(T::ZERO), &Factor::zero(), finish)
    }

    /// The independent coordinates w = U⁻¹(x − μ) of a point on the support.
    #[inline(never)]
    pub fn coordinates(&self, x: &Vector<S, T>) -> Result<Vector<S, T>, Error> {
        let offset = S::array(|i| x[i] - self.mean[i]);
        let w = self.factor.solve(offset);
        if check_result::<S, T>(&w).is_err() {
            return check_rows::<S, Whole<1>, T>(&[*x]).and(Err(Error::Overflow));
        }
        if !self.factor.is_full_rank() {
            let magnitude = self.magnitude();
            let magnitude = S::array(|i| magnitude[i].max(x[i].size()));
            if let Some(component) = self.factor.violation(&w, &offset, &magnitude) {
                return Err(Error::OutsideSupport { component });
            }
        }
        Ok(w)
    }

    /// Infinite off the support, and NaN for NaN.
    #[inline(always)]
    pub fn mahalanobis_squared(&self, x: &Vector<S, T>) -> T {
        // All that needs care, a zero pivot included, makes the plain formula infinite or NaN.
        let w = self.factor.solve(S::array(|i| x[i] - self.mean[i]));
        let squared = self.factor.squared_length(&w);
        // The view is copied only in that case, so the usual one never stores it.
        if squared < T::INFINITY { squared } else { { *self }.mahalanobis_squared_with_care(x) }
    }

    #[cold]
    #[inline(never)]
    fn mahalanobis_squared_with_care(&self, x: &Vector<S, T>) -> T {
        let d = &self.factor.d;
        match self.coordinates(x) {
            Ok(w) => (0..S::LEN)
                .fold(T::ZERO, |sum, j| if d[j].is_nil() { sum } else { sum + w[j] / d[j] * w[j] }),
            Err(_) if (0..S::LEN).all(|i| x[i].size() <= T::INFINITY) => T::INFINITY,
            Err(_) => T::NAN,
        }
    }

    pub fn ln_pdf(&self, x: &Vector<S, T>) -> T {
        ln_peak(self.factor) - T::of(0.5) * self.mahalanobis_squared(x)
    }
}

/// The log density at the mean. The exponent of 2π is the rank, not the dimension.
pub fn ln_peak<S: Shape, T: Real>(factor: &Factor<S, T>) -> T {
    const LN_TWO_PI: f64 = 1.837_877_066_409_345_6;
    let constant = (0..factor.rank()).fold(T::ZERO, |sum, _| sum + T::of(LN_TWO_PI));
    T::of(-0.5) * (constant + factor.ln_pseudo_determinant())
}
