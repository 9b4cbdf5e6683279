//! Reads a sensor log: a CSV file with a time column `t_s`, as loggers and spreadsheets save it.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};

use super::columns::{Columns, GLOBE, PLANE, flatten};

const TIME: &str = "t_s";
const SEPARATORS: [u8; 4] = *b",;\t|";

#[derive(Debug, PartialEq)]
pub struct Row<const K: usize, const L: usize = 0> {
    pub line: usize,
    pub t: f64,
    /// `None` for a cell that is empty or NaN.
    pub values: [Option<f64>; K],
    /// The same for the optional columns, and `None` where the log lacks one.
    pub extras: [Option<f64>; L],
}

pub struct Log<'a> {
    pub path: PathBuf,
    pub columns: &'a Columns,
}

impl<P: Into<PathBuf>> From<P> for Log<'_> {
    fn from(path: P) -> Self {
        Self { path: path.into(), columns: const { &Columns { column: Vec::new() } } }
    }
}

/// Where `columns` has `east_m` and `north_m`, the log may have `lon_deg` and `lat_deg` in their place.
pub fn read<const K: usize, const L: usize>(
    log: &Log,
    columns: [&str; K],
    optional: [&str; L],
) -> Result<Vec<Row<K, L>>> {
    let mut text = encoding_rs::UTF_8.decode(&fs::read(&log.path)?).0.into_owned();
    for line_break in ["\r\n", "\r"] {
        text = text.replace(line_break, "\n");
    }
    // With a line break after it, a quote that is left open on the last line shows like any other.
    text.push('\n');
    let is_named = |pair: [&str; 2]| pair.iter().any(|name| log.columns.renames(name));
    let has = |pair: [&str; 2]| Header::find(&text, &pair).is_ok();
    let is_global = is_named(GLOBE) || !is_named(PLANE) && !has(PLANE) && has(GLOBE);
    let [Some(east), Some(north)] =
        PLANE.map(|name| columns.iter().position(|&column| column == name && is_global))
    else {
        return parse(&text, log.columns, columns, optional);
    };
    let (mut columns, mut origin) = (columns, None);
    [columns[east], columns[north]] = GLOBE;
    let mut rows = parse(&text, log.columns, columns, optional)?;
    for Row { line, values, .. } in &mut rows {
        ensure!(
            values[east].is_some() == values[north].is_some(),
            "line {line}: a fix needs both lat_deg and lon_deg"
        );
        if let (Some(lon), Some(lat)) = (values[east], values[north]) {
            let place = flatten([lon, lat], &mut origin).with_context(|| format!("line {line}"))?;
            [values[east], values[north]] = [0, 1].map(|axis| Some(place?[axis]));
        }
    }
    Ok(rows)
}

fn parse<const K: usize, const L: usize>(
    text: &str,
    renamed: &Columns,
    columns: [&str; K],
    optional: [&str; L],
) -> Result<Vec<Row<K, L>>> {
    let names = [&[TIME], &columns[..], &optional[..]].concat();
    // An optional column that was asked for by name must be there too.
    let required: Vec<_> =
        names.iter().enumerate().map(|(i, name)| i <= K || renamed.renames(name)).collect();
    let names = renamed.headers(&names)?;
    // One pass finds the decimal mark and the number of rows, so that no cell's text has to be kept.
    let (mut comma_is_decimal, mut count) = (false, 0);
    for_each_row(text, &names, &required, |_, cells| {
        comma_is_decimal |= cells.iter().any(|cell| decimal_comma(cell));
        count += 1;
        Ok(())
    })?;

    let mut rows: Vec<Row<K, L>> = Vec::with_capacity(count);
    for_each_row(text, &names, &required, |line, cells| {
        let number = |i: usize| {
            number(cells[i], comma_is_decimal)
                .with_context(|| format!("line {line}, column {}", names[i]))
        };
        let t = number(0)?.with_context(|| format!("line {line}: {} has no value", names[0]))?;
        if let Some(last) = rows.last() {
            ensure!(t >= last.t, "line {line}: time runs backwards, from {} to {t} s", last.t);
        }
        let (mut values, mut extras) = ([None; K], [None; L]);
        for (i, value) in values.iter_mut().chain(&mut extras).enumerate() {
            *value = number(i + 1)?;
        }
        rows.push(Row { line, t, values, extras });
        Ok(())
    })?;
    Ok(rows)
}

