//! Compiles the shim against the system's FFmpeg, or against one that it builds.

#[cfg(feature = "bundled")]
mod bundled;
#[cfg(feature = "bundled")]
mod sources;
#[cfg(all(feature = "system", not(feature = "bundled")))]
mod system;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[cfg(any(feature = "system", feature = "bundled"))]
const SHIM: [&str; 5] =
    ["shim/codec.c", "shim/demux.c", "shim/frame.c", "shim/marks.c", "shim/pages.c"];

fn main() {
    println!("cargo::rerun-if-changed=shim");
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result {
    // Documentation needs no library, and its builders have no network.
    if std::env::var_os("DOCS_RS").is_none() {
        #[cfg(feature = "bundled")]
        bundled::build()?;
        #[cfg(all(feature = "system", not(feature = "bundled")))]
        system::build()?;
    }
    Ok(())
}
