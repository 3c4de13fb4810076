//! The stored form of a sparse column. The gtest suites have the rest.

use ferroboost::{BinColumn, BinColumnBuilder, BinRule};

const FIXTURE: &str = "tests/fixtures/sparse-column-v1.ferro";

fn fixture() -> BinColumn {
    let builder = BinColumnBuilder::sparse(6, 5, 1).unwrap();
    [(4, 0), (2, 4)].into_iter().for_each(|(row, bin)| builder.push(row, bin).unwrap());
    builder.finish().unwrap()
}

#[test]
fn the_committed_file_is_written_and_read() {
    crate::generated_files::check(FIXTURE, &fixture().to_bytes());
    let column = BinColumn::load(FIXTURE).unwrap();
    assert_eq!((column.is_sparse(), column.to_bins().unwrap()), (true, vec![1, 1, 4, 1, 0, 1]));
}

#[test]
fn any_byte_may_be_wrong_under_a_right_checksum() {
    let (bytes, mut loaded) = (fixture().to_bytes(), 0);
    for (at, wrong) in (20..bytes.len() - 4).flat_map(|at| (0..=u8::MAX).map(move |wrong| (at, wrong))) {
        let mut altered = bytes[..bytes.len() - 4].to_vec();
        altered[at] = wrong;
        altered.extend(crc32fast::hash(&altered).to_le_bytes());
        let Ok(column) = BinColumn::from_bytes(&altered) else { continue };
        let histogram = column.histogram(None, &vec![1.0; column.rows()], None, None).unwrap().bins();
        let left = column.split(&mut Vec::from_iter(0..column.rows() as u32), &BinRule::AtMost(0), false).unwrap();
        assert_eq!(left as i64, histogram[0].rows);
        loaded += 1;
    }
    assert!(loaded > 100);
}
