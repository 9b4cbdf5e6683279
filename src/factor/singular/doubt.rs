//! Whether a sum of columns needs a closer look. Most singular sums do not: their structure explains
//! their zeros, and their other pivots are well above rounding.

use super::Upkeep;
use crate::factor::{FactorRef, Image};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, tolerance};

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    None,
    /// The rank is clear, and the covariance right to rounding. But a later exact reading needs the
    /// constraints tidied.
    Constraints,
    /// A pivot or a whole row has cancelled, and may be only rounding.
    Rank,
}

impl Doubt {
    /// For a `sum` that holds `image`.
    pub fn of<T: Real>(
        sum: &FactorRef<T>,
        image: &Image<T>,
        upkeep: Upkeep,
        scratch: &mut [T],
    ) -> Self {
        let (source, noise) = (&image.source, &image.noise);
        // x has full rank, and so has the rest given x.
        if image.copies == source.len()
            && noise.len() == image.a.rows
            && source.is_full_rank()
            && noise.is_full_rank()
        {
            return Self::None;
        }
        let variances = scratch.get_mut(..source.len()).unwrap_or_default();
        source.variances(variances);
        let variances = image.rounded_at.unwrap_or(variances);
        let share = tolerance::residue::<T>() * sum.coarseness();
        // How far the rounding of a constraint can exceed that of its component: see `rank.rs`.
        let widest = tolerance::dominance::<T>() * tolerance::dominance();
        let tidies = upkeep != Upkeep::Noise;

        let mut doubt = Self::None;
        for j in upkeep.first(image)..sum.len() {
            if image.noise_reaches(j) || sum.is_constant(j) {
                continue;
            }
            let own_noise =
                j.checked_sub(image.first_noisy()).map_or(T::ZERO, |j| noise.variance(j));
            let (d, rounding) = (sum.d.at(j), share * image.spread(j, variances, own_noise));
            let is_untidy = if d.is_nil() {
                if !(sum.variance(j) > rounding) {
                    return Self::Rank;
                }
                let is_faint = |k: usize| {
                    let u = sum.at(j, k);
                    !u.is_nil() && sum.d.at(k) * u * u < tolerance::dominance::<T>() * rounding
                };
                cfg!(feature = "singular") && (tidies || counted(j + 1, sum.len()).any(is_faint))
            } else {
                // With the feature, looking closer comes to the same.
                if !(d > rounding || !cfg!(feature = "singular") && is_independent(image, j)) {
                    return Self::Rank;
                }
                cfg!(feature = "singular")
                    && d <= widest * rounding
                    && (source.has_constraints() || noise.has_constraints())
            };
            if is_untidy {
                doubt = Self::Constraints;
            }
        }
        doubt
    }
}

/// Whether the pattern of zeros shows that the later components cannot determine component j.
///
/// A component that alone takes some xₖ can have no part in a constraint, so long as x itself has none.
/// Setting it aside may leave another alone in turn, as in any triangular matrix.
#[cold]
fn is_independent<T: Real>(image: &Image<T>, j: usize) -> bool {
    let mut is_set_aside = [false; 128];
    let mut goes_on = !image.source.has_constraints();
    while core::mem::take(&mut goes_on) {
        for k in counted(0, image.source.len()).filter(|&k| !image.source.d.at(k).is_nil()) {
            let takes = |&i: &usize| {
                is_set_aside.get(i) == Some(&false) && !image.coefficient(i, k).is_nil()
            };
            let mut takers = counted(j, image.len()).filter(takes);
            if let (Some(i), None) = (takers.next(), takers.next()) {
                if i == j {
                    return true;
                }
                (is_set_aside[i % 128], goes_on) = (true, true);
            }
        }
    }
    false
}
