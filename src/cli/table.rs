//! Tables that fit the terminal.

use amux_model::{Result, plain_line};
use comfy_table::{ColumnConstraint, ContentArrangement, Row, Width};

use super::output;

/// Narrower than this, the last column says nothing worth its room.
const LAST_COLUMN_MIN: u16 = 16;

/// Prints rows under a header. Only the last column is ever cut, and only on a terminal.
pub fn print(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let text = render(header, rows, width());
    let (heading, body) = text.split_once('\n').unwrap_or((&text, ""));
    output::print_headed(heading, body)
}

/// The width of the terminal that stdout is, if it is one.
pub fn width() -> Option<u16> {
    terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0)
}

fn render(
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
    width: Option<u16>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_truncation_indicator("…");
    table.set_header(header);
    for cells in rows {
        let mut row = Row::from(cells.iter().map(|cell| plain_line(cell)));
        row.max_height(1);
        table.add_row(row);
    }
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    for (place, column) in table.column_iter_mut().enumerate() {
        if place + 1 < header.len() {
            column.set_padding((0, 2)).set_constraint(ColumnConstraint::ContentWidth);
        } else {
            // A delimiter that no cell holds cuts the text at the edge, not at a word.
            let least = ColumnConstraint::LowerBoundary(Width::Fixed(LAST_COLUMN_MIN));
            column.set_padding((0, 0)).set_delimiter('\0').set_constraint(least);
        }
    }
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::render;

    fn rows() -> [Vec<String>; 1] {
        [vec!["@acme/long-id".into(), "公众号 publishes\narticles to many places".into()]]
    }

    #[test]
    fn a_terminal_cuts_only_the_last_column() {
        let expected = "Plugin         Description\n@acme/long-id  公众号 publishes ar…";
        assert_eq!(render(&["Plugin", "Description"], rows(), Some(35)), expected);
    }

    #[test]
    fn a_pipe_gets_everything() {
        assert!(render(&["Plugin", "Description"], rows(), None).ends_with("to many places"));
    }
}
