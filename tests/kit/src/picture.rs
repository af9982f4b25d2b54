//! A terminal's screen as a picture, for the docs.

use std::fmt::Write;

use vt100::{Cell, Color, Screen};

const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 19;
const PALETTE: [&str; 8] =
    ["#484f58", "#ff7b72", "#3fb950", "#d29922", "#58a6ff", "#bc8cff", "#39c5cf", "#e6edf3"];

/// `screen` as an SVG document.
pub fn svg(screen: &Screen) -> String {
    let (rows, columns) = screen.size();
    let (width, height) = ((columns.get() + 2) * CELL_WIDTH, (rows.get() + 1) * CELL_HEIGHT);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' \
         font-family='ui-monospace,Menlo,Consolas,monospace' font-size='15'>\n\
         <rect width='100%' height='100%' rx='8' fill='#0d1117'/>\n"
    );
    for row in 0..rows.get() {
        let cells: Vec<_> =
            (0..columns.get()).filter_map(|it| Some((it, screen.cell(row, it)?))).collect();
        for run in cells.chunk_by(|a, b| style(a.1) == style(b.1)) {
            let text: String = run.iter().map(|(_, cell)| glyph(cell)).collect();
            let indent = run.iter().take_while(|(_, cell)| glyph(cell) == " ").count();
            let text = text.trim();
            if text.is_empty() {
                continue;
            }
            let (x, y) = ((run[indent].0 + 1) * CELL_WIDTH, (row + 1) * CELL_HEIGHT + 4);
            // Fonts differ in width, so each run is fitted to its cells.
            let (length, style) = (text.chars().count() * usize::from(CELL_WIDTH), style(run[0].1));
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace(' ', "\u{a0}");
            let _ =
                writeln!(svg, "<text x='{x}' y='{y}' textLength='{length}' {style}>{text}</text>");
        }
    }
    svg + "</svg>\n"
}

fn glyph(cell: &Cell) -> &str {
    if cell.has_contents() { cell.contents() } else { " " }
}

fn style(cell: &Cell) -> String {
    let colour = if let Color::Idx(index) = cell.fgcolor() { index % 8 } else { 7 };
    let weight = if cell.bold() { " font-weight='bold'" } else { "" };
    let opacity = if cell.dim() { " opacity='.6'" } else { "" };
    format!("fill='{}'{weight}{opacity}", PALETTE[usize::from(colour)])
}
