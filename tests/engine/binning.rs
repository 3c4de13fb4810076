//! What holds of a bin mapper for any sample.

use ferroboost::{BinKind, BinMapper, BinSettings};
use proptest::prelude::*;

use crate::common::seeded;

fn value() -> impl Strategy<Value = f64> {
    let special = prop::sample::select(vec![0.0, -0.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 5e-324, -5e-324]);
    prop_oneof![1 => special, 4 => (-6..6).prop_map(f64::from), 4 => -9.0..9.0, 1 => any::<f64>()]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn numeric_bins_keep_their_promises(
        values in prop::collection::vec(value(), 0..500),
        (zeros, max_bins, min_bin_rows) in (0..3usize, prop_oneof![3..12usize, 3..=300usize], 1..5usize),
    ) {
        let mut settings = BinSettings::new(BinKind::Numeric, max_bins);
        settings.min_bin_rows = min_bin_rows;
        let mapper = BinMapper::fit(&values, values.len() + zeros, settings).unwrap();
        let (bounds, most) = (mapper.upper_bounds(), if max_bins == 256 { 255 } else { max_bins });
        prop_assert!(bounds.len() <= most);
        prop_assert!(bounds.is_sorted_by(|a, b| a < b) && bounds.last() == Some(&f64::INFINITY));

        let mut sample: Vec<f64> = values.into_iter().chain(vec![0.0; zeros]).filter(|value| !value.is_nan()).collect();
        sample.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let bins: Vec<&[f64]> = sample.chunk_by(|&a, &b| mapper.bin(a) == mapper.bin(b)).collect();
        prop_assert_eq!(bins.len().max(1), bounds.len(), "a bin is empty");
        for bin in &bins {
            prop_assert!(!bin.contains(&0.0) || bin.iter().all(|&value| value == 0.0));
            let side = sample.iter().filter(|value| value.partial_cmp(&&0.0) == bin[0].partial_cmp(&0.0)).count();
            prop_assert!(bin.len() >= min_bin_rows.min(side), "{bin:?}");
        }
        if min_bin_rows == 1 {
            prop_assert_eq!(bins.len(), sample.chunk_by(|a, b| a == b).count().min(most));
        }

        let bytes = mapper.to_bytes();
        prop_assert!(bytes.len() <= BinMapper::max_bytes(mapper.bin_count()));
        prop_assert_eq!(BinMapper::from_bytes(&bytes).unwrap(), mapper);
    }
}
