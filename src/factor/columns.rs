//! Covariances on their way into a factor, as weighted columns: Σₖ wₖ gₖ gₖᵀ.
//!
//! A factor is such a sum, of the columns of U weighted by D. So is G Q Gᵀ, of the columns of G·U weighted by Q's
//! pivots, and so is any multiple or sum of these. Each can be [absorbed](super::absorb) column by column, so none has to
//! be built as an N×N value first.

use super::{Factor, FactorRef, Image, MatrixRef};
use crate::error::Error;
use crate::number::hints::{rarely, rolled, zeros};
use crate::number::loops::each;
use crate::number::{Entries, Real, Scalar, check_rows, shortest_span, tolerance};

/// A covariance of N components that can be added to a factor.
pub trait Columns<const N: usize, T: Real> {
    /// A bound on the variances. It is not finite unless the columns are.
    fn ceiling(&self) -> T
    where
        Self: Sized;

    /// Whether the rank is N. False where that would take work to find out.
    fn is_full_rank(&self) -> bool;

    /// Adds the columns to U and D. Only [`Factor::add`] and its like call this, since they mind the rest.
    fn absorb_into(&self, factor: &mut Factor<N, T>);

    /// Shows `look` this covariance as a factor. It is needed only where a rank has to be decided.
    fn as_factor(&self, look: Look<N, T>) -> Result<(), Error>;
}

pub type Look<'a, const N: usize, T> = &'a mut dyn FnMut(&Factor<N, T>) -> Result<(), Error>;

impl<const N: usize, T: Real> Columns<N, T> for Factor<N, T> {
    #[inline(always)]
    fn ceiling(&self) -> T {
        self.ceiling
    }

    fn is_full_rank(&self) -> bool {
        self.is_full_rank()
    }

    #[inline(always)]
    fn absorb_into(&self, factor: &mut Self) {
        Scaled { factor: self, scale: T::ONE }.absorb_into(factor);
    }

    fn as_factor(&self, look: Look<N, T>) -> Result<(), Error> {
        look(self)
    }
}

/// `scale`·Σ, for a finite scale that is not negative.
#[derive(Clone, Copy)]
pub struct Scaled<'a, const N: usize, T> {
    pub factor: &'a Factor<N, T>,
    pub scale: T,
}

impl<const N: usize, T: Real> Columns<N, T> for Scaled<'_, N, T> {
    #[inline(always)]
    fn ceiling(&self) -> T {
        self.factor.ceiling * self.scale
    }

    fn is_full_rank(&self) -> bool {
        rolled(&self.factor.d).all(|&d| !tolerance::underflows(d * self.scale))
    }

    #[inline(always)]
    fn absorb_into(&self, factor: &mut Factor<N, T>) {
        let d = &self.factor.d;
        each!(N, for j in rolled 0..N => if !d[j].is_positive_zero() {
            factor.absorb_column_of(d[j] * self.scale, self.factor, j);
        });
    }

    fn as_factor(&self, look: Look<N, T>) -> Result<(), Error> {
        let mut scaled = *self.factor;
        scaled.scale(self.scale)?;
        look(&scaled)
    }
}

/// The square of a sum of this many terms is at most so many times the sum of their squares.
const MOST_TERMS: f64 = 64.0;

/// `scale`·G Σ Gᵀ, where Σ is the `source` and has K components.
#[derive(Clone, Copy)]
pub struct Through<'a, const N: usize, T> {
    g: &'a [[T; N]],
    source: FactorRef<'a, T>,
    scale: T,
    /// [`Factor::settle`] for K components, whose scratch depends on K.
    settle: fn(&mut Factor<N, T>, &Image<T>) -> Result<(), Error>,
}

impl<'a, const N: usize, T: Real> Through<'a, N, T> {
    /// G Σ Gᵀ, given that the `source` has at most K components.
    #[inline(always)]
    pub fn new<const K: usize>(g: &'a [[T; N]], source: FactorRef<'a, T>) -> Self {
        Self { g, source, scale: T::ONE, settle: Factor::settle::<K> }
    }

