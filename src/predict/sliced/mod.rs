//! A block of rows at once, a bit for each: every question is answered once, and a node is one logic operation.

mod answers;
mod ladder;
mod program;
mod row_set;
mod staging;
mod trees;

use std::ops::Range;

use bytemuck::Pod;

use self::answers::{Answerer, Value};
use self::program::{MAX_TREE_LEAVES, Program};
pub(super) use self::row_set::BLOCK_ROWS;
use self::row_set::{MAX_WORDS, RowSet};
pub(super) use self::staging::Source;
use self::staging::{COLUMN_STRIDE, STAGED_COLUMNS};
use self::trees::{PADDING_SETS, Sums};
use super::questions::Questions;
use crate::simd::Isa;
use crate::{Forest, Leaves};

/// A model that needs more working memory than this would gain nothing, as its row sets would not stay in cache.
const MAX_WORKSPACE_BYTES: usize = 64 << 20;

pub(super) struct Sliced {
    features: Vec<usize>,
    answerers: Vec<Answerer>,
    program: Program,
    /// The row sets that hold the answers, and those that a column or a tree works in.
    answer_sets: usize,
    working_sets: usize,
    cost: Cost,
}

/// What [`Sliced::cycles`] goes by.
#[derive(Default)]
struct Cost {
    column_operations: f64,
    column_cycles_per_row: f64,
    operations_per_tree: f64,
    tables_per_tree: f64,
}

/// What is asked of one block.
pub(super) struct Block<'a, 'm> {
    pub source: &'a mut Source<'m>,
    pub rows: Range<usize>,
    pub trees: Range<usize>,
    pub starting_scores: &'a [f64],
}

