//! Σ ← Σ + A Σ′ Aᵀ. Prediction, sums, marginals, reordering and joints are all this operation.

use super::rank::Source;
use super::{Factor, Matrix, Shape, Sum, Vector, tolerance};
use crate::{Error, Real};

impl<S: Shape, T: Real> Factor<S, T> {
    /// `self` + A·`source`·Aᵀ.
    pub fn plus_image<C: Shape>(
        &self,
        a: &Matrix<S, C, T>,
        source: &Factor<C, T>,
    ) -> Result<Self, Error> {
        let mut sum = Self::zero();
        sum.set_to_image(self, a, source).map(|()| sum)
    }

    /// Becomes `base` + A·`source`·Aᵀ, or is spoilt.
    #[inline(always)]
    pub fn set_to_image<C: Shape>(
        &mut self,
        base: &Self,
        a: &Matrix<S, C, T>,
        source: &Factor<C, T>,
    ) -> Result<(), Error> {
        self.copy_from(base);
        self.absorb_image(a, source);
        self.check_overflow()?;
        if base.is_full_rank() || base.image_is_full_rank::<C>(a, source.d) {
            return Ok(());
        }
        self.settle_rank(&Source::new(base), a, &Source::new(&source.snapshot()));
        self.check_each_variance()
    }

    /// Absorbs the columns of A·U from left to right. Where A is upper triangular, column k then
    /// takes the place of column k of `self`, which is folded into those before it.
    #[inline(always)]
    pub(super) fn absorb_image<C: Shape>(&mut self, a: &Matrix<S, C, T>, source: &Factor<C, T>) {
        let mut g = C::filled(S::filled(T::ZERO));
        for i in 0..S::LEN {
            let row = source.project(|j| a[j][i]);
            for k in 0..C::LEN {
                g[k][i] = if S::CLEANS { row[k].cleaned() } else { row[k].value };
            }
        }
        let weights = source.d;
        for k in 0..C::LEN {
            self.absorb_inline(weights[k], g[k], &mut ());
        }
    }

    /// Uᵀh, skipping the zeros of h.
    #[inline(always)]
    pub(super) fn project(&self, h: impl Fn(usize) -> T) -> Vector<S, Sum<T>> {
        let mut f = S::filled(Sum::from(T::ZERO));
        S::each(
            #[inline(always)]
            |from_bottom| {
                let i = S::LEN - 1 - from_bottom;
                let h = h(i);
                f[i] = Sum::from(h);
                // Two products cost no more than the test that would skip them.
                if from_bottom <= 2 || !h.is_nil() {
                    for k in i + 1..S::LEN {
                        f[k] = f[k].plus(h * self.u[k][i]);
                    }
                }
            },
        );
        f
    }

    /// Whether structure alone shows it: each zero pivot of `self` is filled by a 1×1 diagonal
    /// block of a block upper triangular A, with no sum that could have cancelled.
    fn image_is_full_rank<C: Shape>(&self, a: &Matrix<S, C, T>, weights: Vector<C, T>) -> bool {
        let mut height = 0;
        for j in 0..S::LEN.min(C::LEN) {
            let starts_block = height <= j;
            height = (height..S::LEN).rfind(|&i| !a[j][i].is_nil()).map_or(height, |i| i + 1);
            let alone = starts_block && height == j + 1;
            let filled = alone && !tolerance::underflows(weights[j] * a[j][j] * a[j][j]);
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
