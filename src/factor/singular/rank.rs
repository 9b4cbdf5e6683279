//! Deciding the rank of a sum of columns: rounding is not rank, and thin is not zero.
//!
//! The sum is first formed without any decision. Each small pivot then proposes a constraint nᵀx = 0,
//! and is zero only if every column that went into the sum obeys it.

use super::constraint::weighted_square;
use super::doubt::is_in_doubt;
use crate::factor::{FactorMut, FactorRef, Image, split};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

/// Zeroes the pivots from `first` on that hold only rounding, given that `sum` holds `image`.
///
/// The lists are the variances of the source and of the noise, the image's `own` spread, and room for a constraint.
#[inline(always)]
pub fn decide<T: Real>(
    sum: &mut FactorMut<T>,
    image: &Image<T>,
    first: usize,
    [of_source, of_noise, own, n]: [&mut [T]; 4],
    scratch: &mut [T],
) {
    let (len, coarseness) = (sum.len(), sum.as_ref().coarseness());
    let ([spread, h, terms, spare], _) = split(scratch, n.len());
    // What may be dropped is judged by each component's own spread, and what may be rounding by a wider one.
    if image.rounded_at.is_none() {
        widen(&image.source, of_source, spare);
    }
    widen(&image.noise, of_noise, spare);
    image.spreads(of_source, of_noise, spread.get_mut(..len).unwrap_or_default());

    // A given matrix has been through one elimination, and any other sum through a chain of steps.
    let share = if image.rounded_at.is_some() {
        tolerance::residue::<T>()
    } else {
        tolerance::accumulated()
    };
    for j in (first..len).rev() {
        // Zeroing the pivot of a reading only leaves that reading out, whereas keeping one that is rounding would
        // make a repeat of a constraint pass for new information.
        let is_reading = (1..=j).contains(&image.copies);
        // No more is dropped than the rounding of a variance.
        let (view, most) = (sum.as_ref(), tolerance::residue::<T>() * coarseness * own.at(j));
        if !is_in_doubt(&view, image, j, own, n)
            || !is_reading && holds_covariance(&view, j, own, share * coarseness)
        {
            continue;
        }
        // Coefficients at the level of rounding are usually zeros, so try without them first.
        let mut floor = Some(tolerance::accumulated::<T>() * coarseness);
        while let Some(least) = floor.take() {
            let (total, has_dropped) =
                sum.as_ref().constraint_without_rounding(j, spread, least, n);
            floor = has_dropped.then_some(T::ZERO);
            let limit = Limit { total, most, coarseness };
            // The combination of x that nᵀ(sum) comes to, and then that of the noise.
            for k in counted(0, h.len()) {
                let entry = image.pulled_back(n, k);
                h[k] = entry.value;
                terms.set(k, entry.terms);
            }
            if limit.is_met(&image.source, of_source, h, terms, spare) {
                let h = n.after(image.first_noisy());
                counted(0, terms.len()).for_each(|k| terms[k] = h.at_or_zero(k).absolute());
                if limit.is_met(&image.noise, of_noise, h, terms, spare) {
                    impose(sum, j, n, spread.at(j), spare);
                    break;
                }
            }
        }
    }
}

/// Whether zeroing pivot j would change some covariance by more than this `share` of the standard deviations.
///
/// Its column gives Σᵢⱼ the term dⱼUᵢⱼ, which can be as large as √dⱼ times the standard deviation of component i.
/// Among the points of a smooth curve, a pivot far below the rounding of its own variance holds much of an earlier
/// component's in this way.
#[inline(always)]
fn holds_covariance<T: Real>(sum: &FactorRef<T>, j: usize, spread: &[T], share: T) -> bool {
    let allowed = share * spread.at(j).sqrt();
    let d = sum.d.at(j);
    rolled(sum.above(j).iter().zip(spread))
        .any(|(&u, &spread)| (d * u).absolute() > allowed * spread.sqrt())
}

/// Raises the variances of `factor` to those at which its components were rounded.
///
/// A constrained component was made from the free ones, and has their rounding where they dominate it.
/// That is capped, since an unlucky order of components inflates it without limit.
#[inline(never)]
fn widen<T: Real>(factor: &FactorRef<T>, spread: &mut [T], n: &mut [T]) {
    let squared = tolerance::dominance::<T>() * tolerance::dominance();
    for (j, d) in rolled(factor.d.iter().enumerate()) {
        let own = spread.at(j);
        if d.is_nil() && !own.is_nil() {
            factor.constraint(j, n);
            let terms = weighted_square(n, spread);
            spread.set(j, own.at_least(terms / squared).at_most(own * squared));
        }
    }
}

/// The variance that rounding can leave along a constraint.
struct Limit<T> {
    /// What the variance would be if nothing cancelled.
    total: T,
    most: T,
    coarseness: T,
}

impl<T: Real> Limit<T> {
    /// Whether hᵀx has no variance beyond rounding, column by column, where x has `factor`. Each entry
    /// f of Uᵀh must have cancelled, and what its column adds, d·f², must be small. A thin column is
    /// allowed more, since its direction is known less well.
    #[inline(never)]
    fn is_met(
        &self,
        factor: &FactorRef<T>,
        spread: &[T],
        h: &[T],
        terms: &mut [T],
        n: &mut [T],
    ) -> bool {
        let (plain, tilt) = (
            tolerance::accumulated::<T>() * self.coarseness,
            tolerance::tilt::<T>() * self.coarseness,
        );
        let cancelled = if self.coarseness > T::ONE {
            tolerance::single::<T>().sqrt()
        } else {
            tolerance::cancelled()
        };
        for (k, (&d, &spread)) in rolled(factor.d.iter().zip(spread).enumerate()) {
            let own = terms.at(k);
            if d.is_nil() {
                // The terms of a constrained component include those of the free ones that make it.
                if !own.is_nil() {
                    factor.constraint(k, n);
                    for (terms, n) in rolled(terms.iter_mut().zip(&*n).skip(k + 1)) {
                        *terms += own * n.absolute();
                    }
                }
                continue;
            }
            let f = Sum {
                value: factor.column_dot(k, h).value,
                terms: factor.column_dot(k, terms).terms,
            };
            let allowed = self.total * (plain * plain).at_least(tilt * tilt * (spread / d));
            let is_small = d * f.value * f.value <= self.most.at_most(allowed);
            if !(f.value.is_nil() || is_small && f.is_below(cancelled)) {
                return false;
            }
        }
        true
    }
}

/// Makes component j the function of the later ones that the constraint `n` states, as far as that
/// changes it by no more than the rounding of the variance `spread`. It overwrites `n`.
fn impose<T: Real>(sum: &mut FactorMut<T>, j: usize, n: &mut [T], spread: T, scratch: &mut [T]) {
    sum.fold_pivot(j, sum.d.at(j), scratch, true);
    n.set(j, T::ZERO);
    let residue = tolerance::residue::<T>() * sum.as_ref().coarseness();
    for k in counted(j + 1, sum.len()) {
        // Row j of U is minus this.
        let (rest, u) = (sum.as_ref().column_dot(k, n), sum.as_ref().above_diagonal(j, k));
        let implied = T::ZERO - rest.cleaned();
        // An entry that already agrees is left alone, or repeating this would make it drift.
        let agrees = rest.plus(u).is_below(tolerance::rounding());
        let change = (implied - u) / residue;
        if (!agrees || implied.is_nil()) && sum.d.at(k) * change * change <= spread {
            sum.above_mut(k).set(j, implied);
        }
    }
}
