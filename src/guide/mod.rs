//! The manual. In the repository these pages are in `docs`.

/// Each page, with its figures. rustdoc publishes no files, so the figures follow the text, and a script moves each up to
/// its place. The first definition of a link wins, so `links.md` turns links to other pages into links to modules.
macro_rules! pages {
    ($($(#[$condition:meta])? $page:ident $([$($figure:ident),+])?,)+) => {$(
        $(#[$condition])?
        #[doc = include_str!("links.md")]
        #[doc = include_str!(concat!("../../docs/", stringify!($page), ".md"))]
        $($(
            #[doc = concat!("\n<figure id='", stringify!($figure), ".svg'>")]
            #[doc = include_str!(concat!("../../docs/figures/", stringify!($figure), ".svg"))]
            #[doc = "</figure>"]
        )+)?
        #[doc = include_str!("figures.html")]
        pub mod $page {}
    )+};
}

pages! {
    architecture,
    checks,
    examples [vehicle, navigator],
    firmware,
    migrating,
    models,
    numerics [accuracy],
    performance,
    recipes,
    // Its examples need the feature.
    #[cfg(any(not(doctest), feature = "serde"))]
    storage,
    theory [conditional, interpolate, singular, pca],
    troubleshooting,
    tuning,
}
