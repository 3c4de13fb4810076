//! The C API that programs are written against may grow, but no declaration in it may change or go.

use std::collections::BTreeSet;

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/c-api.txt");

/// Each function, type and constant of the header, on one line and without its comments.
fn declarations() -> BTreeSet<String> {
    let (mut all, mut open) = (BTreeSet::new(), Vec::new());
    for line in include_str!("../../include/ferroboost.h").lines().map(str::trim) {
        if line.starts_with("#define FERRO_") && !line.starts_with("#define FERRO_VERSION") {
            all.insert(line.to_owned());
        } else if !line.is_empty() && !["//", "/*", "#", "extern \"C\"", "}  //"].iter().any(|it| line.starts_with(it))
        {
            open.push(line);
            let declaration = open.join(" ");
            if line.ends_with(';') && declaration.matches('{').count() == declaration.matches('}').count() {
                all.insert(declaration);
                open.clear();
            }
        }
    }
    all
}

#[test]
fn the_header_keeps_every_listed_declaration() {
    let listed = BTreeSet::from_iter(std::fs::read_to_string(LIST).unwrap().lines().map(String::from));
    let declared = declarations();
    let broken = Vec::from_iter(listed.difference(&declared));
    assert!(broken.is_empty(), "these have changed or gone, which breaks programs: {broken:#?}");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        return std::fs::write(LIST, String::from_iter(declared.iter().map(|it| format!("{it}\n")))).unwrap();
    }
    let new = Vec::from_iter(declared.difference(&listed));
    assert!(new.is_empty(), "run UPDATE_GENERATED=1 scripts/test to list {new:#?}");
}
