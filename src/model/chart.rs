//! Coordinates around an estimate, in which a Gaussian describes a state on a manifold.
//!
//! A number or an angle is its own coordinate. So it lives in the Gaussian's mean, and has a carry there. Any other
//! component is *curved*: its coordinate is the step δ from the estimate x, which is kept beside the Gaussian. After each
//! change δ is *injected*, x ← x ⊞ δ, and all that stays in the mean is what the rounding of x has left out.

use nalgebra::SVector;

use super::parts::{
    Part, Shape, each_angle, each_component, each_curved, each_number, each_part, flat, named,
};
use super::point::{set_three, three};
use super::rotation::turned;
use super::{Manifold, wrap_angle};
use crate::number::{Entries, Number, Real, Scalar, entries};

/// The map between the values near an estimate and their coordinates.
#[derive(Clone, Copy)]
pub struct Chart<S> {
    /// The value whose coordinates are all zero.
    anchor: S,
}

impl<S: Manifold<Scalar = T>, T: Number> Chart<S> {
    pub fn around(mut estimate: S) -> Self {
        each_part(&mut estimate, |_, part| {
            if let Part::Number(x) | Part::Angle(x) = part {
                *x = T::zero();
            }
        });
        Self { anchor: estimate }
    }

    pub fn value<const N: usize>(&self, coordinates: &SVector<T, N>) -> S {
        self.anchor.plus(&named(*coordinates))
    }

    pub fn coordinates<const N: usize>(&self, value: &S) -> SVector<T, N> {
        flat(value.minus(&self.anchor))
    }
}

/// Moves the curved components of the `coordinates` into the `state`, and leaves in them what its rounding has left out. They
/// become NaN if the new state is not finite.
#[inline(always)]
pub fn inject<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    state: &mut S,
    coordinates: &mut [T; N],
) {
    if const { !S::SHAPE.has_closed_forms() } {
        return inject_by_plus(state, coordinates);
    }
    each_part(
        state,
        #[inline(always)]
        |i, part| {
            if let Part::Rotation(rotation) = part {
                let left;
                (*rotation, left) = turned(rotation, &three(coordinates, i));
                set_three(coordinates, i, &left);
            }
        },
    );
}

#[inline(never)]
fn inject_by_plus<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    state: &mut S,
    coordinates: &mut [T; N],
) {
    let step = curved_part::<S, N, T>(coordinates);
    let new = state.plus(&named(step.into()));
    let mut fault = T::ZERO;
    each_number(&new, |x| fault += x * T::ZERO);
    each_curved::<S>(|i| coordinates.set(i, fault));
    // A long step may have wrapped, and its last digit does not matter. Nor is it known how a user's ⊟ rounds.
    if step.iter().all(|x| x.absolute() < T::ONE) {
        let taken = flat::<N, _, T>(new.minus(state));
        let is_group = |shape| matches!(shape, Shape::Rotation | Shape::Group);
        each_component::<S>(is_group, |i| {
            coordinates.set(i, step.at(i) - entries(&taken).at(i) + fault)
        });
    }
    *state = new;
}

/// Moves the curved parts of the `state` by their `change`, and turns that into the change of the `mean`.
#[inline(always)]
pub fn inject_change<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    state: &mut S,
    mean: &[T; N],
    change: &mut [T; N],
) {
    each_curved::<S>(|i| change.edit(i, |x| x + mean.at(i)));
    inject(state, change);
    each_curved::<S>(|i| change.edit(i, |x| x - mean.at(i)));
}

/// The curved components, and zero for the others.
pub fn curved_part<S: Manifold, const N: usize, T: Real>(coordinates: &[T; N]) -> [T; N] {
    let mut part = [T::ZERO; N];
    each_curved::<S>(|i| part.set(i, coordinates.at(i)));
    part
}

/// The one step that does what `first` and `then` do in turn, on a manifold whose steps have the same axes everywhere.
pub fn composed<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    first: &[T; N],
    then: &[T; N],
) -> [T; N] {
    let mut sum = *entries(&(SVector::from(*first) + SVector::from(*then)));
    if const { !S::SHAPE.is_flat() } {
        let end = S::origin().plus(&named((*first).into())).plus(&named((*then).into()));
        let whole = flat::<N, _, T>(end.minus(&S::origin()));
        each_curved::<S>(|i| sum.set(i, entries(&whole).at(i)));
    }
    sum
}

/// The size at which each curved component of a `state` is rounded, which its coordinate does not show. That is 1 for a
/// rotation, and the distance from the origin for the position in a pose. It is zero for the other components.
#[inline(always)]
pub fn rounding_sizes<S: Manifold<Scalar = T>, const N: usize, T: Real>(state: &S) -> [T; N] {
    let mut sizes = [T::ZERO; N];
    each_curved::<S>(|i| sizes.set(i, T::ONE));
    if const { !S::SHAPE.has_closed_forms() } {
        let far = flat::<N, _, T>(state.minus(&S::origin()));
        each_curved::<S>(|i| sizes.set(i, T::ONE.at_least(entries(&far).at(i).absolute())));
    }
    sizes
}

/// a − b for the coordinates of two values of `S`, with its angles wrapped.
pub fn difference<S: Manifold, const N: usize, T: Real>(
    a: &SVector<T, N>,
    b: &SVector<T, N>,
) -> SVector<T, N> {
    let mut apart = *entries(&(a - b));
    each_angle::<S>(|i| apart.edit(i, wrap_angle));
    apart.into()
}

/// Whether [`difference`] does more than subtract.
pub fn has_angles<S: Manifold>() -> bool {
    let mut has_angles = false;
    each_angle::<S>(|_| has_angles = true);
    has_angles
}

/// The same `angle`, within half a turn of `reference`.
pub fn unwrapped<T: Real>(angle: T, reference: T) -> T {
    let apart = angle - reference;
    if apart.absolute() > T::pi() { reference + wrap_angle(apart) } else { angle }
}
