//! Tells the kernels what the build is optimised for, so that one source is unrolled for speed and
//! stays a loop for size. See `src/number/loops.rs`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(r#"cargo::rustc-check-cfg=cfg(optimised_for, values("speed", "size"))"#);
    match std::env::var("OPT_LEVEL").as_deref() {
        Ok("2" | "3") => println!(r#"cargo::rustc-cfg=optimised_for="speed""#),
        Ok("s") => println!(r#"cargo::rustc-cfg=optimised_for="size""#),
        _ => {}
    }
}