impl Sliced {
    /// The engine for `forest`, or what keeps it from having one.
    pub fn new(forest: &Forest, questions: Questions) -> Result<Self, &'static str> {
        if !forest.coefficients.is_empty() || forest.trees.iter().any(|tree| matches!(tree.leaves, Leaves::Linear(_))) {
            return Err("it has linear terms");
        }
        let leaves = forest.trees.iter().map(|tree| tree.nodes.len().div_ceil(2)).max().unwrap_or(1);
        let answer_sets: usize = questions.columns.iter().map(|column| column.asks.count()).sum();
        if leaves > MAX_TREE_LEAVES || answer_sets * size_of::<RowSet<MAX_WORDS>>() > MAX_WORKSPACE_BYTES {
            return Err("it has too many leaves in a tree, or too many distinct splits");
        }
        let (features, answerers): (_, Vec<_>) =
            questions.columns.into_iter().map(|it| (it.feature, Answerer::new(it.asks))).unzip();
        let program = Program::new(forest, &questions.of_nodes);
        let working_sets = answerers.iter().map(Answerer::bins).fold(leaves + PADDING_SETS, usize::max);
        let cost = Cost::new(&answerers, &program, forest.trees.len());
        let engine = Self { features, answerers, program, answer_sets, working_sets, cost };
        if engine.workspace_bytes() > MAX_WORKSPACE_BYTES {
            Err("it has too many outputs or categories")
        } else {
            Ok(engine)
        }
    }

    /// The size of the memory that [`Self::score`] works in.
    pub fn workspace_bytes(&self) -> usize {
        self.program.group_outputs * size_of::<Sums>()
            + STAGED_COLUMNS * COLUMN_STRIDE * size_of::<f64>()
            + (self.answer_sets + self.working_sets) * size_of::<RowSet<MAX_WORDS>>()
    }

    /// About how many processor cycles a block of `rows` takes in `trees` trees.
    pub fn cycles(&self, rows: usize, trees: usize) -> f64 {
        let Cost { column_operations, column_cycles_per_row, operations_per_tree, tables_per_tree } = self.cost;
        let (trees, per_operation) = (trees as f64, if words_for(rows) == MAX_WORDS { 5.0 } else { 3.0 });
        per_operation * (column_operations + trees * operations_per_tree)
            + rows.next_multiple_of(64) as f64 * (column_cycles_per_row + 0.7 * trees * tables_per_tree)
    }

    /// Writes the raw scores of a block of at most [`BLOCK_ROWS`], rows by outputs. `workspace` starts a cache line.
    pub fn score(&self, isa: Isa, block: Block, workspace: &mut [u8], out: &mut [f64]) {
        match words_for(block.rows.len()) {
            2 => self.score_in::<2>(isa, block, workspace, out),
            4 => self.score_in::<4>(isa, block, workspace, out),
            _ => self.score_in::<MAX_WORDS>(isa, block, workspace, out),
        }
    }

    fn score_in<const WORDS: usize>(&self, isa: Isa, block: Block, mut workspace: &mut [u8], out: &mut [f64]) {
        let Block { source, rows, trees, starting_scores } = block;
        let sums: &mut [Sums] = carve(&mut workspace, self.program.group_outputs);
        let staged: &mut [f64] = carve(&mut workspace, STAGED_COLUMNS * COLUMN_STRIDE);
        let answers: &mut [RowSet<WORDS>] = carve(&mut workspace, self.answer_sets);
        let working = carve(&mut workspace, self.working_sets);
        if source.fits_f32() {
            self.answer::<f32, WORDS>(isa, source, rows.clone(), bytemuck::cast_slice_mut(staged), working, answers);
        } else {
            self.answer(isa, source, rows.clone(), staged, working, answers);
        }

        for (group, first_output) in self.program.groups.iter().zip((0..).step_by(sums.len())) {
            let start_of = |tree| group.partition_point(|code| code.tree < tree);
            let group = &group[start_of(trees.start)..start_of(trees.end)];
            for (sums, &start) in sums.iter_mut().zip(&starting_scores[first_output..]) {
                sums[..WORDS].fill([[start; 8]; 8]);
            }
            isa.run(
                #[inline(always)]
                // SAFETY: `answers` was carved for every question.
                || unsafe { trees::add_trees(&self.program, group, answers, working, rows.len(), sums) },
            );
            for (output, sums) in (first_output..).zip(sums.iter()) {
                let scores = out.chunks_exact_mut(starting_scores.len()).enumerate();
                scores.for_each(|(row, scores)| scores[output] = trees::sum_of_row(sums, row));
            }
        }
    }

    fn answer<V: Value, const WORDS: usize>(
        &self,
        isa: Isa,
        source: &mut Source,
        rows: Range<usize>,
        staged: &mut [V],
        bins: &mut [RowSet<WORDS>],
        mut answers: &mut [RowSet<WORDS>],
    ) {
        source.start_block(rows.clone(), &self.features);
        let staged = &mut staged[..STAGED_COLUMNS * COLUMN_STRIDE];
        for (first, features) in (0..).step_by(STAGED_COLUMNS).zip(self.features.chunks(STAGED_COLUMNS)) {
            source.stage(rows.clone(), first, features, staged);
            for (answerer, values) in self.answerers[first..].iter().zip(staged.chunks_mut(COLUMN_STRIDE)) {
                let answers = answers.split_off_mut(..answerer.questions()).expect("there is a set for each question");
                isa.run_with_level(
                    #[inline(always)]
                    |isa| answerer.answer(isa, values, rows.len(), bins, answers),
                );
            }
        }
    }
}

impl Cost {
    fn new(answerers: &[Answerer], program: &Program, trees: usize) -> Self {
        let mut cost = Self::default();
        for (operations, cycles_per_row) in answerers.iter().map(Answerer::cost) {
            cost.column_operations += operations as f64 + 20.0;
            cost.column_cycles_per_row += cycles_per_row;
        }
        let pieces: usize = program.groups.iter().flatten().map(|tree| tree.pieces().count()).sum();
        cost.operations_per_tree = (program.operations.len() + 20 * pieces) as f64 / trees.max(1) as f64;
        cost.tables_per_tree = (pieces * program.group_outputs) as f64 / trees.max(1) as f64;
        cost
    }
}

fn words_for(rows: usize) -> usize {
    rows.div_ceil(64).next_power_of_two().max(2)
}

fn carve<'a, T: Pod>(memory: &mut &'a mut [u8], len: usize) -> &'a mut [T] {
    bytemuck::cast_slice_mut(memory.split_off_mut(..len * size_of::<T>()).expect("the workspace is of the stated size"))
}
