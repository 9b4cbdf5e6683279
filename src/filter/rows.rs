//! The update, one row of H at a time, from the last row to the first.
//!
//! Each row is one call of Bierman's scalar update, [`Factor::observe`], which needs [independent](super::correlated)
//! noise. On the way the rows yield the innovation covariance as a factor too, S = Uₛ Dₛ Uₛᵀ. With the residual yᵢ of
//! row i, and the gain Kⱼ and the innovation νⱼ of each later row:
//!
//! ```text
//! Uₛ[i, j] = hᵢᵀKⱼ      νᵢ = yᵢ − Σⱼ Uₛ[i, j]·νⱼ      NIS = Σᵢ νᵢ²/Dₛ[i]
//! ```
//!
//! Dₛ[i] is the variance of νᵢ. The mean moves by Σ Kᵢνᵢ once all rows are in, and only if the gate agrees.

use super::correlated::{correlate, decorrelate};
use super::hold::Held;
use super::row::Row;
use crate::distribution::{Gaussian, Mean};
use crate::factor::{Factor, Undo};
use crate::model::AnyReading;
use crate::number::hints::{counted, keep_rolled, rarely};
use crate::number::loops::{each, is_inlined};
use crate::number::{Entries, Real, Scalar, dot, span_of, tolerance};

/// Why a reading cannot be taken row by row.
#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    /// Some number is not finite: in the input, or by overflow.
    Range,
    /// A rank must be decided, or a constraint kept.
    Singular,
}

#[cfg(not(feature = "singular"))]
impl Obstacle {
    /// The error, in a build that has no other way to take the reading.
    #[cold]
    #[inline(never)]
    pub fn explained<T: Real>(self, reading: &dyn AnyReading<T>) -> crate::Error {
        let own =
            if self == Self::Range { crate::Error::Overflow } else { crate::Error::NeedsSingular };
        reading.view().check_finite().err().unwrap_or(own)
    }
}

/// What an update needs to know of a reading, beside its rows.
#[derive(Clone, Copy)]
pub struct Terms<'a, const N: usize, T> {
    pub reading: &'a dyn AnyReading<T>,
    pub is_correlated: bool,
    /// The largest NIS that is accepted. It is finite.
    pub limit: T,
    pub held: Option<&'a dyn Held<N, T>>,
}

/// Takes the `rows`, writes Uₛ by columns into `s`, which starts as zeros, and returns the NIS. If that is above the
/// limit, or at an obstacle, the state is unchanged.
#[inline(always)]
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    rows: &mut [Row<N, T>],
    s: &mut [T],
    terms: Terms<N, T>,
) -> Result<T, Obstacle> {
    if const { is_inlined(N) } {
        all_or_nothing(state, rows, s, &terms)
    } else {
        shared(state, rows, s, &terms)
    }
}

/// A larger state has one copy of the code, however many sizes its readings have.
#[inline(never)]
fn shared<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    rows: &mut [Row<N, T>],
    s: &mut [T],
    terms: &Terms<N, T>,
) -> Result<T, Obstacle> {
    all_or_nothing(state, rows, s, terms)
}

#[inline(always)]
fn all_or_nothing<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    rows: &mut [Row<N, T>],
    s: &mut [T],
    terms: &Terms<N, T>,
) -> Result<T, Obstacle> {
    let (mean, factor, _) = state.parts_mut();
    Undo::around(
        factor,
        rows.len(),
        #[inline(always)]
        |factor, prior| attempt(mean, factor, prior, rows, s, terms),
        |nis| nis.is_ok_and(|nis| nis <= terms.limit),
    )
}

