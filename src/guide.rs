//! The manual. In the repository these pages are in `docs`.

macro_rules! pages {
    ($($page:ident),+) => {$(
        #[doc = include_str!(concat!(env!("OUT_DIR"), "/", stringify!($page), ".md"))]
        pub mod $page {}
    )+};
}

pages!(architecture, checks, examples, firmware, migrating, models, numerics, performance);
pages!(recipes, storage, theory, troubleshooting, tuning);
