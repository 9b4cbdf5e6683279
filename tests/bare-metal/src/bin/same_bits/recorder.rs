//! Seeded inputs, and a checksum of the results.

use core::convert::Infallible;

use condgauss::Real;
use condgauss::nalgebra::{SMatrix, convert, convert_unchecked};
use crc::{CRC_32_ISO_HDLC, Crc, Digest};
use rand::rngs::Xoshiro128PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

pub struct Recorder {
    random: Xoshiro128PlusPlus,
    digest: Digest<'static, u32>,
}

impl Recorder {
    pub fn new() -> Self {
        Self { random: Xoshiro128PlusPlus::seed_from_u64(1), digest: CRC.digest() }
    }

    pub fn checksum(self) -> u32 {
        self.digest.finalize()
    }

    /// Between −1 and 1.
    pub fn draw<T: Real>(&mut self) -> T {
        convert(f64::from(self.random.random_range(-1.0..1.0_f32)))
    }

    /// Between −`size` and `size`, or zero but for the given `share` of the entries.
    pub fn sparse<const R: usize, const C: usize, T: Real>(
        &mut self,
        share: f64,
        size: f64,
    ) -> SMatrix<T, R, C> {
        SMatrix::from_fn(|_, _| {
            if self.random.random_bool(share) {
                self.draw::<T>() * convert(size)
            } else {
                T::zero()
            }
        })
    }

    /// The stored form holds every bit of a value.
    pub fn record(&mut self, value: &impl Serialize) {
        value.serialize(&mut minicbor_serde::Serializer::new(self)).unwrap();
    }

    /// Processors differ in the bits of a NaN, so all of those count as one.
    pub fn record_numbers<'a, T: Real>(&mut self, numbers: impl IntoIterator<Item = &'a T>) {
        for &number in numbers {
            let number: f64 = convert_unchecked(number);
            self.record(&(!number.is_nan()).then_some(number.to_bits()));
        }
    }
}

impl minicbor::encode::Write for Recorder {
    type Error = Infallible;

    fn write_all(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        self.digest.update(bytes);
        Ok(())
    }
}

#[cfg(feature = "singular")]
impl<T: crate::operations::Scalar> crate::operations::Rig<T> for Recorder {
    type Bytes = ();

    fn number(&mut self) -> T {
        match self.random.random_range(0..8_u32) {
            0 => T::zero(),
            1 => T::one(),
            2 => self.draw::<T>() * convert(1e-3),
            3 => self.draw(),
            _ => self.draw::<T>().abs(),
        }
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.random_range(0..count as u32) as usize
    }

    fn expect(&mut self, _: &'static str, holds: bool) {
        self.record(&holds);
    }

    fn tally(&mut self, succeeded: bool) {
        self.record(&succeeded);
    }

    fn store<V: Serialize>(&mut self, value: &V) {
        self.record(value);
    }

    fn see<const R: usize, const C: usize>(&mut self, x: &SMatrix<T, R, C>) {
        self.record_numbers(x);
    }
}
