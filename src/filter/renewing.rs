//! The prediction for a small or dense F, under noise that renews every column.
//!
//! There is then too little structure to repay the search for it in `predict.rs`, no carry of the factor to keep,
//! and no rank to decide. A build for size links none of this.

use super::predict::{finish_moving, move_row};
use crate::distribution::{Compensated, Gaussian, Mean};
use crate::factor::{Factor, keeps};
use crate::model::NewMean;
use crate::number::hints::keep_rolled;
use crate::number::loops::{is_small, unrolled};
use crate::number::{Real, Scalar};

/// Up to this many states, the registers hold most of F·U.
const IN_REGISTERS: usize = 6;

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// False, with nothing changed, if this way does not apply or might fail.
    // Inlined, so that a caller whose F is known to be triangular links nothing for a dense one.
    #[inline(always)]
    pub(super) fn propagate_plainly(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        q: &Factor<N, T>,
    ) -> bool {
        if is_small(N) && (0..N).all(|j| T::all_nil(f[j][j + 1..].iter().copied())) {
            self.renew::<true>(new_mean, f, q)
        } else {
            let is_dense = |first: &[T; N]| !T::all_nil(first[N / 2..].iter().copied());
            (is_small(N) || f.first().is_some_and(is_dense)) && self.renew::<false>(new_mean, f, q)
        }
    }

    #[inline(never)]
    fn renew<const IS_TRIANGULAR: bool>(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        q: &Factor<N, T>,
    ) -> bool {
        let (mean, factor, lineage) = self.parts_mut();
        let is_done = factor.is_renewed_by(q)
            && (N <= IN_REGISTERS || !IS_TRIANGULAR || (0..N).all(|i| f[i][i] == T::ONE))
            && with_mean::<IS_TRIANGULAR, N, T>(
                mean,
                new_mean,
                f,
                #[inline(always)]
                |norm| {
                    if const { is_small(N) && N <= IN_REGISTERS } {
                        factor.orthogonalise::<IS_TRIANGULAR>(f, q)
                    } else if IS_TRIANGULAR {
                        factor.shear(f, norm, q)
                    } else {
                        factor.rebuild(f, norm, q)
                    }
                },
            );
        if is_done {
            mean.set_reach(None);
            lineage.count_change();
        }
        is_done
    }
}

/// Moves the mean, if that stays finite and `move_factor` succeeds. That gets the largest sum of absolute values in
/// a row of F.
#[inline(always)]
fn with_mean<const IS_TRIANGULAR: bool, const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    new_mean: NewMean<N, T>,
    f: &[[T; N]; N],
    move_factor: impl FnOnce(T) -> bool,
) -> bool {
    let (mut moved, mut norm) = (mean.compensated(), T::ZERO);
    if const { is_small(N) && (IS_TRIANGULAR || N <= IN_REGISTERS) } {
        unrolled!(N, for i in 0..N => {
            let first = if IS_TRIANGULAR { i } else { 0 };
            move_by_row(&mut moved, &mut norm, mean, new_mean, f, (i, first));
        });
    } else {
        for i in 0..N {
            keep_rolled();
            move_by_row(&mut moved, &mut norm, mean, new_mean, f, (i, 0));
        }
    }
    finish_moving(&mut moved, new_mean);
    let is_done = moved.is_finite() && move_factor(norm);
    if is_done {
        mean.assign(&moved);
    }
    is_done
}

/// Applies row i of F, which is zero before column `first`.
#[inline(always)]
fn move_by_row<const N: usize, T: Real>(
    moved: &mut Compensated<N, T>,
    norm: &mut T,
    mean: &Mean<N, T>,
    new_mean: NewMean<N, T>,
    f: &[[T; N]; N],
    (i, first): (usize, usize),
) {
    let (keeps, [mut step, mut carried, mut weight]) = (keeps(f[i][i]), [-T::ZERO; 3]);
    let own = if keeps { f[i][i] - T::ONE } else { f[i][i] };
    for j in first..N {
        step += if j == i { own } else { f[j][i] } * mean.value()[j];
        (carried, weight) = (carried + f[j][i] * mean.carry()[j], weight + f[j][i].absolute());
    }
    move_row(moved, new_mean, (i, keeps), step, carried);
    // A NaN stays, and no bound is then moderate.
    *norm = norm.at_least(weight) + weight * T::ZERO;
}
