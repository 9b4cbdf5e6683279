use std::{fs, path::Path};

use super::common::{log, source::Source};
use super::*;

fn read_track(path: &Path) -> Result<Vec<log::Row<8>>> {
    let [_, columns @ ..] = output::HEADER;
    log::read(&path.into(), columns, [])
}

fn run_on(log: &Path, fix_sd: f64) -> Result<Vec<log::Row<8>>> {
    let out = tempfile::tempdir()?;
    run(&Arguments { source: Source::of(log), fix_sd, out: out.path().into() })?;
    assert!(fs::read_to_string(out.path().join("track.svg"))?.contains("filtered track"));
    read_track(&out.path().join("track.csv"))
}

fn run_on_text(text: &str, fix_sd: f64) -> Result<Vec<log::Row<8>>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, text)?;
    run_on(file.path(), fix_sd)
}

#[test]
fn two_fixes_by_hand() {
    // After 1 s, position has variance 1 + 100 + 2/3 and covariance 100 + 1 with velocity.
    let rows = run_on_text("t_s,east_m,north_m\n0,1,2\n0.5,,\n1,4,2\n", 1.0).unwrap();
    let (gain, velocity_gain) = (305.0 / 308.0, 303.0 / 308.0);
    let expected = [1.0 + 3.0 * gain, 2.0, 3.0 * velocity_gain, 0.0, f64::sqrt(gain)];
    assert_eq!((rows.len(), rows[1].t), (2, 1.0));
    assert_eq!(rows[0].values[..5], [1.0, 2.0, 0.0, 0.0, 1.0].map(Some));
    assert!((rows[0].values[5].unwrap() - (1.0 + 9.0 / 308.0)).abs() < 1e-13);
    for (got, expected) in rows[1].values.into_iter().zip(expected) {
        assert!((got.unwrap() - expected).abs() < 1e-13);
    }
}

#[test]
fn filtering_beats_the_fixes() {
    let fixes = drive::simulate(1.0).unwrap();
    let track = follow(&fixes, 1.0).unwrap();
    let (raw, filtered) = drive::simulation_errors(&fixes, &track.states);
    assert!(filtered < 0.7 * raw, "{filtered} against {raw}");
    assert!(drive::simulation_errors(&fixes, &track.smoothed).1 < 0.7 * filtered);
}

#[test]
fn bad_drives_name_their_cause() {
    for (rows, fix_sd, message) in [
        ("0,,\n", 1.0, "no row has a fix"),
        ("0,1,2\n1,3,\n", 1.0, "line 3: a fix needs both"),
        ("0,1,2\n0,3,4\n", 0.0, "the fix on line 3: evidence outside support"),
        ("0,1,2\n", -1.0, "--fix-sd"),
    ] {
        let error = run_on_text(&format!("t_s,east_m,north_m\n{rows}"), fix_sd).unwrap_err();
        assert!(format!("{error:#}").contains(message), "{error:#}");
    }
}

#[test]
fn the_log_is_never_overwritten() {
    let (out, text) = (tempfile::tempdir().unwrap(), "t_s,east_m,north_m\n0,1,2\n");
    let log = out.path().join("track.csv");
    fs::write(&log, text).unwrap();
    assert!(
        run(&Arguments { source: Source::of(&log), fix_sd: 1.0, out: out.path().into() }).is_err()
    );
    assert_eq!(fs::read_to_string(log).unwrap(), text);
}

/// `NAME.track.csv` is FilterPy's result for the same model.
#[test]
#[ignore = "needs the recorded drives, in the folder that CONDGAUSS_LOGS names"]
fn recorded_drives_agree_with_filterpy() {
    for (name, fix_sd) in [("car_rtk_drive", 0.02), ("car_comma_highway", 1.0)] {
        let log = common::recording(name);
        let expected = read_track(&log.with_extension("track.csv")).unwrap();
        let (written, fixes) =
            (run_on(&log, fix_sd).unwrap(), drive::read(&log.as_path().into()).unwrap());
        let Track { states, smoothed, .. } = follow::<f32>(&fixes, fix_sd).unwrap();
        let widened =
            |states: Vec<Gaussian<4, f32>>| states.iter().map(|s| s.cast().unwrap()).collect();
        let single =
            Track { states: widened(states), smoothed: widened(smoothed), innovations: vec![] };
        assert_eq!((written.len(), fixes.len()), (expected.len(), expected.len()));

        let (mut in_f64, mut in_f32) = (0f64, 0f64);
        for ((expected, written), single) in
            expected.iter().zip(written).zip(output::rows(&fixes, &single))
        {
            in_f64 = in_f64.max((written.t - expected.t).abs());
            for (i, expected) in expected.values.map(Option::unwrap).into_iter().enumerate() {
                in_f64 = in_f64.max((written.values[i].unwrap() - expected).abs());
                in_f32 = in_f32.max((single[i + 1] - expected).abs());
            }
        }
        println!("{name}: largest difference {in_f64:.1e} in f64, {in_f32:.1e} in f32");
        // The bounds are the figures of docs/examples.md, and half of their last digit.
        assert!(in_f64 <= 5.5e-10 && in_f32 <= 3.15e-4);
    }
}
