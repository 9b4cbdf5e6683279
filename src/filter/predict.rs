//! The time update.

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Compensated, Covariance, Gaussian, Mean};
use crate::error::Error;
use crate::factor::{Factor, Image, MatrixRef, Transform, Upkeep, keeps};
use crate::model::{Dynamics, Motion, NewMean};
use crate::number::hints::{keep_rolled, rolled};
use crate::number::loops::{is_small, up};
use crate::number::{Real, Scalar, check_rows, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Moves the state one step, x ← F x + noise: μ ← Fμ and Σ ← FΣFᵀ + Q. F and Q may be singular.
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the row of F, or [`Error::Overflow`]. The state is then unchanged.
    ///
    /// # Cost
    /// O(N³). Zeros in F are skipped, and an upper triangular F saves about half of the rest.
    /// So put each state before those that drive it: position, velocity, attitude, biases.
    ///
    /// ```
    /// use condgauss::{Covariance, Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// let mut state = Gaussian::<2, f32>::new(vector![0.0, 2.0], matrix![1.0, 0.0; 0.0, 1.0])?;
    /// let q = Covariance::from_variances(vector![0.0, 1.0])?;
    /// state.predict(&matrix![1.0, 1.0; 0.0, 1.0], &q)?;
    /// assert_eq!(state, Gaussian::new(vector![2.0, 2.0], matrix![2.0, 1.0; 1.0, 2.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn predict(&mut self, f: &SMatrix<T, N, N>, q: &Covariance<N, T>) -> Result<(), Error> {
        self.propagate(NewMean::Linear, &f.data.0, Some(q.factor()))
    }

    /// [`predict`](Self::predict) with any kind of [`Motion`].
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of the new mean or the row of F, or
    /// [`Error::Overflow`]. The state is then unchanged.
    #[inline(always)]
    pub fn advance(
        &mut self,
        motion: &Motion<'_, N, T, impl Dynamics<SVector<T, N>, N, T>>,
    ) -> Result<(), Error> {
        let mut room = None;
        let (mean, f, q) = Dynamics::reduce(motion, self, &mut { *self.mean() }, &mut room)?;
        self.propagate(mean, &f.data.0, Some(q.factor()))
    }

    /// Σ ← FΣFᵀ + Q, and μ as `mean` says. All or nothing.
    #[inline(always)]
    pub(super) fn propagate(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        q: Option<&Factor<N, T>>,
    ) -> Result<(), Error> {
        match q {
            Some(q) if cfg!(optimised_for = "speed") && self.propagate_plainly(new_mean, f, q) => {
                Ok(())
            }
            _ => self.propagate_by_rows(new_mean, f, q),
        }
    }

    /// For a small or dense F, and noise that renews every column. False, with nothing changed, if that does not
    /// apply or might fail. A build for size does not link it.
    #[inline(never)]
    fn propagate_plainly(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        q: &Factor<N, T>,
    ) -> bool {
        let is_triangular = || (0..N).all(|j| T::all_nil(f[j][j + 1..].iter().copied()));
        let is_dense =
            || f.first().is_some_and(|first| !T::all_nil(first[N / 2..].iter().copied()));
        if !(is_small(N) || is_dense()) || !self.factor().is_renewed_by(q) {
            false
        } else if const { is_small(N) && N <= 6 } && is_triangular() {
            self.propagate_in_registers::<true>(new_mean, f, q)
        } else if const { is_small(N) && N > 6 } && is_triangular() {
            let (mean, mut moved, mut norm) =
                (self.parts().0, self.parts().0.compensated(), T::ZERO);
            up::<N>(
                0..N,
                #[inline(always)]
                |i| {
                    let weight = move_by_row(&mut moved, mean, new_mean, f, (i, i));
                    norm = norm.at_least(weight) + weight * T::ZERO
                },
            );
            (0..N).all(|i| f[i][i] == T::ONE)
                && self.finish_plainly(
                    moved,
                    new_mean,
                    #[inline(always)]
                    |factor| factor.shear(f, norm, q),
                )
        } else if const { is_small(N) && N <= 6 } {
            self.propagate_in_registers::<false>(new_mean, f, q)
        } else {
            let (mut moved, mut norm) = (self.parts().0.compensated(), T::ZERO);
            for i in 0..N {
                keep_rolled();
                let weight = move_by_row(&mut moved, self.parts().0, new_mean, f, (i, 0));
                // A NaN stays, and no bound is then moderate.
                norm = norm.at_least(weight) + weight * T::ZERO;
            }
            self.finish_plainly(
                moved,
                new_mean,
                #[inline(always)]
                |factor| factor.rebuild(f, norm, q),
            )
        }
    }

    #[inline(always)]
    fn propagate_in_registers<const IS_TRIANGULAR: bool>(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        q: &Factor<N, T>,
    ) -> bool {
        let (mean, mut moved) = (self.parts().0, self.parts().0.compensated());
        up::<N>(
            0..N,
            #[inline(always)]
            |i| {
                _ = move_by_row(
                    &mut moved,
                    mean,
                    new_mean,
                    f,
                    (i, if IS_TRIANGULAR { i } else { 0 }),
                )
            },
        );
        self.finish_plainly(
            moved,
            new_mean,
            #[inline(always)]
            |factor| factor.orthogonalise::<IS_TRIANGULAR>(f, q),
        )
    }

    #[inline(always)]
    fn finish_plainly(
        &mut self,
        mut moved: Compensated<N, T>,
        new_mean: NewMean<N, T>,
        change: impl FnOnce(&mut Factor<N, T>) -> bool,
    ) -> bool {
        let (mean, factor, lineage) = self.parts_mut();
        finish_moving(&mut moved, new_mean);
        let is_done = moved.is_finite() && change(factor);
        if is_done {
            mean.set_reach(None);
            mean.assign(&moved);
            lineage.count_change();
        }
        is_done
    }

    /// Nearly always it is clear beforehand that nothing can overflow and no rank needs deciding, and the
    /// step then runs in place with no way back.
    #[inline(never)]
    fn propagate_by_rows(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        q: Option<&Factor<N, T>>,
    ) -> Result<(), Error> {
        let (mean, factor, lineage) = self.parts_mut();
        let mut transform = Transform::identity();
        let is_sound = transform.work_out(f, factor, [mean.value(), mean.carry()]);
        let moved = moved(mean, new_mean, &transform);
        let is_finite = moved.as_ref().is_none_or(Compensated::is_finite);
        let is_plain = factor.is_full_rank() && (is_sound || q.is_some_and(Factor::is_full_rank));
        if is_plain && is_finite && tolerance::is_moderate(transform.ceiling(factor, q)) {
            transform.apply(factor, q);
            mean.set_reach(None);
        } else {
            if !is_finite || !transform.is_finite() {
                if let NewMean::Given(given) | NewMean::Changed(given) = new_mean {
                    check_rows(given, N)?;
                }
                check_rows(f.as_flattened(), N)?;
            }
            if !is_finite {
                return Err(Error::Overflow);
            }
            apply_with_care(&mut transform, factor, f, q, is_plain)?;
            if factor.is_full_rank() { mean.set_reach(None) } else { mean.move_reach(f) }
        }
        if let Some(moved) = &moved {
            mean.assign(moved);
        }
        lineage.count_change();
        Ok(())
    }
}

