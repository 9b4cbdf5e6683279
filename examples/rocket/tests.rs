use super::{common::source::written_for, *};

fn found(rows: &[Row]) -> (f64, f64) {
    let (t, altitude) = apogee(&follow(rows).unwrap()).unwrap();
    (t, altitude.into())
}

#[test]
fn one_set_of_parameters_finds_the_apogee_of_many_flights() {
    for (dt, thrust) in [(0.01, 100.0), (0.05, 150.0), (0.1, 30.0), (0.005, 50.0), (0.02, 200.0)] {
        for (spike, ejection_speed) in
            [((600.0, 0.5), 0.0), ((-600.0, 1.0), -10.0), ((600.0, 1.0), 40.0), ((30.0, 0.2), 10.0)]
        {
            let flight = Simulation {
                dt,
                motor: (thrust, 4.0),
                spike,
                ejection_speed,
                ..Simulation::default()
            };
            let (rows, truth) = flight.run();
            let (top, [altitude, _]) =
                rows.iter().zip(truth).max_by(|a, b| a.1[0].total_cmp(&b.1[0])).unwrap();
            let (t, highest) = found(&rows);
            println!(
                "{dt} {thrust} {spike:?} {ejection_speed}: {:.2} s, {:.1} m",
                t - top.t,
                highest - altitude
            );
            assert!((t - top.t).abs() < 1.0 && (highest - altitude).abs() < 10.0);
        }
    }
}

#[test]
fn every_row_gets_a_row() {
    let log = "t_s,baro_alt_m,acc_axial_m_s2\n0,,9.81\n1,5,\n2,,9.81\n";
    let written =
        written_for(log, "rocket", |source, out| run(&Arguments { source, out })).unwrap();
    assert_eq!(written, "t_s,altitude_m,speed_m_s\n0.0,,\n1.0,5.0,0.0\n2.0,5.0,0.0\n");
}

#[test]
#[ignore = "needs the recorded flight, in the folder that CONDGAUSS_LOGS names"]
fn the_recorded_flight_has_its_apogee_also_thinned_and_with_a_spike() {
    for (every, spike, from) in
        [(1, 0.0, 0.0), (1, 600.0, 33.0), (7, 600.0, 34.0), (7, -600.0, 32.0), (3, 600.0, 37.7)]
    {
        let mut rows = flight::read(&common::recording("rocket_hedy").into()).unwrap();
        rows.retain(|row| row.line % every == 0 || row.line % 11 == 0);
        for row in rows.iter_mut().filter(|row| (from..from + 0.7).contains(&row.t)) {
            row.values[0] = row.values[0].map(|altitude| altitude + spike);
        }
        let (t, highest) = found(&rows);
        println!("{} rows and a spike of {spike} m: {highest:.1} m at {t:.2} s", rows.len());
        assert!((t - 33.6).abs() < 1.0 && (highest - 5231.0).abs() < 10.0);
    }
}

fn without_accelerometer(mut rows: Vec<Row>) -> Vec<Row> {
    rows.iter_mut().for_each(|row| row.extras = [None]);
    rows
}

/// The top speeds are from 90 to 330 m/s.
#[test]
fn a_barometer_alone_finds_the_top_speed_and_the_apogee() {
    for motor in [
        (100.0, 1.0),
        (200.0, 0.5),
        (40.0, 3.0),
        (100.0, 2.5),
        (200.0, 1.5),
        (100.0, 4.0),
        (150.0, 2.5),
        (50.0, 9.0),
    ] {
        for (dt, errors) in
            [(0.05, (0.0, 0.0)), (0.01, (2.0, -150.0)), (0.1, (2.0, 150.0)), (0.02, (1.0, 0.0))]
        {
            let (rows, truth) = Simulation { dt, motor, errors, ..Simulation::default() }.run();
            let rows = without_accelerometer(rows);
            let fastest = truth.iter().map(|[_, speed]| *speed).fold(0.0, f64::max);
            let (top, [altitude, _]) =
                rows.iter().zip(truth).max_by(|a, b| a.1[0].total_cmp(&b.1[0])).unwrap();
            let speeds = follow(&rows).unwrap().into_iter().flatten().map(|e| f64::from(e.speed));
            let ((t, highest), error) = (found(&rows), speeds.fold(0.0, f64::max) / fastest - 1.0);
            println!("{motor:?} {dt} {errors:?}: {fastest:.0} m/s, {:+.0} %", 100.0 * error);
            assert!(
                error.abs() < 0.2 && (t - top.t).abs() < 1.0 && (highest - altitude).abs() < 10.0
            );
        }
    }
}

#[test]
fn the_accelerometers_column_is_optional() {
    let written = written_for("t_s,baro_alt_m\n0,5\n1,5\n", "rocket", |source, out| {
        run(&Arguments { source, out })
    });
    assert_eq!(written.unwrap(), "t_s,altitude_m,speed_m_s\n0.0,5.0,0.0\n1.0,5.0,0.0\n");
}

#[test]
#[ignore = "needs the recorded flight, in the folder that CONDGAUSS_LOGS names"]
fn the_recorded_flight_has_its_apogee_without_its_accelerometer() {
    for every in [1, 5, 10] {
        let mut rows =
            without_accelerometer(flight::read(&common::recording("rocket_hedy").into()).unwrap());
        rows.retain(|row| row.line % every == 0);
        let (t, highest) = found(&rows);
        let fastest = follow(&rows).unwrap().iter().flatten().map(|e| e.speed).fold(0.0, f32::max);
        println!(
            "{} altitudes alone: {highest:.1} m at {t:.2} s, and {fastest:.0} m/s",
            rows.len()
        );
        assert!((t - 33.6).abs() < 1.0 && (highest - 5231.0).abs() < 10.0);
    }
}
