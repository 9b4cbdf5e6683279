//! The time update.

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::{Alone, Columns, Follower, Noise, Transform};
use crate::model::{Dynamics, Motion, NewMean, Step};
use crate::number::{Real, check_rows};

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
    #[inline]
    pub fn predict(&mut self, f: &SMatrix<T, N, N>, q: &Covariance<N, T>) -> Result<(), Error> {
        self.propagate(Step { mean: NewMean::Linear, f: &f.data.0, noise: Noise::new(q.factor()) })
    }

    /// [`predict`](Self::predict) with any kind of [`Motion`].
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of the new mean or the row of F, or
    /// [`Error::Overflow`]. The state is then unchanged.
    pub fn advance(
        &mut self,
        motion: &Motion<'_, N, T, impl Dynamics<SVector<T, N>, N, T>>,
    ) -> Result<(), Error> {
        motion.take(self, &mut { *self.mean() }, Self::propagate)
    }

    /// Takes a linear step, or fails and changes nothing.
    #[inline(always)]
    pub(super) fn propagate(&mut self, step: Step<N, T>) -> Result<(), Error> {
        let Step { mean: new_mean, f, noise: Noise { columns, largest_variance } } = step;
        // Passed one by one, these stay in registers.
        if !self.take_step(new_mean, f, columns, largest_variance, false) {
            self.take_step_with_care(new_mean, f, columns, largest_variance)?;
        }
        self.add_lost(new_mean);
        Ok(())
    }

    /// Gives the mean back what the rounding of a closure has lost.
    #[inline(always)]
    pub(super) fn add_lost(&mut self, new_mean: NewMean<N, T>) {
        let (mean, ..) = self.parts_mut();
        if let NewMean::Rounded([_, lost]) = new_mean
            && let Some(whole) = mean.plus(lost)
        {
            mean.assign(&whole);
        }
    }

    /// The arithmetic of every prediction. It works in place, so it first makes sure that the result will be finite and
    /// have full rank. If that is not clear it returns false, and changes nothing unless the caller `has_copy`.
    #[inline(never)]
    fn take_step(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        columns: Option<&dyn Columns<N, T>>,
        largest_variance: T,
        has_copy: bool,
    ) -> bool {
        self.take_followed_step(
            Step { mean: new_mean, f, noise: Noise { columns, largest_variance } },
            has_copy,
            &mut Alone,
        )
    }

    /// The same, with further rows that follow the columns of the factor.
    #[inline(always)]
    pub(super) fn take_followed_step(
        &mut self,
        Step { mean: new_mean, f, noise }: Step<N, T>,
        has_copy: bool,
        follower: &mut impl Follower<N, T>,
    ) -> bool {
        let (mean, factor, lineage) = self.parts_mut();
        factor.make_headroom();
        let mut moved = if let NewMean::Kept = new_mean { None } else { Some(mean.compensated()) };
        let is_linear = matches!(new_mean, NewMean::Linear | NewMean::Pushed(_));
        Transform::with_identity(
            #[inline(always)]
            |mut transform| {
                // The mean's carry is a part of the mean, so it moves by F too.
                transform.work_out(
                    f,
                    factor,
                    noise,
                    [mean.value(), mean.carry()],
                    #[inline(always)]
                    |i, kept, [of_value, of_carry]| {
                        if let Some(moved) = &mut moved {
                            moved.move_row(i, kept, is_linear.then_some(of_value), of_carry);
                        }
                    },
                );
                match (&mut moved, new_mean) {
                    (Some(moved), NewMean::Changed(change) | NewMean::Pushed(change)) => {
                        _ = moved.add(change)
                    }
                    (Some(moved), NewMean::Given(given) | NewMean::Rounded([given, _])) => {
                        moved.replace(given)
                    }
                    _ => {}
                }
                let is_finite = moved.as_ref().is_none_or(
                    #[inline(always)]
                    |moved| moved.is_finite(),
                );
                let is_safe = is_finite && transform.is_safe(factor, f, noise);
                if !(has_copy || is_safe) {
                    return false;
                }
                if let Some(moved) = &moved {
                    mean.assign(moved);
                }
                mean.set_reach(None);
                lineage.count_change();
                transform.apply(factor, noise, follower);
                is_safe
            },
        )
    }

    /// The same step on a copy, which is checked afterwards.
    #[cold]
    #[inline(never)]
    fn take_step_with_care(
        &mut self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
        columns: Option<&dyn Columns<N, T>>,
        largest_variance: T,
    ) -> Result<(), Error> {
        let mut next = *self;
        next.take_step(new_mean, f, columns, largest_variance, true);
        next.check_range(new_mean, f)?;
        let ((mean, factor, _), (old_mean, old_factor, _)) = (next.parts_mut(), self.parts());
        factor.check_step(old_factor, f, Noise { columns, largest_variance })?;
        if !factor.view().is_full_rank() {
            mean.set_reach(Some(old_mean.reach_after(f)));
        }
        *self = next;
        Ok(())
    }

    /// For the result of a step. Fails if its mean has overflowed, or if it shows that the step was not finite.
    #[inline(always)]
    pub(super) fn check_range(
        &self,
        new_mean: NewMean<N, T>,
        f: &[[T; N]; N],
    ) -> Result<(), Error> {
        // A carry is not finite unless its value is, and the factor's ceiling is not unless F is.
        let of_mean = check_rows(self.parts().0.carry(), N).or(Err(Error::Overflow));
        if of_mean.is_err() || !self.factor().is_far_from_overflow() {
            if let NewMean::Given(given)
            | NewMean::Rounded([given, _])
            | NewMean::Changed(given)
            | NewMean::Pushed(given) = new_mean
            {
                check_rows(given, N)?;
            }
            check_rows(f.as_flattened(), N)?;
        }
        of_mean
    }
}
