//! Where the samples come from: a log, or a simulation.

use anyhow::{Result, ensure};
use condgauss::nalgebra::{self, Vector3, vector};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::common::fixes::Receiver;
use crate::common::inertial::{IMU_COLUMNS, imu_sample};
use crate::common::log;
use models::navigator::sensors::{Fix, Imu};
use models::simulated::road::{Car, DT};

pub struct Drive {
    pub rows: Vec<Row>,
    /// The first fix. Positions are measured from it, since `f32` holds a map's coordinates only to decimetres.
    pub origin: Vector3<f64>,
}

#[derive(Clone, Copy)]
pub struct Row {
    /// The line of the log, or the row's own number in a simulation.
    pub line: usize,
    pub t: f64,
    pub imu: Option<Imu>,
    pub fix: Option<Fix>,
    pub wheel_speed: Option<f32>,
    pub truth: Option<Vector3<f32>>,
}

pub fn read(source: &log::Log) -> Result<Drive> {
    let [a, b, c, d, e, f] = IMU_COLUMNS;
    let optional = [
        "up_m",
        "gnss_sd_m",
        "wheel_speed_m_s",
        "gnss_ve_m_s",
        "gnss_vn_m_s",
        "gnss_speed_m_s",
        "gnss_course_rad",
    ];
    let logged = log::read(source, ["east_m", "north_m", a, b, c, d, e, f], optional)?;
    let first_height =
        logged.iter().find_map(|row| row.values[0].and(row.extras[0])).unwrap_or(0.0);
    let (mut rows, mut receiver, mut origin) = (Vec::new(), Receiver::default(), None);
    for log::Row { line, t, values: [east, north, inertial @ ..], extras } in logged {
        let [up, sd, wheel_speed, velocity @ ..] = extras;
        let velocity = match velocity {
            [Some(east), Some(north), ..] => Some(vector![east, north].cast()),
            [.., Some(speed), Some(course)] => {
                Some((vector![course.sin(), course.cos()] * speed).cast())
            }
            _ => None,
        };
        let imu = imu_sample(line, inertial)?.map(|[gyro, force]| Imu { gyro, force });
        let fix = receiver.news(line, [east, north, sd], imu.is_some())?.map(|fix| {
            let position = fix.position.push(up.unwrap_or(first_height));
            // A receiver finds heights about half as well.
            let sd = vector![1.0, 1.0, 2.0] * fix.sd as f32;
            Fix {
                position: (position - *origin.get_or_insert(position)).cast(),
                sd,
                has_height: up.is_some(),
                velocity,
            }
        });
        rows.push(Row {
            line,
            t,
            imu,
            fix,
            wheel_speed: wheel_speed.map(|speed| speed as f32),
            truth: None,
        });
    }
    receiver.finish()?;
    ensure!(rows.iter().any(|row| row.imu.is_some()), "no row has an inertial sample");
    Ok(Drive { rows, origin: origin.unwrap_or_default() })
}

/// Two minutes with two outages and a few wild fixes. A `gear` of −1 drives it all in reverse.
pub fn simulate(heading: f32, gear: f32) -> Drive {
    const FIX_SD: f32 = 0.1;
    let mut rng = StdRng::seed_from_u64(1);
    let mut noise = |sd: f32| Vector3::from_fn(|_, _| sd * rng.sample::<f32, _>(StandardNormal));
    let mut car = Car::parked(heading);
    let row = |line: usize| {
        let Imu { gyro, force } = car.drive(Vector3::x() * gear * car.cruise());
        // A car shakes more as it rolls.
        let shake = if car.cruise() > 0.0 { 5.0 } else { 1.0 };
        let imu = Imu { gyro: gyro + noise(0.0015 * shake), force: force + noise(0.03 * shake) };

        let t = line as f64 / f64::from(DT.recip());
        let wild = if line.is_multiple_of(1100) { 25.0 } else { 0.0 };
        let position = car.position() + noise(FIX_SD) + Vector3::x() * wild;
        let is_hidden = (48.0..63.0).contains(&t) || (95.0..102.0).contains(&t);
        let fix = Fix { position, sd: Vector3::repeat(FIX_SD), has_height: true, velocity: None };
        let fix = (line == 1 || line.is_multiple_of(10) && !is_hidden).then_some(fix);
        Row { line, t, imu: Some(imu), fix, wheel_speed: None, truth: Some(car.position()) }
    };
    Drive { rows: (1..=6000).map(row).collect(), origin: Vector3::zeros() }
}
