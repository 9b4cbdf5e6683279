//! Reads a sensor log: a CSV file with a time column `t_s`, as loggers and spreadsheets save it.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};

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

pub fn read<const K: usize, const L: usize>(
    path: &Path,
    columns: [&str; K],
    optional: [&str; L],
) -> Result<Vec<Row<K, L>>> {
    parse(&encoding_rs::UTF_8.decode(&fs::read(path)?).0, columns, optional)
}

fn parse<const K: usize, const L: usize>(
    text: &str,
    columns: [&str; K],
    optional: [&str; L],
) -> Result<Vec<Row<K, L>>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let names = [&[TIME], &columns[..], &optional[..]].concat();
    let lines = cells(&text, &names, 1 + K)?;
    let comma_is_decimal =
        lines.iter().flat_map(|(_, cells)| cells).any(|cell| decimal_comma(cell));

    let mut rows: Vec<Row<K, L>> = Vec::new();
    for (line, cells) in lines {
        let number = |i: usize| {
            number(&cells[i], comma_is_decimal)
                .with_context(|| format!("line {line}, column {}", names[i]))
        };
        let t = number(0)?.with_context(|| format!("line {line}: {TIME} has no value"))?;
        if let Some(last) = rows.last() {
            ensure!(t >= last.t, "line {line}: time runs backwards, from {} to {t} s", last.t);
        }
        let (mut values, mut extras) = ([None; K], [None; L]);
        for (i, value) in values.iter_mut().chain(&mut extras).enumerate() {
            *value = number(i + 1)?;
        }
        rows.push(Row { line, t, values, extras });
    }
    Ok(rows)
}

/// The number of each line that holds data, with its cells in the columns `names`, of which the
/// first `required` must exist.
fn cells(text: &str, names: &[&str], required: usize) -> Result<Vec<(usize, Vec<String>)>> {
    let header = Header::find(text, &names[..required])?;
    let places = names.iter().map(|name| header.place(name)).collect::<Result<Vec<_>>>()?;
    if let Some(missing) = places[..required].iter().position(Option::is_none) {
        bail!("line {}: the header has no column {}", header.line, names[missing]);
    }
    let body = text.splitn(header.line + 1, '\n').nth(header.line).unwrap_or("");

    // With a line break after it, a quote that is left open on the last line shows like any other.
    let padded = format!("{body}\n");
    let (mut reader, mut record) = (reader(&padded, header.separator), StringRecord::new());
    let (mut lines, mut start) = (Vec::new(), 0);
    while reader.read_record(&mut record)? {
        // The position after a record is exact; the one before it is ahead of any blank lines.
        let (end, line) = (reader.position().byte() as usize, reader.position().line() as usize);
        let (written, ended) = (&padded[start..end], end <= body.len());
        if let Some(at) = open_quote(&record, written) {
            let line = header.line + 1 + padded[..start + at].matches('\n').count();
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
        let cell = |place: &Option<usize>| place.and_then(|i| record.get(i)).unwrap_or("").into();
        lines.push((line, places.iter().map(cell).collect()));
    }
    Ok(lines)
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
        for (line, content) in (1..).zip(text.to_lowercase().lines()) {
            if most == names.len() || !names.iter().any(|name| content.contains(name)) {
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
        "{cell:?} is not a number, or is ambiguous: use one decimal mark and no thousands separator"
    );
    // Spreadsheets in some languages write a true minus sign.
    match cell.replace(own, ".").replace('−', "-").parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(Some(value)),
        _ => bail!("{cell:?} is not a finite number; leave the cell empty for no value"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<(f64, [Option<f64>; 2])> {
        parse(text, ["x", "y"], ["absent"]).unwrap().iter().map(|row| (row.t, row.values)).collect()
    }

    #[test]
    fn saved_forms_read_alike() {
        for text in [
            "t_s,x,y\n0,1.125,-2\n0.5,,\n",
            "t_s,x,y\r\n0,1.125,-2\r\n0.5,,",
            "t_s,x,y\r0,1.125,-2\r0.5\r",
            "t_s,x,y\n0,1.125,-2\nNaN,NaN,NaN\n0.5, NaN,-nan\n",
            "T_S;X;Y\n0;1,125;-2\n;;\n0,5;;\n",
            "t_s;x;y\n0;1,125;−2\n0,5;;\n",
            "\"Drive, with t_s in seconds\n\n y \tnote\tt_s\tx\n-2\t\"a\nb\"\t0\t1.125\n\n\t\t0.5\t\n",
            "# t_s,x,y\n0,\"1,125\",-2e0,\n\"0,5\",,,\n",
        ] {
            assert_eq!(
                values(text),
                [(0.0, [Some(1.125), Some(-2.0)]), (0.5, [None, None])],
                "{text}"
            );
        }
    }

    #[test]
    fn faults_name_their_line() {
        for (text, message) in [
            ("", "no header"),
            ("title\nt_s,x\n", "line 2: the header has no column y"),
            ("t_s,x,y,X\n", "line 1: the header has the column x twice"),
            ("title\r\nt_s,x,y\r\n\r\n\r\n0,1,north\r\n", "line 5, column y: \"north\" is not a"),
            ("t_s,x,y\n0,1,2\n1,inf,2", "line 3, column x: \"inf\" is not a finite number"),
            ("t_s,x,y,note\n0,1,2,\n\n1,1,2,\"go\n2,1,2,\n", "line 4: a quote is opened and never"),
            ("t_s,x,y,note\n0,1,2,\"go\n1,1,2,\n2,1,2,\"stop\n", "line 2: a quote is opened"),
            ("t_s,x,y,note\n0,1,2,\"go\n1,1,2,\"ok\"\n", "line 2: a quote is opened"),
            ("t_s,x,y\n0,1,2\n1,1,\"2", "line 3: a quote is opened"),
            ("t_s,x,y\n1,,\n\n0.5,1,2\n", "line 4: time runs backwards"),
            ("t_s,x,y\n#N/A,1,2\n", "line 2, column t_s"),
            ("t_s,x,y\n,1,2\n", "line 2: t_s has no value"),
            ("t_s,x,y\n0,1,5,2,5\n", "line 2: 5 cells, but the header has 3"),
            ("t_s,x,y,z\n0,1,2,3\n1,1,2", "line 3: the file ends in the middle of a row"),
            (
                "t_s;x;y\n0;1,250;2\n",
                "line 2, column x: \"1,250\" is not a number, or is ambiguous",
            ),
            (
                "t_s;x;y\n0,5;1.250;2\n",
                "line 2, column x: \"1.250\" is not a number, or is ambiguous",
            ),
        ] {
            let error = format!("{:#}", parse(text, ["x", "y"], ["absent"]).unwrap_err());
            assert!(error.starts_with(message), "{error}");
        }
    }
}
