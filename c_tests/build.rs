//! Under the feature `gtest`, compiles gtest and every `.cpp` file here into archives that the tests link.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "gtest")]
    suites::compile();
}

#[cfg(feature = "gtest")]
mod suites {
    use std::path::{Path, PathBuf};

    pub fn compile() {
        let (gtest, include) = (gtest_folder(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../include"));
        println!("cargo::rerun-if-changed=.");
        println!("cargo::rerun-if-changed={}", include.display());
        compiler(&gtest)
            .include(&include)
            .define("FERROBOOST_HEADER", format!("{:?}", include.join("ferroboost.h")).as_str())
            .files(cpp_files())
            // Nothing refers to a case by name, so the linker would drop them all.
            .link_lib_modifier("+whole-archive")
            .compile("suites");
        compiler(&gtest).include(&gtest).file(gtest.join("src/gtest-all.cc")).warnings(false).compile("gtest_runtime");
    }

    fn compiler(gtest: &Path) -> cc::Build {
        let mut build = cc::Build::new();
        // The work is done in the library, so optimising the tests would only slow the build.
        build.cpp(true).std("c++17").opt_level(0).debug(false).include(gtest.join("include"));
        build
    }

    /// The folder that holds `src/gtest-all.cc`.
    fn gtest_folder() -> PathBuf {
        println!("cargo::rerun-if-env-changed=GTEST_DIR");
        let root = std::env::var_os("GTEST_DIR").map_or("/usr/src/googletest".into(), PathBuf::from);
        let found = [root.join("googletest"), root.clone()].into_iter().find(|it| it.join("src/gtest-all.cc").exists());
        found.unwrap_or_else(|| panic!("no gtest sources in {}: install libgtest-dev or set GTEST_DIR", root.display()))
    }

    fn cpp_files() -> Vec<PathBuf> {
        let entries = std::fs::read_dir(".").expect("the package's folder is readable");
        let paths = entries.map(|entry| entry.expect("the package's folder is readable").path());
        let mut files = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|it| it == "cpp")));
        files.sort();
        files
    }
}
