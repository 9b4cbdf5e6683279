//! The covariance's part of a prediction: Σ ← F Σ Fᵀ + Q, in place.
//!
//! F Σ Fᵀ is the sum of the columns of F·U, weighted by D. Most F are close to the identity, so only the change
//! (F − I)·U is worked out, and added to U. A column that is then still triangular stays in its place. The others are
//! taken out and [absorbed](super::absorb) again, and so are the columns of Q. This does the work of Thornton's
//! weighted Gram–Schmidt process, but costs only what the structure of F asks for: little if F is upper triangular,
//! and only the block if F is the identity outside a block.

use heapless::Vec;

use super::{Factor, Noise};
use crate::number::hints::{counted, rarely, rolled, zero_matrix};
use crate::number::loops::{TINY, ascend, each, is_unrolled};
use crate::number::{Entries, Real, Scalar, add_compensated, is_carry_of, tolerance};

/// How a row of F is split, as J + E for a diagonal J of zeros and ones.
#[derive(Clone, Copy, PartialEq)]
pub enum RowKind {
    /// The row is that of the identity, and E is zero.
    Identity,
    /// Fᵢᵢ is between ½ and 2, so that Fᵢᵢ − 1 is exact. Then Jᵢᵢ = 1, and E·x is a change to xᵢ.
    Adds,
    /// Jᵢᵢ = 0, and E·x takes the place of xᵢ. A change would cancel against the old value.
    Replaces,
}

impl RowKind {
    /// That of a row which is not the identity's, by its diagonal entry.
    #[inline(always)]
    pub fn of<T: Real>(diagonal: T) -> Self {
        if diagonal.is_between(T::narrowed(0.5), T::narrowed(2.0)) {
            Self::Adds
        } else {
            Self::Replaces
        }
    }
}

/// What F does to a factor. Working it out changes nothing yet.
pub struct Transform<'a, const N: usize, T> {
    /// E·U, by columns.
    change: &'a mut [[T; N]; N],
    rows: &'a mut [RowKind; N],
    /// The columns of F·U that cannot stay in their places.
    moves: &'a mut [bool; N],
    any_moves: bool,
    /// At least the largest sum of absolute values in a row of F. It is not finite unless F is.
    norm: T,
}

impl<const N: usize, T: Real> Transform<'_, N, T> {
    /// Lends `work` the transform of F = I.
    #[inline(always)]
    pub fn with_identity<R>(work: impl FnOnce(Transform<N, T>) -> R) -> R {
        let (change, rows, moves) =
            (&mut zero_matrix(), &mut [RowKind::Identity; N], &mut [false; N]);
        work(Transform { change, rows, moves, any_moves: false, norm: T::ONE })
    }

    /// Makes this the transform of F.
    ///
    /// The same pass over F serves the mean. For each row that is not that of the identity, `on_row` gets its index,
    /// its kind, and its entry of E·x for each of the two `vectors`.
    #[inline(always)]
    pub fn work_out(
        &mut self,
        f: &[[T; N]; N],
        factor: &Factor<N, T>,
        vectors: [&[T; N]; 2],
        mut on_row: impl FnMut(usize, RowKind, [T; 2]),
    ) {
        let starts = first_changes(f);
        each!(N, for i in rolled 0..N => if usize::from(starts[i]) < N {
            let (start, entries, diagonal) = (usize::from(starts[i]), f.as_flattened().after(i), f[i][i]);
            let kind = RowKind::of(diagonal);
            let own = if kind == RowKind::Adds { diagonal - T::ONE } else { diagonal };
            let (mut row, mut products) = ([-T::ZERO; N], [-T::ZERO; 2]);
            ascend::<N>(
                if N <= TINY { 0 } else { start },
                #[inline(always)]
                |j| {
                    let e = if j == i { own } else { entries.at(j * N) };
                    if N <= TINY || !(if j == i { e.is_nil() } else { e.is_positive_zero() }) {
                        self.norm += e.absolute();
                        products[0] += e * vectors[0][j];
                        products[1] += e * vectors[1][j];
                        row[j] += e;
                        each!(N, for k in j + 1..N => row[k] += e * factor.u[k][j]);
                    }
                    true
                },
            );
            each!(N, for k in 0..N => self.change[k][i] = row[k]);
            self.rows[i] = kind;
            on_row(i, kind, products);

            if start < i {
                for k in counted(start, i).filter(|&k| !self.change[k][i].is_nil()) {
                    (self.moves[k], self.any_moves) = (true, true);
                }
            }
            if !(kind == RowKind::Adds && factor.can_rescale(i, self.change[i][i])) {
                rarely();
                (self.moves[i], self.any_moves) = (true, true);
            }
        });
    }

    /// Whether F Σ Fᵀ + Q is sure to have full rank, and to be far from overflow.
    #[inline(always)]
    pub fn is_safe(&self, factor: &Factor<N, T>, f: &[[T; N]; N], noise: Noise<N, T>) -> bool {
        tolerance::is_far_from_overflow(factor.ceiling_after_step(self.norm, noise.ceiling()))
            && factor.is_full_rank()
            && (!self.any_moves || noise.is_full_rank() || factor.keeps_rank(f, self.moves))
    }

    /// Σ ← F Σ Fᵀ + Q. Unless that [is safe](Self::is_safe), the caller must [check](Factor::check_step) the result.
    #[inline(always)]
    pub fn apply(mut self, factor: &mut Factor<N, T>, noise: Noise<N, T>) {
        factor.ceiling = factor.ceiling_after_step(self.norm, noise.ceiling());
        factor.forget_cast();
        // Column i has had all its changes once the rows above it have.
        each!(N, for i in rolled 0..N => if self.rows[i] != RowKind::Identity {
            self.add_to_row(factor, i);
            if !self.moves[i] && !self.change[i][i].is_nil() {
                factor.rescale_column(i, self.change[i][i]);
            }
        });
        if self.any_moves {
            absorb_moved(factor, self.change, self.rows, self.moves);
        }
        noise.absorb_into(factor);
    }

    /// Row i of U ← J·U + E·U, right of the diagonal.
    #[inline(always)]
    fn add_to_row(&mut self, factor: &mut Factor<N, T>, i: usize) {
        if self.rows[i] == RowKind::Replaces && i + 1 < N {
            factor.clear_row(i);
        }
        ascend::<N>(
            i + 1,
            #[inline(always)]
            |k| {
                if factor.keeps_carries(k) {
                    factor.add_with_carry(i, k, self.change[k][i]);
                } else {
                    factor.u[k][i] += self.change[k][i];
                }
                true
            },
        );
    }
}

