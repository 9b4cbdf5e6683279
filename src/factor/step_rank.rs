//! The rank after a prediction, as far as the structure of F and Q shows it.
//!
//! F is block upper triangular, with blocks on its diagonal that are mostly 1×1. A pivot whose block is 1×1 is only
//! multiplied by Fⱼⱼ², and one that noise reaches is at least the pivot of Q. Neither can be mere rounding. Only where a
//! pivot is in doubt does the rank have to be [settled](Factor::settle) from the numbers.

use super::{Factor, Image, MatrixRef, Noise};
use crate::error::Error;
use crate::number::hints::counted;
use crate::number::{Entries, Indices, Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Whether pivot j stays in range when it is multiplied by Fⱼⱼ².
    pub(super) fn survives(&self, f: &[[T; N]; N], j: usize) -> bool {
        let diagonal = f.as_flattened().at(j * N + j);
        !tolerance::underflows(self.d.at(j) * diagonal * diagonal)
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
        let in_range = self.check_overflow();
        // The columns so far reach down to just above this row, by entries of F below its diagonal.
        let (mut reach, mut mixed, mut all_survive, mut only_scaled) =
            (0, Indices::NONE, true, Indices::<N>::NONE);
        for j in counted(0, N) {
            let (is_reached, survives) = (reach > j, before.survives(f, j));
            counted(j + 1, N)
                .filter(|&i| !f.as_flattened().at(j * N + i).is_nil())
                .for_each(|i| reach = reach.max(i + 1));
            if reach > j + 1 {
                mixed.insert(j);
            } else if survives && !is_reached {
                only_scaled.insert(j);
            }
            all_survive &= survives;
        }
        if in_range.is_ok()
            && (noise.is_full_rank() || all_survive && blocks_are_dominant(f, mixed))
        {
            return Ok(());
        }
        noise.as_factor(|q| {
            in_range?;
            if counted(0, N).all(|j| only_scaled.contains(j) || !q.d.at(j).is_positive_zero()) {
                return Ok(());
            }
            self.settle::<N>(&Image {
                noise: q.view(),
                ..Image::new(MatrixRef::of(f), before.view())
            })
        })
    }

    /// Makes the column of each zero pivot that of the identity.
    #[inline(never)]
    pub(super) fn drop_empty_columns(&mut self) {
        for j in counted(0, N) {
            if self.d.at(j).is_positive_zero() {
                self.clear_column(j);
            }
        }
    }

    /// Makes column j that of the identity, without carries.
    pub(super) fn clear_column(&mut self, j: usize) {
        self.u
            .get_mut(j)
            .into_iter()
            .for_each(|column| column.iter_mut().take(j).for_each(|u| *u = T::ZERO));
        self.clear_carries(j);
    }
}

/// Whether the blocks on the diagonal of F that are larger than 1×1 are diagonally dominant, and so regular
/// (Levy–Desplanques). Their rows and columns are those of the `mixed` columns, and the next after each.
#[inline(never)]
pub fn blocks_are_dominant<const N: usize, T: Real>(f: &[[T; N]; N], mixed: Indices<N>) -> bool {
    let (f, blocks) = (f.as_flattened(), mixed.and_next());
    blocks.iter().all(|i| {
        let size = blocks.iter().fold(T::ZERO, |size, j| size + f.at(j * N + i).absolute());
        size < T::narrowed(1.75) * f.at(i * N + i).absolute()
    })
}
