//! Σ ← F Σ Fᵀ + Q, in place.
//!
//! The columns of F·U, weighted by D, are a factor of F Σ Fᵀ that need not be triangular. Most F are
//! close to the identity, so only the change (F − I)·U is worked out, and added to U. A column that is
//! still triangular then stays where it is. The others are taken out and absorbed again, like those of
//! Q. So a step costs what F's structure asks for: little for an upper triangular F, and only the block
//! for an F that is the identity outside a block.

use heapless::Vec;

use super::Factor;
use crate::number::hints::{counted, keep_rolled, rarely, rolled, zeros};
use crate::number::loops::{ascend, is_unrolled};
use crate::number::{Entries, Real, Scalar, add_compensated, is_carry_of, tolerance};

/// What F does to a factor and to a mean. Working it out changes neither.
///
/// F is split as J + E. J is diagonal, with Jᵢᵢ = 1 for a row that *keeps* its component, having Fᵢᵢ
/// between ½ and 2, where Fᵢᵢ − 1 is exact. For any other row Jᵢᵢ = 0, since a sum with the old value
/// would cancel.
pub struct Transform<const N: usize, T> {
    /// Only the rows in which F differs from the identity.
    rows: Vec<Row<N, T>, N>,
    /// The columns of F·U that cannot stay in their places.
    leaves: [bool; N],
    any_leaves: bool,
    /// The largest sum of absolute values in a row of F, or more. Not finite unless F is.
    norm: T,
}

pub struct Row<const N: usize, T> {
    index: u8,
    pub keeps: bool,
    /// This row of E·μ.
    pub moved: T,
    /// This row of F times the mean's carry.
    pub carried: T,
    /// This row of E·U.
    change: [T; N],
}

impl<const N: usize, T> Row<N, T> {
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index.into()
    }
}

impl<const N: usize, T: Real> Transform<N, T> {
    /// That of F = I.
    #[inline]
    pub fn identity() -> Self {
        Self { rows: Vec::new(), leaves: [false; N], any_leaves: false, norm: T::ONE }
    }

    /// Turns [`identity`](Self::identity) into the transform of F, skipping F's zeros.
    ///
    /// Tells whether F is sure to leave every positive pivot positive, and well above rounding. That is
    /// so if its diagonal is not tiny, and it is triangular or diagonally dominant (Levy–Desplanques).
    #[inline(always)]
    pub fn work_out(
        &mut self,
        f: &[[T; N]; N],
        factor: &Factor<N, T>,
        [mean, carry]: [&[T; N]; 2],
    ) -> bool {
        let (mut is_kept, mut is_dominant) = (true, true);
        let mut starts = [0; N];
        find_starts(f, &mut starts);
        for i in 0..N {
            keep_rolled();
            let (entries, mut first) = (f.as_flattened().after(i), N);
            let (start, diagonal) = (usize::from(starts[i]), entries.at(i * N));
            if start >= N {
                continue;
            }
            let keeps = keeps(diagonal);
            let (own, mut carried) =
                if keeps { (diagonal - T::ONE, carry[i]) } else { (diagonal, T::ZERO) };
            let (mut change, mut moved, mut weight) = ([T::ZERO; N], T::ZERO, T::ZERO);
            ascend::<N>(
                start,
                #[inline(always)]
                |j| {
                    if !entries.at(j * N).is_nil() {
                        let e = if j == i { own } else { entries.at(j * N) };
                        first = first.min(j);
                        weight += e.absolute();
                        moved += e * mean[j];
                        carried += e * carry[j];
                        change[j] += e;
                        for k in j + 1..N {
                            change[k] += e * factor.u[k][j];
                        }
                    }
                    true
                },
            );
            is_kept &= !tolerance::underflows(factor.d[i] * diagonal * diagonal);
            is_dominant &= weight - own.absolute() < T::narrowed(0.75) * diagonal.absolute();
            for k in first..i {
                keep_rolled();
                (self.leaves[k], self.any_leaves) = (true, true);
            }
            self.norm += weight;
            self.rows.push(Row { index: i as u8, keeps, moved, carried, change }).ok();
        }
        is_kept && (!self.any_leaves || is_dominant)
    }

