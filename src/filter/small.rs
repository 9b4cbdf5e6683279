//! The update of a small state, in registers.
//!
//! With a few states, the calls, copies and tests of `rows.rs` take longer than its arithmetic. This takes the
//! usual case in one piece: independent noise, no reading far sharper than the state, and columns that noise
//! has renewed. It works on a copy, and gives up at the end if anything was unusual.

use core::array;

use super::Innovation;
use crate::distribution::Gaussian;
use crate::factor::{Factor, Precision};
use crate::model::PlainReading;
use crate::number::loops::{is_small, unrolled};
use crate::number::{Real, Scalar, tolerance};

/// Each sensor gets code of its own, which grows as m·n².
pub const fn suits(n: usize, m: usize) -> bool {
    is_small(n) && m > 0 && m <= 6 && m * n * n <= 256
}

/// `None`, with the state unchanged, if the reading needs more care.
#[inline(always)]
pub fn update<const N: usize, const M: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    PlainReading { h, value, is_residual, limit }: PlainReading<M, N, T>,
    r: &Factor<M, T>,
) -> Option<Innovation<M, T>> {
    let (mean, factor, _) = state.parts_mut();
    if !factor.is_plain_for(M) || r.sparse_view().has_columns() {
        return None;
    }
    let (mut new, mut gains, mut shift) = (factor.plain(), [[T::ZERO; N]; M], [-T::ZERO; N]);
    let (mut residual, mut news, mut pivots) = (value, value, *r.pivots());
    // Negative for a row that is too sharp, or has cancelled.
    let mut bluntness = [-T::ONE; M];
    let (mut s, mut nis, mut sizes) = ([[T::ZERO; M]; M], -T::ZERO, -T::ZERO);
    unrolled!(M, for i in rev 0..M => {
        let row: [T; N] = array::from_fn(|k| h[k][i]);
        let (mut predicted, mut carried) = (T::ZERO, T::ZERO);
        let projected = new.project(&row, #[inline(always)] |k| {
            predicted += row[k] * mean.value()[k];
            carried += row[k] * mean.carry()[k];
            unrolled!(M, for j in i + 1..M => s[j][i] += row[k] * gains[j][k]);
        });
        let Some(mut f) = projected else { return };

        // Digits below a carry's own last one mean nothing. Under a constant reading they would decay for
        // ever, into the subnormal numbers at which a host is slow.
        let floor = T::EPSILON * predicted;
        let seen = if is_residual { value[i] } else { value[i] - predicted };
        residual[i] = seen - ((carried + floor) - floor);
        news[i] = residual[i];
        unrolled!(M, for j in i + 1..M => news[i] -= s[j][i] * news[j]);

        let (pivot, inverse) = new.take_in(&mut f, pivots[i]);
        bluntness[i] = tolerance::inflation::<T>() * pivots[i] - pivot;
        unrolled!(N, for k in 0..N => {
            gains[i][k] = f[k] * inverse;
            shift[k] += gains[i][k] * news[i];
        });
        sizes += pivot + inverse;
        (pivots[i], nis) = (pivot, nis + news[i] * inverse * news[i]);
    });
    let new_mean = mean.plus(&shift)?;
    // Nothing on the way has left the range if these are far from its ends.
    if !(tolerance::is_moderate(nis + sizes)
        && new.has_pivots() & T::none_negative(bluntness.iter().copied()))
    {
        return None;
    }
    let is_accepted = !(nis > limit);
    if is_accepted {
        mean.assign(&new_mean);
        factor.take_plain(&new, M);
    }
    let s = Factor::from_parts(s, pivots, T::INFINITY, Precision::FRESH);
    Some(Innovation::new(residual, s, nis, is_accepted))
}
