//! An extended Kalman filter for a car. Its heading is left of east, and its pitch nose up.

use condgauss::nalgebra::{self, ComplexField, Vector2, vector};
use condgauss::{Angle, Dual, Error, ErrorState, Measurement, Motion, manifold};

use crate::{drive::Sample, noise::*};

manifold! {
    pub struct Car<T>, Step {
        pub position: Vector2<T>, pub heading: Angle<T>, pub speed: T, pub pitch: T,
        pub yaw_bias: T, pub pitch_bias: T, pub wheel_scale: T,
    }
}
pub type Filter = ErrorState<Car<f64>, 8>;

/// Tells whether the sample had a fix that passed the gate.
pub fn step(filter: &mut Filter, dt: f64, sample: &Sample, noise: &Noise) -> Result<bool, Error> {
    let change = |x: &Car<Dual<8>>| {
        let heading = (sample.imu.yaw_rate - x.yaw_bias) * dt;
        let speed = (sample.imu.forward.unwrap_or(0.0) - GRAVITY * x.pitch) * dt;
        let climb = sample.imu.pitch_rate.map_or(0.0.into(), |rate| rate - x.pitch_bias);
        let pitch = if sample.imu.forward.is_some() { climb } else { -FADING * x.pitch } * dt;
        let (sin, cos) = (x.heading.0 + heading / 2.0).sin_cos();
        let position = vector![cos, sin] * ((x.speed + speed / 2.0) * dt);
        Step { position, heading, speed, pitch, ..Step::default() }
    };
    filter.advance(&Motion::incremental_automatic(change, &drift(&sample.imu)?).over(dt))?;
    if let Some(z) = sample.wheel_speed {
        let h = |x: &Car<Dual<8>>| x.wheel_scale * x.speed.abs();
        filter.update(&Measurement::automatic(h, z.abs(), &noise.wheel).gate(&noise.wheel_gate))?;
    }
    let Some(fix) = sample.fix else { return Ok(false) };
    let (h, r) = (|x: &Car<Dual<8>>| x.position, of_fix(&fix)?);
    Ok(filter.update(&Measurement::automatic(h, fix.position, &r).gate(&noise.gate))?.is_accepted())
}
