//! The stored numbers of the types that hold distributions, and their checks.

use core::fmt;

use heapless::Vec;
use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserializer, Serializer};

use super::distributions::{
    CovarianceBody, CovarianceExtras, GaussianBody, GaussianExtras, are_finite, list, whole,
};
use super::field::{Field, Place, WRONG_SIZE, Written, record};
use super::{Checked, Storable, require};
use crate::distribution::{Covariance, Gaussian};
use crate::factor::Scatter;
use crate::filter::{ErrorState, Estimate, Mixture, Weights, checked};
use crate::model::Manifold;
use crate::model::parts::{each_curved, each_number, flat};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, entries, tolerance};
use crate::statistics::{Accumulator, Summary};

/// A value of a manifold, as the list of its numbers.
pub struct Numbers<S>(S);

impl<S: Manifold<Scalar: Real>> Numbers<S> {
    fn len(&self) -> usize {
        let mut len = 0;
        each_number(&self.0, |_| len += 1);
        len
    }

    #[inline(never)]
    fn at(&self, index: usize) -> S::Scalar {
        let (mut indices, mut found) = (0.., Scalar::NAN);
        each_number(&self.0, |x| {
            if indices.next() == Some(index) {
                found = x
            }
        });
        found
    }
}

impl<S: Manifold<Scalar = T>, T: Real> Field for Numbers<S> {
    fn blank() -> Self {
        Self(S::origin())
    }

    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        counted(0, self.len()).for_each(|index| self.at(index).numbers(visit));
    }

    fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(Place(self))
    }

    fn write<Out: Serializer>(&self, serializer: Out) -> Result<Out::Ok, Out::Error> {
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        counted(0, self.len())
            .try_for_each(|index| list.serialize_element(&Written(&self.at(index))))?;
        list.end()
    }
}

impl<'de, S: Manifold<Scalar = T>, T: Real> Visitor<'de> for Place<'_, Numbers<S>> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the numbers of a state")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<(), A::Error> {
        let (mut fault, mut number) = (None, T::NAN);
        let mut next = {
            #[inline(never)]
            |_| {
                if fault.is_none() {
                    match numbers.next_element_seed(Place(&mut number)) {
                        Ok(Some(())) => return number,
                        other => {
                            fault =
                                Some(other.err().unwrap_or_else(|| A::Error::custom(WRONG_SIZE)))
                        }
                    }
                }
                T::NAN
            }
        };
        // The compiler knows that two changes of the scalar type lead back to `S`, but not that one does.
        self.0.0 = S::origin().map_numbers(|x| x).map_numbers(&mut next);
        fault.map_or(Ok(()), Err)?;
        numbers
            .next_element_seed(Place(&mut number))?
            .map_or(Ok(()), |_| Err(A::Error::custom(WRONG_SIZE)))
    }
}

