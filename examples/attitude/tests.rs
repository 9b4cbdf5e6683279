use condgauss::{Error, History};
use models::simulated::imu;

use super::{common::source::written_for, *};

#[test]
fn a_simulated_sensor_is_followed_and_its_bias_found() {
    let rows = recording::simulate();
    let (estimates, bias) = follow(&rows, 0.0).unwrap();
    assert!(rmse(&errors(&rows, &estimates, inclination_error)) < 0.3);
    assert!(rmse(&errors(&rows, &estimates, whole_error)) < 1.0);
    assert!((bias - imu::GYRO_BIAS).amax() < 1e-3, "{bias}");
}

#[test]
fn a_magnet_leaves_the_tilt_alone_and_the_heading_recovers() {
    let rows = |magnet: fn(f64) -> Option<Vector3<f32>>| {
        let mut rows = recording::simulate();
        // Slower sensors are common, and make for a quicker test.
        for row in &mut rows {
            row.magnetometer = row
                .magnetometer
                .filter(|_| row.line % 5 == 0)
                .zip(magnet(row.t))
                .map(|(a, b)| a + b);
        }
        rows
    };
    let without = follow(&rows(|_| None), 0.0).unwrap().0;
    let passing = rows(|t| Some(vector![30.0, 0.0, 20.0] * (-(t - 30.0).powi(2)).exp() as f32));
    let attached = rows(|t| Some(vector![15.0, -20.0, 10.0] * f32::from(t > 20.0)));
    let from_the_start = rows(|_| Some(vector![15.0, -20.0, 10.0]));
    for (rows, from) in [(passing, 10.0), (attached, 10.0), (from_the_start, 40.0)] {
        let estimates = follow(&rows, 0.0).unwrap().0;
        let mut pairs = estimates.iter().flatten().zip(without.iter().flatten());
        assert!(pairs.all(|(a, b)| inclination_error(a, b) < 1e-3));
        let mut errors = errors(&rows, &estimates, whole_error);
        errors.retain(|error| error.x > from);
        assert!(rmse(&errors) < 2.0, "{}", rmse(&errors));
    }
}

#[test]
fn any_first_attitude_is_levelled() {
    for up in [Vector3::z(), -Vector3::z(), Vector3::x(), vector![1e-4, 0.0, -1.0]] {
        let rest = Sample {
            dt: 0.01,
            gyro: Vector3::zeros(),
            accelerometer: up * 9.81,
            magnetometer: None,
        };
        let attitude = Attitude::new(rest.accelerometer).unwrap().step(&rest).unwrap();
        assert!((attitude * up - Vector3::z()).norm() < 1e-3, "{up}");
    }
}

#[test]
fn a_start_in_a_jolt_is_recovered_from() {
    // The first reading points down, aslant and nearly sideways.
    for jolt in [vector![0.0, -6.0, -19.0], vector![25.0, 0.0, -15.0], vector![0.0, 30.0, 0.0]] {
        let mut rows = recording::simulate();
        rows.truncate(3000);
        rows[0].reading.as_mut().unwrap()[1] += jolt;
        let estimates = follow(&rows, 0.0).unwrap().0;
        let scores =
            [inclination_error, whole_error].map(|angle| rmse(&errors(&rows, &estimates, angle)));
        assert!(scores[0] < 0.5 && scores[1] < 2.0, "{jolt}: {scores:?}");
    }
}

#[test]
fn late_and_corrupt_samples_leave_the_result_in_order() {
    let start = Attitude::new(imu::sample(0).accelerometer).unwrap();
    let (mut in_order, mut history) = (start, History::<_, _, 8>::new());
    history.start(start, 0);
    let replay = |filter: &mut Attitude, elapsed: u32, sample: &Sample| {
        filter.step(&Sample { dt: elapsed as f32 * imu::DT, ..*sample })
    };
    for step in 1..=60 {
        in_order.step(&imu::sample(step)).unwrap();
        let corrupt = Sample { gyro: Vector3::repeat(f32::NAN), ..imu::sample(step) };
        assert!(matches!(in_order.step(&corrupt), Err(Error::NotFinite { .. })));
        let corrupt = Sample { magnetometer: Some(Vector3::repeat(f32::NAN)), ..imu::sample(step) };
        assert!(in_order.step(&corrupt).is_err());
        // Each four arrive backwards.
        let tick = ((step - 1) ^ 3) + 1;
        history.insert(tick, imu::sample(tick), replay).unwrap();
    }
    let mut replayed = *history.state().unwrap();
    assert_eq!(replayed.step(&imu::sample(61)), in_order.step(&imu::sample(61)));
}

#[test]
fn every_row_gets_a_row() {
    let header = "t_s,gyr_x_rad_s,gyr_y_rad_s,gyr_z_rad_s,acc_x_m_s2,acc_y_m_s2,acc_z_m_s2";
    let run_on = |rows| {
        written_for(&format!("{header}\n{rows}"), "attitude", |source, out| {
            run(&Arguments { source, delay: 0.0, out })
        })
        .map_err(|error| format!("{error:#}"))
    };
    let written = run_on("0,,,,,,\n1,0,0,0,0,0,9.8\n2,,,,,,\n").unwrap();
    assert_eq!(written, "t_s,qw,qx,qy,qz\n0.0,,,,\n1.0,1.0,0.0,0.0,0.0\n2.0,1.0,0.0,0.0,0.0\n");
    assert!(run_on("1,0,0,,0,0,9.8\n").unwrap_err().contains("line 2: a sample needs all"));
}

#[test]
#[ignore = "needs the recorded trials, in the folder that CONDGAUSS_LOGS names"]
fn recorded_trials_have_the_documented_errors() {
    // The bounds are the figures of docs/examples.md.
    for (trial, bounds) in [
        ("02_slow_rotation", [0.39, 1.38]),
        ("07_fast_rotation", [1.00, 1.56]),
        ("16_fast_translation", [0.47, 0.71]),
        ("29_stationary_magnet", [0.97, 2.31]),
        ("33_attached_magnet", [0.55, 1.55]),
    ] {
        let rows =
            recording::read(&common::recording(&format!("imu_broad_{trial}")).into()).unwrap();
        let estimates = follow(&rows, 0.0).unwrap().0;
        let scores =
            [inclination_error, whole_error].map(|angle| rmse(&errors(&rows, &estimates, angle)));
        println!("{trial}: inclination and whole angle {scores:.2?}");
        assert!(scores[0] <= bounds[0] + 0.005 && scores[1] <= bounds[1] + 0.005);
    }
}
