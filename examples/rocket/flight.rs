//! Where the readings come from: a log, or a simulation.

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::common::log;

/// The barometer's altitude, and the specific force if there is an accelerometer.
pub type Row = log::Row<1, 1>;

pub fn read(source: &log::Log) -> Result<Vec<Row>> {
    let rows = log::read(source, ["baro_alt_m"], ["acc_axial_m_s2"])?;
    ensure!(rows.iter().any(|row| row.values[0].is_some()), "no row has a value in baro_alt_m");
    Ok(rows)
}

/// The most that the simulated accelerometer can read, in m/s².
const RANGE: f64 = 157.0;

/// A flight with a barometer that reads wrong near the speed of sound and when the parachute is ejected.
pub struct Simulation {
    /// The mean time step, which varies by half.
    pub dt: f64,
    /// The motor's thrust over the mass, and for how many seconds it burns.
    pub motor: (f64, f64),
    /// The barometer's noise, and how far off it is near the speed of sound.
    pub errors: (f64, f64),
    /// How far off the barometer is at ejection, and for how many seconds.
    pub spike: (f64, f64),
    /// The parachute comes out when the rocket has slowed to this speed.
    pub ejection_speed: f64,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            dt: 0.02,
            motor: (100.0, 4.0),
            errors: (2.0, -150.0),
            spike: (400.0, 0.3),
            ejection_speed: 0.0,
        }
    }
}

impl Simulation {
    /// Also returns the true altitude and speed at each row.
    pub fn run(&self) -> (Vec<Row>, Vec<[f64; 2]>) {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut t, mut altitude, mut speed, mut ejection) = (-2.0_f64, 0.0, 0.0_f64, None);
        let step = |line| {
            let dt = self.dt * rng.random_range(0.5..1.5);
            t += dt;
            let mut noise = |sd: f64| sd * rng.sample::<f64, _>(StandardNormal);
            let since = ejection.map_or(-1.0, |ejection| t - ejection);
            let drag = if since > 1.0 { 0.015 } else { 2e-4 } * speed * speed.abs();
            let force =
                if t < 0.0 { 9.81 } else { self.motor.0 * f64::from(t < self.motor.1) - drag };
            altitude += (speed + (force - 9.81) * dt / 2.0) * dt;
            speed += (force - 9.81) * dt;
            if ejection.is_none() && t > self.motor.1 && speed < self.ejection_speed {
                ejection = Some(t);
            }

            let shock = if (290.0..330.0).contains(&speed) { self.errors.1 } else { 0.0 };
            let spike = if (0.0..self.spike.1).contains(&since) { self.spike.0 } else { 0.0 };
            let tumbling = if since > 0.0 { 15.0 } else { 0.3 };
            let read = altitude + shock + spike + noise(self.errors.0);
            let force = (1.03 * force + 0.2 + noise(tumbling)).min(RANGE);
            (since < 25.0).then_some((
                Row { line, t, values: [Some(read)], extras: [Some(force)] },
                [altitude, speed],
            ))
        };
        (1..).map_while(step).unzip()
    }
}
