//! Writes the CSV files that `neo4j-admin database import` takes, one for each kind of node and relationship.

use std::fs::File;
use std::path::Path;

use serde_json::Value;

use super::{ExportReport, replace_file};
use crate::base::error::{Error, Result};
use crate::store::Store;
use crate::store::graph::{Form, Sheet};

/// The caller holds one snapshot of the database.
pub(crate) fn write(store: &Store, folder: &Path) -> Result<ExportReport> {
    std::fs::create_dir_all(folder).map_err(Error::io("create the folder", folder))?;
    let mut report = ExportReport::default();
    // The database's name comes first, since the options that name files take any number of values.
    let mut command = String::from("neo4j-admin database import full neo4j --multiline-fields=true");
    for sheet in Sheet::all() {
        let name = format!("{}.csv", sheet.kind.to_lowercase());
        let path = folder.join(&name);
        report.count(&sheet, replace_file(&path, |file| write_sheet(store, &sheet, file, &path))?);
        command += &format!(" --{}={name}", if sheet.is_node { "nodes" } else { "relationships" });
    }
    Ok(ExportReport { load_command: Some(command), ..report })
}

fn write_sheet(store: &Store, sheet: &Sheet, file: &mut File, path: &Path) -> Result<u64> {
    let mut out = csv::Writer::from_writer(file);
    let mut write = |row: Vec<String>| out.write_record(row).map_err(|error| Error::io("write to", path)(error.into()));
    let (ids, last) = if sheet.is_node { (&["id:ID"][..], ":LABEL") } else { (&[":START_ID", ":END_ID"][..], ":TYPE") };
    let typed = |&(name, form): &(&str, Form)| format!("{name}{}", if form == Form::Integer { ":int" } else { "" });
    write(ids.iter().map(|&id| id.into()).chain(sheet.properties.iter().map(typed)).chain([last.into()]).collect())?;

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
