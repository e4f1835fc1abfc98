//! Each function's last coverage and surviving mutants.

use rusqlite::params;

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::grade::{Coverage, Grade, Mutant};
use crate::base::model::{Place, SymbolId};

impl Store {
    /// What was measured of a function with the fingerprint that it has now, with the lines where they are now.
    pub fn grade(&self, function: SymbolId) -> Result<Grade> {
        let sql = "SELECT b.start_line - g.start_line, coverage_json, mutants_json
                   FROM grades g JOIN built_functions b USING (function_id, fingerprint) WHERE function_id = ?";
        let Some((shift, Json(coverage), Json(surviving_mutants))) =
            self.rows(sql, [function], |row| row.try_into())?.pop()
        else {
            return Ok(Grade::default());
        };
        let mut grade = Grade { coverage, surviving_mutants };
        let mut lines: Vec<_> = grade.surviving_mutants.iter_mut().map(|mutant| &mut mutant.line).collect();
        if let Some(coverage) = &mut grade.coverage {
            lines.extend(coverage.unreached_lines.iter_mut().chain(&mut coverage.reached_lines));
            lines.extend(coverage.branches.iter_mut().map(|branch| &mut branch.line));
        }
        lines.into_iter().for_each(|line| *line = line.saturating_add_signed(shift));
        Ok(grade)
    }

    /// Of the two, one that is absent stays as it was.
    pub fn set_grade(
        &self,
        function: &Place,
        fingerprint: &str,
        coverage: Option<&Coverage>,
        surviving_mutants: Option<&[Mutant]>,
    ) -> Result<()> {
        let old = self.grade(function.function_id)?;
        let coverage = Json(coverage.or(old.coverage.as_ref()));
        let mutants = Json(surviving_mutants.unwrap_or(&old.surviving_mutants));
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO grades VALUES (?, ?, ?, ?, ?)")?;
        insert.execute(params![function.function_id, fingerprint, function.start_line, coverage, mutants])?;
        Ok(())
    }

    /// Grades and missed mutants quote their function, whose file may no longer be shown.
    pub fn forget_grades_of_unbuilt(&self) -> Result<()> {
        Ok(self.db.execute_batch(
            "DELETE FROM grades WHERE function_id NOT IN (SELECT function_id FROM built_functions);
             DELETE FROM feedback
             WHERE kind = 'missed_mutant' AND function_id NOT IN (SELECT function_id FROM built_functions);",
        )?)
    }
}
