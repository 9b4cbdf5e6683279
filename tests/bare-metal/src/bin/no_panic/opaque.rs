//! Inputs that the compiler cannot see through, and results that it cannot drop.

#[path = "../../../../operations/mod.rs"]
mod operations;

use core::convert::Infallible;
use core::hint::black_box;

use condgauss::{Covariance, Gaussian, Mvn};
use rand::{TryRng, distr::Distribution};
use serde::{Serialize, de::DeserializeOwned};

use operations::{Rig, Scalar, World};

struct Opaque;

impl<T: Scalar> Rig<T> for Opaque {
    type Bytes = bool;

    fn number(&mut self) -> T {
        black_box(T::zero())
    }

    fn below(&mut self, _: usize) -> usize {
        black_box(0)
    }

    fn expect(&mut self, _: &'static str, holds: bool) {
        black_box(holds);
    }

    /// In CBOR, since postcard's own integer coding links a panic at `opt-level = "s"`.
    #[inline(never)]
    fn store<V: Serialize + DeserializeOwned>(&mut self, value: &V) -> bool {
        let buffer: &mut [u8] = black_box(&mut []);
        black_box(&minicbor_serde::from_slice::<V>(buffer));
        black_box(value).serialize(&mut minicbor_serde::Serializer::new(buffer)).is_ok()
    }
}

impl TryRng for Opaque {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(black_box(0))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(black_box(0))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        black_box(bytes);
        Ok(())
    }
}

/// Links every operation on `N` states and `M` readings. `W` is their sum.
#[inline(never)]
pub fn link_all<const N: usize, const M: usize, const W: usize, T: Scalar>() {
    let Ok(state) = Gaussian::from_covariance(Opaque.matrix(), Covariance::zero()) else { return };
    black_box(&mut World::<N, M, W, T>::new(state)).step(&mut Opaque);
    operations::constants(&mut Opaque);
    black_box(black_box(&state).sample(&mut Opaque));
    black_box(black_box(None::<&Mvn<N, M, T>>).map(|joint| joint.sample(&mut Opaque)));
}
