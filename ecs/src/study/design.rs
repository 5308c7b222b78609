//! A table with the parameters of a run in each row, as a script or a spreadsheet writes it.

use std::path::Path;

use super::parameters::{Parameters, find, listing};
use super::{Outcome, files, text};

/// `None` stands for any white space.
const DELIMITERS: [Option<u8>; 4] = [Some(b','), Some(b';'), Some(b'\t'), None];

pub(super) struct Design<P> {
    /// The parameters that it has a column for.
    pub(super) columns: Vec<usize>,
    /// Each with its seed, if there is a column for that.
    pub(super) rows: Vec<(P, Option<u64>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Parameter(usize),
    Seed,
    /// It has no name. If it is the first, it numbers the rows, as pandas and R do.
    Unnamed,
}

/// A line's number, and its cells.
type Row = (u64, Vec<String>);

/// The rows that are not empty.
fn rows(text: &str, delimiter: Option<u8>) -> Vec<Row> {
    let mut rows: Vec<Row> = match delimiter {
        None => (1..)
            .zip(text.lines().map(|it| it.split_whitespace().map(Into::into).collect()))
            .collect(),
        Some(delimiter) => {
            let mut reader = csv::ReaderBuilder::new();
            reader.delimiter(delimiter).has_headers(false).flexible(true);
            let row = |record: csv::StringRecord| {
                let cells = record.iter().map(|cell| cell.trim().to_owned());
                (record.position().map_or(0, csv::Position::line), cells.collect())
            };
            reader.from_reader(text.as_bytes()).into_records().flatten().map(row).collect()
        }
    };
    rows.retain(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));
    rows
}

fn column<P: Parameters>(name: &str) -> Result<Column, String> {
    match (find::<P>(name), name.trim()) {
        (Ok(at), _) => Ok(Column::Parameter(at)),
        (_, "") => Ok(Column::Unnamed),
        (_, name) if name.eq_ignore_ascii_case("seed") => Ok(Column::Seed),
        (Err(why), _) => Err(why),
    }
}

/// A header's columns. NumPy puts a `#` before it.
fn header<P: Parameters>(cells: &[String]) -> Vec<Result<Column, String>> {
    let names = cells.iter().skip_while(|it| *it == "#");
    names.map(|name| column::<P>(name.trim_start_matches('#').trim().trim_matches('"'))).collect()
}

/// The delimiter, the columns, and the rows below the header.
type Table = (Option<u8>, Vec<Column>, Vec<Row>);

/// Titles above the header are passed over.
fn table<P: Parameters>(text: &str, names: &[String]) -> Result<Table, String> {
    let tables = DELIMITERS.map(|delimiter| (delimiter, rows(text, delimiter)));
    if !names.is_empty() {
        let columns = names.iter().map(|it| column::<P>(it)).collect::<Result<_, _>>()?;
        let fits = |rows: &[Row]| rows.last().is_some_and(|(_, cells)| cells.len() == names.len());
        let (delimiter, rows) = tables.into_iter().find(|it| fits(&it.1)).ok_or_else(|| {
            format!("its rows do not have the {} columns that --columns names", names.len())
        })?;
        return Ok((delimiter, columns, rows));
    }
    // A header has nothing but names. Failing that, the row with the most names shows the mistake best.
    let score = |cells: &[String]| {
        let columns = header::<P>(cells);
        let known = columns.iter().flatten().filter(|&&it| it != Column::Unnamed).count();
        (known > 0).then(|| (known, columns.iter().all(Result::is_ok)))
    };
    let candidates = tables.iter().flat_map(|(delimiter, rows)| {
        rows.iter()
            .enumerate()
            .filter_map(move |(at, row)| Some((score(&row.1)?, *delimiter, &rows[at..])))
    });
    let best =
        candidates.min_by_key(|&((known, is_whole), ..)| std::cmp::Reverse((known, is_whole)));
    let Some((_, delimiter, [(line, cells), below @ ..])) = best else {
        return Err(format!(
            "no line names a parameter; {}. Without a header, add --columns",
            listing::<P>()
        ));
    };
    let columns = header::<P>(cells).into_iter().collect::<Result<_, _>>();
    Ok((delimiter, columns.map_err(|why| format!("line {line}: {why}"))?, below.to_vec()))
}

