//! Draws the chooser. A stranger's text goes through `plain_line`, and never starts a line.

use amux_model::plain_line;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length, Max};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, HighlightSpacing, List, Padding, Paragraph};

use super::Take;
use super::state::State;
use crate::cli::table::{cut, width_of};

/// From this many columns, the preview goes beside the list and not under it.
const WIDE: u16 = 140;
/// The columns of a row that go to the cursor and the tick.
const MARGIN: usize = 4;
const LABEL_WIDTH: usize = 14;

pub fn draw(frame: &mut Frame, title: &str, state: &mut State) {
    let notice = state.choices.notice().map(|it| cut(it, frame.area().width.into()));
    let [top, middle, below, bottom] =
        Layout::vertical([Length(1), Fill(1), Length(notice.is_some().into()), Length(1)])
            .areas(frame.area());
    let facts = state.current().map_or_default(|key| state.choices.preview(key));
    let ([list, preview], border) = if state.current().is_some() && facts.is_empty() {
        ([middle, Rect::ZERO], Borders::NONE)
    } else if middle.width >= WIDE {
        (Layout::horizontal([Fill(5), Fill(4)]).spacing(1).areas(middle), Borders::LEFT)
    } else {
        (Layout::vertical([Fill(2), Fill(3)]).areas(middle), Borders::TOP)
    };
    draw_input(frame, top, title, state);
    draw_list(frame, list, state);
    let block = Block::new().borders(border).border_style(Style::new().dim());
    draw_preview(frame, preview, block.padding(Padding::left(1)), &facts, &mut state.scrolled);
    frame.render_widget(notice.unwrap_or_default().yellow(), below);
    frame.render_widget(keys(&state.take).dim(), bottom);
}

fn draw_input(frame: &mut Frame, area: Rect, title: &str, state: &State) {
    let title = format!("{} › ", plain_line(title));
    let count = match (&state.held, state.ticked.len()) {
        (Some(_), _) => " searching…".to_owned(),
        (None, 0) => format!(" {} shown", state.rows.len()),
        (None, ticked) => format!(" {} shown, {ticked} ticked", state.rows.len()),
    };
    let [left, field, right] =
        Layout::horizontal([Max(columns(&title)), Fill(1), Length(columns(&count))]).areas(area);
    let scrolled = state.input.visual_scroll(field.width.saturating_sub(1).into());
    let cursor = state.input.visual_cursor().saturating_sub(scrolled);
    frame.render_widget(title.cyan().bold(), left);
    frame.render_widget(Paragraph::new(state.input.value()).scroll((0, narrow(scrolled))), field);
    frame.render_widget(count.dim(), right);
    frame.set_cursor_position((field.x.saturating_add(narrow(cursor)), field.y));
}

fn draw_list(frame: &mut Frame, area: Rect, state: &mut State) {
    state.page = area.height.into();
    if state.rows.is_empty() && state.held.is_none() {
        return frame.render_widget("  No match".dim(), area);
    }
    let rows: Vec<_> = state.rows.iter().map(|key| (*key, state.choices.row(*key))).collect();
    let room = usize::from(area.width).saturating_sub(MARGIN);
    let widths = rows.iter().map(|(_, row)| width_of(&plain_line(&row.id)));
    let id_width = widths.max().unwrap_or(0).min(room / 2);
    let can_tick = !matches!(state.take, Take::One);
    let lines = rows.iter().map(|(key, row)| {
        let tick = match (can_tick, state.ticked.contains(key)) {
            (false, _) => "  ".into(),
            (true, false) => "○ ".dim(),
            (true, true) => "● ".green(),
        };
        // An id that is longer than the others stays whole, and its facts give way.
        let id = cut(&row.id, room);
        let id = format!("{id}{}  ", " ".repeat(id_width.saturating_sub(width_of(&id))));
        let installed = match row.installed_for.as_str() {
            "" => String::new(),
            agents => format!("✓ {agents}  "),
        };
        let facts = cut(&row.facts, room.saturating_sub(width_of(&id) + width_of(&installed)));
        Line::from(vec![tick, id.into(), installed.green(), facts.dim()])
    });
    let list = List::new(lines)
        .highlight_symbol("> ".cyan())
        .highlight_spacing(HighlightSpacing::Always)
        .highlight_style(Style::new().bold().not_dim());
    frame.render_stateful_widget(list, area, &mut state.list);
}

fn draw_preview(
    frame: &mut Frame,
    area: Rect,
    block: Block,
    facts: &[(&str, String)],
    scrolled: &mut usize,
) {
    let room = block.inner(area);
    let width = usize::from(room.width).saturating_sub(LABEL_WIDTH).max(1);
    let mut lines = Vec::new();
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        let labels = [*label].into_iter().chain(std::iter::repeat(""));
        for (label, part) in labels.zip(textwrap::wrap(&plain_line(value), width)) {
            let label = format!("{label:LABEL_WIDTH$}").cyan();
            lines.push(Line::from(vec![label, Span::raw(part.into_owned())]));
        }
    }
    let hidden = lines.len().saturating_sub(room.height.into());
    *scrolled = hidden.min(*scrolled);
    if *scrolled < hidden
        && let Some(last) = (*scrolled + usize::from(room.height)).checked_sub(1)
    {
        lines[last] = format!("{} more lines: Shift+↓", hidden - *scrolled + 1).dim().into();
    }
    frame.render_widget(Paragraph::new(lines).scroll((narrow(*scrolled), 0)).block(block), area);
}

fn keys(take: &Take) -> &'static str {
    match take {
        Take::One => "↑↓ move · Enter choose · Esc cancel",
        _ => "↑↓ move · Tab tick · Ctrl+T tick all · Enter go on · Esc cancel",
    }
}

fn columns(text: &str) -> u16 {
    narrow(width_of(text))
}

fn narrow(number: usize) -> u16 {
    number.try_into().unwrap_or(u16::MAX)
}
