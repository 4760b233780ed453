//! Builds what the benchmark measures, and runs it.

use std::ffi::OsString;

use anyhow::Result;

use crate::cargo::{self, PRODUCTS, Programs};
use crate::image;

const PACKAGE: &str = "tcaplus-bench";

pub fn run(args: &[OsString]) -> Result<()> {
    // As the images and the plugin's archive hold them: each with only its own features, and no shared library.
    let linking: &[&str] = if image::host_links_statically() { &image::STATIC } else { &[] };
    for product in PRODUCTS {
        build(product, product, linking)?;
    }
    build(PACKAGE, "textbook-operator", linking)?;
    cargo::run(build(PACKAGE, "bench", &[])?.command("bench")?.args(args))
}

fn build(package: &str, program: &str, rustc_args: &[&str]) -> Result<Programs> {
    let mut rustc = cargo::command();
    Programs::built_by(rustc.args(["rustc", "--release", "--package", package, "--bin", program]), rustc_args)
}
