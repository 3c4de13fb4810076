//! A stored column: every row's bin, or only its *entries*, the rows outside its background bin, if that is shorter.

use std::sync::Arc;

use super::{Reader, Sink};
use crate::base::error::ensure;
use crate::base::workers::ranges;
use crate::binning::Width;
use crate::binning::stored::Column;
use crate::dataset::page::{Bins, OpenPages};
use crate::{Bin, Result};

const RUN_ROWS: usize = 1 << 12;

/// An entry takes two bytes or more, and is slower to read.
fn lists_entries(entries: usize, rows: usize) -> bool {
    entries < rows / 4
}

pub(super) fn count_entries(pages: &[Arc<Bins>], column: usize) -> usize {
    pages.iter().map(|page| page.column(column).count_entries(page.schema().background(column))).sum()
}

pub(super) fn write(pages: &[Arc<Bins>], column: usize, entries: usize, sink: &mut impl Sink) {
    let (width, rows) = (pages[0].schema().mapper_of_column(column).width(), pages[pages.len() - 1].rows().end);
    if !lists_entries(entries, rows) {
        return pages.iter().for_each(|page| write_bins(page.column(column), width, page.rows().len(), sink));
    }
    let mut next = 0;
    for page in pages {
        page.column(column).for_each_entry(page.schema().background(column), |row, bin| {
            let row = page.rows().start + row;
            let mut gap = row - std::mem::replace(&mut next, row + 1);
            while gap >= 0x80 {
                sink.put(&[gap as u8 | 0x80]);
                gap >>= 7;
            }
            let [low, high] = bin.to_le_bytes();
            sink.put(&[gap as u8, low, high][..1 + width.bytes()]);
        });
    }
}

fn write_bins(column: Column, width: Width, rows: usize, sink: &mut impl Sink) {
    let mut put = |bins: &[Bin]| sink.put(&Vec::from_iter(bins.iter().flat_map(|&bin| width.encode(bin))));
    match column {
        Column::Narrow(bins) => sink.put(bins),
        Column::Wide(bins) => bins.chunks(RUN_ROWS).for_each(put),
        Column::Sparse(column) => {
            for run in ranges(rows, RUN_ROWS) {
                let (part, mut bins) = (column.within(run.clone()), [column.background; RUN_ROWS]);
                part.rows.iter().zip(part.bins).for_each(|(&row, &bin)| bins[row as usize - run.start] = bin);
                put(&bins[..run.len()]);
            }
        }
    }
}

pub(super) fn read(reader: &mut Reader, column: usize, entries: usize, pages: &mut OpenPages) -> Result<()> {
    let (rows, feature) = (pages.paging.rows, pages.schema.features[column]);
    let mapper = pages.schema.mapper_of_column(column);
    let (last_bin, width) = (mapper.missing_bin(), mapper.width());
    let check = |bin: Bin| {
        ensure!(bin <= last_bin, Format, "feature {feature} has no bin {bin}");
        Ok(())
    };
    if !lists_entries(entries, rows) {
        let mut bytes = [0; RUN_ROWS * size_of::<Bin>()];
        return ranges(rows, RUN_ROWS).try_for_each(|run| {
            let bytes = &mut bytes[..run.len() * width.bytes()];
            reader.fill(bytes)?;
            let highest = match width {
                Width::Narrow => bytes.iter().copied().max().map(Bin::from),
                Width::Wide => width.decode(bytes).max(),
            };
            check(highest.unwrap_or(0)).and_then(|()| pages.put_run(column, run.start, bytes))
        });
    }
    pages.clear(column);
    let mut next = 0;
    for _ in 0..entries {
        let (row, low) = (read_gap(reader)?.saturating_add(next as u64), reader.byte()?);
        let bin = Bin::from_le_bytes([low, if width == Width::Wide { reader.byte()? } else { 0 }]);
        ensure!(row < rows as u64, Format, "feature {feature} has an entry past its {rows} rows");
        check(bin).and_then(|()| pages.put(column, row as usize, bin))?;
        next = row as usize + 1;
    }
    Ok(())
}

/// One that is too long for any row comes out as the greatest.
fn read_gap(reader: &mut Reader) -> Result<u64> {
    let mut gap = 0;
    for shift in (0..56).step_by(7) {
        let byte = reader.byte()?;
        gap |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(gap);
        }
    }
    Ok(u64::MAX)
}
