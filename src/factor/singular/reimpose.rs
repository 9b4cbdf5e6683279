//! Making known constraints hold again after an update.
//!
//! An update rounds each row of U at the size of the prior. A row that has shrunk to nearly nothing
//! then misses its constraint by as much as it holds, and a repeat of the constraint passes for new information.

use crate::error::Error;
use crate::factor::{FactorMut, FactorRef, Image, MatrixRef, split};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, copy, tolerance};

const REFINEMENTS: usize = 2;

/// The rows h for which hᵀU must be zero.
#[derive(Clone, Copy)]
struct Rows<'a, T> {
    /// Those of the reading, and those of the prior.
    lists: [&'a [T]; 2],
    count: usize,
    /// The standard deviations of the prior: the size at which each row of U was rounded.
    sd: &'a [T],
}

impl<'a, T: Real> Rows<'a, T> {
    #[inline(never)]
    fn get(&self, row: usize) -> &'a [T] {
        let ([first, second], start) = (self.lists, row * self.sd.len());
        let rest =
            start.checked_sub(first.len()).map_or(first.after(start), |start| second.after(start));
        rest.get(..self.sd.len()).unwrap_or_default()
    }

    /// Whether column k of the `factor` obeys them all.
    fn hold_in_column(&self, factor: &FactorRef<T>, k: usize) -> bool {
        counted(0, self.count).all(|row| miss(factor, k, self.get(row)).is_none())
    }
}

impl<T: Real> FactorMut<'_, T> {
    /// Makes hᵀU = 0 hold to the last digits of its own terms, for each row h in `exact`
    /// and each constraint of `prior`, the factor that this one was updated from.
    #[inline(always)]
    pub fn reimpose(
        &mut self,
        exact: &[T],
        prior: &FactorRef<T>,
        scratch: &mut [T],
    ) -> Result<(), Error> {
        let n = self.len();
        let ([own], scratch) = split(scratch, n * n);
        let ([sd], scratch) = split(scratch, n);
        let mut count = 0;
        for (j, sd) in rolled(sd.iter_mut().enumerate()) {
            *sd = prior.variance(j).sqrt();
            if prior.d.at(j).is_nil() {
                prior.constraint(j, own.after_mut(count * n).get_mut(..n).unwrap_or_default());
                count += 1;
            }
        }
        let rows = Rows {
            lists: [exact, own],
            count: count + exact.len().checked_div(n).unwrap_or(0),
            sd,
        };
        if self.nudge(&rows, scratch) {
            return Ok(());
        }

        let ([a], scratch) = split(scratch, n * n);
        substitution(a, &self.as_ref(), &rows, scratch);
        let (mut old, scratch) = FactorMut::zero_in(scratch, n);
        old.place(0, &self.as_ref());
        self.clear();
        let image = Image::new(MatrixRef::new(a, n), old.as_ref());
        self.set_to_image(&image, false, scratch)?;
        if !is_within_rounding(&self.as_ref(), &old.as_ref(), sd) {
            self.place(0, &old.as_ref());
            return Ok(());
        }
        self.nudge(&rows, scratch);
        Ok(())
    }

    /// Mends each column where it stands, if that changes no row by more than its rounding. That is
    /// nearly always enough, and it leaves a thin pivot its digits. Tells whether all rows then hold.
    #[inline(never)]
    fn nudge(&mut self, rows: &Rows<T>, scratch: &mut [T]) -> bool {
        let ([leeway, step], _) = split(scratch, self.len());
        let mut all_hold = true;
        for k in counted(0, self.len()) {
            if rows.hold_in_column(&self.as_ref(), k) {
                continue;
            }
            // Entry i of the column is rounded at this multiple of the prior's standard deviation i.
            let limit = tolerance::accumulated::<T>() / self.d.at(k).sqrt();
            for h in counted(0, rows.count).map(|row| rows.get(row)) {
                let Some(miss) = miss(&self.as_ref(), k, h) else { continue };
                // Constrained components move first, and their zeros last, since rounding in place of
                // a zero looks like dependence. But one with a tiny coefficient would move too far.
                for attempt in counted(0, 3) {
                    let factor = self.as_ref();
                    for (i, (leeway, &sd)) in rolled(leeway.iter_mut().zip(rows.sd).enumerate()) {
                        let movable = i < k
                            && (attempt > 0 || !factor.at(i, k).is_nil())
                            && (attempt > 1 || factor.d.at(i).is_nil());
                        *leeway = if movable { sd } else { T::ZERO };
                    }
                    correction(h, leeway, -miss, step);
                    let fits = rolled(step.iter().zip(rows.sd))
                        .all(|(step, &sd)| step.absolute() <= limit * sd);
                    if fits && rolled(&*step).any(|step| !step.is_nil()) {
                        move_along(self.above_mut(k), T::ONE, step);
                        break;
                    }
                }
            }
            all_hold &=
                rows.hold_in_column(&self.as_ref(), k) || self.restore_zeros(k, rows, limit, step);
        }
        all_hold
    }

    /// Zeroes the constrained components of column k that are within its rounding `limit`, if the column then obeys all
    /// rows. Tells whether it does.
    ///
    /// Where several rows together call for zeros, mending one row at a time only shrinks the entries. Each step breaks
    /// the row before, so they never reach zero.
    fn restore_zeros(&mut self, k: usize, rows: &Rows<T>, limit: T, old: &mut [T]) -> bool {
        for (i, (old, &sd)) in rolled(old.iter_mut().zip(rows.sd).enumerate().take(k)) {
            *old = self.above_mut(k).at(i);
            if self.d.at(i).is_nil() && old.absolute() <= limit * sd {
                self.above_mut(k).set(i, T::ZERO);
            }
        }
        let all_hold = rows.hold_in_column(&self.as_ref(), k);
        if !all_hold {
            copy(self.above_mut(k), old);
        }
        all_hold
    }
}