    #[inline]
    pub fn rows(&self) -> &[Row<N, T>] {
        &self.rows
    }

    /// False if F is not finite, and for some F that are near the end of the range.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.norm <= T::MAX
    }

    /// A bound on the variances of F Σ Fᵀ + Q. It is not moderate unless F is finite.
    #[inline]
    pub fn ceiling(&self, factor: &Factor<N, T>, q: Option<&Factor<N, T>>) -> T {
        factor.ceiling_after(self.norm, q)
    }

    /// Prepares for a factor that may have zero pivots, and tells whether the structure of F and Q shows
    /// that no pivot of the result is only rounding.
    ///
    /// A pivot is safe if noise reaches it. It is also safe if it was positive, and F is triangular
    /// around it with a diagonal entry that is not tiny.
    #[inline]
    pub fn keeps_rank(
        &mut self,
        f: &[[T; N]; N],
        factor: &Factor<N, T>,
        q: Option<&Factor<N, T>>,
    ) -> bool {
        let (mut is_safe, mut was_left) = (true, false);
        for j in counted(0, N) {
            let is_mixed = self.leaves[j] || was_left;
            let is_kept = !is_mixed && !tolerance::underflows(factor.d[j] * f[j][j] * f[j][j]);
            is_safe &= is_kept || q.is_some_and(|q| !q.d[j].is_positive_zero());
            was_left = self.leaves[j];
            self.leaves[j] |= factor.d[j].is_positive_zero();
        }
        self.any_leaves = true;
        is_safe
    }

    /// Σ ← F Σ Fᵀ + Q, with the rank unsettled and no check for overflow.
    #[inline(never)]
    pub fn apply(&mut self, factor: &mut Factor<N, T>, q: Option<&Factor<N, T>>) {
        (factor.ceiling, factor.precision.coarse) = (self.ceiling(factor, q), false);
        match q {
            Some(q) => factor.renew(q),
            None => factor.spend_credit(1),
        }
        // Column i has had all its changes once the rows above it have.
        for row in rolled(&self.rows) {
            let i = row.index();
            if i < N {
                factor.add_to_row(i, row);
                if !self.leaves[i] && !factor.stays(i, row) {
                    (self.leaves[i], self.any_leaves) = (true, true);
                }
            }
        }
        if self.any_leaves {
            self.reorder(factor);
        }
        if let Some(q) = q {
            factor.add(q);
        }
    }

    /// Takes out the columns that leave, and absorbs them again. From the last to the first, each tends
    /// to find its old place empty, and stops there.
    #[inline(never)]
    fn reorder(&self, factor: &mut Factor<N, T>) {
        let mut taken = Vec::<_, N>::new();
        for k in 0..N {
            keep_rolled();
            if !self.leaves[k] {
                continue;
            }
            let (mut column, mut last) = (zeros::<N, T>(), k);
            let Factor { u, d, .. } = factor;
            for i in 0..k {
                keep_rolled();
                (column[i], u[k][i], u[i][k]) = (u[k][i], T::ZERO, T::ZERO);
            }
            column[k] = T::ONE;
            for row in rolled(&self.rows).filter(|row| {
                row.index() == k || row.index() > k && !row.change[k].is_positive_zero()
            }) {
                let kept = if row.keeps { column.at(row.index()) } else { T::ZERO };
                column.set(row.index(), kept + row.change[k]);
                last = row.index();
            }
            taken.push((column, last, k, d[k], u[k][k])).ok();
            (d[k], u[k][k]) = (T::ZERO, T::ZERO);
        }
        for (column, last, _, weight, _) in rolled(taken.iter().rev()) {
            factor.absorb(*weight, column, *last, column.at(*last));
        }
        // Noise too slight to show in a pivot waits in its carry, however F mixes the columns.
        for &(_, _, k, _, carry) in rolled(&taken) {
            if k < N && !factor.precision.renewed[k] {
                let carry = carry + factor.u[k][k];
                factor.u[k][k] = if is_carry_of(factor.d[k], carry) { carry } else { T::ZERO };
            }
        }
    }
}

