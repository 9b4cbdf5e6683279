//! Σ ← Σ + A Σ′ Aᵀ. Prediction, sums, marginals, reordering and joints are all this operation.

use super::rank::Origin;
use super::{Factor, Matrix, Shape, Vector, tolerance};
use crate::{Error, Real};

impl<S: Shape, T: Real> Factor<S, T> {
    /// `self` + A·`source`·Aᵀ.
    #[inline]
    pub fn plus_image<C: Shape>(
        &self,
        a: &Matrix<S, C, T>,
        source: &Factor<C, T>,
    ) -> Result<Self, Error> {
        let mut sum = *self;
        sum.absorb_image(a, source);
        sum.check_overflow()?;
        if !self.is_full_rank() && !self.image_is_full_rank(a, source) {
            sum.settle_rank(&Origin { base: self, a, source, spread: source.variances() });
            sum.check_overflow()?;
        }
        Ok(sum)
    }

    /// Absorbs the columns of A·U from left to right. Where A is upper triangular, column k then
    /// takes the place of column k of `self`, which is folded into those before it.
    #[inline]
    pub(super) fn absorb_image<C: Shape>(&mut self, a: &Matrix<S, C, T>, source: &Factor<C, T>) {
        let mut g = C::filled(S::filled(T::ZERO));
        let mut height = 0;
        for j in 0..C::LEN {
            for i in 0..S::LEN {
                let entry = a[j][i];
                if entry.is_nil() {
                    continue;
                }
                height = height.max(i + 1);
                for k in j..C::LEN {
                    g[k][i] += entry * source.u[k][j];
                }
            }
            if !source.d[j].is_nil() {
                self.absorb(source.d[j], &mut g[j], height);
            }
        }
    }

    /// Whether structure alone shows it: each zero pivot of `self` is filled by a 1×1 diagonal
    /// block of a block upper triangular A, with no sum that could have cancelled.
    fn image_is_full_rank<C: Shape>(&self, a: &Matrix<S, C, T>, source: &Factor<C, T>) -> bool {
        let mut height = 0;
        for j in 0..S::LEN.min(C::LEN) {
            let starts_block = height <= j;
            height = (height..S::LEN).rfind(|&i| !a[j][i].is_nil()).map_or(height, |i| i + 1);
            let alone = starts_block && height == j + 1;
            let filled = alone && !tolerance::underflows(source.d[j] * a[j][j] * a[j][j]);
            if self.d[j].is_nil() && !filled {
                return false;
            }
        }
        S::LEN <= C::LEN
    }
}

/// A·x. No zero is skipped, so a NaN or an infinity anywhere in A shows in the result.
#[inline]
pub fn product<R: Shape, C: Shape, T: Real>(a: &Matrix<R, C, T>, x: &Vector<C, T>) -> Vector<R, T> {
    let mut y = R::filled(T::ZERO);
    for j in 0..C::LEN {
        for i in 0..R::LEN {
            y[i] += a[j][i] * x[j];
        }
    }
    y
}
