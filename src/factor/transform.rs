//! Σ ← F Σ Fᵀ + Q, in place.
//!
//! The columns of F·U, weighted by D, are a factor of F Σ Fᵀ that need not be triangular. Most F are
//! close to the identity, so only the change (F − I)·U is worked out, and added to U. A column that is
//! still triangular then stays where it is. The others are taken out and absorbed again, like those of
//! Q. So a step costs what F's structure asks for: little for an upper triangular F, and only the block
//! for an F that is the identity outside a block.

use super::Factor;
use super::loops::each;
use crate::number::{Real, Scalar, add_compensated, is_carry_of, tolerance};

/// How many readings and resets a column may take without a carry, after noise has renewed it.
const CREDIT: u8 = 32;

/// What F does to a factor and to a mean. Working it out changes neither.
///
/// F is split as J + E. J is diagonal, with Jᵢᵢ = 1 for a row that *keeps* its component, having Fᵢᵢ
/// between ½ and 2, where Fᵢᵢ − 1 is exact. For any other row Jᵢᵢ = 0, since a sum with the old value
/// would cancel.
pub struct Transform<const N: usize, T> {
    /// The rows of E·U.
    change: [[T; N]; N],
    rows: [Row<T>; N],
    /// The largest sum of absolute values in a row of F, or more. Not finite unless F is.
    norm: T,
}

#[derive(Clone, Copy)]
pub struct Row<T> {
    /// This row of E·μ.
    pub moved: T,
    /// This row of F times the mean's carry.
    pub carried: T,
    pub keeps: bool,
    /// Whether this row of E has an entry.
    acts: bool,
    /// Whether this column of F·U may reach below the diagonal.
    sinks: bool,
    /// Whether the row has an entry left of the diagonal.
    reaches_left: bool,
    /// Whether Fᵢᵢ clearly outweighs the rest of the row.
    is_dominant: bool,
}

impl<const N: usize, T: Real> Transform<N, T> {
    /// That of F = I.
    #[inline]
    pub fn identity() -> Self {
        let (moved, carried) = (T::ZERO, T::ZERO);
        let (acts, sinks, reaches_left) = (false, false, false);
        let row = Row { moved, carried, keeps: true, acts, sinks, reaches_left, is_dominant: true };
        Self { change: [[T::ZERO; N]; N], rows: [row; N], norm: T::ONE }
    }

    /// Turns [`identity`](Self::identity) into the transform of F, skipping F's zeros.
    #[inline(always)]
    pub fn work_out(
        &mut self,
        f: &[[T; N]; N],
        factor: &Factor<N, T>,
        [mean, carry]: [&[T; N]; 2],
    ) {
        for i in 0..N {
            let diagonal = f[i][i];
            let keeps = diagonal >= T::narrowed(0.5) && diagonal <= T::narrowed(2.0);
            let (own, mut carried) =
                if keeps { (diagonal - T::ONE, carry[i]) } else { (diagonal, T::ZERO) };
            let (mut change, mut moved, mut weight, mut first) =
                ([T::ZERO; N], T::ZERO, T::ZERO, N);
            each::<N>(
                #[inline(always)]
                |from_last| {
                    let j = N - 1 - from_last;
                    if f[j][i].is_nil() {
                        return;
                    }
                    let e = if j == i { own } else { f[j][i] };
                    if e.is_nil() {
                        return;
                    }
                    (first, weight) = (j, weight + e.absolute());
                    moved += e * mean[j];
                    carried += e * carry[j];
                    change[j] = e;
                    for k in j + 1..N {
                        change[k] += e * factor.u[k][j];
                    }
                },
            );
            let row = &mut self.rows[i];
            (row.moved, row.carried) = (moved, carried);
            if first < N || !keeps {
                (row.keeps, row.acts, row.reaches_left) = (keeps, true, first < i);
                let rest = weight - own.absolute();
                row.is_dominant = rest < T::narrowed(0.75) * diagonal.absolute();
                (first..i).for_each(|k| self.rows[k].sinks = true);
                self.change[i] = change;
                self.norm += weight;
            }
        }
    }

    #[inline]
    pub fn rows(&self) -> &[Row<T>; N] {
        &self.rows
    }

