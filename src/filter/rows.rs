//! The usual update: for noise of full rank, one row at a time.
//!
//! With R = Uᵣ Dᵣ Uᵣᵀ, the rows of Uᵣ⁻¹H have independent noise, and each is one call of Bierman's
//! kernel. Taken from the last to the first, they yield S as a factor too: its pivots are their innovation
//! variances, and entry (i, j) of its U is row i times the gain of row j.

use super::innovation::{Outcome, Work};
use crate::distribution::{Gaussian, Mean};
use crate::factor::{Factor, FactorMut, FactorRef, add_scaled};
use crate::model::Reading;
use crate::number::{Entries, Real, Scalar, copy, tolerance};

/// Why a reading needs the general update, or is refused.
#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    /// Some number is not finite: in the input, or by overflow.
    Range,
    /// A rank must be decided, or a constraint kept.
    Singular,
}

/// At an obstacle it changes nothing.
#[inline(never)]
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<T>,
    work: &mut Work<N, T>,
) -> Result<Outcome<T>, Obstacle> {
    if !reading.r.is_full_rank() {
        return Err(Obstacle::Singular);
    }
    let (mean, factor, _) = state.parts_mut();
    let prior = *factor;
    let outcome = attempt(mean, factor, &prior, reading, work);
    if !outcome.is_ok_and(|outcome| outcome.accepted && !work.is_trial) {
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
    work: &mut Work<N, T>,
) -> Result<Outcome<T>, Obstacle> {
    let (r, width) = (&reading.r, reading.load(mean, work.rows, work.residual));
    let Work { rows, residual, coordinates: y, s, .. } = work;
    copy(y, residual);
    let is_correlated = !r.is_diagonal();
    if is_correlated {
        decorrelate(r, rows.as_flattened_mut(), N, y);
    }

    factor.spend_credit(rows.len());
    let (mut shift, mut nis, mut freedom) = ([T::ZERO; N], T::ZERO, 0);
    // The largest share of a row's variance that its noise leaves, and a bound on S.
    let (mut sharpest, mut pivots, mut entries) = (T::ONE, T::ZERO, T::narrowed(2.0));
    let mut left = &mut **rows;
    while let Some((row, earlier)) = left.split_last_mut() {
        let j = earlier.len();
        if reading.is_present(j) {
            let (noise, own) = (r.d.at(j), y.at(j));
            let variance = factor.observe(row, noise);
            if noise < tolerance::resolution::<T>() * variance {
                drop_residues(factor, prior);
            }
            if mean.reach().is_some() {
                sharpest = sharpest.at_most(noise / variance);
            }
            for ((h, s), y) in earlier.iter().zip(s.above_mut(j)).zip(&mut **y) {
                *s = h
                    .iter()
                    .zip(&*row)
                    .take(width)
                    .fold(T::ZERO, |sum, (&h, &gain)| sum + h * gain);
                (*y, entries) = (*y - *s * own, entries + s.absolute());
            }
            (0..N).for_each(|i| shift[i] += row[i] * own);
            s.d.set(j, variance);
            (nis, pivots, freedom) = (nis + own / variance * own, pivots + variance, freedom + 1);
        }
        left = earlier;
    }
    if is_correlated && !recorrelate(s, r, y) {
        return Err(if pivots < T::INFINITY { Obstacle::Singular } else { Obstacle::Range });
    }
    if (is_correlated || !(pivots * entries * entries < T::INFINITY)) && s.check_overflow().is_err()
    {
        return Err(Obstacle::Range);
    }

    if !reading.admits(nis, freedom) {
        // So far off that the square overflows: a gate rejects it, as long as it is a number.
        let is_judged = reading.limits.is_some() || work.is_trial;
        return match nis < T::INFINITY || is_judged && reading.check_finite().is_ok() {
            true => Ok(Outcome { nis: T::INFINITY.at_most(nis), accepted: false }),
            false => Err(Obstacle::Range),
        };
    }
    for &index in reading.held {
        shift.set(index, T::ZERO);
    }
    let new_mean = mean.plus(&shift);
    if !new_mean.is_finite() || factor.check_overflow().is_err() {
        return Err(Obstacle::Range);
    }
    let is_singular = factor.pivots().iter().any(|&d| tolerance::underflows(d));
    if is_singular {
        keep_constraints(factor, prior, sharpest, reading.held.is_empty())?;
    }
    if !reading.held.is_empty() {
        give_back(factor, reading.held, rows, s.d)?;
    }
    if !work.is_trial {
        if is_singular {
            mean.set_reach(Some(mean.magnitude()));
        }
        mean.assign(&new_mean);
    }
    Ok(Outcome { nis, accepted: true })
}

/// H ← Uᵣ⁻¹H and y ← Uᵣ⁻¹y, for `rows` of `n` entries.
#[inline(never)]
fn decorrelate<T: Real>(r: &FactorRef<T>, rows: &mut [T], n: usize, y: &mut [T]) {
    for j in (0..r.len()).rev() {
        let (earlier, row) = rows.split_at_mut_checked(j * n).unwrap_or_default();
        for (i, &u) in r.above(j).iter().enumerate() {
            add_scaled(earlier.after_mut(i * n), -u, row.get(..n).unwrap_or_default());
        }
    }
    r.solve(y);
}

/// Brings S back into the sensor's own components: its U becomes Uᵣ·U. False where decorrelating cost too
/// many digits, because a precise row swamped one that it was subtracted from.
#[inline(never)]
fn recorrelate<T: Real>(s: &mut FactorMut<T>, r: &FactorRef<T>, inflated: &mut [T]) -> bool {
    s.as_ref().variances(inflated);
    for j in 0..s.len() {
        let column = s.above_mut(j);
        for k in 1..j + 1 {
            let entry = if k < j { column.at(k) } else { T::ONE };
            add_scaled(column, entry, r.above(k));
        }
    }
    let is_kept =
        |(i, &inflated): (usize, &T)| inflated / tolerance::inflation() <= s.as_ref().variance(i);
    inflated.iter().enumerate().all(is_kept)
}

#[cold]
#[inline(never)]
fn drop_residues<const N: usize, T: Real>(factor: &mut Factor<N, T>, prior: &Factor<N, T>) {
    // An overflow shows again in the check of the whole update.
    _ = factor.edit(|factor| {
        factor.drop_residues(&prior.view());
        Ok(())
    });
}

/// Finishes an update that left zero pivots. `sharpest` is the least share of a row's variance that was
/// its noise.
#[cold]
#[inline(never)]
fn keep_constraints<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    prior: &Factor<N, T>,
    sharpest: T,
    holds_none: bool,
) -> Result<(), Obstacle> {
    let pivots = factor.pivots().iter().zip(prior.pivots());
    if pivots.clone().any(|(&d, prior)| tolerance::underflows(d) && !prior.is_nil()) {
        return Err(Obstacle::Singular);
    }
    // The row of a constant component stays zero by itself.
    if !prior.view().has_constraints() {
        return Ok(());
    }
    if holds_none && factor.reimpose(prior, sharpest).is_ok() {
        Ok(())
    } else {
        Err(Obstacle::Singular)
    }
}

/// Schmidt's update is the optimal one, after which the held states get back what their block of the
/// covariance has lost: Σⱼ sⱼ kⱼkⱼᵀ over the rows, with the gains k cut down to those states.
#[inline(never)]
fn give_back<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    held: &[usize],
    gains: &[[T; N]],
    variances: &[T],
) -> Result<(), Obstacle> {
    for (gain, &variance) in gains.iter().zip(variances) {
        let mut column = [T::ZERO; N];
        held.iter().for_each(|&index| column.set(index, gain.at(index)));
        factor.add_column(variance, &column);
    }
    factor.check_overflow().or(Err(Obstacle::Range))
}
