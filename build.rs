//! Tells the kernels what the build is optimised for, so that `src/number/loops.rs` can shape their loops.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(r#"cargo::rustc-check-cfg=cfg(optimised_for, values("speed", "size"))"#);
    // The kernels are generic, so they are compiled with the program that calls them, and at its level. A debug build
    // often optimises only its dependencies, and unrolled code that is not optimised would be several times too large.
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some() {
        return;
    }
    match env::var("OPT_LEVEL").as_deref() {
        Ok("2" | "3") => println!(r#"cargo::rustc-cfg=optimised_for="speed""#),
        Ok("s") => println!(r#"cargo::rustc-cfg=optimised_for="size""#),
        _ => {}
    }
}
