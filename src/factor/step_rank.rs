//! The rank after a prediction, as far as the structure of F and Q shows it.
//!
//! F is block upper triangular, with blocks on its diagonal that are mostly 1×1. A pivot whose block is 1×1 is only
//! multiplied by Fⱼⱼ², and one that noise reaches is at least the pivot of Q. Neither can be mere rounding. Only where a
//! pivot is in doubt does the rank have to be [settled](Factor::settle) from the numbers.

use super::{Factor, Image, MatrixRef, Noise, Upkeep};
use crate::error::Error;
use crate::number::hints::{counted, rolled};
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Whether F is sure to keep the rank of this factor full, given the columns that it `moves` out of their places.
    ///
    /// It is so if the rows that those columns touch are diagonally dominant, since their blocks are then regular
    /// (Levy–Desplanques).
    #[inline(never)]
    pub(super) fn keeps_rank(&self, f: &[[T; N]; N], moves: &[bool; N]) -> bool {
        let (mut start, mut is_open) = (0, false);
        for i in rolled(0..N) {
            if !is_open {
                start = i;
            }
            if is_open || moves[i] {
                let (diagonal, mut size) = (f[i][i], T::ZERO);
                for column in rolled(f.iter().skip(start)) {
                    size += column[i].absolute();
                }
                if !(size < T::narrowed(1.75) * diagonal.absolute() && self.survives(f, i)) {
                    return false;
                }
            }
            is_open = moves[i];
        }
        true
    }

    /// Whether pivot j stays in range when it is multiplied by Fⱼⱼ².
    #[inline(always)]
    fn survives(&self, f: &[[T; N]; N], j: usize) -> bool {
        !tolerance::underflows(self.d[j] * f[j][j] * f[j][j])
    }

    /// Checks and finishes the result of a step from `before` that was not known to be safe. After a failure the
    /// factor is not valid.
    #[inline(always)]
    pub fn check_step(
        &mut self,
        before: &Self,
        f: &[[T; N]; N],
        noise: Noise<N, T>,
    ) -> Result<(), Error> {
        // A column without weight has been multiplied by F like the others.
        self.drop_empty_columns();
        let result = self.check_overflow();
        noise.as_factor(|q| {
            result?;
            // The last row that the columns so far reach, by entries of F below its diagonal.
            let (mut mixes, mut reach, mut is_clear) = ([false; N], 0, true);
            for j in counted(0, N) {
                let is_reached = j > 0 && reach >= j;
                reach = counted(j + 1, N)
                    .fold(reach, |last, i| if f[j][i].is_nil() { last } else { last.max(i) });
                mixes[j] = reach > j || !before.survives(f, j);
                is_clear &= !q.d[j].is_positive_zero() || !(is_reached || mixes[j]);
            }
            if is_clear || before.view().is_full_rank() && before.keeps_rank(f, &mixes) {
                return Ok(());
            }
            let image = Image { noise: q.view(), ..Image::new(MatrixRef::of(f), before.view()) };
            self.settle::<N>(&image, Upkeep::State)
        })
    }

    /// Makes the column of each zero pivot that of the identity.
    #[inline(never)]
    pub(super) fn drop_empty_columns(&mut self) {
        for j in counted(0, N).filter(|&j| self.d[j].is_positive_zero()) {
            counted(0, j + 1).for_each(|i| (self.u[j][i], self.u[i][j]) = (T::ZERO, T::ZERO));
        }
    }
}