    /// The same with another scale, which is finite and not negative.
    #[inline(always)]
    pub fn scaled(self, scale: T) -> Self {
        Self { scale, ..self }
    }

    /// The variance of component k of the source.
    #[inline(always)]
    fn variance(&self, k: usize) -> T {
        if self.source.has_columns() { self.source.variance(k) } else { self.source.d.at(k) }
    }

    /// The variance that each component would have if nothing cancelled, given the `variances` of the source.
    #[inline(always)]
    pub(super) fn spread(&self, variances: &[T]) -> [T; N] {
        let mut spread = zeros::<N, T>();
        for (column, &variance) in rolled(self.g.iter().zip(variances)) {
            each!(N, for i in 0..N => spread[i] += variance * column[i] * column[i]);
        }
        spread
    }

    /// Shows `absorb` each column of G with the same column of G·U, its index, and the weight of that.
    #[inline(always)]
    pub(super) fn each_column(&self, mut absorb: impl FnMut(usize, &[T; N], &[T; N], T)) {
        for (k, (own, &weight)) in rolled(self.g.iter().zip(self.source.d).enumerate()) {
            let (mut column, mut mixed) = (own, None);
            if self.source.has_columns() {
                let mixed = mixed.insert(*own);
                for (earlier, &u) in rolled(self.g.iter().zip(self.source.above(k))) {
                    each!(N, for i in 0..N => mixed[i] += earlier[i] * u);
                }
                column = mixed;
            }
            absorb(k, own, column, weight);
        }
    }

    /// Fills a zero factor with G Σ Gᵀ, and settles its rank. After a failure the factor is not valid.
    #[inline(always)]
    pub fn build(&self, factor: &mut Factor<N, T>) -> Result<(), Error> {
        // This becomes the variance that each component would have if nothing cancelled.
        let mut spread = zeros::<N, T>();
        factor.without_carries(|factor| {
            self.each_column(|k, own, column, weight| {
                let (span, variance) = (shortest_span(own), self.variance(k));
                each!(N, for i in rolled span.clone() => spread[i] += variance * own[i] * own[i]);
                let Some(last) =
                    span.end.checked_sub(1).filter(|&last| last < N && !self.source.has_columns())
                else {
                    return factor.absorb(weight, column);
                };
                // A single entry that finds its place empty is that pivot, and no more.
                if span.start == last && factor.d[last].is_positive_zero() {
                    factor.d[last] = tolerance::unless_underflown(weight * own[last] * own[last]);
                } else {
                    factor.absorb_down_to(weight, own, last, own[last]);
                }
            });
        });
        factor.raise_ceiling(
            rolled(&spread).fold(T::ZERO, |sum, &spread| sum + spread) * T::narrowed(MOST_TERMS),
        );
        // Nothing has cancelled if each row is zero, or has a pivot well above its rounding.
        let is_clear = rolled(factor.d.iter().zip(&spread))
            .all(|(&d, &spread)| d >= tolerance::residue::<T>() * spread);
        if !is_clear || self.source.is_from_f32() || !factor.is_far_from_overflow() {
            rarely();
            check_rows(self.g.as_flattened(), N)?;
            factor.check_overflow()?;
            let image = Image::new(MatrixRef::new(self.g.as_flattened(), N), self.source);
            (self.settle)(factor, &image)?;
        }
        Ok(())
    }
}

impl<const N: usize, T: Real> Columns<N, T> for Through<'_, N, T> {
    #[inline(always)]
    fn ceiling(&self) -> T {
        let mut spread = T::ZERO;
        for (k, column) in rolled(self.g.iter().enumerate()) {
            // With the 1, the bound also covers the weight of a column, which can overflow although G is tiny.
            let mut square = T::ONE;
            each!(N, for i in 0..N => square += column[i] * column[i]);
            spread += self.variance(k) * square;
        }
        spread * T::narrowed(MOST_TERMS) * self.scale
    }

    fn is_full_rank(&self) -> bool {
        false
    }

    #[inline(always)]
    fn absorb_into(&self, factor: &mut Factor<N, T>) {
        self.each_column(|_, _, column, weight| factor.absorb(weight * self.scale, column));
    }

    fn as_factor(&self, look: Look<N, T>) -> Result<(), Error> {
        let mut factor = Factor::zero();
        self.build(&mut factor)?;
        factor.scale(self.scale)?;
        look(&factor)
    }
}

