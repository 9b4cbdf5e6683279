//! The rank of a factor, and its constraints.
//!
//! Each zero pivot is a *constraint*: a combination nᵀx of the components that is known exactly. Rounding can leave a
//! tiny pivot where a zero belongs, and after a precise reading a constraint may hold only nearly. Every build finds
//! such cases by the same test. With the feature `singular` it then decides the rank or mends the constraint, and
//! without it the step fails. So where both builds succeed, they give the same bits.

mod constraint;
#[cfg(feature = "singular")]
mod derived;
mod doubt;
#[cfg(feature = "singular")]
mod rank;
#[cfg(feature = "singular")]
mod reimpose;
mod support;

#[cfg(feature = "singular")]
pub use reimpose::correction;

use super::{Factor, FactorMut, FactorRef, Image, Lender, lender, split};
use crate::error::Error;
use crate::number::hints::counted;
use crate::number::{Real, copy};

/// The scratch of [`settle`], for an image of `n` components from a source of `k`.
pub const fn room_to_settle(n: usize, k: usize) -> usize {
    (if cfg!(feature = "singular") { 8 } else { 4 }) * if n > k { n } else { k }
}

/// Finishes a `sum` that holds `image`: zeroes those of its pivots from `first` on that are only rounding. Tells whether
/// there was any to look into.
#[inline(never)]
pub fn settle<T: Real>(
    sum: &mut FactorMut<T>,
    image: &Image<T>,
    first: usize,
    scratch: &mut [T],
) -> Result<bool, Error> {
    let Image { source, noise, .. } = image;
    sum.inherit_cast(source);
    sum.inherit_cast(noise);
    // If x has full rank and so has the rest given x, there is nothing to decide.
    let is_regular_joint = image.copies == source.len()
        && noise.len() == image.a.rows
        && source.is_full_rank()
        && noise.is_full_rank();
    if is_regular_joint || counted(first, sum.len()).all(|j| image.explains(&sum.as_ref(), j)) {
        return Ok(false);
    }
    let ([of_source], scratch) = split(scratch, source.len());
    let ([of_noise, spread, n], _scratch) = split(scratch, sum.len().max(source.len()));
    match image.rounded_at {
        Some(variances) => copy(of_source, variances),
        None => source.variances(of_source),
    }
    noise.variances(of_noise);
    image.spreads(of_source, of_noise, spread.get_mut(..sum.len()).unwrap_or_default());
    if !counted(first, sum.len()).any(|j| doubt::is_in_doubt(&sum.as_ref(), image, j, spread, n)) {
        return Ok(false);
    }
    #[cfg(feature = "singular")]
    {
        rank::decide(sum, image, first, [of_source, of_noise, spread, n], _scratch);
        Ok(true)
    }
    #[cfg(not(feature = "singular"))]
    Err(Error::NeedsSingular)
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// [`settle`], for a source of `K` components. After a failure the factor is not valid.
    #[inline(always)]
    pub fn settle<const K: usize>(&mut self, image: &Image<T>) -> Result<(), Error> {
        self.settle_with(const { lender(room_to_settle(N, K)) }, image)
    }

    #[cold]
    #[inline(never)]
    fn settle_with(&mut self, lend: Lender<T>, image: &Image<T>) -> Result<(), Error> {
        let (mut view, mut has_changed) =
            (FactorMut::new(self.u.as_flattened_mut(), &mut self.d, self.digits), false);
        lend(&mut |scratch| settle(&mut view, image, 0, scratch).map(|any| has_changed = any))?;
        self.digits = view.as_ref().digits_of_constraints();
        if cfg!(feature = "singular") && has_changed { self.edit(|_| Ok(())) } else { Ok(()) }
    }

    /// Makes the constraints of `prior`, from which this factor was updated, and those of the `exact` rows hold again.
    #[cfg(feature = "singular")]
    #[inline(never)]
    pub fn reimpose(&mut self, exact: &[T], prior: &FactorRef<T>) -> Result<(), Error> {
        self.edit(|factor| {
            let room = 4 * N * N + 3 * N + room_to_settle(N, N);
            super::lend(room, |scratch| factor.reimpose(exact, prior, scratch))
        })
    }

    /// This takes the feature `singular`.
    #[cfg(not(feature = "singular"))]
    pub fn reimpose(&mut self, _: &[T], _: &FactorRef<T>) -> Result<(), Error> {
        Err(Error::NeedsSingular)
    }
}
