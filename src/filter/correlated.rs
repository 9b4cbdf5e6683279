//! Readings whose components have correlated noise.
//!
//! With R = Uᵣ Dᵣ Uᵣᵀ, the reading Uᵣ⁻¹z has independent noise of variances Dᵣ, and tells the same. So the update
//! takes that one, row by row. If its innovation covariance comes out as Ũ D̃ Ũᵀ, then that of z is (UᵣŨ) D̃ (UᵣŨ)ᵀ.

use super::row::{Row, each_row};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

/// Multiplies H and the innovations by Uᵣ⁻¹, by back substitution. `r` holds Uᵣ by columns.
#[inline(always)]
pub fn decorrelate<const N: usize, T: Real>(rows: &mut [Row<N, T>], r: &[T]) {
    let m = rows.len();
    each_row::<N>(
        m,
        #[inline(always)]
        |j| {
            let Some((earlier, [last, ..])) = rows.split_at_mut_checked(j) else { return };
            each_row::<N>(
                earlier.len(),
                #[inline(always)]
                |i| {
                    if let Some(row) = earlier.get_mut(i) {
                        row.subtract(r.at(j * m + i), last)
                    }
                },
            );
        },
    );
}

/// Turns Ũ, by columns in `s`, into UᵣŨ. False if a precise row has swamped another in the decorrelation, so that
/// cancelling it again has cost too many digits.
#[inline(never)]
pub fn correlate<const N: usize, T: Real>(s: &mut [T], rows: &[Row<N, T>], r: &[T]) -> bool {
    let m = rows.len();
    for (i, row) in rolled(rows.iter().enumerate()) {
        // These are the variances of component i, and of what was subtracted from it.
        let (mut own, mut subtracted) = (row.variance, T::ZERO);
        for (j, later) in rolled(rows.iter().enumerate().skip(i + 1)) {
            let direct = r.at(j * m + i);
            let mut entry = s.at(j * m + i) + direct;
            counted(i + 1, j).for_each(|k| entry += r.at(k * m + i) * s.at(j * m + k));
            s.set(j * m + i, entry);
            own += later.variance * entry * entry;
            subtracted += later.variance * direct * direct;
        }
        if !(own + own <= T::MAX && subtracted / tolerance::inflation() <= own) {
            return false;
        }
    }
    true
}
