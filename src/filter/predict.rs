//! The time update.

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Compensated, Covariance, Gaussian, Mean};
use crate::error::Error;
use crate::factor::{Factor, Image, MatrixRef, Transform, Upkeep};
use crate::model::{Dynamics, Motion, NewMean};
use crate::number::hints::rolled;
use crate::number::{Real, check_rows, tolerance};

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
        let (new_mean, lost) = match new_mean {
            NewMean::Rounded([given, lost]) => (NewMean::Given(given), Some(lost)),
            other => (other, None),
        };
        if !q.is_some_and(|q| {
            cfg!(optimised_for = "speed") && self.propagate_plainly(new_mean, f, q)
        }) {
            self.propagate_by_rows(new_mean, f, q)?;
        }
        let (mean, ..) = self.parts_mut();
        if let Some(whole) = lost.and_then(|lost| mean.plus(lost)) {
            mean.assign(&whole);
        }
        Ok(())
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
                if let NewMean::Given(given) | NewMean::Changed(given) | NewMean::Pushed(given) =
                    new_mean
                {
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

/// For row i of F, which adds `step` to its component or to zero, and makes `carried` of the carry.
#[inline(always)]
pub fn move_row<const N: usize, T: Real>(
    mean: &mut Compensated<N, T>,
    new_mean: NewMean<N, T>,
    (i, keeps): (usize, bool),
    step: T,
    carried: T,
) {
    mean.set_carry(i, carried);
    if let NewMean::Linear | NewMean::Pushed(_) = new_mean {
        mean.step(i, keeps, step);
    }
}

#[inline(always)]
pub fn finish_moving<const N: usize, T: Real>(
    mean: &mut Compensated<N, T>,
    new_mean: NewMean<N, T>,
) {
    match new_mean {
        NewMean::Changed(change) | NewMean::Pushed(change) => _ = mean.add(change),
        NewMean::Given(given) => mean.replace(given),
        // `propagate` has split a rounded mean into a given one and the rest.
        NewMean::Linear | NewMean::Kept | NewMean::Rounded(_) => {}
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
