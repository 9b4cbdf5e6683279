//! The update of a small state, in registers.
//!
//! With a few states, the calls, copies and tests of `rows.rs` take longer than its arithmetic. This takes the
//! usual case in one piece: independent noise, no reading far sharper than the state, and columns that noise has
//! renewed. It works on a copy, and gives up at the end if anything was unusual.

use core::array;

use super::Innovation;
use crate::distribution::{Covariance, Gaussian};
use crate::factor::{Factor, Precision};
use crate::number::loops::{down, is_small, up};
use crate::number::{Real, Scalar, tolerance};

/// Each sensor gets code of its own, which grows as m·n².
pub const fn suits(n: usize, m: usize) -> bool {
    is_small(n) && m > 0 && m <= 6 && m * n * n <= 256
}

/// `h` is by columns, and `value` is z, or z − Hμ. The reading is rejected if its NIS is above `limit`. False, with
/// the state unchanged, if the reading needs more care.
#[inline(always)]
pub fn update<const N: usize, const M: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    h: &[[T; M]; N],
    (value, is_residual): ([T; M], bool),
    r: &Factor<M, T>,
    limit: T,
) -> Option<Innovation<M, T>> {
    let (mean, factor, _) = state.parts_mut();
    if !factor.is_plain_for(M) || r.sparse_view().has_columns() {
        return None;
    }
    let (mut new, mut gains, mut shift) = (factor.plain(), [[T::ZERO; N]; M], [-T::ZERO; N]);
    let (mut residual, mut news, mut pivots) = (value, value, *r.pivots());
    let (mut s, mut nis) = ([[T::ZERO; M]; M], -T::ZERO);
    let mut is_plain = true;
    down::<M>(
        0..M,
        #[inline(always)]
        |i| {
            let row: [T; N] = array::from_fn(|k| h[k][i]);
            let (mut predicted, mut carried, mut along) = (T::ZERO, T::ZERO, [T::ZERO; M]);
            let f = new.project(
                &row,
                #[inline(always)]
                |k| {
                    (predicted, carried) =
                        (predicted + row[k] * mean.value()[k], carried + row[k] * mean.carry()[k]);
                    up::<M>(
                        i + 1..M,
                        #[inline(always)]
                        |j| along[j] += row[k] * gains[j][k],
                    );
                },
            );
            let Some(mut f) = f else { return is_plain = false };
            // Digits below a carry's own last one mean nothing. Under a constant reading they would decay for ever,
            // into the subnormal numbers at which a host is slow.
            let floor = T::EPSILON * predicted;
            let carried = (carried + floor) - floor;
            residual[i] = (if is_residual { value[i] } else { value[i] - predicted }) - carried;
            news[i] = residual[i];
            for j in i + 1..M {
                (s[j][i], news[i]) = (along[j], news[i] - along[j] * news[j]);
            }
            let noise = pivots[i];
            let inverse;
            (pivots[i], inverse) = new.take_in(&mut f, noise);
            is_plain &= pivots[i] < tolerance::inflation::<T>() * noise;
            for k in 0..N {
                gains[i][k] = f[k] * inverse;
                shift[k] += gains[i][k] * news[i];
            }
            nis += news[i] * inverse * news[i];
        },
    );
    let new_mean = mean.plus(&shift)?;
    if !is_plain || !(nis <= T::MAX) || !new.has_pivots() {
        return None;
    }
    let mut weight = T::ZERO;
    if nis <= limit {
        mean.assign(&new_mean);
        factor.take_plain(&new, M);
        weight = T::ONE;
    }
    let s = Factor::from_parts(s, pivots, T::INFINITY, Precision::FRESH);
    Some(Innovation { residual: residual.into(), covariance: Covariance::of(s), nis, weight })
}
