//! Whether a sum of columns has a rank to decide.
//!
//! Most singular sums do not. Their structure explains their zeros, and their other pivots are well above rounding.

use crate::factor::{FactorRef, Image};
use crate::number::hints::{counted, keep_rolled};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

/// Whether pivot j of a `sum` that holds `image`, or its whole row, has cancelled and may be only rounding. The `spread`
/// is [that of the image](Image::spreads), and `n` is scratch.
#[inline(never)]
pub fn is_in_doubt<T: Real>(
    sum: &FactorRef<T>,
    image: &Image<T>,
    j: usize,
    spread: &[T],
    n: &mut [T],
) -> bool {
    let (d, rounding) = (sum.d.at(j), tolerance::residue::<T>() * sum.coarseness() * spread.at(j));
    if d > rounding || image.explains(sum, j) {
        false
    } else if d.is_nil() {
        !(sum.variance(j) > rounding)
    } else {
        // A coefficient that is itself only rounding proves nothing, and neither does leaving it out.
        let mut least = tolerance::accumulated::<T>() * sum.coarseness();
        loop {
            keep_rolled();
            let (_, has_dropped) = sum.constraint_without_rounding(j, spread, least, n);
            if !has_variance(image, n) {
                return true;
            } else if !has_dropped {
                return false;
            }
            least = T::ZERO;
        }
    }
}

/// Whether the tiny variance of nᵀx is more than rounding. It is if some column that went into the `image` adds to it
/// without cancelling.
#[inline(never)]
fn has_variance<T: Real>(image: &Image<T>, n: &[T]) -> bool {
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