impl<T: Real> FactorRef<'_, T> {
    /// Whether hᵀU is zero, up to rounding.
    pub fn obeys(&self, h: &[T]) -> bool {
        counted(0, self.len()).all(|k| miss(self, k, h).is_none())
    }
}

/// Whether two factors differ in no covariance by more than rounding, where their rows were rounded at `sd`.
///
/// Many steep constraints, as the points of a smooth curve have, are nearly parallel. Solving them for some of the
/// components then magnifies their rounding without limit, and the factor is better left as the update made it.
fn is_within_rounding<T: Real>(new: &FactorRef<T>, old: &FactorRef<T>, sd: &[T]) -> bool {
    counted(0, sd.len()).all(|j| {
        let own = old.variance(j).sqrt();
        counted(0, sd.len()).all(|i| {
            // An error in row i shows against row j, and against itself.
            let errors = [i, j].map(|k| tolerance::accumulated::<T>() * sd.at(k));
            let allowed = errors[0] * (own + errors[1]) + errors[1] * old.variance(i).sqrt();
            (new.entry(i, j) - old.entry(i, j)).absolute() <= allowed
        })
    })
}

/// Entry k of hᵀU, unless that is rounding.
#[inline(never)]
fn miss<T: Real>(factor: &FactorRef<T>, k: usize, h: &[T]) -> Option<T> {
    let miss = factor.column_dot(k, h);
    let obeys = miss.is_below(tolerance::rounding())
        || tolerance::underflows(factor.d.at(k) * miss.value * miss.value);
    (!obeys).then_some(miss.value)
}

