//! The `serde` form. `hostile.rs` also stores and reads back every value that it makes.

use std::fmt::Debug;

use condgauss::nalgebra::{matrix, vector};
use condgauss::{Covariance, Gaussian, Measurement, Motion, Mvn};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::support::*;

in_both_types!(a_restored_filter_goes_on_with_the_same_bits);

/// Stored files, as postcard bytes and as JSON. They must never change.
macro_rules! sample {
    ($name:literal) => {
        (
            &include_bytes!(concat!("../stored/", $name, ".postcard"))[..],
            include_str!(concat!("../stored/", $name, ".json")),
        )
    };
}

type State = Gaussian<3, f32>;

fn assert_opens_as<V: DeserializeOwned + PartialEq + Debug>((bytes, text): (&[u8], &str), v: V) {
    assert_eq!(postcard::from_bytes::<V>(bytes).unwrap(), v);
    assert_eq!(serde_json::from_str::<V>(text).unwrap(), v);
}

#[test]
fn format_1_opens() {
    let covariance = Covariance::from_factor(matrix![1.0, -2.0; 0.5, 1.0; 0.0, 2.0]).unwrap();
    assert_opens_as(sample!("v1-covariance"), covariance);
    let state = State::from_covariance(vector![1.0, -2.0, 0.125], covariance).unwrap();
    assert_opens_as(sample!("v1-gaussian"), state);
    let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0]);
    assert_opens_as::<Mvn<1, 1>>(sample!("v1-mvn"), joint.unwrap());
}

/// A step, and the state after it, an update and a shift. Both have carries, and one column is renewed.
fn slow_filter() -> (Mvn<2, 2, f32>, Gaussian<2, f32>) {
    let mut state = independent([1024f32, 0.5f32.powi(20)], [1.0, 1.0]);
    let q = Covariance::from_variances(vector![0.5f32.powi(30), 1.0]).unwrap();
    let step = state.advance_recorded(&Motion::linear(&matrix![1.0, 1.0; 0.0, 1.0], &q)).unwrap();
    state.update(&Measurement::components([1], vector![2.0], &variance(2.0))).unwrap();
    state.set_mean(vector![state.mean().x, 0.0]).unwrap();
    (step, state)
}

#[test]
fn format_2_opens() {
    let (step, state) = slow_filter();
    assert_opens_as(sample!("v2-covariance"), *state.covariance());
    assert_opens_as(sample!("v2-gaussian"), state);
    assert_opens_as(sample!("v2-mvn"), step);

    let state: Gaussian<2, f32> = postcard::from_bytes(sample!("v2-gaussian").0).unwrap();
    let steps = [postcard::from_bytes(sample!("v2-mvn").0).unwrap()];
    let first = state.smooth(&steps).last().unwrap().unwrap();
    assert_moments(&first, (vector![1024.0, 0.5], matrix![1.0, 0.0; 0.0, 0.75]));
}

/// The sample is the step from N(0, 1) by F = 1 and Q = 3, with an input of 1.
#[test]
fn a_step_of_format_1_still_smooths() {
    let steps: [Mvn<1, 1>; 1] = [postcard::from_bytes(sample!("v1-mvn").0).unwrap()];
    let mut state = *steps[0].marginal2();
    state.update(&Measurement::components([0], vector![5.0], &variance(4.0))).unwrap();
    assert_moments(&state.smooth(&steps).last().unwrap().unwrap(), (vector![0.5], matrix![0.875]));
}

#[test]
fn nothing_is_lost_in_reading() {
    fn check<V: Serialize + DeserializeOwned>((bytes, text): (&[u8], &str)) {
        let value: V = postcard::from_bytes(bytes).unwrap();
        assert_eq!(postcard::to_allocvec(&value).unwrap(), bytes);
        assert_eq!(serde_json::to_string(&value).unwrap(), text.trim());
    }
    check::<State>(sample!("v1-gaussian"));
    check::<Gaussian<2, f32>>(sample!("v2-gaussian"));
    check::<Mvn<2, 2, f32>>(sample!("v2-mvn"));
}

/// The size that docs/storage.md promises, for a state that has every optional part.
#[test]
fn the_largest_state_fits_its_bound() {
    fn check<const N: usize>() {
        let mut state = gaussian::<f32, N>(Vector::from_fn(wave), Matrix::identity());
        let f = narrow(Matrix::identity() + Matrix::<N, N>::from_fn(wave).upper_triangle() / 64.0);
        update(&mut state, Matrix::<1, N>::from_fn(wave), vector![1.0], matrix![0.0]).unwrap();
        state.predict(&f, &Covariance::zero()).unwrap();
        state.set_mean(*state.mean()).unwrap();
        let (size, bound) = (postcard::to_allocvec(&state).unwrap().len(), 4 * N * N + 22 * N + 25);
        assert!((bound - 6..=bound).contains(&size), "{size} of {bound}");
    }
    check::<4>();
    check::<15>();
}

