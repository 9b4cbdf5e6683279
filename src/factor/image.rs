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
        let mut sum = *self;
        sum.absorb_image(a, source, &C::blank(), Self::absorb);
        sum.check_overflow()?;
        if !self.stays_full_rank::<C>(a, &source.d) {
            sum.settle_image(self, a, source)?;
        }
        Ok(sum)
    }

    /// Finishes `base` + A·`source`·Aᵀ where it may be singular.
    #[cold]
    #[inline(never)]
    pub fn settle_image<C: Shape>(
        &mut self,
        base: &Self,
        a: &Matrix<S, C, T>,
        source: &Factor<C, T>,
    ) -> Result<(), Error> {
        self.settle_rank(&Source::new(base), a, &Source::new(source));
        self.check_overflow()
    }

    /// Hands `absorb` the columns of A·U from left to right, and returns A·x. Where A is upper
    /// triangular, column k then takes the place of column k of `self`, which is folded into those
    /// before it.
    ///
    /// The rank is left unsettled. A NaN or an infinity in A shows as an overflow.
    #[inline(always)]
    pub fn absorb_image<C: Shape>(
        &mut self,
        a: &Matrix<S, C, T>,
        source: &Factor<C, T>,
        x: &Vector<C, T>,
        absorb: impl Fn(&mut Self, T, &Vector<S, T>),
    ) -> Vector<S, T> {
        let (mut g, mut ax) = (C::filled(S::blank()), S::blank());
        for i in 0..S::LEN {
            let mut sum = T::ZERO;
            let row = source.project(|j| a[j][i], |j, a| sum += a * x[j]);
            ax[i] = sum;
            for k in 0..C::LEN {
                g[k][i] = if S::CLEANS { row[k].cleaned() } else { row[k].value };
            }
        }
        let weights = source.d;
        for k in 0..C::LEN {
            absorb(self, weights[k], &g[k]);
        }
        ax
    }

    /// Uᵀh, skipping the zeros of h. The entries that are used are shown to `visit`.
    #[inline(always)]
    pub(super) fn project(
        &self,
        h: impl Fn(usize) -> T,
        mut visit: impl FnMut(usize, T),
    ) -> Vector<S, Sum<T>> {
        let mut f = S::filled(Sum::from(T::ZERO));
        S::each(
            #[inline(always)]
            |from_bottom| {
                let i = S::LEN - 1 - from_bottom;
                let h = h(i);
                f[i] = Sum::from(h);
                // A product or two cost no more than the test that would skip them.
                if from_bottom <= 1 || !h.is_nil() {
                    visit(i, h);
                    for k in i + 1..S::LEN {
                        f[k] = f[k].plus(h * self.u[k][i]);
                    }
                }
            },
        );
        f
    }

    /// Whether `self` plus an image under A is sure to have full rank.
    #[inline(always)]
    pub fn stays_full_rank<C: Shape>(&self, a: &Matrix<S, C, T>, weights: &Vector<C, T>) -> bool {
        self.is_full_rank() || self.is_filled::<C>(a, weights)
    }

    /// Whether each zero pivot of `self` is filled by a 1×1 diagonal block of a block upper
    /// triangular A, with no sum that could have cancelled.
    #[inline(never)]
    fn is_filled<C: Shape>(&self, a: &Matrix<S, C, T>, weights: &Vector<C, T>) -> bool {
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

/// A·x. No zero is skipped, so a NaN or an infinity in x shows in every row.
#[inline(always)]
pub fn product<R: Shape, C: Shape, T: Real>(a: &Matrix<R, C, T>, x: &Vector<C, T>) -> Vector<R, T> {
    let mut y = R::filled(T::ZERO);
    for j in 0..C::LEN {
        for i in 0..R::LEN {
            y[i] += a[j][i] * x[j];
        }
    }
    y
}
