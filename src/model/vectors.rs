//! Numbers, vectors and arrays as manifolds.

use nalgebra::SVector;

use super::Manifold;
use super::manifold::HasComponents;
use super::parts::{Part, Shape};
use crate::number::Number;
use crate::number::loops::each;

#[diagnostic::do_not_recommend]
impl<T: Number> Manifold for T {
    type Scalar = T;
    type Tangent = T;
    type In<U: Number> = U;
    const DIMENSION: usize = 1;
    const SHAPE: Shape = Shape::Vector;

    fn plus(&self, step: &T) -> T {
        *self + *step
    }

    fn minus(&self, other: &T) -> T {
        *self - *other
    }

    #[inline(always)]
    fn origin() -> T {
        T::zero()
    }

    fn map_numbers<U: Number>(&self, mut f: impl FnMut(T) -> U) -> U {
        f(*self)
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        visit(first, Part::Number(self));
        visit
    }
}

impl<const N: usize, T: Number> Manifold for SVector<T, N> {
    type Scalar = T;
    type Tangent = Self;
    type In<U: Number> = SVector<U, N>;
    const DIMENSION: usize = N;
    const SHAPE: Shape = Shape::Vector;

    fn plus(&self, step: &Self) -> Self {
        self + step
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn origin() -> Self {
        [T::zero(); N].into()
    }

    fn map_numbers<U: Number>(&self, f: impl FnMut(T) -> U) -> SVector<U, N> {
        self.data.0[0].map(f).into()
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        each!(N, for i in 0..N => visit(first + i, Part::Number(&mut self.data.0[0][i])));
        visit
    }
}

impl<const K: usize, S: Manifold> Manifold for [S; K] {
    type Scalar = S::Scalar;
    type Tangent = [S::Tangent; K];
    type In<U: Number> = [S::In<U>; K];
    const DIMENSION: usize = K * S::DIMENSION;
    const SHAPE: Shape = S::SHAPE;

    fn plus(&self, step: &Self::Tangent) -> Self {
        let mut sum = *self;
        sum.iter_mut().zip(step).for_each(|(entry, step)| *entry = entry.plus(step));
        sum
    }

    fn minus(&self, other: &Self) -> Self::Tangent {
        let mut steps = Self::Tangent::origin();
        steps
            .iter_mut()
            .zip(self)
            .zip(other)
            .for_each(|((step, own), other)| *step = own.minus(other));
        steps
    }

    #[inline(always)]
    fn origin() -> Self {
        [S::origin(); K]
    }

    fn map_numbers<U: Number>(&self, mut f: impl FnMut(S::Scalar) -> U) -> Self::In<U> {
        self.map(|entry| entry.map_numbers(&mut f))
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, S::Scalar>)>(
        &mut self,
        first: usize,
        mut visit: V,
    ) -> V {
        for k in 0..K {
            visit = self[k].visit_parts(first + k * S::DIMENSION, visit);
        }
        visit
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number> HasComponents<1> for T {}

#[diagnostic::do_not_recommend]
impl<const M: usize, T: Number> HasComponents<M> for SVector<T, M> {}

/// A bound cannot multiply, so the size of an array is checked later in the build.
#[diagnostic::do_not_recommend]
impl<const M: usize, const K: usize, S> HasComponents<M> for [S; K] {}