/// Takes out the columns that move, and absorbs them again. From the last to the first, each tends to find its old
/// place empty, and stops there.
#[inline(never)]
fn absorb_moved<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    change: &mut [[T; N]; N],
    rows: &[RowKind; N],
    moves: &[bool; N],
) {
    let mut taken = Vec::<_, N>::new();
    for k in rolled(0..N).filter(|&k| moves[k]) {
        // Below the diagonal, F·U is E·U.
        let (column, Factor { u, d, .. }) = (&mut change[k], &mut *factor);
        for i in rolled(0..k) {
            (column[i], u[k][i], u[i][k]) = (u[k][i], T::ZERO, T::ZERO);
        }
        if rows[k] != RowKind::Replaces {
            column[k] += T::ONE;
        }
        taken.push((k, d[k], u[k][k])).ok();
        (d[k], u[k][k]) = (T::ZERO, T::ZERO);
    }
    for &(k, weight, _) in rolled(taken.iter().rev()).filter(|column| column.0 < N) {
        factor.absorb(weight, &change[k]);
    }
    // Noise that is too slight to show in a pivot waits in its carry, however F mixes the columns.
    for &(k, _, carry) in rolled(&taken) {
        if k < N && factor.keeps_carries(k) {
            let carry = carry + factor.u[k][k];
            factor.u[k][k] = if is_carry_of(factor.d[k], carry) { carry } else { T::ZERO };
        }
    }
}

/// For each row of F, a column left of which it is the identity. That is N if the whole row is.
#[inline(always)]
fn first_changes<const N: usize, T: Real>(f: &[[T; N]; N]) -> [u8; N] {
    let mut starts = [0; N];
    ascend::<N>(
        0,
        #[inline(always)]
        |i| {
            if T::all_nil((0..i).map(|j| f[j][i])) {
                let mut right = (i + 1..N).map(|j| f[j][i]);
                // Unrolled code does best to test all entries at once, and a loop to stop at the first.
                let is_idle = if is_unrolled(N) { T::all_nil(right) } else { right.all(T::is_nil) };
                starts[i] = if is_idle && f[i][i].is_between(T::ONE, T::ONE) { N } else { i } as u8;
            }
            true
        },
    );
    starts
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// Whether column k, with the diagonal entry 1 + δ, can be [rescaled](Self::rescale_column) in its place.
    ///
    /// δ must be small. And where the FPU flushes subnormal numbers to zero, an addition to the pivot that underflows
    /// would be lost whole.
    #[inline(always)]
    fn can_rescale(&self, k: usize, delta: T) -> bool {
        let size = delta.absolute();
        delta.is_nil() || size < T::narrowed(0.25) && !tolerance::underflows(self.d[k] * size)
    }

    /// Gives a triangular column of F·U, whose diagonal entry is p = 1 + δ, a unit diagonal again.
    ///
    /// That is u ← u/p and d ← d·p². Each is done as a small addition, so that a slow decay is not rounded away.
    #[inline(always)]
    fn rescale_column(&mut self, k: usize, delta: T) {
        let (growth, shrink) = (delta * (T::narrowed(2.0) + delta), -delta / (T::ONE + delta));
        self.d[k] = add_compensated(self.d[k], self.d[k] * growth, &mut self.u[k][k]);
        each!(N, for i in rolled 0..k => self.add_with_carry(i, k, self.u[k][i] * shrink));
        if !self.keeps_carries(k) {
            self.clear_carries(k);
        }
    }

    /// Zeroes row i of U right of the diagonal, with its carries.
    #[cold]
    #[inline(never)]
    fn clear_row(&mut self, i: usize) {
        for k in counted(i + 1, N).filter(|_| i < N) {
            (self.u[k][i], self.u[i][k]) = (T::ZERO, T::ZERO);
        }
    }
}
