//! A dataset from a file, with the files beside it.

use ferroboost::internals::{ensure, try_collect, try_zeroed};
use ferroboost::{Matrix, Result};

use super::bins::Columns;
use super::text::{self, TextFile};
use super::{Data, Fields, Layout, names, stored};
use crate::config::Config;
use crate::log::info;
use crate::network;

impl Data {
    pub fn load(path: &str, config: &Config, reference: Option<Layout>) -> Result<Self> {
        ensure!(
            reference.is_some() || config.flag("pre_partition") || network::crew_for_bins().is_alone(),
            Unsupported,
            "This library does not share out one file among machines: give each its own, and set pre_partition=true"
        );
        let twin = text::side_file(path, "bin")?.filter(|(_, bytes)| stored::is_binary(bytes));
        let (source, bytes) = twin.map_or_else(|| text::read(path).map(|bytes| (path.into(), bytes)), Ok)?;
        let mut data = if stored::is_binary(&bytes) {
            info!("Load from binary file {source}");
            let data = Self::from_bytes(&bytes, config)?;
            reference.map_or_else(|| data.layout.check_recorded(config), |_| Ok(()))?;
            data
        } else {
            Self::of_text(path, &TextFile::new(path, &bytes, config.flag("header"), config)?, config, reference)?
        };
        load_init_scores(path, &mut data.fields).map(|()| data)
    }

    fn of_text(path: &str, file: &TextFile, config: &Config, reference: Option<Layout>) -> Result<Self> {
        let mut columns = Columns { names: file.header.clone(), ..Columns::default() };
        let label = columns.listed("label_column", config)?.first().copied().unwrap_or(0);
        let (labels, x) = file.table(Some(label), config.threads())?;
        if label < columns.names.len() {
            columns.names.remove(label);
        }
        // A LibSVM file's last columns may be 0 throughout.
        let x = super::with_width(&x, x.cols().max(if file.width().is_none() { columns.names.len() } else { 0 }))?;
        let [weight, group] = ["weight_column", "group_column"].map(|key| columns.listed(key, config));
        let (weight, group) = (weight?.first().copied(), group?.first().copied());
        columns.ignored = columns.listed("ignore_column", config)?.into_iter().chain(weight).chain(group).collect();
        let blocks = [x];
        let layout = match reference {
            Some(layout) => layout,
            None => {
                let mut layout = Layout { label_index: label, ..Layout::fitted(&blocks, config, &columns)? };
                if !columns.names.is_empty() {
                    layout.names = names::checked(&columns.names, layout.features())?.into();
                }
                layout
            }
        };
        let mut data = Self::empty(layout, labels.len(), config)?.filled_with(&blocks)?;
        let (fields, [x]) = (&mut data.fields, blocks);
        fields.set_labels(&labels)?;
        let weights = weight.map_or_else(|| side_numbers(path, "weight"), |col| column(&x, col, "weight_column"))?;
        fields.set_weights(&try_collect(weights.into_iter().map(|weight| weight as f32))?)?;
        match group {
            Some(col) => fields.set_query_ids(&column(&x, col, "group_column")?)?,
            None => {
                fields.set_groups(&try_collect(side_numbers(path, "query")?.into_iter().map(|size| size as i32))?)?
            }
        }
        if let Some((side, bytes)) = text::side_file(path, "position")? {
            fields.set_positions(&try_collect(text::lines(&side, &bytes)?.into_iter().map(|(_, id)| id.trim()))?)?;
        }
        Ok(data)
    }
}

fn column(x: &Matrix, col: usize, key: &str) -> Result<Vec<f64>> {
    ensure!(col < x.cols(), Parameter, "{key} is {col}, but there are {} columns besides the label", x.cols());
    let mut values = try_zeroed(x.rows())?;
    x.for_each_row(0..x.rows(), |row, entries| {
        values[row] = entries.binary_search_by_key(&col, |entry| entry.0).map_or(0.0, |at| entries[at].1);
        Ok(())
    })?;
    Ok(values)
}

/// The one number on each line of a side file, if that is there.
fn side_numbers(path: &str, suffix: &str) -> Result<Vec<f64>> {
    let Some((side, bytes)) = text::side_file(path, suffix)? else { return Ok(Vec::new()) };
    info!("Loading {side}");
    text::lines(&side, &bytes)?.into_iter().map(|(line, token)| text::number(token, &side, line)).collect()
}

fn load_init_scores(path: &str, fields: &mut Fields) -> Result<()> {
    let Some((side, bytes)) = text::side_file(path, "init")? else { return Ok(()) };
    info!("Loading {side}");
    let (lines, rows) = (text::lines(&side, &bytes)?, fields.labels.len());
    ensure!(
        lines.len() == rows,
        Data,
        "Initial score size doesn't match data size: {side} has {} lines for {rows} rows",
        lines.len()
    );
    let classes = lines[0].1.split_whitespace().count();
    let mut scores = try_zeroed(rows.saturating_mul(classes))?;
    for (row, (line, text)) in lines.into_iter().enumerate() {
        let found = text.split_whitespace().count();
        ensure!(
            found == classes,
            Format,
            "Invalid initial score file: line {line} of {side} has {found} scores, not {classes}"
        );
        for (class, token) in text.split_whitespace().enumerate() {
            scores[class * rows + row] = text::number(token, &side, line)?;
        }
    }
    fields.set_init_scores(&scores)
}
