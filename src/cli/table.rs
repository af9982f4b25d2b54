//! Tables that fit the terminal.

use amux_model::{Result, plain_line};
use comfy_table::{ColumnConstraint, ContentArrangement, Row, Table};

use super::output;

const GAP: u16 = 2;
/// Narrower than this, the last column says nothing worth its room.
const LAST_COLUMN_MIN: usize = 30;

/// Prints rows under a header. Only the last column is ever cut, and only on a terminal; one
/// that is too narrow for the columns gets a few lines a row instead.
pub fn print(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let clean = |cells: Vec<String>| cells.iter().map(|cell| plain_line(cell)).collect();
    let rows: Vec<_> = rows.into_iter().map(clean).collect();
    for block in blocks(header, &rows, width()) {
        let (heading, body) = block.split_once('\n').unwrap_or((&block, ""));
        output::print_headed(heading, body)?;
    }
    Ok(())
}

/// Like [`print`], but without the columns that no row has anything in.
pub fn print_filled(header: &[&str], mut rows: Vec<Vec<String>>) -> Result<()> {
    let mut header = header.to_vec();
    for column in (0..header.len()).rev() {
        if rows.iter().all(|row| row[column].is_empty()) {
            header.remove(column);
            for row in &mut rows {
                row.remove(column);
            }
        }
    }
    print(&header, rows)
}

/// The width of the terminal that stdout is, if it is one.
pub fn width() -> Option<u16> {
    screen().map(|(width, _)| width)
}

/// Its width and height.
pub fn screen() -> Option<(u16, u16)> {
    terminal_size::terminal_size_of(std::io::stdout()).map(|(width, height)| (width.0, height.0))
}

/// How many columns `text` takes.
pub fn width_of(text: &str) -> usize {
    console::measure_text_width(text)
}

/// `text` on one line of at most `width` columns.
pub fn cut(text: &str, width: usize) -> String {
    console::truncate_str(&plain_line(text), width, "…").into_owned()
}

fn blocks(header: &[&str], rows: &[Vec<String>], width: Option<u16>) -> Vec<String> {
    let mut table = columns(rows, width);
    table.set_header(header);
    let widths: Vec<_> = table.column_max_content_widths().into_iter().map(usize::from).collect();
    let needed = widths.split_last().map_or(0, |(last, others)| {
        others.iter().map(|width| width + usize::from(GAP)).sum::<usize>()
            + LAST_COLUMN_MIN.min(*last)
    });
    if width.is_none_or(|width| needed <= width.into()) {
        return vec![table.trim_fmt()];
    }
    let stacked = |cells: &Vec<String>| {
        let [first, middle @ .., last] = cells.as_slice() else { return cells.join("\n  ") };
        let facts: Vec<_> =
            middle.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
        let last = cut(last, width.map_or(usize::MAX, |width| width.saturating_sub(GAP).into()));
        let facts = facts.join(" · ");
        let fits =
            width.is_some_and(|width| width_of(&format!("{first}  {facts}")) <= width.into());
        format!("{first}{}  {facts}\n  {last}", if fits { "" } else { "\n" })
    };
    rows.iter().map(stacked).collect()
}

fn columns(rows: &[Vec<String>], width: Option<u16>) -> Table {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_truncation_indicator("…");
    for cells in rows {
        let mut row = Row::from(cells);
        row.max_height(1);
        table.add_row(row);
    }
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    let last = table.column_count().saturating_sub(1);
    for (place, column) in table.column_iter_mut().enumerate() {
        if place < last {
            column.set_padding((0, GAP)).set_constraint(ColumnConstraint::ContentWidth);
        } else {
            // A delimiter that no cell holds cuts the text at the edge, not at a word.
            column.set_padding((0, 0)).set_delimiter('\0');
        }
    }
    table
}

#[cfg(test)]
mod tests {
    fn render(width: Option<u16>) -> String {
        let row = ["@acme/long-id", "npm", "公众号 publishes articles to many far places"];
        super::blocks(&["Plugin", "From", "About"], &[row.map(String::from).into()], width).concat()
    }

    #[test]
    fn a_terminal_cuts_only_the_last_column() {
        let expected = "Plugin         From  About\n\
                        @acme/long-id  npm   公众号 publishes articles to ma…";
        assert_eq!(render(Some(53)), expected);
    }

    #[test]
    fn a_narrow_terminal_gets_a_few_lines_a_row() {
        assert_eq!(render(Some(22)), "@acme/long-id  npm\n  公众号 publishes ar…");
        assert!(render(Some(17)).starts_with("@acme/long-id\n  npm\n"));
    }

    #[test]
    fn a_pipe_gets_everything() {
        assert!(render(None).ends_with("to many far places"));
    }
}