/// Writes the matrix that recomputes one component for each independent row from the others. Each row
/// is solved for the component that brought it the most rounding.
fn substitution<T: Real>(a: &mut [T], factor: &FactorRef<T>, rows: &Rows<T>, scratch: &mut [T]) {
    let n = factor.len();
    let ([used, directions], _) = split(scratch, n * n);
    // Each step takes one free component away, down to the rank.
    let (mut steps, mut free, rank) = (0, 0, factor.rank());
    for k in counted(0, n) {
        if !rows.sd.at(k).is_nil() {
            a.set(k * n + k, T::ONE);
            free += 1;
        }
    }
    // A row that nearly repeats earlier ones is used only if the rank calls for another.
    for turn in counted(0, 2 * rows.count) {
        let (floor, row) = turn
            .checked_sub(rows.count)
            .map_or((tolerance::cancelled(), turn), |row| (T::ZERO, row));
        let h = rows.get(row);
        let Some((p, pivot)) =
            component_for(h, a, factor.d, rows.sd, floor).filter(|_| free > rank + steps)
        else {
            continue;
        };
        let direction = directions.after_mut(steps * n);
        for i in counted(0, n) {
            direction.set(i, a.at(p * n + i) / pivot);
            a.set(p * n + i, T::ZERO);
        }
        project_out(a, h, direction);
        copy(used.after_mut(steps * n), h);
        steps += 1;
    }
    // A later row can cancel what an earlier one needs of a tiny entry. Refining restores it.
    for _ in counted(0, REFINEMENTS) {
        for step in counted(0, steps) {
            project_out(a, MatrixRef::new(used, n).column(step), directions.after(step * n));
        }
    }
}

/// The component to solve h for, and its coefficient in hᵀA. Its pull must be above `floor` of the largest term.
#[inline(always)]
fn component_for<T: Real>(
    h: &[T],
    a: &[T],
    pivots: &[T],
    sd: &[T],
    floor: T,
) -> Option<(usize, T)> {
    let (mut size, mut best, mut found) = (T::ZERO, T::ZERO, None);
    // The first round only finds the largest term.
    for round in counted(0, 2) {
        for k in counted(0, sd.len()) {
            let left = Sum::dot(h, a.after(k * sd.len()));
            size = size.at_least(left.terms * sd[k]);
            let pull = left.value.absolute() * sd[k];
            // A component that is constrained already can be recomputed where it stands.
            let merit = if pivots.at(k).is_nil() { pull * tolerance::dominance() } else { pull };
            if round > 0
                && merit > best
                && pull > floor * size
                && !left.is_below(tolerance::accumulated())
            {
                (best, found) = (merit, Some((k, left.value)));
            }
        }
    }
    found
}

/// Moves each column of `a` along `direction` until it obeys `h`, given that hᵀ`direction` = 1.
fn project_out<T: Real>(a: &mut [T], h: &[T], direction: &[T]) {
    for k in counted(0, h.len()) {
        let column = a.after_mut(k * h.len()).get_mut(..h.len()).unwrap_or_default();
        let miss = Sum::dot(h, column);
        if !miss.is_below(tolerance::stored()) {
            move_along(column, -miss.value, direction);
        }
    }
}

/// x ← x + `length`·`direction`, with what cancels made zero.
#[inline(never)]
fn move_along<T: Real>(x: &mut [T], length: T, direction: &[T]) {
    for (x, &direction) in rolled(x.iter_mut().zip(direction)) {
        *x = Sum::from(*x).plus(length * direction).cleaned();
    }
}

/// Writes the shortest step, in units of `leeway`, that raises hᵀx by `rise`; zero if there is none.
/// Being a projection, it cannot amplify the miss of another constraint.
#[inline(never)]
pub fn correction<T: Real>(h: &[T], leeway: &[T], rise: T, step: &mut [T]) {
    let mut largest = T::ZERO;
    for ((pull, &h), &leeway) in rolled(step.iter_mut().zip(h).zip(leeway)) {
        *pull = h * leeway;
        largest = largest.at_least(pull.absolute());
    }
    let mut total = T::ZERO;
    for share in rolled(&mut *step).filter(|share| !share.is_nil()) {
        *share = (*share / largest) * (*share / largest);
        total += *share;
    }
    for (step, &h) in rolled(step.iter_mut().zip(h)) {
        *step = if *step > T::ZERO { rise * (*step / total) / h } else { T::ZERO };
    }
}
