//! The first block of a joint, when the second is known only as a distribution.
//!
//! The joint says x₂ = μ₂ + U₂₂w and x₁ = μ₁ + U₁₂w + e, where e is independent of w. So the new distribution of x₂ is turned
//! into that of w, and x₁ is the image of that plus e. No gain is formed, and nothing is subtracted from a variance.

use heapless::Vec;

use super::{Gaussian, Mvn};
use crate::error::Error;
use crate::factor::{Factor, FactorRef, Image, Through, lend};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, built_in_place, tolerance};

/// The mean of x₂ − μ₂, and what is known about it.
pub struct Offset<const N: usize, T> {
    pub mean: [T; N],
    /// The size at which each component has been rounded.
    pub terms: [T; N],
    /// Whether the new distribution came from the joint's own by readings, as in a smoother. A difference between the two that
    /// no reading can have made is then known to be rounding.
    pub is_from_readings: bool,
    /// Whether the result may have a rank to decide.
    pub is_singular: bool,
}

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// The distribution of x₁ once x₂ is known to follow N(m, P) in place of its marginal:
    /// N(μ₁ + K(m − μ₂), Σ₁₁ − KΣ₂₁ + KPKᵀ). This is Jeffrey's rule, and the backward step of a smoother.
    ///
    /// With P = 0 it is [`condition`](Self::condition), and with the marginal itself it is [`marginal1`](Self::marginal1). For a
    /// noisy *reading* of x₂, use [`Gaussian::update`] instead. Costs O((D1 + D2)³).
    ///
    /// # Errors
    /// [`Error::OutsideSupport`] if the new distribution leaves the support of a singular x₂, or [`Error::Overflow`].
    ///
    /// ```
    /// use condgauss::{Gaussian, Mvn, nalgebra::{self, matrix, vector}};
    ///
    /// let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0])?;
    /// let x1 = joint.condition_on(&Gaussian::new(vector![3.0], matrix![2.0])?)?;
    /// assert_eq!(x1, Gaussian::new(vector![0.5], matrix![0.875])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn condition_on(&self, x2: &Gaussian<D2, T>) -> Result<Gaussian<D1, T>, Error> {
        if !self.marginal2.factor().is_full_rank() {
            self.check_support_holds(x2)?;
        }
        let (mean, is_singular) =
            (x2.mean.minus(&self.marginal2.mean), !self.conditional.factor().is_full_rank());
        let offset =
            Offset { mean, terms: x2.mean.magnitude(), is_from_readings: false, is_singular };
        built_in_place(
            |_| self.conditional,
            (),
            |x1, ()| self.condition_on_offset(offset, &mut { *x2.factor() }, x1, |_| ()),
        )
    }

    /// Fails unless `x2` obeys each constraint of the second block, in its mean and in its spread.
    #[cold]
    #[inline(never)]
    fn check_support_holds(&self, x2: &Gaussian<D2, T>) -> Result<(), Error> {
        let (mut n, mut scratch, own) =
            ([T::ZERO; D2], [[T::ZERO; D2]; 3], self.marginal2.factor());
        self.marginal2.normal().coordinates(
            x2.mean.value(),
            true,
            &mut n,
            scratch.as_flattened_mut(),
        )?;
        let sd = x2.factor().variances().map(T::sqrt);
        for component in counted(0, D2).filter(|&j| own.pivots().at(j).is_nil()) {
            own.view().constraint(component, &mut n);
            let along = |k: usize| {
                Sum::dot(&n, &x2.factor().column(k)).value * x2.factor().pivots().at(k).sqrt()
            };
            let allowed = tolerance::cancelled::<T>() * Sum::dot(&n, &sd).terms;
            if counted(0, D2).any(|k| !(along(k).absolute() <= allowed)) {
                return Err(Error::OutsideSupport { component });
            }
        }
        Ok(())
    }

    /// Turns `x1`, a copy of the conditional, into the result for an x₂ with this `offset` and `spread`. It uses the spread up.
    /// Before it decides the rank, it shows `look` the result with all its tiny pivots.
    #[inline(always)]
    pub(crate) fn condition_on_offset(
        &self,
        mut offset: Offset<D2, T>,
        spread: &mut Factor<D2, T>,
        x1: &mut Gaussian<D1, T>,
        mut look: impl FnMut(&Gaussian<D1, T>),
    ) -> Result<(), Error> {
        lend(Self::ROOM, |scratch| {
            let (mut joint, scratch) = self.gather_factor(scratch);
            spread.step_back(
                &mut joint,
                [&mut offset.mean, &mut offset.terms],
                offset.is_from_readings,
                scratch,
            );
            finish(x1, &joint.as_ref(), &offset, spread, &mut look)
        })
    }
}

/// Makes `x1`, which has the mean μ₁, the image of w under the `joint`'s block U₁₂ plus the noise that is left. w has the
/// mean of the `offset`, and the covariance `spread`.
#[inline(never)]
fn finish<const D1: usize, const D2: usize, T: Real>(
    x1: &mut Gaussian<D1, T>,
    joint: &FactorRef<T>,
    offset: &Offset<D2, T>,
    spread: &Factor<D2, T>,
    look: &mut impl FnMut(&Gaussian<D1, T>),
) -> Result<(), Error> {
    let ((conditional, u12, _), (mean, factor, _)) = (joint.blocks(D1), x1.parts_mut());
    let mut columns = Vec::<[T; D1], D2>::new();
    let (mut moved, mut reach) = ([T::ZERO; D1], mean.magnitude());
    for (j, &w) in rolled(offset.mean.iter().enumerate()) {
        let Some(column) = u12.column(j).first_chunk::<D1>() else { break };
        columns.push(*column).ok();
        for i in 0..D1 {
            moved[i] += column[i] * w;
            reach[i] = reach[i].at_least((column[i] * w).absolute());
        }
    }
    let new_mean = mean.plus(&moved).ok_or(Error::Overflow)?;
    *factor = Factor::cleared();
    factor.fill(&conditional);
    factor.add_and_measure(&Through::new::<D2>(&columns, spread.view()))?;
    mean.set_reach(offset.is_singular.then_some(reach));
    mean.assign(&new_mean);
    look(x1);
    let (mean, factor, _) = x1.parts_mut();
    if offset.is_singular {
        factor.settle::<D2>(&Image { noise: conditional, ..Image::new(u12, spread.view()) })?;
    }
    mean.set_reach((!factor.is_full_rank()).then_some(reach));
    Ok(())
}
