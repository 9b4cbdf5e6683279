//! Whatever the numbers, an operation gives a valid result, or an error and the very same state.

use condgauss::{Gaussian, nalgebra::convert};
use rand::{Rng, SeedableRng, rngs::StdRng};
use serde::{Serialize, de::DeserializeOwned};

use crate::operations::{Rig, Scalar, World};
use crate::support::*;

in_both_types!(
    with_no_state,
    with_no_reading,
    with_one_of_each,
    with_three_states_and_two_readings
);

const RUNS: u64 = 150;

/// Inputs spelt out in bytes, as a fuzzer makes them.
struct Tape<'a> {
    bytes: std::slice::Iter<'a, u8>,
    /// The share of numbers that are hostile, in 256ths.
    malice: u8,
}

impl Tape<'_> {
    fn byte(&mut self) -> u8 {
        self.bytes.next().copied().unwrap_or_default()
    }
}

impl<T: Scalar> Rig<T> for Tape<'_> {
    type Bytes = Vec<u8>;

    fn number(&mut self) -> T {
        let (max, epsilon) = (largest::<T>(), epsilon::<T>());
        let (min, root) = (4.0 * (1.0 - epsilon / 2.0) / max, max.sqrt());
        let plain = [0.0, 0.0, 1.0, 1.0, 0.3, 7.0, 0.01, 1000.0];
        let large =
            [f64::NAN, f64::INFINITY, max, max / 4.0, root, root / 2.0, root.sqrt(), 1.0 / epsilon];
        let small = [
            min * epsilon,
            min / 4.0,
            min,
            4.0 * min,
            min.sqrt(),
            1.0 / root.sqrt(),
            epsilon,
            1.0 + epsilon,
        ];
        let (kind, pick) = (self.byte(), usize::from(self.byte()));
        let values =
            if u8::MAX - kind >= self.malice { plain } else { [large, small][pick / 8 % 2] };
        convert(values[pick % 8] * if pick < 176 { 1.0 } else { -1.0 })
    }

    fn below(&mut self, count: usize) -> usize {
        usize::from(self.byte()) % count
    }

    fn expect(&mut self, what: &'static str, holds: bool) {
        assert!(holds, "it is false that {what}");
    }

    fn store<V: Serialize + DeserializeOwned>(&mut self, value: &V) -> Vec<u8> {
        let bytes = postcard::to_allocvec(value).unwrap();
        let Ok(read) = postcard::from_bytes::<V>(&bytes) else {
            let text = serde_json::to_string(value).unwrap();
            panic!("{text} is invalid: {:?}", serde_json::from_str::<V>(&text).err());
        };
        assert_eq!(postcard::to_allocvec(&read).unwrap(), bytes);
        bytes
    }
}

pub fn play<const N: usize, const M: usize, const W: usize, T: Scalar>(malice: u8, bytes: &[u8]) {
    play_from::<N, M, W, T>(gaussian(Vector::zeros(), Matrix::identity()), malice, bytes);
}

pub fn play_from<const N: usize, const M: usize, const W: usize, T: Scalar>(
    state: Gaussian<N, T>,
    malice: u8,
    bytes: &[u8],
) {
    let mut tape = Tape { bytes: bytes.iter(), malice };
    let mut world = World::<N, M, W, T>::new(state);
    while tape.bytes.len() > 0 {
        world.step(&mut tape);
    }
}

fn survives<const N: usize, const M: usize, const W: usize, T: Scalar>() {
    for seed in 0..RUNS {
        let mut bytes = vec![0; 100 * (W + 1).pow(2)];
        StdRng::seed_from_u64(seed).fill_bytes(&mut bytes);
        println!("seed {seed}");
        play::<N, M, W, T>([4, 24, 96][seed as usize % 3], &bytes);
    }
}

fn with_no_state<T: Scalar>() {
    survives::<0, 1, 1, T>();
}

fn with_no_reading<T: Scalar>() {
    survives::<1, 0, 1, T>();
}

fn with_one_of_each<T: Scalar>() {
    survives::<1, 1, 2, T>();
}

fn with_three_states_and_two_readings<T: Scalar>() {
    survives::<3, 2, 5, T>();
}
