//! A subset is what its rows would be if they were binned anew with the same reference.

use ferroboost::{Booster, Dataset, Params};
use proptest::prelude::*;

use super::{Csr, STORAGES, bytes, full_table, storage};
use crate::common::{Table, assert_fails, seeded, train};

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_subset_equals_its_rows_binned_anew(
        seed in any::<u64>(),
        mut rows in prop::collection::vec(0..200usize, 1..300),
        (storage, sorted, sparse) in (storage(), any::<bool>(), any::<bool>()),
    ) {
        rows.push(0);
        if sorted {
            rows.sort_unstable();
        }
        let params: Params = format!("categorical=3 keep_values=true {storage}").parse().unwrap();
        let dataset = |table: &Table, reference| match sparse {
            true => table.dataset_of(&Csr::of(table.x.view(), 0.0).matrix(), reference, &params),
            false => table.dataset_of(&table.x.view().into(), reference, &params),
        };
        let table = full_table(seed, 200);
        let whole = dataset(&table, None);
        let (subset, anew) = (whole.subset(&rows).unwrap(), dataset(&table.select(&rows), Some(&whole)));
        prop_assert!(bytes(&subset) == bytes(&anew));
        let settings = "min_leaf_rows=2 subsample=0.7";
        prop_assert!(train(&subset, settings, 2).to_bytes() == train(&anew, settings, 2).to_bytes());
    }
}

#[test]
fn the_fields_read_back_with_all_their_columns() {
    let table = full_table(1, 4);
    let mut data = table.dataset(None, "categorical=0");
    data.set_labels(&[0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5]).unwrap();
    data.set_feature_names(&Vec::from_iter(('a'..='h').map(String::from))).unwrap();
    data.set_category_names(0, &["x"]).unwrap();
    let (subset, expected) = (data.subset(&[3, 1]).unwrap(), table.select(&[3, 1]));
    assert_eq!(subset.labels(), [3.0, 3.5, 1.0, 1.5]);
    assert_eq!(subset.weights(), expected.weights.unwrap());
    assert_eq!(subset.base_scores(), expected.base_scores.unwrap());
    assert_eq!(subset.query_ids().unwrap(), expected.query_ids.unwrap());
    assert_eq!(subset.positions(), expected.positions.unwrap());
    assert_eq!((subset.feature_names(), subset.category_names()), (data.feature_names(), data.category_names()));
    let bare = data.to_reference().unwrap();
    assert!(bare.labels().is_empty() && bare.weights().is_empty() && bare.query_ids().unwrap().is_empty());
}

#[test]
fn a_subset_can_validate_a_booster_of_another() {
    let data = full_table(2, 300).dataset(None, "");
    let mut booster = Booster::new(&data.subset(&Vec::from_iter(0..200)).unwrap(), &Params::default()).unwrap();
    booster.add_validation(&data.subset(&Vec::from_iter(200..300)).unwrap()).unwrap();
    booster.train(1).unwrap();
    assert!(booster.evaluations()[0].value > 0.0);
}

#[test]
fn rows_that_make_no_dataset_are_refused() {
    let data = full_table(3, 20).dataset(None, "");
    assert_fails(data.subset(&[]), &["at least one row"]);
    assert_fails(data.subset(&[3, 20]), &["no row 20"]);
    assert_fails(data.subset(&[9, 19]), &["every weight is 0"]);
}

#[test]
fn the_fingerprint_follows_what_training_sees_and_nothing_else() {
    let table = full_table(4, 300);
    let (data, mut seen) = (table.dataset(None, ""), std::collections::BTreeSet::new());
    for storage in STORAGES.into_iter().chain(["keep_values=true threads=3 bundle=false"]) {
        assert_eq!(table.dataset(None, storage).fingerprint().unwrap(), data.fingerprint().unwrap(), "{storage}");
    }
    let edits: [fn(&mut Table); 10] = [
        |_| (),
        |table| table.labels[299] += 1.0,
        |table| table.labels.swap(0, 2),
        |table| table.weights = None,
        |table| table.base_scores.as_mut().unwrap()[7] = 0.0,
        |table| table.query_ids.as_mut().unwrap()[7] += 1,
        |table| table.positions.as_mut().unwrap()[7] += 1,
        |table| table.x[(150, 0)] = f64::NAN,
        |table| table.x[(150, 7)] = f64::NAN,
        |table| (1..300).for_each(|row| table.x.swap((row - 1, 7), (row, 7))),
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let mut edited = table.clone();
        edit(&mut edited);
        assert!(seen.insert(edited.dataset(Some(&data), "").fingerprint().unwrap()), "edit {index}");
    }
    let doubled = Table { x: &table.x * 2.0, ..table };
    assert!(seen.insert(doubled.dataset(None, "").fingerprint().unwrap()), "the same bins with other bounds");
    assert_eq!(
        Dataset::from_bytes(&bytes(&data), &Params::default()).unwrap().fingerprint().unwrap(),
        data.fingerprint().unwrap()
    );
}
