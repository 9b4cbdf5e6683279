//! The measurement update.

use core::array;

use super::fuse::Reading;
use crate::factor::{Factor, Whole};
use crate::{Error, Gaussian, Innovation, Measurement, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Conditions the state on a reading, and reports how well the reading fitted.
    ///
    /// The result is that of [`Mvn::from_observation`](crate::Mvn::from_observation) followed by
    /// [`condition`](crate::Mvn::condition). An exact reading of something already known is
    /// accepted if it agrees, and removes the rounding that has built up along it. A reading that
    /// fails its [gate](Measurement::gate) changes nothing and is no error: see
    /// [`Innovation::is_accepted`].
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of z or the row of H, [`Error::OutsideSupport`] for an
    /// ungated exact reading that contradicts the state or itself, [`Error::IndexOutOfRange`],
    /// [`Error::RepeatedIndex`] or [`Error::Overflow`]. The state is then unchanged.
    ///
    /// # Cost
    /// O(MN²), and less for zeros in H and a diagonal R. A singular Σ adds up to O(N³), and
    /// a singular R costs O((M + N)³).
    ///
    /// ```
    /// use condgauss::{Covariance, Gaussian, Measurement, nalgebra::{self, matrix, vector}};
    ///
    /// let mut state = Gaussian::<2, f32>::new(vector![0.0, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
    /// let (h, r) = (matrix![1.0, 0.0], Covariance::from_variances(vector![2.0])?);
    /// let innovation = state.update(&Measurement::linear(&h, vector![4.0], &r))?;
    /// assert_eq!(state.mean(), &vector![2.0, 1.0]);
    /// assert_eq!(innovation.variances(), vector![4.0]);
    /// assert_eq!(innovation.nis(), 4.0);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    ///
    /// A model for a state of another size does not build:
    ///
    /// ```compile_fail,E0308
    /// # use condgauss::{Covariance, Gaussian, Measurement, nalgebra::{self, matrix, vector}};
    /// let mut state = Gaussian::<2, f32>::new(vector![0.0, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
    /// let (h, r) = (matrix![1.0, 0.0, 0.0], Covariance::from_variances(vector![2.0])?);
    /// state.update(&Measurement::linear(&h, vector![4.0], &r))?;
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    // Inlined, so that the models and options that a caller does not use are not linked.
    #[inline(always)]
    pub fn update<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
    ) -> Result<Innovation<M, T>, Error> {
        measurement.reduce(
            self,
            #[inline(always)]
            |state, reading| match measurement.held {
                [] => state.fuse(reading, None),
                held => state.fuse_holding(reading, held),
            },
        )
    }

    /// What [`update`](Self::update) would report, at about its cost, with the state left alone.
    ///
    /// # Errors
    /// Those of `update`, except that an impossible reading has an infinite NIS instead.
    #[inline(always)]
    pub fn innovation<const M: usize>(
        &self,
        measurement: &Measurement<'_, M, N, T>,
    ) -> Result<Innovation<M, T>, Error> {
        let mut copy = *self;
        measurement.reduce(&mut copy, |copy, reading| {
            copy.fuse(&Reading { is_trial: true, ..*reading }, None)
        })
    }

    /// Schmidt's update: the optimal one, after which the held states get back their mean and what
    /// their block of the covariance has lost. The other blocks are right as they are.
    fn fuse_holding<const M: usize>(
        &mut self,
        reading: &Reading<'_, M, N, T>,
        held: &[usize],
    ) -> Result<Innovation<M, T>, Error> {
        let mut is_held = [false; N];
        for &index in held {
            *is_held.get_mut(index).ok_or(Error::IndexOutOfRange { index })? = true;
        }
        let (mut optimal, mut gains) = (*self, [[T::ZERO; N]; M]);
        let innovation = optimal.fuse(reading, Some(&mut gains))?;
        if innovation.accepted {
            let gains =
                gains.map(|gain| array::from_fn(|i| if is_held[i] { gain[i] } else { T::ZERO }));
            let weights = Factor::<Whole<M>, T>::diagonal(innovation.covariance.factor.d);
            self.covariance.factor = optimal.factor().plus_image(&gains, &weights)?;
            let (old, new) = (self.normal().mean, optimal.normal().mean);
            self.mean = array::from_fn(|i| if is_held[i] { old[i] } else { new[i] }).into();
            self.reach = optimal.reach.filter(|_| !self.factor().is_full_rank());
        }
        Ok(innovation)
    }
}