/// The sum of two independent covariances.
impl<const N: usize, T: Real, A: Columns<N, T>, B: Columns<N, T>> Columns<N, T> for (&A, &B) {
    #[inline(always)]
    fn ceiling(&self) -> T {
        self.0.ceiling() + self.1.ceiling()
    }

    fn is_full_rank(&self) -> bool {
        self.0.is_full_rank() || self.1.is_full_rank()
    }

    fn absorb_into(&self, factor: &mut Factor<N, T>) {
        self.0.absorb_into(factor);
        self.1.absorb_into(factor);
    }

    fn as_factor(&self, look: Look<N, T>) -> Result<(), Error> {
        self.0.as_factor(&mut |first| {
            self.1.as_factor(&mut |second| {
                let mut sum = *first;
                sum.set_to_sum(first, second)?;
                look(&sum)
            })
        })
    }
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// Σ ← Σ + `columns`. It does not look into the rank, or check for overflow.
    #[inline(always)]
    pub fn add(&mut self, columns: &impl Columns<N, T>) {
        self.raise_ceiling(columns.ceiling());
        columns.absorb_into(self);
    }

    /// The same for a factor that is being built, and has no carries.
    #[inline(always)]
    pub fn add_without_carries(&mut self, columns: &impl Columns<N, T>) {
        self.without_carries(|factor| factor.add(columns));
    }

    /// The same where the ceiling is not known, which then checks for overflow.
    #[inline(always)]
    pub fn add_and_measure(&mut self, columns: &impl Columns<N, T>) -> Result<(), Error> {
        self.without_carries(|factor| columns.absorb_into(factor));
        self.measure()
    }

    /// Σ ← Σ + w g gᵀ, in the same way.
    #[inline(always)]
    pub fn add_column(&mut self, w: T, g: &[T; N]) {
        self.raise_ceiling_by_column(w, g);
        self.absorb(w, g);
    }

    /// The same for a part of what an update has just taken away. No variance then ends above the prior's.
    #[inline(always)]
    pub fn give_back(&mut self, w: T, g: &[T; N]) {
        self.absorb(w, g);
    }

    /// Turns a copy of `first` into the sum of the two, and settles its rank. After a failure the factor is not valid.
    #[inline(always)]
    pub fn set_to_sum(&mut self, first: &Self, second: &Self) -> Result<(), Error> {
        self.add(second);
        self.forget_cast();
        self.check_overflow()?;
        // A pivot of either term is a lower bound on that of the sum.
        if (0..N).all(|j| !(first.d.at(j) + second.d.at(j)).is_positive_zero()) {
            return Ok(());
        }
        let none = Image::new(MatrixRef::new(&[], 0), second.view());
        self.settle::<N>(&Image { copies: N, noise: first.view(), ..none })
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;

    #[test]
    fn each_kind_adds_the_matrix_that_it_stands_for() {
        fn adds<const N: usize>(columns: &impl Columns<N, f64>, matrix: Square<N>) {
            let mut factor = dense::<N>(1);
            let right = matrix_of(&factor) + matrix;
            factor.add(columns);
            assert_is(&factor, right);
            let mut look = |built: &Factor<N, f64>| {
                assert_is(built, matrix);
                Ok(())
            };
            assert_eq!(columns.as_factor(&mut look), Ok(()));
        }
        fn check<const N: usize>() {
            let (q, source, g) = (dense::<N>(2), dense::<3>(3), irregular::<N, 3>(4));
            let scaled = Scaled { factor: &q, scale: 0.25 };
            let through = Through::new::<3>(&g.data.0, source.view()).scaled(2.0);
            let image = g * matrix_of(&source) * g.transpose() * 2.0;
            adds(&q, matrix_of(&q));
            adds(&scaled, matrix_of(&q) * 0.25);
            adds(&through, image);
            adds(&(&through, &scaled), image + matrix_of(&q) * 0.25);
        }
        at_each_size!(check);
    }
}
