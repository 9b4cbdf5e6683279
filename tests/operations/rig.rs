//! Where the inputs come from and the results go.

use core::array;

use condgauss::nalgebra::{SMatrix, SVector, convert};
use condgauss::{Error, Real};
use serde::{Serialize, de::DeserializeOwned};

pub trait Rig<T: Real>: Sized {
    type Bytes: PartialEq;

    fn number(&mut self) -> T;
    fn below(&mut self, count: usize) -> usize;
    fn expect(&mut self, what: &'static str, holds: bool);
    /// Counts whether an operation succeeded, by the place from which this is called.
    #[track_caller]
    fn tally(&mut self, _succeeded: bool) {}
    /// Stores the value and reads it back, which checks every invariant of its type.
    fn store<V: Serialize + DeserializeOwned>(&mut self, value: &V) -> Self::Bytes;

    fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    fn probability(&mut self) -> T {
        if self.flag() { self.number() } else { convert(0.95) }
    }

    #[inline(never)]
    fn matrix<const R: usize, const C: usize>(&mut self) -> SMatrix<T, R, C> {
        array::from_fn(|_| array::from_fn(|_| self.number())).into()
    }

    /// Mostly a run from `first`, which is valid where it fits below `len`.
    fn indices<const K: usize>(&mut self, first: usize, len: usize) -> [usize; K] {
        let is_wild = self.below(4) == 3;
        array::from_fn(|i| if is_wild { self.below(len + 1) } else { first + i })
    }

    #[inline(never)]
    fn finite<const R: usize, const C: usize>(&mut self, what: &'static str, x: &SMatrix<T, R, C>) {
        self.expect(what, x.as_slice().iter().all(T::is_finite));
        self.see(x);
    }

    /// For a result that may overflow: it only has to be computed.
    fn see<const R: usize, const C: usize>(&mut self, x: &SMatrix<T, R, C>) {
        core::hint::black_box(x);
    }

    /// The value, checked, unless the operation was refused.
    #[track_caller]
    fn valid<V: Serialize + DeserializeOwned>(&mut self, result: Result<V, Error>) -> Option<V> {
        self.tally(result.is_ok());
        result.ok().inspect(|value| _ = self.store(value))
    }

    /// Leaves a valid state, and the very same one unless `change` says that it acted.
    #[track_caller]
    fn all_or_nothing<V: Serialize + DeserializeOwned>(
        &mut self,
        state: &mut V,
        change: impl FnOnce(&mut Self, &mut V) -> bool,
    ) {
        let before = self.store(state);
        let acted = change(self, state);
        let after = self.store(state);
        self.tally(acted);
        self.expect("a refusal changes nothing", acted || after == before);
    }
}

pub fn is_nan<T: Real>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

/// A·B. nalgebra's own product links a panic at `opt-level = "z"`.
pub fn times<const R: usize, const K: usize, const C: usize, T: Real>(
    a: &SMatrix<T, R, K>,
    b: &SMatrix<T, K, C>,
) -> SMatrix<T, R, C> {
    let column = |b: [T; K]| {
        a.data.0.iter().zip(b).fold(SVector::zeros(), |sum, (&a, b)| sum + SVector::from(a) * b)
    };
    b.data.0.map(|b| column(b).into()).into()
}