fn a_restored_filter_goes_on_with_the_same_bits<T: condgauss::Real>() {
    let inputs = (any_moments::<3>(), any_units::<3>(), any_matrix::<1, 3>(), any_matrix::<3, 3>());
    for_all(inputs, |((mean, p), units, h, f)| {
        let mut state = gaussian::<T, 3>(mean, p.component_mul(&(units * units.transpose())));
        update(&mut state, h, h * vector![1.0, 2.0, 3.0], matrix![0.0]).unwrap();
        let restored = postcard::from_bytes(&postcard::to_allocvec(&state).unwrap()).unwrap();
        let [expected, got] = [state, restored].map(|mut state| {
            let rank = state.covariance().rank();
            for q in [Matrix::zeros(), p * 1e-12, p * 1e9].map(covariance) {
                state.predict(&narrow(f), &q).unwrap();
            }
            (rank, postcard::to_allocvec(&state).unwrap())
        });
        assert_eq!(got, expected);
    });
}

#[test]
fn damaged_bytes_are_refused() {
    fn check<V: DeserializeOwned>((bytes, _): (&[u8], &str)) {
        let is_refused = |bytes: &[u8]| postcard::from_bytes::<V>(bytes).is_err();
        for at in 0..bytes.len() {
            assert!(is_refused(&bytes[..at]), "cut at {at}");
            for change in 1..=u8::MAX {
                let mut damaged = bytes.to_vec();
                damaged[at] ^= change;
                assert!(is_refused(&damaged), "byte {at} changed by {change}");
            }
        }
        assert!(is_refused(&[0; 200]) && is_refused(&[0xFF; 200]), "blank flash");
    }
    check::<Covariance<3, f32>>(sample!("v1-covariance"));
    check::<State>(sample!("v1-gaussian"));
    check::<Mvn<1, 1>>(sample!("v1-mvn"));
    check::<Covariance<2, f32>>(sample!("v2-covariance"));
    check::<Gaussian<2, f32>>(sample!("v2-gaussian"));
    check::<Mvn<2, 2, f32>>(sample!("v2-mvn"));
}

/// A change in the low bits of a stored zero makes a subnormal number, which such an FPU reads as zero.
#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn damage_is_refused_and_nothing_else_where_subnormal_numbers_are_flushed() {
    let tiny = independent([1e-40_f32, -1e-44], [1.0, 1.0]);
    let bytes = postcard::to_allocvec(&tiny).unwrap();
    crate::flush::to_zero();
    damaged_bytes_are_refused();
    nothing_is_lost_in_reading();
    let read: Gaussian<2, f32> = postcard::from_bytes(&bytes).unwrap();
    assert_eq!(postcard::to_allocvec(&read).unwrap(), bytes);
}

#[test]
fn another_type_or_size_is_refused() {
    fn is_refused<V: DeserializeOwned>() -> bool {
        let (bytes, text) = sample!("v1-gaussian");
        postcard::from_bytes::<V>(bytes).is_err() && serde_json::from_str::<V>(text).is_err()
    }
    assert!(is_refused::<Gaussian<3, f64>>() && is_refused::<Covariance<3, f32>>());
    assert!(is_refused::<Gaussian<2, f32>>() && is_refused::<Gaussian<4, f32>>());
}

#[test]
fn invalid_numbers_are_refused_with_their_cause() {
    fn cause<V: DeserializeOwned>((_, text): (&[u8], &str), path: &str, value: Value) -> String {
        let mut stored: Value = serde_json::from_str(text).unwrap();
        *stored.pointer_mut(&format!("/v1/value/{path}")).unwrap() = value;
        serde_json::from_value::<V>(stored).err().unwrap().to_string()
    }
    for (path, value, words) in [
        ("covariance/d/1", json!(-0.25), "negative"),
        ("covariance/d/0", json!(-0.0), "negative"),
        ("covariance/d/1", json!(1e-40), "subnormal"),
        ("covariance/d/1", json!(0.0), "zero pivot"),
        ("covariance/d/1", json!(1e39), "not finite"),
        ("covariance/u/2/0", json!(1e20), "not finite"),
        ("covariance/u/1", json!([]), "dimension"),
        ("mean/0", json!(1e39), "not finite"),
        ("reach/0", json!(-1.0), "reach"),
    ] {
        let cause = cause::<State>(sample!("v1-gaussian"), path, value);
        assert!(cause.contains(words), "{path}: {cause}");
    }
    let of_joint = |path, value| cause::<Mvn<1, 1>>(sample!("v1-mvn"), path, value);
    assert!(of_joint("u12/0/0", json!(1e200)).contains("not finite"));
    assert!(of_joint("marginal2/covariance/d/0", json!(0.0)).contains("zero pivot"));
}
