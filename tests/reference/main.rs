//! The reference cases in `tests/cases`, in each type that a case lists.

mod case;
mod runs;

macro_rules! suites {
    ($($file:ident: $run:ident),+) => {$(
        #[test]
        fn $file() {
            let json = include_str!(concat!("../cases/", stringify!($file), ".json"));
            case::run_all(json, runs::$run::<f32>, runs::$run::<f64>);
        }
    )+};
}

suites!(density: density, condition: condition, filter: filter, constraints: filter, fit: fit);