    /// False if F is not finite, and for some F that are near the end of the range.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.norm < T::INFINITY
    }

    /// A bound on the variances of F Σ Fᵀ + Q. It is not moderate unless F is finite.
    #[inline]
    pub fn ceiling(&self, factor: &Factor<N, T>, q: Option<&Factor<N, T>>) -> T {
        // The 1 keeps E·U in range too, where the variances are tiny.
        let moved = self.norm * self.norm * factor.ceiling.at_least(T::ONE);
        q.map_or(moved, |q| moved + q.ceiling)
    }

    /// Whether the structure of F and Q shows that no pivot of F Σ Fᵀ + Q is only rounding.
    ///
    /// A pivot is safe if noise reaches it, or if its component is constant and stays so. It is also
    /// safe if it was positive, and lies in a diagonal block of F that is sure to be invertible: an
    /// entry that is not zero, or a block that is diagonally dominant (Levy–Desplanques).
    #[inline(always)]
    pub fn keeps_rank(
        &self,
        f: &[[T; N]; N],
        factor: &Factor<N, T>,
        q: Option<&Factor<N, T>>,
    ) -> bool {
        let (mut blocks_are_sound, mut needs_blocks) = (true, false);
        for (j, row) in self.rows.iter().enumerate() {
            let is_kept = !tolerance::underflows(factor.d[j] * f[j][j] * f[j][j]);
            let in_block = row.sinks || row.reaches_left;
            blocks_are_sound &= !in_block || is_kept && row.is_dominant;
            if q.is_some_and(|q| !q.d[j].is_nil()) {
                continue;
            }
            needs_blocks |= in_block;
            let is_constant = |factor: &Factor<N, T>| factor.view().is_constant(j);
            if !(is_kept || !row.acts && is_constant(factor) && q.is_none_or(is_constant)) {
                return false;
            }
        }
        blocks_are_sound || !needs_blocks
    }

    /// Σ ← F Σ Fᵀ + Q, with the rank unsettled and no check for overflow. Spoils the transform's matrix.
    #[inline(never)]
    pub fn apply(&mut self, factor: &mut Factor<N, T>, q: Option<&Factor<N, T>>) {
        (factor.ceiling, factor.precision.coarse) = (self.ceiling(factor, q), false);
        match q {
            Some(q) => {
                factor.precision.credit = CREDIT;
                for j in 0..N {
                    let renewed = q.d[j] > tolerance::renewal::<T>() * factor.d[j];
                    if renewed && !factor.precision.renewed[j] {
                        factor.clear_carries(j);
                    }
                    factor.precision.renewed[j] = renewed;
                }
            }
            None => factor.spend_credit(1),
        }
        self.add_change(factor);
        let (mut taken, mut any_taken) = ([(T::ZERO, T::ZERO); N], false);
        for k in 0..N {
            if !self.stays(factor, k) {
                (taken[k], any_taken) = (self.take_out(factor, k), true);
            }
        }
        if any_taken {
            self.put_back(factor, &taken);
        }
        if let Some(q) = q {
            let ceiling = factor.ceiling;
            factor.add(q);
            factor.ceiling = ceiling;
        }
    }

    /// U ← J·U + E·U, above the diagonal.
    #[inline(always)]
    fn add_change(&self, Factor { u, precision, .. }: &mut Factor<N, T>) {
        for (i, (row, change)) in self.rows.iter().zip(&self.change).enumerate() {
            if !row.acts {
                continue;
            }
            for k in i + 1..N {
                if !row.keeps {
                    (u[k][i], u[i][k]) = (change[k], T::ZERO);
                } else if precision.renewed[k] {
                    u[k][i] += change[k];
                } else {
                    u[k][i] = add_compensated(u[k][i], change[k], &mut u[i][k]);
                }
            }
        }
    }

    /// Leaves column k in its place if it is triangular, with a diagonal entry p = 1 + δ near 1. Then
    /// u ← u/p and d ← d·p², each as a small addition, so that a slow decay is not rounded away.
    #[inline(always)]
    fn stays(&self, factor: &mut Factor<N, T>, k: usize) -> bool {
        let Factor { u, d, precision, .. } = factor;
        let (row, delta) = (&self.rows[k], self.change[k][k]);
        if row.sinks || !row.keeps || tolerance::underflows(d[k] * T::narrowed(0.5)) {
            return false;
        } else if delta.is_nil() {
            return true;
        } else if !(delta.absolute() < T::narrowed(0.25)) {
            return false;
        }
        let shrink = -delta / (T::ONE + delta);
        d[k] = add_compensated(d[k], d[k] * delta * (T::narrowed(2.0) + delta), &mut u[k][k]);
        for i in 0..k {
            u[k][i] = add_compensated(u[k][i], u[k][i] * shrink, &mut u[i][k]);
        }
        if precision.renewed[k] {
            factor.clear_carries(k);
        }
        true
    }

    /// Moves column k of F·U whole into `change`, and empties its place. Returns its pivot and carry.
    #[inline(always)]
    fn take_out(&mut self, Factor { u, d, .. }: &mut Factor<N, T>, k: usize) -> (T, T) {
        for i in 0..k {
            (self.change[i][k], u[k][i], u[i][k]) = (u[k][i], T::ZERO, T::ZERO);
        }
        if self.rows[k].keeps {
            self.change[k][k] += T::ONE;
        }
        (core::mem::replace(&mut d[k], T::ZERO), core::mem::replace(&mut u[k][k], T::ZERO))
    }

    /// Absorbs the columns that were taken out. From the last to the first, each tends to find its old
    /// place empty, and stops there.
    #[inline(always)]
    fn put_back(&self, factor: &mut Factor<N, T>, taken: &[(T, T); N]) {
        for k in (0..N).rev() {
            if !taken[k].0.is_nil() {
                factor.absorb(taken[k].0, &core::array::from_fn(|i| self.change[i][k]), N);
            }
        }
        // Noise too slight to show in a pivot waits in its carry, however F mixes the columns.
        for (k, &(_, carry)) in taken.iter().enumerate() {
            let carry = carry + factor.u[k][k];
            if !factor.precision.renewed[k] && is_carry_of(factor.d[k], carry) {
                factor.u[k][k] = carry;
            }
        }
    }
}
