//! Deciding the rank of a sum of columns: rounding is not rank, and thin is not zero.
//!
//! The sum is first formed without any decision. Each small pivot then proposes a constraint nᵀx = 0,
//! and is zero only if every column that went into the sum obeys it.

use super::Upkeep;
use crate::factor::{FactorMut, FactorRef, Image, split};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, copy, tolerance};

/// Zeroes the pivots that hold only rounding, given that `sum` holds `image`. Tells whether it has looked into any.
#[inline(always)]
pub fn settle<T: Real>(
    sum: &mut FactorMut<T>,
    image: &Image<T>,
    upkeep: Upkeep,
    scratch: &mut [T],
) -> bool {
    let (len, longest) = (sum.len(), sum.len().max(image.source.len()));
    if counted(upkeep.first(image), len).all(|j| image.explains(&sum.as_ref(), j)) {
        return false;
    }
    let ([of_source], scratch) = split(scratch, image.source.len());
    let ([of_noise, spread, own, n, h, terms, spare], _) = split(scratch, longest);
    let spreads = |spread: &mut [T], of_source: &[T], of_noise: &[T]| {
        for i in counted(0, len) {
            let of_noise = of_noise.at(i.wrapping_sub(image.first_noisy()));
            spread.set(i, image.spread(i, of_source, of_noise));
        }
    };
    match image.rounded_at {
        Some(variances) => copy(of_source, variances),
        None => image.source.variances(of_source),
    }
    image.noise.variances(of_noise);
    // What may be dropped is judged by each component's own spread, and what may be rounding by a wider one.
    spreads(own, of_source, of_noise);
    if image.rounded_at.is_none() {
        widen(&image.source, of_source, spare);
    }
    widen(&image.noise, of_noise, spare);
    spreads(spread, of_source, of_noise);

    let (coarseness, mut has_looked) = (sum.as_ref().coarseness(), false);
    // A given matrix has been through one elimination, and any other sum through a chain of steps.
    let share = if image.rounded_at.is_some() {
        tolerance::residue::<T>()
    } else {
        tolerance::accumulated()
    };
    for j in (upkeep.first(image)..len).rev() {
        // Zeroing the pivot of a reading only leaves that reading out, whereas keeping one that is rounding would
        // make a repeat pass for news.
        let is_reading = (1..=j).contains(&image.copies);
        // No more is dropped than the rounding of a variance.
        let (view, most) = (sum.as_ref(), tolerance::residue::<T>() * coarseness * own.at(j));
        if view.d.at(j) > most
            || image.explains(&view, j)
            || upkeep == Upkeep::Noise && is_tidy(&view, j, most)
            || !is_reading && holds_covariance(&view, j, own, share * coarseness)
        {
            continue;
        }
        has_looked = true;
        // Coefficients at the level of rounding are usually zeros, so try without them first.
        let mut floor = Some(tolerance::accumulated::<T>() * coarseness);
        while let Some(least) = floor.take() {
            sum.as_ref().constraint(j, n);
            let limit = Limit { total: weighted_square(n, spread), most, coarseness };
            for i in counted(0, n.len()) {
                if i != j
                    && !n[i].is_nil()
                    && spread.at(i) * n[i] * n[i] < least * least * limit.total
                {
                    (n[i], floor) = (T::ZERO, Some(T::ZERO));
                }
            }
            // The combination of x that nᵀ(sum) comes to, and then that of the noise.
            for k in counted(0, h.len()) {
                let entry = image.pulled_back(n, k);
                h[k] = entry.value;
                terms.set(k, entry.terms);
            }
            if limit.is_met(&image.source, of_source, h, terms, spare) {
                let h = n.after(image.first_noisy());
                counted(0, terms.len()).for_each(|k| terms[k] = h.at(k).absolute());
                if limit.is_met(&image.noise, of_noise, h, terms, spare) {
                    impose(sum, j, n, spread.at(j), spare);
                    break;
                }
            }
        }
    }
    has_looked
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

/// Whether pivot j is zero already, and no rounding has visibly got into its row.
#[inline(always)]
fn is_tidy<T: Real>(sum: &FactorRef<T>, j: usize, rounding: T) -> bool {
    let is_clear = |k: usize| {
        let u = sum.above_diagonal(j, k);
        u.is_nil() || sum.d.at(k) * u * u >= tolerance::dominance::<T>() * rounding
    };
    sum.d.at(j).is_nil() && counted(j + 1, sum.len()).all(is_clear)
}

/// What the variance of nᵀx would be if nothing cancelled.
#[inline(never)]
fn weighted_square<T: Real>(n: &[T], spread: &[T]) -> T {
    rolled(n.iter().zip(spread)).fold(T::ZERO, |sum, (&n, &spread)| sum + spread * n * n)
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
/// changes it by no more than the rounding of the variance `spread`. Spoils `n`.
fn impose<T: Real>(sum: &mut FactorMut<T>, j: usize, n: &mut [T], spread: T, scratch: &mut [T]) {
    sum.fold_pivot(j, sum.d.at(j), scratch, true);
    n.set(j, T::ZERO);
    let residue = tolerance::residue::<T>() * sum.as_ref().coarseness();
    for k in counted(j + 1, sum.len()) {
        // Row j of U is minus this.
        let (rest, u) = (sum.as_ref().column_dot(k, n), sum.as_ref().at(j, k));
        let implied = T::ZERO - rest.cleaned();
        // An entry that already agrees is left alone, or repeating this would make it drift.
        let agrees = rest.plus(u).is_below(tolerance::rounding());
        let change = (implied - u) / residue;
        if (!agrees || implied.is_nil()) && sum.d.at(k) * change * change <= spread {
            sum.above_mut(k).set(j, implied);
        }
    }
}
