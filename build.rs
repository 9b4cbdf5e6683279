//! Tells the kernels what the build is optimised for, and prepares the guides for rustdoc.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    // One source is unrolled for speed, and stays a loop for size. See `src/number/loops.rs`.
    println!(r#"cargo::rustc-check-cfg=cfg(optimised_for, values("speed", "size"))"#);
    match env::var("OPT_LEVEL").as_deref() {
        Ok("2" | "3") => println!(r#"cargo::rustc-cfg=optimised_for="speed""#),
        Ok("s") => println!(r#"cargo::rustc-cfg=optimised_for="size""#),
        _ => {}
    }

    println!("cargo::rerun-if-changed=README.md\ncargo::rerun-if-changed=docs");
    let guides = fs::read_dir("docs")?.map(|entry| entry.map(|entry| entry.path()));
    for page in guides.chain([Ok("README.md".into())]) {
        let page = page?;
        if let Some(name) = page.file_name().filter(|_| page.extension() == Some("md".as_ref())) {
            fs::write(Path::new(&env::var("OUT_DIR")?).join(name), for_rustdoc(&page)?)?;
        }
    }
    Ok(())
}

/// A page links to files, which rustdoc does not publish. So another page becomes its module, and a figure is
/// embedded.
fn for_rustdoc(page: &Path) -> Result<String, Box<dyn Error>> {
    let mut text = fs::read_to_string(page)?;
    if page.ends_with("storage.md") && env::var_os("CARGO_FEATURE_SERDE").is_none() {
        text = text.replace("```rust\n", "```rust,ignore\n");
    }
    let mut pieces = text.split("](");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (target, rest) = piece.split_once(')').ok_or("a link is not closed")?;
        let target = match target.trim_start_matches("docs/").split_once(".md") {
            Some((name, anchor)) => format!("crate::guide::{name}{anchor}"),
            None if target.ends_with(".svg") => {
                let escaped = |byte: u8| match byte {
                    b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b',' | b'.' => {
                        char::from(byte).into()
                    }
                    _ => format!("%{byte:02X}"),
                };
                let figure = fs::read(page.with_file_name(target))?;
                format!(
                    "data:image/svg+xml,{}",
                    figure.into_iter().map(escaped).collect::<String>()
                )
            }
            None => target.into(),
        };
        result += &format!("]({target}){rest}");
    }
    Ok(result)
}