record! {
    ErrorStateBody as "ErrorState" [S: Manifold<Scalar = T>, const N: usize, T: Real] [S, N, T] {
        state: Numbers<S>,
        coordinates: GaussianBody<N, T>,
    }
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> Storable for ErrorState<S, N, T> {
    type Body = ErrorStateBody<S, N, T>;
    type Extras = GaussianExtras<N, T>;

    #[inline(always)]
    fn blank() -> Self {
        Self { state: S::origin(), gaussian: Gaussian::ZERO }
    }

    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool {
        body.state = Numbers(self.state);
        self.gaussian.store(&mut body.coordinates, extras)
    }

    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked {
        self.gaussian.restore(&body.coordinates, extras)?;
        self.state = body.state.0;
        let (unit, _) = checked::<S, N, T>(self.state).or(Err("the state is not finite"))?;
        let is_unit = |index| {
            (Numbers(unit).at(index) - body.state.at(index)).absolute() <= tolerance::cancelled()
        };
        require(counted(0, body.state.len()).all(is_unit), "a rotation does not have unit length")?;
        let (own, mut mean) = (flat::<N, _, T>(self.state), *entries(self.gaussian.mean()));
        each_curved::<S>(|i| mean.set(i, T::ZERO));
        require(
            rolled(entries(&own).iter().zip(&mean)).all(|(a, b)| a == b),
            "the state differs from the mean",
        )
    }
}

record! {
    MixtureBody as "Mixture" [const K: usize, T: Real, Mode: Field] [K, T, Mode] {
        weights: Vec<T, K>,
        /// None for a mode that is ruled out, since not every format has an infinity.
        ln_weights: Vec<Option<T>, K>,
        modes: Vec<Mode, K>,
    }
}

impl<const K: usize, const N: usize, T: Real, Mode: Estimate<N, T> + Storable> Storable
    for Mixture<K, N, T, Mode>
{
    type Body = MixtureBody<K, T, Mode::Body>;
    type Extras = Vec<Mode::Extras, K>;

    #[inline(always)]
    fn blank() -> Self {
        Self {
            modes: [Mode::blank(); K],
            weights: Weights { plain: [T::ZERO; K], ln: [T::ZERO; K] },
        }
    }

    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool {
        body.weights = list(&self.weights.plain);
        for (mode, &ln) in rolled(self.modes.iter().zip(&self.weights.ln)) {
            body.ln_weights.push(Some(ln).filter(|&ln| ln >= -T::MAX)).ok();
            body.modes.push(Field::blank()).ok();
            extras.push(Field::blank()).ok();
            if let (Some(body), Some(extras)) = (body.modes.last_mut(), extras.last_mut()) {
                mode.store(body, extras);
            }
        }
        true
    }

    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked {
        let (plain, ln) =
            (*whole(&body.weights)?, whole(&body.ln_weights)?.map(|ln| ln.unwrap_or(-T::INFINITY)));
        // The rows of a transition matrix may have been typed to seven digits.
        let is_near = |a: T, b: T| (a - b).absolute() <= tolerance::single::<T>().sqrt();
        let agree = rolled(plain.iter().zip(ln))
            .all(|(&plain, ln)| plain >= T::ZERO && is_near(plain, ln.exp()));
        let sum = plain.iter().fold(T::ZERO, |sum, &weight| sum + weight);
        require(agree && is_near(sum, T::ONE), "the weights are not probabilities")?;
        self.weights = Weights { plain, ln };
        let stored = whole(&body.modes)?.iter().zip(whole(extras)?);
        rolled(self.modes.iter_mut().zip(stored))
            .try_for_each(|(mode, (body, extras))| mode.restore(body, extras))
    }
}

record! {
    AccumulatorBody as "Accumulator" [const N: usize, T: Real] [N, T] {
        count: u64,
        mean: Vec<T, N>,
        carry: Vec<T, N>,
        lowest: Vec<T, N>,
        highest: Vec<T, N>,
        scatter: CovarianceBody<N, T>,
        peak: Vec<T, N>,
    }
}

impl<const N: usize, T: Real> Storable for Accumulator<N, T> {
    type Body = AccumulatorBody<N, T>;
    type Extras = CovarianceExtras<N, T>;

    #[inline(always)]
    fn blank() -> Self {
        Self::new()
    }

    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool {
        let (Summary { count, mean, carry, lowest, highest }, (factor, peak)) =
            (&self.summary, self.scatter.parts());
        (body.count, body.mean, body.carry) = (*count, list(mean), list(carry));
        (body.lowest, body.highest, body.peak) = (list(lowest), list(highest), list(peak));
        Covariance::of(*factor).store(&mut body.scatter, extras)
    }

    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked {
        let lists = [&body.mean, &body.carry, &body.lowest, &body.highest, &body.peak];
        require(rolled(lists).all(|list| are_finite(list)), "a number is not finite")?;
        let (lowest, highest, peak) =
            (*whole(&body.lowest)?, *whole(&body.highest)?, *whole(&body.peak)?);
        let is_range = |i: usize| lowest.at(i) <= highest.at(i) && peak.at(i) >= T::ZERO;
        require(counted(0, N).all(is_range), "a range or a peak is negative")?;
        let mut scatter = Covariance::zero();
        scatter.restore(&body.scatter, extras)?;
        self.scatter = Scatter::from_parts(scatter.factor(), peak);
        self.summary = Summary {
            count: body.count,
            mean: *whole(&body.mean)?,
            carry: *whole(&body.carry)?,
            lowest,
            highest,
        };
        Ok(())
    }
}
