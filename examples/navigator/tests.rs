use condgauss::nalgebra::{self, Vector3, vector};
use condgauss::rotation_exp;

use super::{common::source::written_for, *};
use drive::Row;
use follow::Estimate;
use models::navigator::sensors::Imu;

fn follow(rows: &[Row]) -> Vec<Estimate> {
    Follower::default().follow(rows).unwrap().into_iter().flatten().collect()
}

fn largest_miss(estimates: &[Estimate]) -> f32 {
    estimates.iter().filter_map(|e| e.miss).fold(0.0, f32::max)
}

/// How many fixes were rejected, and how often the navigator restarted.
fn troubles(estimates: &[Estimate]) -> [usize; 2] {
    [Verdict::Rejected, Verdict::Restarted]
        .map(|verdict| estimates.iter().filter(|e| e.verdict == Some(verdict)).count())
}

#[test]
fn outages_and_wild_fixes_are_ridden_out_from_any_heading_and_in_reverse() {
    for (heading, gear) in [(0.5, 1.0), (3.1, 1.0), (-2.0, -1.0)] {
        let estimates = follow(&drive::simulate(heading, gear).rows);
        assert_eq!(troubles(&estimates), [5, 0]);
        assert!(largest_miss(&estimates[50..]) < 3.5, "{}", largest_miss(&estimates[50..]));
        let inside = estimates.iter().filter(|e| e.miss.unwrap() < e.bound).count();
        assert!(inside > estimates.len() * 9 / 10);
    }
}

#[test]
fn a_drive_may_start_on_the_move_and_have_no_heights() {
    let mut rows = drive::simulate(2.0, 1.0).rows.split_off(1199);
    rows.iter_mut().flat_map(|row| &mut row.fix).for_each(|fix| fix.has_height = false);
    let estimates = follow(&rows);
    assert_eq!(troubles(&estimates), [4, 0]);
    assert!(largest_miss(&estimates[50..]) < 6.0, "{}", largest_miss(&estimates[50..]));
}

/// Turns the IMU by this rotation vector, and makes it late by so many rows.
fn remount(rows: &mut [Row], turn: Vector3<f32>, late: isize) {
    let (samples, turn): (Vec<_>, _) =
        (rows.iter().map(|row| row.imu).collect(), rotation_exp(&turn));
    for (i, row) in rows.iter_mut().enumerate() {
        let sample = samples[i.saturating_add_signed(-late).min(samples.len() - 1)];
        row.imu = sample.map(|imu| Imu { gyro: turn * imu.gyro, force: turn * imu.force });
    }
}

#[test]
fn the_mounting_and_the_delay_are_learnt() {
    let (mut rows, mut follower) = (drive::simulate(0.5, 1.0).rows, Follower::default());
    remount(&mut rows, vector![0.0, 0.08, -0.1], 4);
    follower.follow(&rows).unwrap();
    let x = *follower.navigator.unwrap().filter.state();
    assert!((x.mounting - vector![-0.08, 0.1]).amax() < 0.01, "{}", x.mounting);
    assert!((x.delay - 0.13).abs() < 0.03, "{}", x.delay);
}

#[test]
fn wheels_that_read_nonsense_change_nothing() {
    let mut rows = drive::simulate(0.5, 1.0).rows;
    rows.truncate(1500);
    let without = follow(&rows);
    rows[1000..].iter_mut().for_each(|row| row.wheel_speed = Some(40.0));
    assert!(follow(&rows).iter().zip(&without).all(|(a, b)| a.position == b.position));
}

#[test]
fn a_lasting_jump_ends_the_lock_out() {
    let (mut rows, jump) = (drive::simulate(0.5, 1.0).rows, vector![300.0, 0.0, 0.0]);
    for row in &mut rows[1200..] {
        row.truth
            .iter_mut()
            .chain(row.fix.iter_mut().map(|fix| &mut fix.position))
            .for_each(|x| *x += jump);
    }
    let estimates = follow(&rows);
    assert_eq!(troubles(&estimates)[1], 1);
    assert!(largest_miss(&estimates[1400..]) < 6.0, "{}", largest_miss(&estimates[1400..]));
}

#[test]
fn every_row_gets_a_row_far_from_the_origin_too() {
    let rows = "0,,,0,0,0,0,0,9.81\n1,500000.25,5e6,,,,,,\n2,,,0,0,0,0,0,9.81\n";
    let log = format!("t_s,east_m,north_m,{}\n{rows}", common::inertial::IMU_COLUMNS.join(","));
    let written =
        written_for(&log, "navigator", |source, out| run(&Arguments { source, out })).unwrap();
    let at_rest = "500000.25,5000000.0,0.0,1.0,0.0,0.0,0.0";
    let expected =
        format!("t_s,east_m,north_m,up_m,qw,qx,qy,qz\n0.0,,,,,,,\n1.0,{at_rest}\n2.0,{at_rest}\n");
    assert_eq!(written.replace("-0.0", "0.0"), expected);
}

/// The mean distance from the fix that ends an outage.
fn mean_outage_error(rows: &[Row], length: f64) -> f32 {
    let fixes: Vec<_> =
        rows.iter().map(|row| (row.t, row.fix.map(|fix| fix.position.xy().cast()))).collect();
    let (outages, mut follower, mut done) =
        (common::fixes::outages(&fixes, length), Follower::default(), 0);
    let error = |&(start, end): &(usize, usize)| {
        follower.follow(&rows[std::mem::replace(&mut done, start)..start]).unwrap();
        let blind = rows[start..end].iter().map(|row| Row { fix: None, ..*row });
        let blind: Vec<_> = blind.chain([rows[end]]).collect();
        follower.clone().follow(&blind).unwrap()[end - start].unwrap().miss.unwrap()
    };
    outages.iter().map(error).sum::<f32>() / outages.len() as f32
}

#[test]
#[ignore = "needs the recorded drives, in the folder that CONDGAUSS_LOGS names"]
fn recorded_drives_survive_outages() {
    // The bounds are the figures of docs/examples.md.
    for (name, turn, late, bounds) in [
        ("car_rtk_drive", 0.0, 0, [0.32, 1.62]),
        ("car_rtk_drive", 5.0, 4, [0.33, 1.73]),
        ("car_rtk_drive", -5.0, -6, [0.32, 1.58]),
        ("car_comma_highway", 0.0, 0, [0.32, 0.99]),
        ("car_comma_highway", 5.0, 10, [0.35, 1.13]),
        ("car_comma_highway", -5.0, -16, [0.32, 1.06]),
    ] {
        let mut rows = drive::read(&common::recording(name).into()).unwrap().rows;
        remount(&mut rows, vector![1.0, -1.0, 1.0] * f32::to_radians(turn), late);
        let [short, long] = [5.0, 15.0].map(|length| mean_outage_error(&rows, length));
        println!(
            "{name} turned by {turn}° and {late} rows late: {short:.2} m after 5 s, and {long:.2} m after 15 s"
        );
        assert_eq!(troubles(&follow(&rows)), [0, 0]);
        assert!(short <= bounds[0] + 0.005 && long <= bounds[1] + 0.005);
    }
}
