//! Making known constraints hold again after an update.
//!
//! An update rounds each row of U at the size of the prior. A row that has shrunk to nearly nothing
//! then misses its constraint by as much as it holds, and a repeat of the constraint passes for news.

use super::{Factor, Matrix, Shape, Sum, Vector, tolerance};
use crate::{Error, Real};

const REFINEMENTS: usize = 2;

impl<S: Shape, T: Real> Factor<S, T> {
    /// Makes hᵀU = 0 hold to the last digits of its own terms, for each h of `exact` and each
    /// constraint of `prior`, the factor that this one was updated from. Fails, spoilt, on overflow.
    #[inline(never)]
    pub fn reimpose(&mut self, exact: &[Vector<S, T>], prior: &Self) -> Result<(), Error> {
        let rows = exact.iter().copied().chain(prior.constraints());
        if rows.clone().all(|h| self.obeys(&h)) {
            return Ok(());
        }
        let variances = prior.variances();
        let sd = S::array(|i| variances[i].sqrt());
        rows.clone().for_each(|h| self.nudge(&h, &sd));
        if !rows.clone().all(|h| self.obeys(&h)) {
            *self = Self::zero().plus_image(&self.substitution(rows.clone(), &sd), self)?;
            rows.for_each(|h| self.nudge(&h, &sd));
        }
        self.check_overflow()
    }

    #[inline(never)]
    fn obeys(&self, h: &Vector<S, T>) -> bool {
        (0..S::LEN).all(|k| self.miss(k, h).is_none())
    }

    /// hᵀU in column k, unless that is rounding.
    #[inline(always)]
    fn miss(&self, k: usize, h: &Vector<S, T>) -> Option<T> {
        let miss = self.column_dot(k, h);
        let obeys = miss.is_below(tolerance::rounding())
            || tolerance::underflows(self.d[k] * miss.value * miss.value);
        (!obeys).then_some(miss.value)
    }

    /// Mends each column where it stands, if that changes no row by more than the rounding of `sd`.
    /// It is nearly always enough, and it leaves a thin pivot its digits.
    #[inline(never)]
    fn nudge(&mut self, h: &Vector<S, T>, sd: &Vector<S, T>) {
        for k in 0..S::LEN {
            let Some(miss) = self.miss(k, h) else { continue };
            let (u, limit) = (self.u[k], tolerance::accumulated::<T>() / self.d[k].sqrt());
            // Constrained components move first, and their zeros last, since rounding in place of
            // a zero looks like dependence. But one with a tiny coefficient would move too far.
            for (zeros_too, free_too) in [(false, false), (true, false), (true, true)] {
                let movable =
                    |i| i < k && (zeros_too || !u[i].is_nil()) && (free_too || self.d[i].is_nil());
                let leeway = S::array(|i| if movable(i) { sd[i] } else { T::ZERO });
                let step = correction::<S, T>(h, &leeway, -miss);
                let moves = (0..S::LEN).any(|i| !step[i].is_nil());
                if moves && (0..S::LEN).all(|i| step[i].size() <= limit * sd[i]) {
                    self.u[k] = S::array(|i| Sum::from(u[i]).plus(step[i]).cleaned());
                    break;
                }
            }
        }
    }

    /// The matrix that recomputes one component for each independent row from the others. Each row
    /// is solved for the component that brought it the most rounding.
    #[inline(never)]
    fn substitution(
        &self,
        rows: impl Iterator<Item = Vector<S, T>> + Clone,
        sd: &Vector<S, T>,
    ) -> Matrix<S, S, T> {
        let mut a = S::array(|k| if sd[k].is_nil() { S::filled(T::ZERO) } else { S::unit(k) });
        let mut free = (0..S::LEN).fold(0, |count, k| count + usize::from(!sd[k].is_nil()));
        let mut steps = S::filled(None);
        // A row that nearly repeats earlier ones is used only if the rank calls for another.
        for floor in [tolerance::cancelled(), T::ZERO] {
            for h in rows.clone() {
                let left = S::array(|k| Sum::of((0..S::LEN).map(|i| h[i] * a[k][i])));
                let size = (0..S::LEN).fold(T::ZERO, |size, k| size.max(left[k].terms * sd[k]));
                let (mut p, mut best) = (S::LEN, T::ZERO);
                for k in 0..S::LEN {
                    let pull = left[k].value.size() * sd[k];
                    // A component that is constrained already can be recomputed where it stands.
                    let merit =
                        if self.d[k].is_nil() { pull * tolerance::dominance() } else { pull };
                    if merit > best
                        && pull > floor * size
                        && !left[k].is_below(tolerance::accumulated())
                    {
                        (p, best) = (k, merit);
                    }
                }
                if p >= S::LEN || free <= self.rank() {
                    continue;
                }
                free -= 1;
                let step = (h, S::array(|i| a[p][i] / left[p].value));
                project_out::<S, T>(&mut a, &step);
                a[p] = S::filled(T::ZERO);
                if free < S::LEN {
                    steps[free] = Some(step);
                }
            }
        }
        // A later row can cancel what an earlier one needs of a tiny entry. Refining restores it.
        for _ in 0..REFINEMENTS {
            for k in (0..S::LEN).rev() {
                steps[k].iter().for_each(|step| project_out::<S, T>(&mut a, step));
            }
        }
        a
    }
}

/// Moves each column of `a` along `direction` until it obeys `h`, given that hᵀ`direction` = 1.
#[inline(never)]
fn project_out<S: Shape, T: Real>(
    a: &mut Matrix<S, S, T>,
    (h, direction): &(Vector<S, T>, Vector<S, T>),
) {
    for k in 0..S::LEN {
        let miss = Sum::of((0..S::LEN).map(|i| h[i] * a[k][i]));
        if !miss.is_below(tolerance::stored()) {
            a[k] = S::array(|i| Sum::from(a[k][i]).plus(-miss.value * direction[i]).cleaned());
        }
    }
}

/// The shortest step, in units of `leeway`, that raises hᵀx by `rise`; zero if there is none. Being
/// a projection, it cannot amplify the miss of another constraint.
#[inline(never)]
pub fn correction<S: Shape, T: Real>(
    h: &Vector<S, T>,
    leeway: &Vector<S, T>,
    rise: T,
) -> Vector<S, T> {
    let pull = S::array(|i| h[i] * leeway[i]);
    let largest = (0..S::LEN).fold(T::ZERO, |largest, i| largest.max(pull[i].size()));
    let share = S::array(|i| (pull[i] / largest) * (pull[i] / largest));
    let total = (0..S::LEN).fold(T::ZERO, |sum, i| sum + share[i]);
    S::array(|i| if share[i] > T::ZERO { rise * (share[i] / total) / h[i] } else { T::ZERO })
}
