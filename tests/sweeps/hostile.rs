//! Whatever the numbers, an operation gives a valid result, or an error and the very same state.

use std::collections::BTreeMap;
use std::panic::Location;

use condgauss::nalgebra::convert;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde::{Serialize, de::DeserializeOwned};

use crate::operations::{Rig, Scalar, World, constants};
use crate::support::*;

in_both_types!(
    with_no_state,
    with_no_reading,
    with_one_of_each,
    with_three_states_and_two_readings
);

const RUNS: usize = 120;
const STEPS: usize = 75;
/// Of the numbers that are hostile. Where they are few, a state goes far before it is refused.
const SHARES: [f64; 3] = [0.02, 0.1, 0.4];

struct Hostile {
    rng: StdRng,
    share: f64,
    /// How many operations were tried at each place, and how many succeeded.
    tallies: BTreeMap<&'static Location<'static>, (u32, u32)>,
}

impl<T: Scalar> Rig<T> for Hostile {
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
        let is_hostile = self.rng.random_bool(self.share);
        let values = if is_hostile { [large, small][self.rng.random_range(0..2)] } else { plain };
        let sign = if self.rng.random_bool(0.3) { -1.0 } else { 1.0 };
        convert(sign * values[self.rng.random_range(0..8)])
    }

    fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    fn expect(&mut self, what: &'static str, holds: bool) {
        assert!(holds, "it is false that {what}");
    }

    fn tally(&mut self, succeeded: bool) {
        let (tried, successes) = self.tallies.entry(Location::caller()).or_default();
        (*tried, *successes) = (*tried + 1, *successes + u32::from(succeeded));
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

fn survives<const N: usize, const M: usize, const W: usize, T: Scalar>() {
    let rng = StdRng::seed_from_u64(seed());
    let mut rig = Hostile { rng, share: 0.0, tallies: BTreeMap::new() };
    for run in 0..RUNS {
        rig.share = SHARES[run % 3];
        let mut world = World::<N, M, W, T>::new(gaussian(Vector::zeros(), Matrix::identity()));
        constants(&mut rig);
        (0..STEPS).for_each(|_| world.step(&mut rig));
    }
    // Refusing everything would keep every other promise.
    let (tried, successes) =
        rig.tallies.values().fold((0, 0), |sum, (t, s)| (sum.0 + t, sum.1 + s));
    assert!(2 * successes > tried, "only {successes} of {tried} operations succeeded");
    for (place, (tried, successes)) in rig.tallies {
        println!("{place} {successes}/{tried}");
        assert!(
            N < M || tried < 100 || 10 * successes > tried,
            "{successes} of {tried} at {place}"
        );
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
