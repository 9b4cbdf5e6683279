use condgauss::{Error, History};

use super::{common::source::written_for, *};

#[test]
fn a_simulated_sensor_is_followed_and_its_bias_found() {
    let rows = recording::simulate();
    let (estimates, bias) = follow(&rows).unwrap();
    assert!(rmse(&errors(&rows, &estimates)) < 0.3);
    assert!((bias - imu::GYRO_BIAS).amax() < 1e-3, "{bias}");
}

#[test]
fn any_first_attitude_is_levelled() {
    for up in [Vector3::z(), -Vector3::z(), Vector3::x(), vector![1e-4, 0.0, -1.0]] {
        let rest = Sample { dt: 0.01, gyro: Vector3::zeros(), accelerometer: up * 9.81 };
        let attitude = Attitude::new(rest.accelerometer).unwrap().step(&rest).unwrap();
        assert!((attitude * up - Vector3::z()).norm() < 1e-3, "{up}");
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
            run(&Arguments { source, out })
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
    let trials = ["02_slow_rotation", "07_fast_rotation", "16_fast_translation"];
    let scores = trials.map(|trial| {
        let rows =
            recording::read(&common::recording(&format!("imu_broad_{trial}")).into()).unwrap();
        rmse(&errors(&rows, &follow(&rows).unwrap().0))
    });
    let mean = scores.iter().sum::<f64>() / 3.0;
    println!("inclination RMSE {scores:.3?}, mean {mean:.3}");
    // The bounds are the figures of docs/examples.md, and half of their last digit.
    assert!(scores[0] <= 0.315 && scores[1] <= 0.455 && scores[2] <= 0.275 && mean <= 0.355);
}
