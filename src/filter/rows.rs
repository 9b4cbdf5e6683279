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

use heapless::{Vec, VecView};

use super::correlated::{correlate, decorrelate};
use super::hold::Holding;
use super::row::{Row, each_row};
use crate::distribution::{Gaussian, Mean};
use crate::error::Error;
use crate::factor::singular::room_to_settle;
use crate::factor::{Factor, Lender, Prior, lender};
use crate::model::{AnyReading, Reading, ReadingRef};
use crate::number::hints::{counted, rarely, rolled};
use crate::number::loops::{each, is_inlined};
use crate::number::{Entries, Real, Scalar, dot, tolerance};

/// Why a reading cannot be taken row by row.
#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    /// Some number is not finite: in the input, or by overflow.
    Range,
    /// A rank must be decided, or a constraint kept.
    Singular,
}

/// What an update needs to know of a reading, beside its rows.
#[derive(Clone, Copy)]
struct Options<'a, const N: usize, T> {
    reading: &'a dyn AnyReading<T>,
    /// The U of R by columns, unless that is the identity.
    correlation: Option<&'a [T]>,
    /// The largest NIS that is accepted. It is finite.
    limit: T,
    held: Holding<'a, N, T>,
    /// The scratch of an update by the joint.
    #[cfg_attr(not(feature = "singular"), expect(dead_code))]
    lend: Lender<T>,
}

impl<'a, const N: usize, T: Real> Options<'a, N, T> {
    #[inline(always)]
    fn new(
        view: &ReadingRef<'a, T>,
        reading: &'a dyn AnyReading<T>,
        held: Holding<'a, N, T>,
        lend: Lender<T>,
    ) -> Self {
        let freedom = || rolled(view.present).filter(|&&is_present| is_present).count();
        Self { reading, correlation: view.r.correlation(), limit: view.limit(freedom), held, lend }
    }
}

/// The NIS of a reading, and whether the gate has let it pass.
pub type Verdict<T> = (T, bool);

/// Takes a reading into the `rows`, which start empty, and writes Uₛ into `s`, which starts as zeros. If the reading does
/// not pass the gate, or on an error, the state is unchanged.
///
/// A tiny state is updated in a local copy, which can live in registers, and is checked once at the end.
#[inline(always)]
pub fn update<const M: usize, const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<M, N, T>,
    held: Holding<N, T>,
    (rows, s): (&mut Vec<Row<N, T>, M>, &mut [[T; M]; M]),
) -> Result<Verdict<T>, Error> {
    let (view, lend) = (&reading.view(), const { lender(room_for_joint(N, M)) });
    if const { !is_inlined(N) } {
        return update_in_place(state, view, held, (rows, s.as_flattened_mut()), lend);
    }
    let rows =
        Row::load(rows, view, state.parts().0).first_chunk_mut::<M>().ok_or(Error::Overflow)?;
    let options = Options::new(view, reading, held, lend);
    let (mean, prior, _) = state.parts_mut();
    let mut factor = prior.duplicate();
    let found = condition(&mut factor, prior.as_prior(), rows, s.as_flattened_mut(), &options);
    if is_usual(&factor, &options, found) && move_mean(mean, rows, false) {
        prior.assign(&factor);
        return Ok((found.nis, true));
    }
    // Only copies leave this function, or the originals would have to be in memory all along.
    let (mut own_rows, mut own_s) = (*rows, *s);
    let work = (&mut own_rows[..], own_s.as_flattened_mut());
    let verdict = conclude_copy(state, &mut factor.duplicate(), work, &{ options }, found);
    (*rows, *s) = (own_rows, own_s);
    verdict
}

/// The scratch of an update by the joint, for `n` states and `m` readings.
const fn room_for_joint(n: usize, m: usize) -> usize {
    (n + m) * (n + m + 1) + 2 * m * n + 9 * m + 2 * n * (n + 1) + room_to_settle(n + m, n)
}

/// Any other state has one copy of the code, however many sizes its readings have.
#[inline(never)]
fn update_in_place<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &ReadingRef<T>,
    held: Holding<N, T>,
    (rows, s): (&mut VecView<Row<N, T>>, &mut [T]),
    lend: Lender<T>,
) -> Result<Verdict<T>, Error> {
    let (mean, factor, _) = state.parts_mut();
    let (rows, options) =
        (Row::load(rows, reading, mean), &Options::new(reading, reading, held, lend));
    let result = factor.all_or_nothing(
        rows.len(),
        #[inline(always)]
        |factor, prior| {
            let found = condition(factor, prior, rows, s, options);
            let result = conclude(mean, factor, prior, (rows, s), options, found);
            (result, matches!(result, Ok((_, true))))
        },
    );
    result.or_else(|obstacle| overcome(obstacle, state, (rows, s), options))
}

