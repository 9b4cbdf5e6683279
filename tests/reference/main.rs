//! The reference cases in `tests/cases`, in each type that a case lists.

mod case;
mod runs;

macro_rules! suite {
    ($($name:ident),+) => {$(
        #[test]
        fn $name() {
            let json = include_str!(concat!("../cases/", stringify!($name), ".json"));
            case::run_all(json, runs::$name::<f32>, runs::$name::<f64>);
        }
    )+};
}

suite!(density, condition, filter);
