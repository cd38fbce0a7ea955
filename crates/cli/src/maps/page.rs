//! The `--html` page, which needs no other file and runs no script.

use std::io::{self, Write};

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
    format!("<tr{class}>{}</tr>", String::from_iter(cells))
}

pub fn write(mut out: impl Write, table: &Table, advice: &str) -> io::Result<()> {
    let (head, summary) = (include_str!("page.html"), table.summary());
    writeln!(out, "{head}<p>{}</p>", encode_text(&summary))?;
    let headings = table_row("", "th", HEADINGS.into_iter().map(String::from));
    writeln!(out, "<div class=\"scrolls\"><table>\n{headings}")?;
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
        writeln!(out, "{}", table_row(class, "td", cells.into_iter()))?;
    }
    writeln!(out, "</table></div>\n<pre>{}</pre>", encode_text(advice))?;
    for (index, row) in table.rows.iter().enumerate() {
        let [map, booster, .., kept, setpos, _] = escaped(&row.cells);
        writeln!(
            out,
            "<section id=\"ride-{index}\"><h2>{map} {booster}</h2>\n\
             <p>Kept: {kept}. <code>{setpos}</code></p>\n{}</section>",
            row.ride.picture
        )?;
    }
    writeln!(out, "</html>")?;
    out.flush()
}