/// Shows `visit` the number of each line that holds data, with its cells in the columns `names`, of which those
/// that are `required` must exist. The text ends with a line break that the file did not have.
fn for_each_row(
    text: &str,
    names: &[&str],
    required: &[bool],
    mut visit: impl FnMut(usize, &[&str]) -> Result<()>,
) -> Result<()> {
    let header = Header::find(
        text,
        &(0..names.len()).filter(|&i| required[i]).map(|i| names[i]).collect::<Vec<_>>(),
    )?;
    let places = names.iter().map(|name| header.place(name)).collect::<Result<Vec<_>>>()?;
    if let Some(missing) = (0..names.len()).find(|&i| required[i] && places[i].is_none()) {
        bail!(
            "line {}: the header has no column {}; name yours with --column",
            header.line,
            names[missing]
        );
    }
    let body = text.splitn(header.line + 1, '\n').nth(header.line).unwrap_or("");
    let (mut reader, mut record, mut start) =
        (reader(body, header.separator), StringRecord::new(), 0);
    while reader.read_record(&mut record)? {
        // The position after a record is exact; the one before it is ahead of any blank lines.
        let (end, line) = (reader.position().byte() as usize, reader.position().line() as usize);
        let (written, ended) = (&body[start..end], end < body.len());
        if let Some(at) = open_quote(&record, written) {
            let line = header.line + 1 + body[..start + at].matches('\n').count();
            bail!("line {line}: a quote is opened and never closed");
        }
        let line = header.line + line - 1;
        start = end;
        record.trim();
        if record.iter().all(has_no_value) {
            continue;
        }
        let (found, expected) = (record.len(), header.cells.len());
        let spills = record.iter().skip(expected).any(|cell| !cell.is_empty());
        ensure!(!spills, "line {line}: {found} cells, but the header has {expected}");
        // Empty cells at the end may be left out, but a logger that lost power cuts a number short.
        ensure!(ended || found >= expected, "line {line}: the file ends in the middle of a row");
        let cell = |place: &Option<usize>| place.and_then(|i| record.get(i)).unwrap_or("");
        visit(line, &places.iter().map(cell).collect::<Vec<_>>())?;
    }
    Ok(())
}

/// Where, in the text that a record was read from, a cell starts that runs on over later lines for want of
/// its closing quote. It runs to the end of the file, or into the next quote.
fn open_quote(record: &StringRecord, written: &str) -> Option<usize> {
    let opened = |cell: &str| format!("\"{}", cell.replace('"', "\"\""));
    let is_open = |cell: &&str| cell.contains('\n') && !written.contains(&(opened(cell) + "\""));
    let cell = opened(record.iter().find(is_open)?);
    Some(written.find(cell.split_inclusive('\n').next()?).unwrap_or(0))
}

struct Header {
    line: usize,
    separator: u8,
    cells: Vec<String>,
}

impl Header {
    /// The first line, under any separator, that has the most of `names`.
    fn find(text: &str, names: &[&str]) -> Result<Self> {
        let (mut best, mut most) = (None, 0);
        for (line, content) in (1..).zip(text.lines().map(str::to_lowercase)) {
            if most == names.len() {
                break;
            } else if !names.iter().any(|name| content.contains(name)) {
                continue;
            }
            for separator in SEPARATORS {
                let record = reader(content.trim_start_matches('#'), separator).records().next();
                let cells: Vec<String> =
                    record.transpose()?.iter().flatten().map(|cell| cell.trim().into()).collect();
                let found =
                    names.iter().filter(|&name| cells.iter().any(|cell| cell == name)).count();
                if found > most {
                    (best, most) = (Some(Self { line, separator, cells }), found);
                }
            }
        }
        best.with_context(|| {
            let names = names.join(", ");
            format!("no header from line 1 on: expected {names}, separated by , ; | or tabs")
        })
    }

    fn place(&self, name: &str) -> Result<Option<usize>> {
        let mut places = (0..self.cells.len()).filter(|&i| self.cells[i] == name);
        match (places.next(), places.next()) {
            (place, None) => Ok(place),
            _ => bail!("line {}: the header has the column {name} twice", self.line),
        }
    }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes())
}

/// Whether the cell's comma cannot be one between thousands: true for 0,25 but not for 1,250.
fn decimal_comma(cell: &str) -> bool {
    let Some((whole, rest)) = cell.trim_start_matches(['-', '+']).split_once(',') else {
        return false;
    };
    !rest.contains([',', '.']) && (rest.len() != 3 || whole.len() > 3 || whole.starts_with('0'))
}

/// Loggers write NaN where a sensor has nothing to say, and C's `printf` may give it a sign.
fn has_no_value(cell: &str) -> bool {
    cell.is_empty() || cell.parse().is_ok_and(f64::is_nan)
}

fn number(cell: &str, comma_is_decimal: bool) -> Result<Option<f64>> {
    if has_no_value(cell) {
        return Ok(None);
    }
    let (own, other) = if comma_is_decimal { (',', '.') } else { ('.', ',') };
    ensure!(
        !cell.contains(other),
        "{} is not a number, or is ambiguous: use one decimal mark and no thousands separator",
        quoted(cell)
    );
    // Spreadsheets in some languages write a true minus sign.
    match cell.replace(own, ".").replace('−', "-").parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(Some(value)),
        _ => bail!("{} is not a finite number; leave the cell empty for no value", quoted(cell)),
    }
}

/// The start of a cell, for a message.
fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}… ({} bytes)", &cell[..end], cell.len()),
        None => format!("{cell:?}"),
    }
}

#[cfg(test)]
#[path = "log_tests.rs"]
mod tests;
