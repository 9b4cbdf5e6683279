//! The `serde` form. `hostile.rs` also stores and reads back every value that it makes.

use std::fmt::Debug;

use condgauss::nalgebra::{matrix, vector};
use condgauss::{Covariance, Gaussian, Mvn};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::operations::Scalar;
use crate::support::*;

in_both_types!(a_restored_filter_goes_on_with_the_same_bits);

/// Files of format 1, as postcard bytes and as JSON. They must never change.
macro_rules! sample {
    ($name:literal) => {
        (
            &include_bytes!(concat!("../stored/v1-", $name, ".postcard"))[..],
            include_str!(concat!("../stored/v1-", $name, ".json")),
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
    assert_opens_as(sample!("covariance"), covariance);
    let state = State::from_covariance(vector![1.0, -2.0, 0.125], covariance).unwrap();
    assert_opens_as(sample!("gaussian"), state);
    let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0]);
    assert_opens_as::<Mvn<1, 1>>(sample!("mvn"), joint.unwrap());
}

#[test]
fn nothing_is_lost_in_reading() {
    let (bytes, text) = sample!("gaussian");
    let state: State = postcard::from_bytes(bytes).unwrap();
    assert_eq!(state.covariance().rank(), 2);
    assert_eq!(postcard::to_allocvec(&state).unwrap(), bytes);
    assert_eq!(serde_json::to_string(&state).unwrap(), text.trim());
}

fn a_restored_filter_goes_on_with_the_same_bits<T: Scalar>() {
    let inputs = (any_moments::<3>(), any_units::<3>(), any_matrix::<1, 3>(), any_matrix::<3, 3>());
    for_all(inputs, |((mean, p), units, h, f)| {
        let mut state = gaussian::<T, 3>(mean, p.component_mul(&(units * units.transpose())));
        update(&mut state, h, h * vector![1.0, 2.0, 3.0], matrix![0.0]).unwrap();
        let restored = postcard::from_bytes(&postcard::to_allocvec(&state).unwrap()).unwrap();
        let [expected, got] = [state, restored].map(|mut state| {
            let rank = state.covariance().rank();
            state.predict(&narrow(f), &Covariance::zero()).unwrap();
            (rank, state, state.covariance().rank())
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
    check::<Covariance<3, f32>>(sample!("covariance"));
    check::<State>(sample!("gaussian"));
    check::<Mvn<1, 1>>(sample!("mvn"));
}

#[test]
fn another_type_or_size_is_refused() {
    fn is_refused<V: DeserializeOwned>() -> bool {
        let (bytes, text) = sample!("gaussian");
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
        let cause = cause::<State>(sample!("gaussian"), path, value);
        assert!(cause.contains(words), "{path}: {cause}");
    }
    let of_joint = |path, value| cause::<Mvn<1, 1>>(sample!("mvn"), path, value);
    assert!(of_joint("u12/0/0", json!(1e200)).contains("not finite"));
    assert!(of_joint("marginal2/covariance/d/0", json!(0.0)).contains("zero pivot"));
}
