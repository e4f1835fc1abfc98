//! Rows and tables.

use std::io::{self, Write};

use serde_json::Value;

use crate::base::terminal::printable;
use crate::index::query::schema::Schema;
use crate::store::untrusted::SqlReport;

/// A line for the names and one for each row, with tabs between the values.
pub fn write_rows(out: &mut dyn Write, report: &SqlReport) -> io::Result<()> {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => escaped(text),
        number => number.to_string(),
    };
    writeln!(out, "{}", report.columns.iter().map(|name| escaped(name)).collect::<Vec<_>>().join("\t"))?;
    report.rows.iter().try_for_each(|row| writeln!(out, "{}", row.iter().map(cell).collect::<Vec<_>>().join("\t")))
}

fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n")
}

/// The tables, and what their columns mean.
pub fn write_schema(out: &mut dyn Write, schema: &Schema) -> io::Result<()> {
    writeln!(out, "{}", schema.notes)?;
    schema.tables.iter().try_for_each(|table| {
        writeln!(
            out,
            "\n{}{}: {}",
            table.name,
            if table.needs_index { " (needs the index)" } else { "" },
            table.meaning
        )?;
        table.columns.iter().try_for_each(|column| writeln!(out, "  {:<16} {}", column.name, column.meaning))
    })
}
