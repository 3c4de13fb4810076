//! The first pass: what each column holds, and which decimal mark the file uses.

use super::cell::Cell;
use super::number::Notation;
use super::{CsvFile, DecimalMark};
use crate::Result;
use crate::io::names::quoted;

const TOTAL_WORDS: [&str; 4] = ["total", "totals", "grand total", "sum"];

pub(super) struct Survey {
    pub rows: usize,
    columns: Vec<ColumnSurvey>,
}

#[derive(Clone, Default)]
pub(super) struct ColumnSurvey {
    numbers: usize,
    /// Dates and amounts, which are among the numbers.
    quantities: usize,
    decimal_points: usize,
    decimal_commas: usize,
    words: usize,
    first_word: String,
    words_differ: bool,
}

impl CsvFile {
    /// Checks the shape of every row, and looks at the values in `columns`.
    pub(super) fn survey(&self, columns: impl Iterator<Item = usize>) -> Result<Survey> {
        let wanted = Vec::from_iter(columns);
        let mut survey = Survey { rows: 0, columns: vec![ColumnSurvey::default(); self.layout.names.all().len()] };
        let (mut totals, mut closing_total) = (0, None);
        self.for_each_row(|row| {
            survey.rows += 1;
            wanted.iter().for_each(|&column| survey.columns[column].add(row.field(column), &self.options.missing));
            let total = TOTAL_WORDS.into_iter().find(|word| word.eq_ignore_ascii_case(row.field(0)));
            totals += usize::from(total.is_some());
            closing_total = total.map(|word| (row.start, word));
            Ok(())
        })?;
        match closing_total {
            // Where other rows begin in the same way, the word is an ordinary category.
            Some((start, word)) if totals == 1 && survey.rows > 2 => {
                let fault = format!("the last row begins with {}, like a row of totals; delete it", quoted(word));
                Err(self.fault_in_field(start, 0, fault))
            }
            _ => Ok(survey),
        }
    }

    /// The notation that most numbers in `columns` show. The others are refused as they are converted.
    pub(super) fn notation(&self, survey: &Survey, columns: impl Iterator<Item = usize>) -> Notation {
        let (points, commas) = (columns.map(|column| survey.column(column)))
            .fold((0, 0), |(points, commas), it| (points + it.decimal_points, commas + it.decimal_commas));
        match self.options.decimal {
            Some(mark) => Notation::Given(mark),
            None if commas > points => Notation::Found(DecimalMark::Comma),
            None if points == 0 && self.layout.separator == b';' => Notation::Doubtful,
            None => Notation::Found(DecimalMark::Point),
        }
    }
}

impl Survey {
    pub fn column(&self, column: usize) -> &ColumnSurvey {
        &self.columns[column]
    }
}

impl ColumnSurvey {
    fn add(&mut self, text: &str, missing: &[String]) {
        match Cell::of(text, missing) {
            Cell::Missing => {}
            Cell::Number(mark) => {
                self.numbers += 1;
                self.decimal_points += usize::from(mark == Some(DecimalMark::Point));
                self.decimal_commas += usize::from(mark == Some(DecimalMark::Comma));
            }
            Cell::Quantity => {
                self.numbers += 1;
                self.quantities += 1;
            }
            Cell::Word => {
                if self.words == 0 {
                    self.first_word = text.into();
                }
                self.words_differ |= !self.first_word.eq_ignore_ascii_case(text);
                self.words += 1;
            }
        }
    }

    pub fn has_words(&self) -> bool {
        self.words > 0
    }

    pub fn has_only_plain_numbers(&self) -> bool {
        self.words == 0 && self.quantities == 0
    }

    /// Words alone, or mostly words of several kinds. One word among numbers, however common, stands in for a number.
    pub fn is_text(&self) -> bool {
        self.words > self.numbers && (self.numbers == 0 || self.words_differ)
    }
}
