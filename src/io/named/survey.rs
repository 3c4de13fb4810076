//! What each column holds, and how the file writes its numbers and dates.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::{DateOrder, DecimalMark, Field, Plan, Records};
use crate::Result;

#[derive(Serialize, Deserialize)]
pub(super) struct Survey {
    pub rows: usize,
    /// The rows that begin like a row of totals.
    pub totals: usize,
    /// The place and the first word of the last row, if it is one of those. Within a section, the place is the row's
    /// start, and beyond that its line.
    pub closing_total: Option<(usize, String)>,
    /// One for each column of the file.
    pub columns: Vec<ColumnSurvey>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ColumnSurvey {
    numbers: usize,
    /// Dates and amounts, which are among the numbers.
    quantities: usize,
    /// Fields that have a type other than text, or a word for a missing value.
    unlike_codes: usize,
    /// The numbers that prove each decimal mark, and the dates that prove each order.
    marks: [usize; 2],
    orders: [usize; 2],
    pub began_with_date: Option<bool>,
    words: usize,
    first_word: String,
    words_differ: bool,
}

impl Survey {
    pub fn empty(plan: &Plan) -> Self {
        let columns = vec![ColumnSurvey::default(); plan.header.names.all().len()];
        Self { rows: 0, totals: 0, closing_total: None, columns }
    }

    /// Checks the shape of every row in `block`, and looks at the values that `plan` reads.
    pub fn of(block: Range<usize>, records: &dyn Records, plan: &Plan) -> Result<Self> {
        let (mut survey, wanted, missing) = (Self::empty(plan), plan.columns(), &plan.header.options.missing);
        records.for_each_row(block, &mut |row| {
            wanted.iter().for_each(|&column| survey.columns[column].add(row.field(column), missing));
            survey.closing_total = row.total_word().map(|word| (row.start, word.into()));
            survey.totals += usize::from(survey.closing_total.is_some());
            survey.rows += 1;
            Ok(())
        })?;
        Ok(survey)
    }

    /// Readies the survey of a section to be joined to those of others.
    pub fn close(&mut self, section: &dyn Records) {
        let closing = self.closing_total.take().filter(|_| section.may_end_in_totals());
        self.closing_total = closing.map(|(start, word)| (section.origin(vec![start]).lines[0], word));
    }

    /// Takes in that of the rows that follow.
    pub fn extend(&mut self, later: Self) {
        self.closing_total = if later.rows > 0 { later.closing_total } else { self.closing_total.take() };
        self.rows += later.rows;
        self.totals += later.totals;
        self.columns.iter_mut().zip(later.columns).for_each(|(column, later)| column.extend(later));
    }

    /// The mark that most numbers in `columns` show. The others are refused as they are converted.
    pub fn decimal_mark(&self, columns: &[usize]) -> Option<DecimalMark> {
        commoner([DecimalMark::Point, DecimalMark::Comma], columns.iter().map(|&it| self.columns[it].marks))
    }

    /// Likewise for dates.
    pub fn date_order(&self, columns: &[usize]) -> Option<DateOrder> {
        commoner([DateOrder::DayFirst, DateOrder::MonthFirst], columns.iter().map(|&it| self.columns[it].orders))
    }
}

/// Of two as common, the first.
fn commoner<T: Copy>(choices: [T; 2], votes: impl Iterator<Item = [usize; 2]>) -> Option<T> {
    let [first, second] = votes.fold([0, 0], added);
    (first + second > 0).then_some(choices[usize::from(second > first)])
}

fn added(a: [usize; 2], b: [usize; 2]) -> [usize; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

impl ColumnSurvey {
    fn add(&mut self, field: Field, missing: &[String]) {
        let (cell, text) = match field {
            Field::Text(text) => (Cell::of(text, missing), Some(text)),
            Field::Number(_) | Field::Integer(_) => (Cell::Number(None), None),
            Field::Time(_) => (Cell::Date(None), None),
        };
        self.unlike_codes += usize::from(text.is_none_or(|text| cell == Cell::Missing && !text.is_empty()));
        match cell {
            Cell::Missing => return,
            Cell::Word => return self.add_words(1, text.unwrap_or_default()),
            Cell::Number(Some(mark)) => self.marks[mark as usize] += 1,
            Cell::Date(Some(order)) => self.orders[order as usize] += 1,
            _ => {}
        }
        self.numbers += 1;
        self.quantities += usize::from(!matches!(cell, Cell::Number(_)));
        self.began_with_date.get_or_insert(matches!(cell, Cell::Date(_)));
    }

    fn add_words(&mut self, count: usize, first: &str) {
        if self.words == 0 {
            self.first_word = first.into();
        }
        self.words_differ |= count > 0 && !self.first_word.eq_ignore_ascii_case(first);
        self.words += count;
    }

    fn extend(&mut self, later: Self) {
        self.numbers += later.numbers;
        self.quantities += later.quantities;
        self.unlike_codes += later.unlike_codes;
        (self.marks, self.orders) = (added(self.marks, later.marks), added(self.orders, later.orders));
        self.began_with_date = self.began_with_date.or(later.began_with_date);
        self.add_words(later.words, &later.first_word);
        self.words_differ |= later.words_differ;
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

    /// Whether a file with types keeps numbers as text here, though no word forces it to, as it does postal codes.
    pub fn has_codes_as_text(&self) -> bool {
        self.numbers > 0 && self.has_only_plain_numbers() && self.unlike_codes == 0
    }
}
