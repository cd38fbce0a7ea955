//! The `--html` page, which needs no other file and runs no script.

use html_escape::encode_text;

use super::table::{HEADINGS, NUMBER_COLUMNS, Table};

fn table_row(class: &str, tag: &str, cells: impl Iterator<Item = String>) -> String {
    let cells = cells.enumerate().map(|(column, cell)| {
        let class = if NUMBER_COLUMNS.contains(&column) {
            r#" class="number""#
        } else {
            ""
        };
        format!("<{tag}{class}>{cell}</{tag}>")
    });
    format!("<tr{class}>{}</tr>\n", String::from_iter(cells))
}

pub fn render(table: &Table, advice: &str) -> String {
    let mut page = String::from(include_str!("page.html"));
    page += &format!("<p>{}</p>\n", encode_text(&table.summary()));
    page += "<div class=\"scrolls\"><table>\n";
    page += &table_row("", "th", HEADINGS.into_iter().map(String::from));
    let escaped = |cells: &[String; HEADINGS.len()]| {
        cells.each_ref().map(|cell| encode_text(cell).into_owned())
    };
    for (index, row) in table.rows.iter().enumerate() {
        let mut cells = escaped(&row.cells);
        cells[1] = format!(r##"<a href="#ride-{index}">{}</a>"##, cells[1]);
        let class = if row.ride.changes_outcome() {
            r#" class="changes""#
        } else {
            ""
        };
        page += &table_row(class, "td", cells.into_iter());
    }
    page += &format!("</table></div>\n<pre>{}</pre>\n", encode_text(advice));
    for (index, row) in table.rows.iter().enumerate() {
        let [map, booster, .., kept, setpos, _] = escaped(&row.cells);
        page += &format!(
            "<section id=\"ride-{index}\"><h2>{map} {booster}</h2>\n\
             <p>Kept: {kept}. <code>{setpos}</code></p>\n{}</section>\n",
            row.ride.picture
        );
    }
    page + "</html>\n"
}
