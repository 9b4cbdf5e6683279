//! Altitude and speed from a barometer and an accelerometer along the rocket's axis.
//!
//! The state is the altitude, the speed, the acceleration, and two errors. The accelerometer's is its bias, and
//! the share of thrust and drag that acts sideways as the rocket tilts. The barometer's comes from the air that
//! rushes past its port, so it grows with the speed, lasts for seconds, and has faded at the apogee.
//!
//! Without an accelerometer, nothing tells that error from a change of speed, and a filter that allowed for it would
//! coast on through the burnout. So the barometer is then believed, except for the steps that shock waves give it.

use condgauss::nalgebra::{self, Matrix5, Vector5, matrix, vector};
use condgauss::{Covariance, Error, Gate, Gaussian, Measurement};
use condgauss::{constant_acceleration, discretise, random_walk, stacked};

const GRAVITY: f32 = 9.81;
/// In m, m/s, m/s², m/s² and m. A log may start just after lift-off.
const FIRST_SD: [f32; 5] = [10.0, 10.0, 50.0, 0.5, 1.0];
/// The white jerk in m²/s⁵: while a motor may light or burn out, and under a parachute.
const JERK: [f32; 2] = [3e3, 1.0];
/// Without an accelerometer, a rocket that is slowing down below this speed in m/s has only gravity and drag left.
/// With so little jerk, the barometer's noise does not pass for the apogee.
const COASTING: (f32, f32) = (60.0, 10.0);
/// The accelerometer counts as absent after this many seconds without a reading.
const LONGEST_GAP: f32 = 0.5;
/// A barometer shows a burnout late, so without an accelerometer thrust is expected to last only this many seconds more.
const BURN: f32 = 0.5;
/// Shock waves can sit on the port above this speed in m/s. A reading beyond this NIS is then a step in its error, which
/// stays, and which wanders by this share of the height speed²/2g.
const SHOCK: [f32; 3] = [200.0, 12.0, 0.004];
/// The drift of the bias in m²/s⁵ is a constant, plus this many times the square of the specific force.
const BIAS_DRIFT: [f32; 2] = [0.1, 3e-4];
/// In m/s².
const FORCE_SD: f32 = 1.0;
/// The barometer's error lasts this many seconds, and is about this share of the height speed²/2g.
const PORT: [f32; 2] = [0.5, 0.05];
/// Its noise, in m.
const BARO_SD: f32 = 4.0;
/// Shock waves and ejection charges put a reading hundreds of metres off. Beyond the first NIS it is weakened.
/// Beyond the second it is dropped, but for no more than these seconds, so that the barometer is never locked out.
const OUTLIER: [f32; 2] = [6.0, 100.0];
const LONGEST_SPIKE: f32 = 2.0;
/// A rocket that has risen this fast, in m/s, has left its pad.
const LIFT_OFF: f32 = 15.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Pad,
    Ascent,
    /// The rocket tumbles, so its accelerometer tells nothing.
    Descent,
}

pub struct Filter {
    pub state: Gaussian<5, f32>,
    pub phase: Phase,
    /// The time since an altitude last had its full weight.
    doubting: f32,
    /// The time since the accelerometer was last read.
    unaided: f32,
}

impl Filter {
    pub fn new(altitude: f32) -> Result<Self, Error> {
        let spread = Covariance::from_std_devs(FIRST_SD.into())?;
        let state = Gaussian::from_covariance(vector![altitude, 0.0, 0.0, 0.0, 0.0], spread)?;
        Ok(Self { state, phase: Phase::Pad, doubting: 0.0, unaided: f32::INFINITY })
    }

    pub fn predict(&mut self, dt: f32) -> Result<(), Error> {
        let (speed, acceleration) = (self.state.mean()[1], self.state.mean()[2]);
        let is_sure = |speed: f32| speed > LIFT_OFF + 3.0 * self.state.covariance().std_devs().y;
        self.phase = match self.phase {
            Phase::Pad if is_sure(speed) => Phase::Ascent,
            Phase::Ascent if speed < 0.0 => Phase::Descent,
            phase => phase,
        };
        let jerk = match self.phase {
            Phase::Descent => JERK[1],
            Phase::Ascent if !self.is_aided() && speed < COASTING.0 && acceleration < 0.0 => {
                COASTING.1
            }
            _ => JERK[0],
        };
        let drift = BIAS_DRIFT[0] + BIAS_DRIFT[1] * (acceleration + GRAVITY).powi(2);
        let (share, fading) = match (self.is_aided(), self.may_be_shocked()) {
            (true, _) => (PORT[1], 1.0 / PORT[0]),
            (false, true) => (SHOCK[2], 0.0),
            (false, false) => (0.0, 1.0 / PORT[0]),
        };
        let port_sd = share * speed * speed / (2.0 * GRAVITY);
        let port = Covariance::from_variances(vector![2.0 * port_sd * port_sd / PORT[0]])?;
        let errors = stacked::<1, 1, 2, _>(
            &random_walk(dt, drift)?,
            &discretise(&matrix![-fading], &port, dt)?,
        );
        let (mut f, q) = stacked(&constant_acceleration::<3, _>(dt, jerk)?, &errors);
        if !self.is_aided() && acceleration > 0.0 {
            f[(2, 2)] = (-dt / BURN).exp();
        }
        (self.doubting, self.unaided) = (self.doubting + dt, self.unaided + dt);
        self.state.predict(&f, &q)
    }

    pub fn fuse_force(&mut self, force: f32) -> Result<(), Error> {
        self.unaided = 0.0;
        if self.phase != Phase::Descent {
            let (h, r) =
                (matrix![0.0, 0.0, 1.0, 1.0, 0.0], Covariance::from_std_devs(vector![FORCE_SD])?);
            self.state.update(&Measurement::linear(&h, vector![force - GRAVITY], &r))?;
        }
        Ok(())
    }

    /// Returns the weight that the reading got.
    pub fn fuse_altitude(&mut self, altitude: f32) -> Result<f32, Error> {
        let h = matrix![1.0, 0.0, 0.0, 0.0, 1.0];
        let r = Covariance::from_std_devs(vector![BARO_SD])?;
        let wild = if self.doubting < LONGEST_SPIKE { OUTLIER[1] } else { f32::INFINITY };
        let (limit, gate) = (Gate::thresholds([OUTLIER[0]])?, Gate::thresholds([wild])?);
        let reading = Measurement::linear(&h, vector![altitude], &r).robust(&limit).gate(&gate);
        if self.may_be_shocked() {
            let surprise = self.state.innovation(&reading)?;
            if surprise.nis() > SHOCK[1] {
                let step = Covariance::from_factor(Vector5::ith(4, surprise.residual().x))?;
                self.state.predict(&Matrix5::identity(), &step)?;
            }
        }
        let weight = self.state.update(&reading)?.weight();
        self.doubting = if weight < 1.0 { self.doubting } else { 0.0 };
        Ok(weight)
    }

    fn is_aided(&self) -> bool {
        self.unaided < LONGEST_GAP
    }

    /// With an accelerometer, the port's error already covers shock waves.
    fn may_be_shocked(&self) -> bool {
        !self.is_aided() && self.state.mean().y > SHOCK[0]
    }
}
