//! The usual update: for noise of full rank, one row at a time, from the last to the first.
//!
//! Each row is one call of Bierman's kernel. With R = Uᵣ Dᵣ Uᵣᵀ, subtracting Uᵣ[i, j] times row j from
//! each earlier row i leaves their noise independent of its own. On the way the rows yield S as a factor
//! too. Its pivots are their innovation variances, and with the gain K of row j:
//!
//! ```text
//! hᵢ ← hᵢ − Uᵣ[i, j]·hⱼ      Uₛ[i, j] = Uᵣ[i, j] + hᵢᵀK
//! ```

use super::innovation::Outcome;
use crate::distribution::{Gaussian, Mean};
use crate::factor::Factor;
use crate::model::{Reading, Row};
use crate::number::loops::{counted, keep_rolled, rarely, rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

/// Why a reading is refused, or needs the general update.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// This component of the reading is not finite.
    Corrupt { component: usize },
    /// Something overflowed.
    Range,
    /// A rank must be decided, or a constraint kept.
    Singular,
}

/// `rows` and `s`, which becomes the U of S, start as zeros. At an obstacle the state is unchanged.
#[inline(never)]
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<T>,
    held: &[usize],
    rows: &mut [Row<N, T>],
    s: &mut [T],
) -> Result<Outcome<T>, Obstacle> {
    let (mean, factor, _) = state.parts_mut();
    reading.load(mean, rows).map_err(|component| Obstacle::Corrupt { component })?;
    let prior = factor.copied();
    let outcome = attempt(mean, factor, &prior, reading, held, rows, s);
    if !outcome.is_ok_and(|outcome| outcome.accepted) {
        *factor = prior;
    }
    outcome
}

/// Changes the mean only if the reading is taken. Otherwise the factor is spoilt.
#[inline(always)]
fn attempt<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &Factor<N, T>,
    reading: &Reading<T>,
    held: &[usize],
    rows: &mut [Row<N, T>],
    s: &mut [T],
) -> Result<Outcome<T>, Obstacle> {
    let m = rows.len();
    factor.spend_credit(m);
    let (mut shift, mut gain) = ([T::ZERO; N], *mean.value());
    let (mut nis, mut freedom, mut is_sharp) = (T::ZERO, 0, false);
    let mut left = &mut *rows;
    while let Some((row, earlier)) = left.split_last_mut() {
        let (j, noise) = (earlier.len(), reading.r.d.at(earlier.len()));
        if noise.is_positive_zero() {
            return Err(Obstacle::Singular);
        }
        if reading.is_present(j) {
            row.pivot = factor.observe(&row.h, noise, &mut gain);
            if row.pivot > tolerance::inflation::<T>() * noise {
                rarely();
                is_sharp = true;
                if noise < tolerance::resolution::<T>() * row.pivot {
                    factor.drop_residues(prior);
                }
            }
            // Doubled, so that S stays finite in whatever order it is summed.
            let variance = row.explained + row.explained + row.pivot;
            if !(variance < T::INFINITY) {
                return Err(Obstacle::Range);
            }
            // A precise row has swamped this one, and cancelling that has cost too many digits.
            if j + 1 < m && row.subtracted / tolerance::inflation() > variance {
                return Err(Obstacle::Singular);
            }
            let news = row.residual - row.predicted;
            for (i, other) in rolled(earlier.iter_mut().enumerate()) {
                let entry = eliminate(other, row, reading.r.at(i, j), &gain);
                s.set(j * m + i, entry);
                other.predicted += entry * news;
                other.explained += row.pivot * entry * entry;
            }
            (0..N).for_each(|i| shift[i] += gain[i] * news);
            (nis, freedom) = (nis + news / row.pivot * news, freedom + 1);
            if !held.is_empty() {
                row.h = gain;
            }
        }
        left = earlier;
    }

    if !reading.admits(nis, freedom) {
        // So far off that the square overflows: a gate rejects it like any other outlier.
        let rejected = Outcome { nis: T::INFINITY.at_most(nis), accepted: false };
        return if reading.is_judged() { Ok(rejected) } else { Err(Obstacle::Range) };
    }
    rolled(held).for_each(|&index| shift.set(index, T::ZERO));
    let new_mean = mean.plus(&shift);
    if !new_mean.is_finite() {
        return Err(Obstacle::Range);
    }
    let is_singular = factor.pivots().iter().any(|&d| tolerance::underflows(d));
    if is_singular {
        keep_constraints(factor, prior, is_sharp, held.is_empty())?;
    }
    if !held.is_empty() {
        give_back(factor, held, rows);
    }
    factor.check_overflow().or(Err(Obstacle::Range))?;
    if is_singular {
        mean.set_reach(Some(mean.magnitude()));
    }
    mean.assign(&new_mean);
    Ok(Outcome { nis, accepted: true })
}

/// Takes `row`, whose noise has the coefficient `u` in that of `other`, out of that. Returns the
/// coefficient of its innovation in that of `other`.
#[inline(always)]
fn eliminate<const N: usize, T: Real>(
    other: &mut Row<N, T>,
    row: &Row<N, T>,
    u: T,
    gain: &[T; N],
) -> T {
    if !u.is_positive_zero() {
        rarely();
        for k in rolled(row.first..row.end.min(N)) {
            other.h[k] -= u * row.h[k];
        }
        (other.first, other.end) = (other.first.min(row.first), other.end.max(row.end));
        other.subtracted += row.pivot * u * u;
    }
    let mut entry = u;
    for k in other.first..other.end.min(N) {
        keep_rolled();
        entry += other.h[k] * gain[k];
    }
    entry
}

/// Finishes an update that left zero pivots.
#[cold]
#[inline(never)]
fn keep_constraints<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    prior: &Factor<N, T>,
    is_sharp: bool,
    holds_none: bool,
) -> Result<(), Obstacle> {
    let (new, old) = (factor.pivots(), prior.pivots());
    if counted(0, N).any(|j| tolerance::underflows(new[j]) && !old[j].is_positive_zero()) {
        return Err(Obstacle::Singular);
    }
    // The row of a constant component stays zero by itself.
    if !prior.view().has_constraints() || holds_none && factor.reimpose(prior, is_sharp).is_ok() {
        Ok(())
    } else {
        Err(Obstacle::Singular)
    }
}

/// Schmidt's update is the optimal one, after which the held states get back what their block of the
/// covariance has lost: Σⱼ sⱼ kⱼkⱼᵀ over the rows, with the gains k cut down to those states. No variance
/// ends above that of the prior, so the ceiling holds.
#[inline(never)]
fn give_back<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    held: &[usize],
    rows: &[Row<N, T>],
) {
    let mut column = [T::ZERO; N];
    for Row { h: gain, pivot, .. } in rows {
        let mut last = 0;
        for &index in rolled(held) {
            column.set(index, gain.at(index));
            last = last.max(index);
        }
        factor.absorb(*pivot, &column, last, column.at(last));
    }
}
