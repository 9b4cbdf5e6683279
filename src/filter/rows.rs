//! The usual update: one row at a time, from the last to the first.
//!
//! Each row is one call of Bierman's kernel. With R = Uᵣ Dᵣ Uᵣᵀ, row i has noise independent of the later
//! ones once Uᵣ[i, j] times each of those is subtracted from it. On the way the rows yield S as a factor
//! too. Its pivots are their innovation variances, and with the gain Kⱼ of each later row in turn:
//!
//! ```text
//! hᵢ ← hᵢ − Uᵣ[i, j]·hⱼ      Uₛ[i, j] = Uᵣ[i, j] + hᵢᵀKⱼ
//! ```

use heapless::VecView;

use super::innovation::{Component, Outcome};
use crate::distribution::{Gaussian, Mean};
use crate::factor::{Factor, Undo};
use crate::model::Reading;
use crate::number::hints::{counted, rarely, rolled, zeros};
use crate::number::{Entries, Real, Scalar, dot, tolerance};

/// Whether an exact row that is plainly news goes this way too. A build for size leaves it to the general update.
pub const TAKES_EXACT_ROWS: bool = cfg!(all(feature = "singular", optimised_for = "speed"));

/// Why a reading needs the general update, or is refused.
#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    /// Some number is not finite: in the input, or by overflow.
    Range,
    /// A rank must be decided, or a constraint kept.
    Singular,
}

/// A row that has been taken.
pub struct Taken<const N: usize, T> {
    pub index: usize,
    /// The part of its residual that the later rows do not predict, and the variance of that.
    pub news: T,
    pub pivot: T,
    pub gain: [T; N],
}

impl<const N: usize, T: Real> Taken<N, T> {
    #[cfg_attr(optimised_for = "speed", inline(always))]
    #[cfg_attr(not(optimised_for = "speed"), inline(never))]
    pub fn push<'a>(
        list: &'a mut VecView<Self>,
        index: usize,
        news: T,
        gain: &[T; N],
    ) -> Option<&'a mut Self> {
        list.push(Self { index, news, pivot: T::ZERO, gain: *gain }).ok();
        list.last_mut()
    }
}

pub fn push_row<const N: usize, T: Real>(rows: &mut VecView<[T; N]>, row: &[T; N]) {
    rows.push(*row).ok();
}

/// The memory of one update, which the caller lends since only it knows M.
pub struct Work<'a, const N: usize, T> {
    /// The U of S. It starts as zeros.
    pub s: &'a mut [T],
    pub taken: &'a mut VecView<Taken<N, T>>,
    /// Each of those rows with the later ones subtracted, where R is not diagonal. For `exact.rs`, the exact rows.
    pub decorrelated: &'a mut VecView<[T; N]>,
}

/// `components` start as zeros. At an obstacle the state is unchanged.
#[inline(never)]
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<N, T>,
    held: &[usize],
    components: &mut [Component<T>],
    work: &mut Work<N, T>,
) -> Result<Outcome<T>, Obstacle> {
    let (mean, factor, _) = state.parts_mut();
    Undo::around(
        factor,
        #[inline(always)]
        |factor, prior| attempt(mean, factor, prior, reading, held, components, work),
        |outcome| outcome.is_ok_and(|outcome| outcome.accepted),
    )
}

