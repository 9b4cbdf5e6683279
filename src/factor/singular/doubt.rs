//! Whether a sum of columns has a rank to decide, for a build that cannot decide one. Most singular sums do not: their
//! structure explains their zeros, and their other pivots are well above rounding.

use super::Upkeep;
use crate::factor::{FactorRef, Image};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, tolerance};

/// Whether a pivot or a whole row of a `sum` that holds `image` has cancelled, and may be only rounding.
pub fn is_in_doubt<T: Real>(
    sum: &FactorRef<T>,
    image: &Image<T>,
    upkeep: Upkeep,
    scratch: &mut [T],
) -> bool {
    let variances = scratch.get_mut(..image.source.len()).unwrap_or_default();
    image.source.variances(variances);
    let variances = image.rounded_at.unwrap_or(variances);
    let share = tolerance::residue::<T>() * sum.coarseness();
    (upkeep.first(image)..sum.len()).any(|j| {
        if image.explains(sum, j) {
            return false;
        }
        let own_noise =
            j.checked_sub(image.first_noisy()).map_or(T::ZERO, |j| image.noise.variance(j));
        let (d, rounding) = (sum.d.at(j), share * image.spread(j, variances, own_noise));
        if d.is_nil() {
            !(sum.variance(j) > rounding)
        } else {
            !(d > rounding || is_independent(image, j))
        }
    })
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
