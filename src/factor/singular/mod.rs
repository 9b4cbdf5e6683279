//! Rank, constraints and their upkeep, for every size at once.
//!
//! Each zero pivot is a *constraint*: a combination nᵀx of the components that is known exactly.
//! Rounding leaves a tiny pivot where a zero belongs, and a constraint that holds only nearly. Deciding
//! the first and mending the second is what the feature `singular` adds.

mod constraint;
#[cfg(feature = "singular")]
mod derived;
#[cfg(not(feature = "singular"))]
mod doubt;
#[cfg(feature = "singular")]
mod rank;
#[cfg(feature = "singular")]
mod reimpose;
mod support;

#[cfg(feature = "singular")]
pub use reimpose::correction;

use super::{Factor, FactorMut, FactorRef, Image};
#[cfg(feature = "singular")]
use super::{Lender, lend, lender};
use crate::error::Error;
use crate::number::Real;

/// How much care the constraints of a sum get.
#[derive(Clone, Copy, PartialEq)]
pub enum Upkeep {
    /// Only where rounding has visibly got into one. Noise is often made anew in each step.
    Noise,
    /// Always, since an exact reading may follow.
    State,
    /// As for a state, but the copied components keep whatever pivots they have, however thin.
    Step,
}

/// For an image of `n` components from a source of `k`.
pub const fn room_to_settle(n: usize, k: usize) -> usize {
    if cfg!(feature = "singular") { 8 * if n > k { n } else { k } } else { 2 * n + k }
}

#[cfg(feature = "singular")]
const fn room_to_reimpose(n: usize) -> usize {
    4 * n * n + 3 * n + room_to_settle(n, n)
}

/// Finishes a factor that holds `image`: zeroes the pivots that are only rounding, and tidies the
/// constraints. Tells whether there was anything to look into.
#[inline(never)]
pub fn settle<T: Real>(
    factor: &mut FactorMut<T>,
    image: &Image<T>,
    upkeep: Upkeep,
    scratch: &mut [T],
) -> Result<bool, Error> {
    factor.inherit_cast(&image.source);
    factor.inherit_cast(&image.noise);
    // x has full rank, and so has the rest given x.
    let Image { source, noise, .. } = image;
    if image.copies == source.len()
        && noise.len() == image.a.rows
        && source.is_full_rank()
        && noise.is_full_rank()
    {
        return Ok(false);
    }
    #[cfg(feature = "singular")]
    return Ok(rank::settle(factor, image, upkeep, scratch));
    #[cfg(not(feature = "singular"))]
    {
        let ([variances], scratch) = super::split(scratch, source.len());
        let ([n], _) = super::split(scratch, factor.len());
        let is_in_doubt = doubt::is_in_doubt(&factor.as_ref(), image, upkeep, [variances, n]);
        if is_in_doubt { Err(Error::NeedsSingular) } else { Ok(false) }
    }
}

impl Upkeep {
    /// The first component to look at.
    fn first<T>(self, image: &Image<T>) -> usize {
        if self == Self::Step { image.copies } else { 0 }
    }
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// [`settle`], for a source of `K` components. After a failure the factor is spoilt.
    #[cfg(feature = "singular")]
    #[inline(always)]
    pub fn settle<const K: usize>(
        &mut self,
        image: &Image<T>,
        upkeep: Upkeep,
    ) -> Result<(), Error> {
        self.settle_with(const { lender(room_to_settle(N, K)) }, image, upkeep)
    }

    #[cfg(feature = "singular")]
    #[cold]
    #[inline(never)]
    fn settle_with(
        &mut self,
        lend: Lender<T>,
        image: &Image<T>,
        upkeep: Upkeep,
    ) -> Result<(), Error> {
        let (ceiling, mut has_changed) = (self.ceiling, false);
        let mut view = self.view_mut();
        lend(&mut |scratch| {
            settle(&mut view, image, upkeep, scratch).map(|any| has_changed = any)
        })?;
        if has_changed || view.as_ref().is_from_f32() {
            self.digits = view.tidy();
        } else {
            self.ceiling = ceiling;
        }
        self.check_overflow()
    }

    /// Without the means to settle a doubt, all that is left is to find one.
    #[cfg(not(feature = "singular"))]
    #[inline(always)]
    pub fn settle<const K: usize>(
        &mut self,
        image: &Image<T>,
        upkeep: Upkeep,
    ) -> Result<(), Error> {
        self.digits = image.source.digits.and(image.noise.digits);
        let (mut variances, mut n) = ([T::one(); K], [T::one(); N]);
        let variances = variances.get_mut(..image.source.len()).unwrap_or_default();
        let is_in_doubt = doubt::is_in_doubt(&self.view(), image, upkeep, [variances, &mut n]);
        if is_in_doubt { Err(Error::NeedsSingular) } else { Ok(()) }
    }

    /// Keeps the constraints of `prior`, from which this factor was updated, and those of the `exact` rows.
    #[cfg(feature = "singular")]
    #[inline(never)]
    pub fn reimpose(
        &mut self,
        exact: &[T],
        prior: &FactorRef<T>,
        _is_sharp: bool,
    ) -> Result<(), Error> {
        self.edit(|factor| {
            lend(room_to_reimpose(N), |scratch| factor.reimpose(exact, prior, scratch))
        })
    }

    /// The constraints hold to the rounding of the prior. That is enough unless a reading `is_sharp`, and
    /// has shrunk a standard deviation by much.
    #[cfg(not(feature = "singular"))]
    pub fn reimpose(&mut self, _: &[T], _: &FactorRef<T>, is_sharp: bool) -> Result<(), Error> {
        if is_sharp { Err(Error::NeedsSingular) } else { Ok(()) }
    }
}
