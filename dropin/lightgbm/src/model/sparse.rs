//! Contributions as sparse matrices. The work follows the features that the trees read, however many there are.

use std::collections::{BTreeMap, BTreeSet};

use ferroboost::internals::{ensure, ranges, try_push, try_zeroed};
use ferroboost::{Matrix, Model, Result, Tree};

use super::predict::{Output, Predictor};

/// The contributions that are held at once, unless one row has more.
const BLOCK_VALUES: usize = 1 << 22;

/// One class's matrix, by rows or by columns.
#[derive(Clone)]
pub struct Compressed {
    pub offsets: Vec<usize>,
    pub indices: Vec<i32>,
    pub values: Vec<f64>,
}

impl Predictor {
    /// For each class, the contributions to the rows of `x` that are not 0, and the expected value in a last column.
    pub fn sparse_contributions(&self, x: &Matrix, by_column: bool) -> Result<Vec<Compressed>> {
        ensure!(self.output == Output::Contributions, Argument, "sparse output is only for C_API_PREDICT_CONTRIB");
        self.check_columns(x.cols())?;
        let mut forest = self.model.forest().clone();
        let read =
            BTreeSet::from_iter(forest.trees.iter().flat_map(Tree::splits).map(|split| split.feature).chain([0]));
        let places = BTreeMap::from_iter(read.iter().copied().zip(0..));
        let columns = Vec::from_iter(read.iter().chain([&forest.features]).map(|&col| col as i32));
        let splits = forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes).flat_map(|node| &mut node.split);
        splits.for_each(|split| split.feature = places[&split.feature]);
        (forest.features, forest.feature_names, forest.category_names) = (read.len(), [].into(), BTreeMap::new());

        let empty = Compressed { offsets: vec![0], indices: Vec::new(), values: Vec::new() };
        let (mut matrices, model) = (vec![empty; forest.outputs()], Model::new(forest)?);
        for block in ranges(x.rows(), (BLOCK_VALUES / (columns.len() * matrices.len())).max(1)) {
            let mut values = try_zeroed(block.len() * read.len())?;
            x.for_each_row(block.clone(), |row, entries| {
                let placed = entries.iter().filter_map(|(col, value)| places.get(col).zip(Some(value)));
                placed.for_each(|(place, &value)| values[(row - block.start) * read.len() + place] = value);
                Ok(())
            })?;
            let shap = model.shap(&crate::data::dense([block.len(), read.len()], values)?, &self.params)?;
            let lines = shap.as_slice().expect("the values are row-major").chunks(columns.len());
            for (line, class) in lines.zip((0..matrices.len()).cycle()) {
                let matrix = &mut matrices[class];
                for (at, &value) in line.iter().enumerate().filter(|&(at, &value)| value != 0.0 || at == read.len()) {
                    try_push(&mut matrix.indices, columns[at]).and_then(|()| try_push(&mut matrix.values, value))?;
                }
                try_push(&mut matrix.offsets, matrix.values.len())?;
            }
        }
        let cols = self.model.forest().features + 1;
        matrices.into_iter().map(|matrix| if by_column { matrix.transposed(cols) } else { Ok(matrix) }).collect()
    }
}

impl Compressed {
    fn transposed(&self, cols: usize) -> Result<Self> {
        let (mut offsets, entries) = (try_zeroed::<usize>(cols + 2)?, self.values.len());
        // Counted two places ahead, so that filling a column moves its start to where it belongs.
        self.indices.iter().for_each(|&col| offsets[col as usize + 2] += 1);
        (2..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
        let (mut indices, mut values) = (try_zeroed(entries)?, try_zeroed(entries)?);
        for (row, &[start, end]) in self.offsets.array_windows().enumerate() {
            for entry in start..end {
                let next = &mut offsets[self.indices[entry] as usize + 1];
                (indices[*next], values[*next]) = (row as i32, self.values[entry]);
                *next += 1;
            }
        }
        offsets.pop();
        Ok(Self { offsets, indices, values })
    }
}
