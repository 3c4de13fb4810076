//! The stored formats: what was once written still opens, and nothing damaged does.

use ferroboost::{BinColumn, BinMapper, Forest, Model, Rule};
use ndarray::Array2;

use crate::common::{Table, assert_close, assert_fails, predict};

/// Built from whole numbers alone, so that the fixture does not depend on a random number crate.
fn fixture_table() -> Table {
    let cell = |(row, col): (usize, usize)| {
        if col == 1 && row % 11 == 0 { f64::NAN } else { (row * (row + col) / 7 % (9 + 40 * col)) as f64 }
    };
    let x = Array2::from_shape_fn((5_000, 3), cell);
    let labels = x.rows().into_iter().map(|row| f32::from((row[0] % 3.0 == 0.0) != (row[1] + row[2] > 60.0))).collect();
    Table::new(x, labels)
}

fn fixture_model() -> Model {
    let params = "objective=logistic categorical=0 max_leaves=6 subsample=0.8 learning_rate=0.5 bin_sample_rows=2000";
    let mut data = fixture_table().dataset(None, params);
    data.set_feature_names(&["größe", "a,\"b\"\n", "距離"]).unwrap();
    data.set_category_names(0, &["none", "één"]).unwrap();
    crate::common::train(&data, params, 4)
}

#[test]
fn this_machine_trains_the_committed_bytes() {
    crate::generated_files::check("tests/fixtures/trained.ferro", &fixture_model().to_bytes());
}

#[test]
fn version_1_files_open_whole() {
    let model = Model::load("tests/fixtures/model-v1.ferro").unwrap();
    assert_eq!(*model.forest().feature_names, ["größe", "a,\"b\"\n", "距離"]);
    assert_eq!(model.forest().category_code(0, "één").unwrap(), 1.0);
    let x = ndarray::arr2(&[[0.0, 3.0, 80.0], [1.0, f64::NAN, 2.0], [77.0, 40.0, 40.0]]);
    // From a separate reader that follows docs/formats.md.
    assert_close(&predict(&model, &x), &[0.3591752209192506, 0.0909566392900662, 0.7330265126152757], 1e-15);

    let mapper = BinMapper::load("tests/fixtures/bin-mapper-v1.ferro").unwrap();
    assert_eq!((mapper.upper_bounds(), mapper.info().as_str()), (&[0.0, 2.0, f64::INFINITY][..], "[0.0:3.0]"));
    let column = BinColumn::load("tests/fixtures/bin-column-v1.ferro").unwrap();
    assert_eq!((column.to_bins().unwrap(), column.bin_count()), (vec![1, 1, 4], 5));
}

#[test]
fn any_byte_may_be_wrong_under_a_right_checksum() {
    let (bytes, x) = (fixture_model().to_bytes(), fixture_table().x.slice_move(ndarray::s![..50, ..]));
    let (mut loaded, body) = (0, bytes.len() - 4);
    for at in 0..body {
        for wrong in [0, 1, 0x7f, 0xff, bytes[at] ^ 2] {
            let mut altered = bytes[..body].to_vec();
            altered[at] = wrong;
            altered.extend(crc32fast::hash(&altered).to_le_bytes());
            if let Some(model) = Model::from_bytes(&altered).ok().filter(|model| model.forest().features == 3) {
                assert!(predict(&model, &x).iter().all(|prediction| prediction.is_finite()));
                loaded += 1;
            }
        }
    }
    assert!(loaded > 0 && loaded < 5 * body);
}

#[test]
fn a_malformed_tree_is_refused_with_its_place() {
    fn root(forest: &mut Forest) -> &mut ferroboost::Split {
        forest.trees[1].nodes[0].split.as_mut().unwrap()
    }
    let spoilers: [fn(&mut Forest); 7] = [
        |forest| root(forest).children = [0, 2],
        |forest| root(forest).children = [1, 1],
        |forest| root(forest).children = [1, 99],
        |forest| root(forest).feature = 3,
        |forest| root(forest).rule = Rule::In([2, 1].into()),
        |forest| forest.trees[1].nodes.clear(),
        |forest| forest.trees[1].output = 1,
    ];
    let model = fixture_model();
    for spoil in spoilers {
        let mut forest = model.forest().clone();
        spoil(&mut forest);
        assert_fails(Model::new(forest), &["tree 1"]);
    }
}

#[test]
fn a_newer_or_foreign_file_is_told_from_a_damaged_one() {
    let mut bytes = fixture_model().to_bytes();
    assert_fails(Model::from_bytes(&bytes[..100]), &["cut short"]);
    assert_fails(BinMapper::from_bytes(&bytes), &["not a ferroboost bin mapper"]);
    assert_fails(Model::load("Cargo.toml"), &["Cargo.toml", "not a ferroboost, XGBoost or LightGBM model"]);
    bytes[8] = 200;
    assert_fails(Model::from_bytes(&bytes), &["format version 200"]);
}

#[cfg(unix)]
#[test]
fn saving_replaces_a_links_target_and_leaves_nothing_else() {
    let (folder, model) = (tempfile::tempdir().unwrap(), fixture_model());
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    std::os::unix::fs::symlink(&file, &link).unwrap();
    model.save(&link).unwrap();
    std::fs::write(&file, "old").unwrap();
    model.save(&link).unwrap();
    assert_fails(model.save(folder.path()), &["not a regular file"]);
    if cfg!(target_os = "linux") {
        let log = std::fs::File::open(&file).unwrap();
        assert_fails(model.save(format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&log))), &["open stream"]);
    }
    assert!(link.is_symlink() && std::fs::read(&file).unwrap() == model.to_bytes());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