/// Changes the mean only if the reading is taken. Otherwise the factor is spoilt.
#[inline(always)]
fn attempt<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &Undo<N, T>,
    reading: &Reading<N, T>,
    held: &[usize],
    components: &mut [Component<T>],
    work: &mut Work<N, T>,
) -> Result<Outcome<T>, Obstacle> {
    let (s, taken, decorrelated) = (&mut *work.s, &mut *work.taken, &mut *work.decorrelated);
    let m = components.len();
    factor.spend_credit(m);
    let (mut h, mut nis, mut is_sharp) = (*mean.value(), T::ZERO, false);
    for (i, found) in components.iter_mut().enumerate().rev() {
        if !reading.is_present(i) {
            continue;
        }
        let (noise, mut span) = (reading.r.d.at(i), reading.h.copy_row(i, &mut h));
        if noise.is_positive_zero() {
            rarely();
            let is_plain = TAKES_EXACT_ROWS && !reading.r.has_columns() && held.is_empty();
            if !(is_plain && factor.view().is_news(&h, &prior.view())) {
                return Err(Obstacle::Singular);
            }
        }
        found.residual = reading.residual(i, mean, |x| dot(&h, span.clone(), x));

        // The variances of what the later rows predict of this one, and of what is subtracted from it.
        let (mut news, mut explained, mut subtracted) = (found.residual, T::ZERO, T::ZERO);
        for (n, later) in rolled(taken.iter().enumerate()).filter(|_| m > 1) {
            let mut entry = T::ZERO;
            if let Some(row) = decorrelated.get(n) {
                rarely();
                entry = reading.r.above_diagonal(i, later.index);
                (0..N).for_each(|k| h[k] -= entry * row[k]);
                (span, subtracted) = (0..N, subtracted + later.pivot * entry * entry);
            }
            entry += dot(&h, span.clone(), &later.gain);
            s.set(later.index * m + i, entry);
            (news, explained) =
                (news - entry * later.news, explained + later.pivot * entry * entry);
        }
        if m > 1 && reading.r.has_columns() {
            push_row(decorrelated, &h);
        }

        let Some(row) = Taken::push(taken, i, news, &h) else { break };
        let pivot = factor.observe(&mut row.gain, span, noise);
        row.pivot = pivot;
        if pivot > tolerance::inflation::<T>() * noise {
            rarely();
            is_sharp = true;
            if noise < tolerance::resolution::<T>() * pivot {
                factor.drop_residues(prior.columns());
            }
        }
        // Doubled, so that S stays finite in whatever order it is summed.
        let variance = explained + explained + pivot;
        if !(variance <= T::MAX) {
            return Err(Obstacle::Range);
        }
        // A precise row has swamped this one, and cancelling that has cost too many digits.
        if m > 1 && subtracted / tolerance::inflation() > variance {
            return Err(Obstacle::Singular);
        }
        (found.pivot, nis) = (pivot, nis + news / pivot * news);
    }

    if !reading.admits(nis, taken.len()) {
        // So far off that the square overflows: a gate rejects it, as long as it is a number.
        let is_outlier = nis <= T::MAX || reading.is_judged() && reading.check_finite().is_ok();
        let rejected = Outcome { nis: T::INFINITY.at_most(nis), accepted: false };
        return if is_outlier { Ok(rejected) } else { Err(Obstacle::Range) };
    }
    let is_singular = factor.pivots().iter().any(|&d| !tolerance::is_pivot(d));
    if is_singular
        && keep_constraints(mean, factor, prior, reading, work, nis, (is_sharp, held.is_empty()))?
    {
        return Ok(Outcome { nis, accepted: true });
    }
    let (mut shift, taken) = (weighted_gains(work.taken), &*work.taken);
    rolled(held).for_each(|&index| shift.set(index, T::ZERO));
    let new_mean = mean.plus(&shift).ok_or(Obstacle::Range)?;
    if !held.is_empty() {
        give_back(factor, held, taken);
    }
    factor.check_overflow().or(Err(Obstacle::Range))?;
    if is_singular {
        mean.widen_reach();
    }
    mean.assign(&new_mean);
    Ok(Outcome { nis, accepted: true })
}

/// How far the rows move the mean.
#[inline(always)]
fn weighted_gains<const N: usize, T: Real>(taken: &[Taken<N, T>]) -> [T; N] {
    let mut shift = [T::ZERO; N];
    for Taken { news, gain, .. } in rolled(taken) {
        (0..N).for_each(|k| shift[k] += gain[k] * *news);
    }
    shift
}

/// For an update that left zero pivots. One that has newly left the range is an obstacle, unless an exact row took it.
/// Tells whether that has finished the update.
#[cold]
#[cfg_attr(not(feature = "singular"), expect(unused_variables))]
fn keep_constraints<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &Undo<N, T>,
    reading: &Reading<N, T>,
    work: &mut Work<N, T>,
    nis: T,
    (is_sharp, holds_none): (bool, bool),
) -> Result<bool, Obstacle> {
    let prior = &prior.view();
    let is_lost =
        |&j: &usize| !tolerance::is_pivot(factor.pivots()[j]) && !prior.d.at(j).is_positive_zero();
    let lost = counted(0, N).filter(is_lost).count();
    #[cfg(feature = "singular")]
    if TAKES_EXACT_ROWS && lost > 0 {
        let done = super::exact::finish_rows((mean, factor), prior, reading, work, nis, lost);
        return done.and(Ok(true)).or(Err(Obstacle::Singular));
    }
    if lost > 0 {
        return Err(Obstacle::Singular);
    }
    // The row of a constant component stays zero by itself.
    let holds =
        !prior.has_constraints() || holds_none && factor.reimpose(&[], prior, is_sharp).is_ok();
    if holds { Ok(false) } else { Err(Obstacle::Singular) }
}

/// Schmidt's update is the optimal one, after which the held states get back what their block of the
/// covariance has lost: Σⱼ sⱼ kⱼkⱼᵀ over the rows, with the gains k cut down to those states. No variance
/// ends above that of the prior, so the ceiling holds.
fn give_back<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    held: &[usize],
    taken: &[Taken<N, T>],
) {
    let mut column = zeros();
    for Taken { pivot, gain, .. } in taken {
        let mut last = 0;
        for &index in rolled(held) {
            column.set(index, gain.at(index));
            last = last.max(index);
        }
        factor.absorb(*pivot, &column, last, column.at(last));
    }
}