#[cold]
#[inline(never)]
fn conclude_copy<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    factor: &mut Factor<N, T>,
    (rows, s): (&mut [Row<N, T>], &mut [T]),
    options: &Options<N, T>,
    found: Found<T>,
) -> Result<Verdict<T>, Error> {
    let (mean, prior, _) = state.parts_mut();
    let result = conclude(mean, factor, prior.as_prior(), (rows, s), options, found);
    if let Ok((_, true)) = result {
        *prior = *factor;
    }
    result.or_else(|obstacle| overcome(obstacle, state, (rows, s), options))
}

/// Takes the reading by way of its joint with the state, or says why a build without `singular` cannot.
#[inline(always)]
#[allow(unused_variables)]
fn overcome<const N: usize, T: Real>(
    obstacle: Obstacle,
    state: &mut Gaussian<N, T>,
    work: (&mut [Row<N, T>], &mut [T]),
    options: &Options<N, T>,
) -> Result<Verdict<T>, Error> {
    rarely();
    let reading = &options.reading.view();
    reading.check_finite()?;
    #[cfg(feature = "singular")]
    return super::joint::update(state, reading, options.held, work, options.lend);
    #[cfg(not(feature = "singular"))]
    Err(if obstacle == Obstacle::Range { Error::Overflow } else { Error::NeedsSingular })
}

/// What the rows have found together.
#[derive(Clone, Copy)]
struct Found<T> {
    nis: T,
    /// Zero if S is finite, and otherwise NaN.
    overflow: T,
}

/// Conditions the `factor` on each row in turn, and leaves the row's gain and innovation in it.
#[inline(always)]
fn condition<const N: usize, T: Real>(
    factor: &mut Factor<N, T>,
    prior: Prior<N, T>,
    rows: &mut [Row<N, T>],
    s: &mut [T],
    options: &Options<N, T>,
) -> Found<T> {
    if let Some(r) = options.correlation {
        rarely();
        decorrelate(rows, r);
    }
    let (m, mut found) = (rows.len(), Found { nis: -T::ZERO, overflow: -T::ZERO });
    each_row::<N>(
        m,
        #[inline(always)]
        |i| {
            let Some(([.., row], later_rows)) = rows.split_at_mut_checked(i + 1) else { return };
            let mut explained = -T::ZERO;
            each_row::<N>(
                later_rows.len(),
                #[inline(always)]
                |n| {
                    let Some(later) = later_rows.get(n) else { return };
                    let entry = dot(&row.gain, row.span(), &later.gain);
                    s.set((i + 1 + n) * m + i, entry);
                    row.innovation -= entry * later.innovation;
                    explained += later.variance * entry * entry;
                },
            );
            let (span, noise) = (row.span(), row.variance);
            let observed = factor.observe(&mut row.gain, span, noise, prior);
            row.variance = observed.variance;
            row.first_term = observed.first_term;
            found.nis += row.innovation / row.variance * row.innovation;
            // This is above Sᵢᵢ by a margin, so that S stays finite in whatever order it is summed.
            found.overflow += (explained + explained + row.variance) * T::ZERO;
        },
    );
    found
}

/// Whether [`conclude`] would have nothing to do but move the mean.
#[inline(always)]
fn is_usual<const N: usize, T: Real>(
    factor: &Factor<N, T>,
    options: &Options<N, T>,
    found: Found<T>,
) -> bool {
    found.nis + found.overflow <= options.limit
        && options.correlation.is_none()
        && options.held.is_none()
        && factor.has_valid_pivots()
        && factor.is_far_from_overflow()
}

/// μ ← μ + Σ Kᵢνᵢ. False, with nothing changed, if that overflows.
#[inline(always)]
fn move_mean<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    rows: &[Row<N, T>],
    is_singular: bool,
) -> bool {
    let mut shift = [-T::ZERO; N];
    each_row::<N>(
        rows.len(),
        #[inline(always)]
        |i| {
            if let Some(row) = rows.get(i) {
                each!(N, for k in 0..N => shift[k] += row.gain[k] * row.innovation)
            }
        },
    );
    let Some(moved) = mean.plus(&shift) else { return false };
    if is_singular {
        mean.widen_reach();
    }
    mean.assign(&moved);
    true
}

