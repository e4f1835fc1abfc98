//! Writes the CSV files that `neo4j-admin database import` takes, one for each kind of node and relationship.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::ExportReport;
use crate::base::error::{Error, Result};
use crate::base::output::{Kind, Output};
use crate::store::Store;
use crate::store::graph::{Form, Sheet};

/// The caller holds one snapshot of the database. No file is replaced until all are whole.
pub(crate) fn write(store: &Store, folder: &Path, database: &Path) -> Result<ExportReport> {
    std::fs::create_dir_all(folder).map_err(Error::io("create the folder", folder))?;
    let (mut report, mut outputs) = (ExportReport::default(), Vec::new());
    // The database's name comes first, since the options that name files take any number of values.
    let mut command = String::from("neo4j-admin database import full neo4j --multiline-fields=true");
    for sheet in Sheet::all() {
        let name = format!("{}.csv", sheet.kind.to_lowercase());
        let (path, header) = (folder.join(&name), header(&sheet).join(","));
        let matches = |file: File| {
            let mut start = Vec::new();
            file.take(header.len() as u64).read_to_end(&mut start)?;
            Ok(start == header.as_bytes())
        };
        let mut output = Output::create(&path, &Kind { name: "part of a focal export", matches: &matches }, database)?;
        if store.newest_record_id()? == 0 && output.earlier().is_some_and(has_summary) {
            return Err(Error::output_taken(path, "has summaries, of which this export would have none"));
        }
        report.count(&sheet, write_sheet(store, &sheet, &mut output, &path)?);
        outputs.push(output);
        command += &format!(" --{}={name}", if sheet.is_node { "nodes" } else { "relationships" });
    }
    outputs.into_iter().try_for_each(Output::finish)?;
    Ok(ExportReport { load_command: Some(command), ..report })
}

fn has_summary(sheet: File) -> bool {
    let mut reader = csv::Reader::from_reader(sheet);
    let column = reader.headers().ok().and_then(|names| names.iter().position(|name| name == "summary"));
    column.is_some_and(|column| reader.records().map_while(Result::ok).any(|row| !row[column].is_empty()))
}

fn header(sheet: &Sheet) -> Vec<String> {
    let (ids, last) = if sheet.is_node { (&["id:ID"][..], ":LABEL") } else { (&[":START_ID", ":END_ID"][..], ":TYPE") };
    let typed = |&(name, form): &(&str, Form)| format!("{name}{}", if form == Form::Integer { ":int" } else { "" });
    ids.iter().map(|&id| id.into()).chain(sheet.properties.iter().map(typed)).chain([last.into()]).collect()
}

fn write_sheet(store: &Store, sheet: &Sheet, output: &mut Output, path: &Path) -> Result<u64> {
    let mut out = csv::Writer::from_writer(output);
    let mut write = |row: Vec<String>| out.write_record(row).map_err(|error| Error::io("write to", path)(error.into()));
    write(header(sheet))?;

    let label = sheet.kind[..1].to_uppercase() + &sheet.kind[1..];
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    };
    let rows = store.each_row(sheet, |ids, values| {
        write(ids.iter().cloned().chain(values.iter().map(cell)).chain([label.clone()]).collect())
    })?;
    out.flush().map_err(Error::io("write to", path))?;
    Ok(rows)
}
