//! The shared and the static library, as a C toolchain sees them.

#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const WARNINGS: [&str; 6] = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"];

/// What docs/c-api.md says to link after the static library.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lm"];

/// Cargo builds every form of a dependency, into the folder that holds this test.
fn built(library: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(library)
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The standard output of a command that must succeed.
fn output_of(command: &mut Command) -> String {
    let output = command.env("LC_ALL", "C").output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles one of `programs/` as strict C99, links it with `library` if there is one, and runs it.
fn run_c_program(name: &str, library: Option<&str>, arguments: &[PathBuf]) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join(name);
    let mut compile = Command::new("cc");
    compile.arg("-std=c99").args(WARNINGS).arg("-I").arg(source("../include"));
    compile.arg(source(&format!("programs/{name}.c"))).args(library.map(built)).args(SYSTEM_LIBRARIES);
    output_of(compile.arg("-o").arg(&program));
    output_of(Command::new(program).args(arguments));
}

/// The shared library's dynamic symbols that `nm` lists under `option`.
fn dynamic_symbols(option: &str) -> BTreeSet<String> {
    let listing = output_of(Command::new("nm").args(["-D", option]).arg(built("libferroboost.so")));
    listing.lines().filter_map(|line| line.split_whitespace().last()).map(String::from).collect()
}

fn declared_functions() -> BTreeSet<String> {
    let header = std::fs::read_to_string(source("../include/ferroboost.h")).unwrap();
    let code = header.lines().filter(|line| !line.trim_start().starts_with("//"));
    let names = code.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    names.filter(|name| name.starts_with("ferro_")).map(String::from).collect()
}

#[test]
fn plain_c_trains_and_scores_with_the_shared_library() {
    run_c_program("train_and_score", Some("libferroboost.so"), &[]);
}

#[test]
fn plain_c_trains_and_scores_with_the_static_library() {
    run_c_program("train_and_score", Some("libferroboost.a"), &[]);
}

#[test]
fn scoring_rows_does_not_allocate() {
    run_c_program("count_allocations", Some("libferroboost.so"), &[]);
}

#[test]
fn scoring_rows_does_not_allocate_under_dlopen() {
    run_c_program("count_plugin_allocations", None, &[built("libferroboost.so")]);
}

#[test]
fn a_host_survives_unloading_the_library() {
    run_c_program("load_and_unload", None, &[built("libferroboost.so")]);
}

#[test]
fn the_shared_library_exports_the_headers_functions_and_nothing_else() {
    let (exported, declared) = (dynamic_symbols("--defined-only"), declared_functions());
    assert!(declared.contains("ferro_last_error"));
    let unmatched = Vec::from_iter(exported.symmetric_difference(&declared));
    assert!(unmatched.is_empty(), "only exported or only declared: {unmatched:?}");
}

#[test]
fn the_shared_library_needs_no_cpp_or_openmp_runtime() {
    let section = output_of(Command::new("readelf").arg("--dynamic").arg(built("libferroboost.so")));
    let needed = Vec::from_iter(section.lines().filter(|line| line.contains("(NEEDED)")));
    assert!(needed.iter().any(|line| line.contains("[libc.so")), "{section}");
    assert!(!needed.iter().any(|line| line.contains("c++") || line.contains("omp")), "{needed:#?}");
    for symbol in dynamic_symbols("--undefined-only") {
        let foreign = ["_Z", "__gxx_", "GOMP_", "omp_", "__kmpc_"].iter().any(|prefix| symbol.starts_with(prefix));
        assert!(!foreign, "the library needs {symbol}");
    }
}

#[test]
fn the_cpp_header_stands_alone_without_warnings_or_streams() {
    let mut compile = Command::new("c++");
    compile.args(["-std=c++17", "-fsyntax-only", "-MD", "-MF", "-", "-x", "c++"]).args(WARNINGS);
    let included = output_of(compile.arg(source("../include/ferroboost.hpp")));
    assert!(included.contains("/vector") && !included.contains("/iostream"), "{included}");
}

#[test]
fn the_cpp_header_wraps_every_function() {
    let parts = std::fs::read_dir(source("../include/ferroboost")).unwrap();
    let header = String::from_iter(parts.map(|part| std::fs::read_to_string(part.unwrap().path()).unwrap()));
    let words = BTreeSet::from_iter(header.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let unwrapped = Vec::from_iter(declared_functions().into_iter().filter(|name| !words.contains(name.as_str())));
    assert!(unwrapped.is_empty(), "{unwrapped:?}");
}
