use super::*;

fn read_text(text: &str, renamed: &[(&str, &str)], names: [&str; 2]) -> Result<Vec<Row<2, 1>>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, text)?;
    let columns = Columns {
        column: renamed.iter().map(|&(name, header)| (name.into(), header.into())).collect(),
    };
    read(&Log { path: file.path().into(), columns: &columns }, names, ["absent"])
}

fn values(text: &str) -> Vec<(f64, [Option<f64>; 2])> {
    read_text(text, &[], ["x", "y"]).unwrap().iter().map(|row| (row.t, row.values)).collect()
}

#[test]
fn saved_forms_read_alike() {
    for text in [
        "t_s,x,y\n0,1.125,-2\n0.5,,\n",
        "t_s,x,y\r\n0,1.125,-2\r\n0.5,,",
        "t_s,x,y\r0,1.125,-2\r0.5\r",
        "t_s,x,y\n0,1.125,-2\nNaN,NaN,NaN\n0.5, NaN,-nan\n",
        "T_S;X;Y\n0;1,125;-2\n;;\n0,5;;\n",
        "t_s;x;y\n0;1,125;−2\n0,5;;\n",
        "\"Drive, with t_s in seconds\n\n y \tnote\tt_s\tx\n-2\t\"a\nb\"\t0\t1.125\n\n\t\t0.5\t\n",
        "# t_s,x,y\n0,\"1,125\",-2e0,\n\"0,5\",,,\n",
    ] {
        assert_eq!(values(text), [(0.0, [Some(1.125), Some(-2.0)]), (0.5, [None, None])], "{text}");
    }
}

#[test]
fn faults_name_their_line() {
    for (text, message) in [
        ("", "no header"),
        ("title\nt_s,x\n", "line 2: the header has no column y"),
        ("t_s,x,y,X\n", "line 1: the header has the column x twice"),
        ("title\r\nt_s,x,y\r\n\r\n\r\n0,1,north\r\n", "line 5, column y: \"north\" is not a"),
        ("t_s,x,y\n0,1,2\n1,inf,2", "line 3, column x: \"inf\" is not a finite number"),
        ("t_s,x,y,note\n0,1,2,\n\n1,1,2,\"go\n2,1,2,\n", "line 4: a quote is opened and never"),
        ("t_s,x,y,note\n0,1,2,\"go\n1,1,2,\n2,1,2,\"stop\n", "line 2: a quote is opened"),
        ("t_s,x,y,note\n0,1,2,\"go\n1,1,2,\"ok\"\n", "line 2: a quote is opened"),
        ("t_s,x,y\n0,1,2\n1,1,\"2", "line 3: a quote is opened"),
        ("t_s,x,y\n1,,\n\n0.5,1,2\n", "line 4: time runs backwards"),
        ("t_s,x,y\n#N/A,1,2\n", "line 2, column t_s"),
        ("t_s,x,y\n,1,2\n", "line 2: t_s has no value"),
        ("t_s,x,y\n0,1,5,2,5\n", "line 2: 5 cells, but the header has 3"),
        ("t_s,x,y,z\n0,1,2,3\n1,1,2", "line 3: the file ends in the middle of a row"),
        ("t_s;x;y\n0;1,250;2\n", "line 2, column x: \"1,250\" is not a number, or is ambiguous"),
        ("t_s;x;y\n0,5;1.250;2\n", "line 2, column x: \"1.250\" is not a number, or is ambiguous"),
    ] {
        let error = format!("{:#}", read_text(text, &[], ["x", "y"]).unwrap_err());
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn columns_may_have_other_names() {
    let text = "Time (s);x;East;y\n0;9;1;2\n";
    let rows = read_text(text, &[("t_s", "time (s)"), ("x", "east")], ["x", "y"]).unwrap();
    assert_eq!(rows[0].values, [Some(1.0), Some(2.0)]);
    for (renamed, message) in [
        (("z", "x"), "--column z: the columns"),
        (("absent", "sd"), "line 1: the header has no column sd"),
    ] {
        let error = read_text(text, &[("t_s", "time (s)"), renamed], ["x", "y"]).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
}

/// At 60° on WGS 84, a degree is 55,800 m to the east and 111,412 m to the north.
#[test]
fn latitudes_and_longitudes_become_metres_across_the_date_line_too() {
    let rows = "0,,\n1,60,179.9995\n2,60.001,-179.9995\n";
    for (header, renamed) in
        [("t_s,lat_deg,lon_deg", &[][..]), ("t_s,b,l", &[("lat_deg", "b"), ("lon_deg", "l")])]
    {
        let rows = read_text(&format!("{header}\n{rows}"), renamed, PLANE).unwrap();
        assert_eq!((rows[0].values, rows[1].values), ([None; 2], [Some(0.0); 2]));
        let [east, north] = rows[2].values.map(Option::unwrap);
        assert!((east - 55.8).abs() < 0.01 && (north - 111.412).abs() < 0.01, "{east} {north}");
    }
    let error = read_text("t_s,lat_deg,lon_deg\n0,4807.038,1131.0\n", &[], PLANE).unwrap_err();
    assert!(format!("{error:#}").starts_with("line 2: 4807.038, 1131 is no latitude"));
}

#[test]
fn zeros_are_no_fix_and_a_far_fix_is_refused() {
    let read = |rows| read_text(&format!("t_s,lat_deg,lon_deg\n{rows}"), &[], PLANE);
    let rows = read("0,0,0\n1,60,10\n2,0.000,-0.0\n3,60.001,10\n").unwrap();
    assert_eq!([0, 1, 2].map(|i| rows[i].values), [[None; 2], [Some(0.0); 2], [None; 2]]);
    let [east, north] = rows[3].values.map(Option::unwrap);
    assert!(east.abs() < 1e-6 && (north - 111.412).abs() < 0.01, "{east} {north}");

    assert!(read("0,60,10\n1,61.7,10\n").is_ok());
    // The second is on the other side of the Earth, which a flat map would put beside the origin.
    for rows in ["0,60,10\n1,62,10\n", "0,60,10\n1,-60,-170\n"] {
        let error = format!("{:#}", read(rows).unwrap_err());
        assert!(error.starts_with("line 3: the fix") && error.contains("flat map"), "{error}");
    }
}

#[test]
fn a_long_cell_is_shortened_in_its_message() {
    for cell in ["é".repeat(100_000), "1,2.".repeat(50_000)] {
        let error = format!(
            "{:#}",
            read_text(&format!("t_s;x;y\n0;{cell};1\n"), &[], ["x", "y"]).unwrap_err()
        );
        assert!(error.len() < 250 && error.contains("(200000 bytes)"), "{error}");
    }
}