/// Changes the mean only if the reading is accepted. Otherwise the caller must put the factor back.
#[inline(always)]
fn attempt<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &Undo<N, T>,
    rows: &mut [Row<N, T>],
    s: &mut [T],
    &Terms { reading, is_correlated, limit, held }: &Terms<N, T>,
) -> Result<T, Obstacle> {
    if is_correlated {
        rarely();
        decorrelate(rows, &reading.view().r);
    }
    let (m, mut nis, mut is_sharp) = (rows.len(), -T::ZERO, false);
    let mut i = m;
    while let Some(([.., row], later_rows)) = rows.split_at_mut_checked(i) {
        i -= 1;
        let (span, noise) = (span_of(&row.gain), row.variance);
        if noise.is_positive_zero() {
            rarely();
            let is_plain = cfg!(feature = "singular") && !is_correlated && held.is_none();
            if !(is_plain && factor.is_informed_by(&row.gain, prior)) {
                return Err(Obstacle::Singular);
            }
        }
        // This becomes the variance of what the later rows predict of this one.
        let mut explained = -T::ZERO;
        for (n, later) in later_rows.iter().enumerate() {
            keep_rolled();
            let entry = dot(&row.gain, span.clone(), &later.gain);
            s.set((i + 1 + n) * m + i, entry);
            row.innovation -= entry * later.innovation;
            explained += later.variance * entry * entry;
        }
        let variance = factor.observe(&mut row.gain, span, noise);
        (row.variance, nis) = (variance, nis + row.innovation / variance * row.innovation);
        if variance > tolerance::inflation::<T>() * noise {
            rarely();
            is_sharp = true;
            if noise < tolerance::resolution::<T>() * variance {
                factor.drop_residues(prior.columns());
            }
        }
        // This is above Sᵢᵢ by a margin, so that S stays finite in whatever order it is summed.
        if !(explained + explained + variance <= T::MAX) {
            return Err(Obstacle::Range);
        }
        if m > 1 {
            keep_rolled();
        }
    }
    if is_correlated && !correlate(s, rows, &reading.view().r) {
        return Err(Obstacle::Singular);
    }
    if !(nis <= limit) {
        rarely();
        return if nis <= T::MAX { Ok(nis) } else { overflown(reading) };
    }

    let is_singular = !factor.has_valid_pivots();
    if is_singular {
        let context = (reading, held.is_none(), is_sharp);
        if keep_constraints(mean, factor, prior, (rows, s, nis), context)? {
            return Ok(nis);
        }
    }
    if let Some(held) = held {
        rarely();
        held.after_rows(factor, rows);
    }
    let mut shift = [-T::ZERO; N];
    for Row { innovation, gain, .. } in &*rows {
        if m > 2 {
            keep_rolled();
        }
        each!(N, for k in 0..N => shift[k] += gain[k] * *innovation);
    }
    let new_mean = mean.plus(&shift).ok_or(Obstacle::Range)?;
    factor.check_overflow().or(Err(Obstacle::Range))?;
    if is_singular {
        mean.widen_reach();
    }
    mean.assign(&new_mean);
    Ok(nis)
}

/// A reading may be so far off that its NIS overflows. A gate rejects it, as long as it is a number.
#[cold]
#[inline(never)]
fn overflown<T: Real>(reading: &dyn AnyReading<T>) -> Result<T, Obstacle> {
    let reading = reading.view();
    let is_outlier = reading.is_judged() && reading.check_finite().is_ok();
    if is_outlier { Ok(T::INFINITY) } else { Err(Obstacle::Range) }
}

/// For an update that has left zero pivots. It is an obstacle if one has newly left the range, unless an exact row
/// took it. Tells whether the update is finished.
#[cold]
#[inline(never)]
#[cfg_attr(not(feature = "singular"), expect(unused_variables))]
fn keep_constraints<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: &Undo<N, T>,
    (rows, s, nis): (&mut [Row<N, T>], &[T], T),
    (reading, holds_none, is_sharp): (&dyn AnyReading<T>, bool, bool),
) -> Result<bool, Obstacle> {
    let prior = &prior.view();
    let is_lost =
        |&j: &usize| !tolerance::is_pivot(factor.pivots()[j]) && !prior.d.at(j).is_positive_zero();
    let lost = counted(0, N).filter(is_lost).count();
    if lost > 0 {
        // With r = 0, Bierman's update zeroes the first pivot that the row sees, and no other may be lost.
        #[cfg(feature = "singular")]
        {
            use super::exact::{ExactRows, finish};
            let reading = &reading.view();
            // Each exact row has taken a pivot, so there are N at most.
            let mut finish = |scratch: &mut [T]| {
                let (exact, _) = ExactRows::of(reading, N, scratch);
                finish(mean, factor, prior, (reading, &exact), (rows, s, nis))
            };
            if lost + reading.r.rank() == reading.len()
                && crate::factor::lend(N * N + N + 64, &mut finish).is_ok()
            {
                return Ok(true);
            }
        }
        return Err(Obstacle::Singular);
    }
    // The row of a constant component stays zero by itself.
    let holds =
        !prior.has_constraints() || holds_none && factor.reimpose(&[], prior, is_sharp).is_ok();
    if holds { Ok(false) } else { Err(Obstacle::Singular) }
}