/// Judges the reading, and finishes the update. It changes the mean only if the reading is accepted.
#[inline(always)]
fn conclude<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: Prior<N, T>,
    (rows, s): (&mut [Row<N, T>], &mut [T]),
    &Options { reading, correlation, limit, held, .. }: &Options<N, T>,
    Found { nis, overflow }: Found<T>,
) -> Result<Verdict<T>, Obstacle> {
    let is_singular = !factor.has_valid_pivots();
    if is_singular {
        check_exact_rows(prior, reading, rows, correlation.is_none() && held.is_none())?;
    }
    if !overflow.is_nil() {
        return Err(Obstacle::Range);
    } else if correlation.is_some_and(|r| !correlate(s, rows, r)) {
        return Err(Obstacle::Singular);
    } else if !(nis <= limit) {
        rarely();
        return if nis <= T::MAX { Ok((nis, false)) } else { overflown(reading) };
    } else if is_singular
        && keep_constraints(mean, factor, prior, (rows, s, nis), reading, held.is_none())?
    {
        return Ok((nis, true));
    }
    if let Some(held) = held {
        rarely();
        held.after_rows(factor, rows);
    }
    factor.check_overflow().or(Err(Obstacle::Range))?;
    if move_mean(mean, rows, is_singular) { Ok((nis, true)) } else { Err(Obstacle::Range) }
}

/// A reading may be so far off that its NIS overflows. A gate rejects it, as long as it is a number.
#[cold]
#[inline(never)]
fn overflown<T: Real>(reading: &dyn AnyReading<T>) -> Result<Verdict<T>, Obstacle> {
    let reading = reading.view();
    let is_outlier = reading.is_judged() && reading.check_finite().is_ok();
    if is_outlier { Ok((T::INFINITY, false)) } else { Err(Obstacle::Range) }
}

/// Fails unless each exact row has plainly told something new, and they `are_allowed`.
///
/// With r = 0, Bierman's update zeroes the first pivot that the row sees. That is right only if the pivot's share of the
/// row's variance is far above rounding.
#[cold]
#[inline(never)]
fn check_exact_rows<const N: usize, T: Real>(
    prior: Prior<N, T>,
    reading: &dyn AnyReading<T>,
    rows: &[Row<N, T>],
    are_allowed: bool,
) -> Result<(), Obstacle> {
    let (prior, reading) = (prior.view(), reading.view());
    let is_plain = |j: usize, row: &Row<N, T>| {
        let mut spread = T::ZERO;
        for k in counted(0, N) {
            let entry = reading.h.at(j, k);
            if !entry.is_nil() {
                spread += prior.variance(k) * entry * entry;
            }
        }
        tolerance::is_pivot(row.first_term - tolerance::cancelled::<T>() * spread)
    };
    let may_be_exact = cfg!(feature = "singular") && are_allowed && prior.is_full_rank();
    let are_plain = rolled(rows.iter().enumerate())
        .all(|(j, row)| !reading.is_exact(j) || may_be_exact && is_plain(j, row));
    if are_plain { Ok(()) } else { Err(Obstacle::Singular) }
}

/// For an update that has left zero pivots. It is an obstacle if one has newly left the range, unless an exact row
/// took it. Tells whether the update is finished.
#[cold]
#[inline(never)]
#[cfg_attr(not(feature = "singular"), expect(unused_variables))]
fn keep_constraints<const N: usize, T: Real>(
    mean: &mut Mean<N, T>,
    factor: &mut Factor<N, T>,
    prior: Prior<N, T>,
    (rows, s, nis): (&mut [Row<N, T>], &[T], T),
    reading: &dyn AnyReading<T>,
    holds_none: bool,
) -> Result<bool, Obstacle> {
    let (prior, reading) = (&prior.view(), &reading.view());
    let is_lost = |&j: &usize| {
        !tolerance::is_pivot(factor.pivots().at(j)) && !prior.d.at(j).is_positive_zero()
    };
    let lost = counted(0, N).filter(is_lost).count();
    if lost > 0 {
        #[cfg(feature = "singular")]
        {
            use super::exact::{ExactRows, finish};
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
    // The constraints hold to the rounding of the prior. That is enough unless some row has shrunk a standard deviation
    // by much.
    let is_sharp = rolled(rows.iter().zip(reading.r.d))
        .any(|(row, &noise)| row.variance > tolerance::inflation::<T>() * noise);
    // The row of a constant component stays zero by itself.
    let holds = !prior.has_constraints()
        || holds_none && (!is_sharp || factor.reimpose(&[], prior).is_ok());
    if holds { Ok(false) } else { Err(Obstacle::Singular) }
}