/// Whether a row of F with this diagonal entry keeps its component.
#[inline(always)]
pub fn keeps<T: Real>(diagonal: T) -> bool {
    diagonal.is_between(T::narrowed(0.5), T::narrowed(2.0))
}

/// Raises the start of each row to a column left of which F is the identity. It is N if the whole row is.
fn find_starts<const N: usize, T: Real>(f: &[[T; N]; N], starts: &mut [u8; N]) {
    ascend::<N>(
        0,
        #[inline(always)]
        |i| {
            if T::all_nil((0..i).map(|j| f[j][i])) {
                let mut right = (i + 1..N).map(|j| f[j][i]);
                // A loop does better to stop at the first entry.
                let is_idle =
                    if is_unrolled(N) { T::all_nil(right) } else { right.all(T::is_positive_zero) };
                starts[i] = if f[i][i] != T::ONE {
                    i
                } else if is_idle {
                    N
                } else {
                    i + 1
                } as u8;
            }
            true
        },
    );
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// A bound on the variances of F Σ Fᵀ + Q, given one on the sum of absolute values in a row of F.
    #[inline(always)]
    pub(super) fn ceiling_after(&self, norm: T, q: Option<&Self>) -> T {
        // The 1 keeps F·U in range too, where the variances are tiny.
        let moved = norm * norm * self.ceiling.at_least(T::ONE);
        q.map_or(moved, |q| moved + q.ceiling)
    }

    /// One row of U ← J·U + E·U, right of the diagonal.
    #[inline(always)]
    fn add_to_row(&mut self, i: usize, Row { keeps, change, .. }: &Row<N, T>) {
        let Self { u, precision, .. } = self;
        if !keeps {
            for k in i + 1..N {
                keep_rolled();
                (u[k][i], u[i][k]) = (T::ZERO, T::ZERO);
            }
        }
        ascend::<N>(
            i + 1,
            #[inline(always)]
            |k| {
                if precision.renewed[k] {
                    u[k][i] += change[k];
                } else {
                    rarely();
                    u[k][i] = add_compensated(u[k][i], change[k], &mut u[i][k]);
                }
                true
            },
        );
    }

    /// Leaves a triangular column in its place if its diagonal entry p = 1 + δ is near 1. Then u ← u/p and
    /// d ← d·p², each as a small addition, so that a slow decay is not rounded away. An addition that underflows would
    /// be lost whole where the FPU flushes subnormal numbers to zero, so such a column is absorbed anew.
    #[inline(always)]
    fn stays(&mut self, k: usize, Row { keeps, change, .. }: &Row<N, T>) -> bool {
        let (Self { u, d, .. }, delta) = (&mut *self, change[k]);
        if *keeps && delta.is_nil() {
            return true;
        }
        let is_near_one = *keeps && delta.absolute() < T::narrowed(0.25);
        if !is_near_one || tolerance::underflows(d[k] * delta.absolute()) {
            return false;
        }
        let shrink = -delta / (T::ONE + delta);
        d[k] = add_compensated(d[k], d[k] * delta * (T::narrowed(2.0) + delta), &mut u[k][k]);
        for i in 0..k {
            keep_rolled();
            u[k][i] = add_compensated(u[k][i], u[k][i] * shrink, &mut u[i][k]);
        }
        if self.precision.renewed[k] {
            self.clear_carries(k);
        }
        true
    }
}