/// Whether a number has this mark just where one between thousands would be, as in `1,250`.
fn may_have_thousands(cell: &str, mark: char) -> bool {
    let is_digits = |it: &str| it.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches('-').split_once(mark).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && is_digits(whole)
            && is_digits(rest)
    })
}

/// How a table writes its numbers.
struct Numbers {
    has_decimal_commas: bool,
    /// Whether it comes from where a point may stand between thousands.
    distrusts_points: bool,
}

impl Numbers {
    fn of(delimiter: Option<u8>, rows: &[Row]) -> Self {
        let shows_it = |cell: &String| {
            cell.contains(',')
                && !may_have_thousands(cell, ',')
                && cell.replace(',', ".").parse::<f64>().is_ok()
        };
        let has_decimal_commas = rows.iter().flat_map(|row| &row.1).any(shows_it);
        Self { has_decimal_commas, distrusts_points: has_decimal_commas || delimiter == Some(b';') }
    }

    fn set<P: Parameters>(&self, parameters: &mut P, at: usize, cell: &str) -> Result<(), String> {
        let parameter = &P::ALL[at];
        // The guard that keeps a spreadsheet from taking text for a formula.
        let cell =
            cell.strip_prefix('\'').filter(|it| it.starts_with(text::FORMULA)).unwrap_or(cell);
        let set = parameter.set(parameters, cell);
        let is_in_doubt = match &set {
            Ok(()) => {
                self.distrusts_points
                    && may_have_thousands(cell, '.')
                    && !(parameter.show)(parameters).is_text
            }
            Err(_) if self.has_decimal_commas => {
                return parameter.set(parameters, &cell.replace(',', "."));
            }
            Err(_) => may_have_thousands(cell, ','),
        };
        if is_in_doubt {
            return Err(format!(
                "it is unclear whether `{}` is {cell} with decimals or with thousands: write it without a mark \
                 between thousands, or with a fourth decimal",
                parameter.name()
            ));
        }
        set
    }
}

impl<P: Parameters> Design<P> {
    /// Each row starts from `base`. `names` stand in for a header.
    pub(super) fn read(path: &Path, names: &[String], base: &P) -> Outcome<Self> {
        let text = files::read(path)?.replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self::parse(&text, names, base).map_err(|why| format!("{}: {why}", path.display()))?)
    }

    fn parse(text: &str, names: &[String], base: &P) -> Result<Self, String> {
        let (delimiter, columns, mut rows) = table::<P>(text, names)?;
        let is_repeated =
            |at: &usize| columns[*at] != Column::Unnamed && columns[..*at].contains(&columns[*at]);
        if let Some(at) = (0..columns.len()).find(is_repeated) {
            return Err(format!("column {} has the name of an earlier one", at + 1));
        }
        rows.retain(|(_, cells)| !(cells[0] == "#" || cells[0].starts_with("# ")));
        if rows.is_empty() {
            return Err("it has no rows of values".to_owned());
        }
        let numbers = Numbers::of(delimiter, &rows);
        let read = |cells: &[String]| {
            let (mut parameters, mut seed) = (base.clone(), None);
            for at in 0..columns.len().max(cells.len()) {
                let cell = cells.get(at).map_or("", String::as_str);
                match columns.get(at) {
                    Some(&Column::Parameter(nth)) => numbers.set(&mut parameters, nth, cell)?,
                    Some(Column::Seed) => {
                        seed = Some(
                            text::read(cell)
                                .map_err(|why| format!("the seed cannot be {cell:?}: {why}"))?,
                        );
                    }
                    _ if at == 0 || cell.is_empty() => {}
                    _ => {
                        return Err(format!("{cell:?} is in column {}, which has no name", at + 1));
                    }
                }
            }
            Ok((parameters, seed))
        };
        let rows = rows
            .iter()
            .map(|(line, cells)| read(cells).map_err(|why| format!("line {line}: {why}")));
        let named = columns
            .iter()
            .filter_map(|it| if let &Column::Parameter(at) = it { Some(at) } else { None });
        Ok(Self { columns: named.collect(), rows: rows.collect::<Result<_, _>>()? })
    }
}
