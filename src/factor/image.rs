//! The covariance of A x + noise. Marginals, reordering and joints are all this operation.

use super::singular::settle;
use super::{FactorMut, FactorRef, MatrixRef, split};
use crate::error::Error;
use crate::number::hints::{counted, rarely, rolled};
use crate::number::{Entries, Real, Scalar, Sum, copy, tolerance};

/// The *image* of x under a linear map with noise: the first `copies` components of x, then A·x, with the noise
/// added to the last components. Deciding its rank needs these inputs, and not only the result.
#[derive(Clone, Copy)]
pub struct Image<'a, T> {
    /// The covariance of x.
    pub source: FactorRef<'a, T>,
    pub copies: usize,
    pub a: MatrixRef<'a, T>,
    pub noise: FactorRef<'a, T>,
    /// The variances at which the source was rounded, where it does not show them itself.
    pub rounded_at: Option<&'a [T]>,
}

impl<'a, T: Real> Image<'a, T> {
    /// A·x alone.
    #[inline]
    pub fn new(a: MatrixRef<'a, T>, source: FactorRef<'a, T>) -> Self {
        Self { source, copies: 0, a, noise: FactorRef::diagonal(&[]), rounded_at: None }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.copies + self.a.rows
    }

    /// The first component that has noise.
    #[inline(always)]
    pub(super) fn first_noisy(&self) -> usize {
        self.len().saturating_sub(self.noise.len())
    }

    /// Whether pivot j of the `sum` needs no look: the noise alone makes it positive, or the component is constant.
    #[inline(never)]
    pub(super) fn explains(&self, sum: &FactorRef<T>, j: usize) -> bool {
        !self.noise.d.at_or_zero(j.wrapping_sub(self.first_noisy())).is_nil() || sum.is_constant(j)
    }

    /// How much the combination nᵀ(image) takes of xₖ.
    #[inline(never)]
    pub(super) fn pulled_back(&self, n: &[T], k: usize) -> Sum<T> {
        let copied = if k < self.copies { n.at(k) } else { T::ZERO };
        Sum::dot(n.after(self.copies), self.a.column(k)).plus(copied)
    }

    /// The *spread* of each component: the variance that it would have if nothing cancelled, given the variances of x
    /// and of the noise. Rounding errors are in proportion to it.
    #[inline(never)]
    pub(super) fn spreads(&self, of_source: &[T], of_noise: &[T], spreads: &mut [T]) {
        for i in counted(0, spreads.len()) {
            spreads[i] = of_noise.at_or_zero(i.wrapping_sub(self.first_noisy()));
            let Some(row) = i.checked_sub(self.copies) else {
                spreads[i] += of_source.at(i);
                continue;
            };
            for k in counted(0, of_source.len()) {
                let a = self.a.at(row, k);
                spreads[i] += of_source[k] * a * a;
            }
        }
    }
}

impl<T: Real> FactorMut<'_, T> {
    /// Fills a zero factor with the image, and settles its rank. `cleans` is that of [`absorb`](Self::absorb).
    #[inline(never)]
    pub fn set_to_image(
        &mut self,
        image: &Image<T>,
        cleans: bool,
        scratch: &mut [T],
    ) -> Result<(), Error> {
        self.add_image(image, cleans, scratch);
        self.check_overflow()?;
        if settle(self, image, 0, scratch)? { self.check_overflow() } else { Ok(()) }
    }

    /// Absorbs the columns of A·U into the noise. `scratch` holds two vectors.
    pub fn add_image(&mut self, image: &Image<T>, cleans: bool, scratch: &mut [T]) {
        self.place(image.first_noisy(), &image.noise);
        self.inherit_cast(&image.source);
        for k in counted(0, image.source.len()) {
            let weight = image.source.d.at(k);
            if weight.is_positive_zero() {
                continue;
            }
            let ([g], scratch) = split(scratch, self.len());
            let ([terms], _) = split(scratch, image.a.rows);
            let Some((copied, mapped)) = g.split_at_mut_checked(image.copies) else { return };
            let above = image.source.above(k);
            copy(copied, above);
            if k < copied.len() {
                copied.set(k, T::ONE);
            }
            for j in rolled((0..k + 1).rev()) {
                let u = if j == k { T::ONE } else { above.at_or_zero(j) };
                if u.is_positive_zero() {
                    continue;
                }
                for ((g, terms), &a) in
                    rolled(mapped.iter_mut().zip(&mut *terms).zip(image.a.column(j)))
                {
                    if !a.is_positive_zero() {
                        (*g, *terms) = (*g + a * u, *terms + (a * u).absolute());
                    }
                }
            }
            for (g, &terms) in rolled(mapped.iter_mut().zip(&*terms)).filter(|_| cleans) {
                if g.absolute() < tolerance::residue::<T>() * terms {
                    rarely();
                    *g = Sum { value: *g, terms }.cleaned();
                }
            }
            self.absorb(weight, g, cleans);
        }
    }
}
