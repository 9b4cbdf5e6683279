//! Whether a sum of columns has a rank to decide, for a build that cannot decide one. Most singular sums do not: their
//! structure explains their zeros, and their other pivots are well above rounding.

use super::Upkeep;
use crate::factor::{FactorRef, Image};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

/// Whether a pivot or a whole row of a `sum` that holds `image` has cancelled, and may be only rounding. `variances`
/// is scratch for the source, and `n` for the sum.
pub fn is_in_doubt<T: Real>(
    sum: &FactorRef<T>,
    image: &Image<T>,
    upkeep: Upkeep,
    [variances, n]: [&mut [T]; 2],
) -> bool {
    image.source.variances(variances);
    let variances = image.rounded_at.unwrap_or(variances);
    let spread = |j: usize| {
        let own_noise =
            j.checked_sub(image.first_noisy()).map_or(T::ZERO, |j| image.noise.variance(j));
        image.spread(j, variances, own_noise)
    };
    let share = tolerance::residue::<T>() * sum.coarseness();
    (upkeep.first(image)..sum.len()).any(|j| {
        if image.explains(sum, j) {
            return false;
        }
        let (d, rounding) = (sum.d.at(j), share * spread(j));
        if d.is_nil() {
            !(sum.variance(j) > rounding)
        } else {
            !(d > rounding || is_real(sum, image, j, &spread, n))
        }
    })
}

/// Whether the tiny pivot j is more than rounding. It is the variance of nᵀx, where n is row j of U⁻¹, and it is real
/// if some column that went into the sum adds to that without cancelling.
#[cold]
fn is_real<T: Real>(
    sum: &FactorRef<T>,
    image: &Image<T>,
    j: usize,
    spread: &dyn Fn(usize) -> T,
    n: &mut [T],
) -> bool {
    sum.constraint(j, n);
    // A coefficient that is itself only rounding proves nothing.
    let least = tolerance::accumulated::<T>() * tolerance::accumulated() * spread(j);
    for i in counted(j + 1, n.len()) {
        if spread(i) * n[i] * n[i] < least {
            n[i] = T::ZERO;
        }
    }
    let adds =
        |d: T, f: Sum<T>| !(d.is_nil() || f.value.is_nil() || f.is_below(tolerance::cancelled()));
    let Image { source, noise, .. } = image;
    let by_source = |k: usize| {
        let mut f = Sum::from(T::ZERO);
        for m in counted(0, k + 1) {
            let (h, u) = (image.pulled_back(n, m), source.at(m, k));
            f = Sum { value: f.value + h.value * u, terms: f.terms + h.terms * u.absolute() };
        }
        adds(source.d.at(k), f)
    };
    // The row of a constrained component has rounding that its own terms do not show.
    counted(0, noise.len())
        .any(|k| adds(noise.d.at(k), noise.column_dot(k, n.after(image.first_noisy()))))
        || !source.has_constraints() && counted(0, source.len()).any(by_source)
}
