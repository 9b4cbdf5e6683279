//! Compiles the Eigen filter, at the profile's level of optimisation.

fn main() {
    println!("cargo::rerun-if-changed=eigen.cpp");
    if cfg!(feature = "eigen") {
        cc::Build::new()
            .cpp(true)
            .cpp_link_stdlib(None)
            .pic(false)
            .flags([
                "-mcpu=cortex-m4",
                "-fno-exceptions",
                "-fno-threadsafe-statics",
                "-isystem/usr/include/eigen3",
            ])
            .define("NDEBUG", None)
            .file("eigen.cpp")
            .compile("eigen");
    }
}
