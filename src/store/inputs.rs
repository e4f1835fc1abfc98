//! The generated inputs of each unit.

use rusqlite::params;

use super::Store;
use crate::base::error::Result;

impl Store {
    pub fn generated_inputs(&self, unit: &str) -> Result<Vec<String>> {
        self.rows("SELECT calls_json FROM generated_inputs WHERE unit = ? ORDER BY position", [unit], |row| row.get(0))
    }

    pub fn set_generated_inputs(&self, unit: &str, inputs: &[String]) -> Result<()> {
        self.write(|| {
            self.db.execute("DELETE FROM generated_inputs WHERE unit = ?", [unit])?;
            let mut insert = self.db.prepare_cached("INSERT INTO generated_inputs VALUES (?, ?, ?)")?;
            for (position, calls) in (0..).zip(inputs) {
                insert.execute(params![unit, position, calls])?;
            }
            Ok(())
        })
    }
}
