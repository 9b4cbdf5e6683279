//! A stand-in for the receiver: a minute on a curve, with fixes rounded to whole metres.

use condgauss::nalgebra::{self, ComplexField, Vector2, vector};

use crate::tracker::DT;

pub fn fixes() -> impl Iterator<Item = Vector2<f32>> {
    (1..=240u16).map(|step| {
        let t = f32::from(step) * DT;
        let position = vector![12.0 * t - t * t / 8.0, t * t * 3.0 / 32.0];
        // One fix is corrupt, as some will be.
        if step == 100 { vector![f32::NAN, 0.0] } else { position.map(ComplexField::round) }
    })
}