/// The new mean. The old one's carry moves with it, as F times that.
#[inline(always)]
fn moved<const N: usize, T: Real>(
    mean: &Mean<N, T>,
    new_mean: NewMean<N, T>,
    transform: &Transform<N, T>,
) -> Option<Compensated<N, T>> {
    if let NewMean::Kept = new_mean {
        return None;
    }
    let mut moved = mean.compensated();
    for row in rolled(transform.rows()) {
        move_row(&mut moved, new_mean, (row.index(), row.keeps), row.moved, row.carried);
    }
    finish_moving(&mut moved, new_mean);
    Some(moved)
}

/// Applies row i of F, which is zero before column `first`, and returns the sum of its absolute values.
#[inline(always)]
fn move_by_row<const N: usize, T: Real>(
    moved: &mut Compensated<N, T>,
    mean: &Mean<N, T>,
    new_mean: NewMean<N, T>,
    f: &[[T; N]; N],
    (i, first): (usize, usize),
) -> T {
    let (keeps, [mut step, mut carried, mut weight]) = (keeps(f[i][i]), [-T::ZERO; 3]);
    let own = if keeps { f[i][i] - T::ONE } else { f[i][i] };
    for j in first..N {
        step += if j == i { own } else { f[j][i] } * mean.value()[j];
        (carried, weight) = (carried + f[j][i] * mean.carry()[j], weight + f[j][i].absolute());
    }
    move_row(moved, new_mean, (i, keeps), step, carried);
    weight
}

/// For row i of F, which adds `step` to its component or to zero, and makes `carried` of the carry.
#[inline(always)]
fn move_row<const N: usize, T: Real>(
    mean: &mut Compensated<N, T>,
    new_mean: NewMean<N, T>,
    (i, keeps): (usize, bool),
    step: T,
    carried: T,
) {
    mean.set_carry(i, carried);
    if let NewMean::Linear = new_mean {
        mean.step(i, keeps, step);
    }
}

#[inline(always)]
fn finish_moving<const N: usize, T: Real>(mean: &mut Compensated<N, T>, new_mean: NewMean<N, T>) {
    match new_mean {
        NewMean::Changed(change) => _ = mean.add(change),
        NewMean::Given(given) => mean.replace(given),
        NewMean::Linear | NewMean::Kept => {}
    }
}

/// The same kernel, with a copy to go back to, and the checks afterwards.
#[cold]
#[inline(never)]
fn apply_with_care<const N: usize, T: Real>(
    transform: &mut Transform<N, T>,
    factor: &mut Factor<N, T>,
    f: &[[T; N]; N],
    q: Option<&Factor<N, T>>,
    is_plain: bool,
) -> Result<(), Error> {
    let keeps_rank = is_plain || transform.keeps_rank(f, factor, q);
    let before = *factor;
    transform.apply(factor, q);
    let mut result = factor.check_overflow();
    if result.is_ok() && !keeps_rank {
        let image = Image::new(MatrixRef::of(f), before.view());
        let image = Image { noise: q.map_or(image.noise, Factor::view), ..image };
        result = factor.settle::<N>(&image, Upkeep::State);
    }
    if result.is_err() {
        *factor = before;
    }
    result
}
