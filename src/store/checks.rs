//! What running the code has shown of conditions.

use std::collections::HashMap;

use rusqlite::params;

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::base::model::{FactKind, SymbolId};
use crate::base::record::{ConditionStatus, Evidence, Violation};

/// A function, its fingerprint, and the kind and expression of a condition.
pub(crate) type CheckKey<'k> = (SymbolId, &'k str, FactKind, &'k str);

pub(crate) struct Checked {
    pub status: ConditionStatus,
    /// Hashes of the command that ran, and of the code that the function reached then.
    pub tests: String,
    pub closure: String,
}

impl Store {
    pub fn fingerprint(&self, function: SymbolId) -> Result<String> {
        let sql = "SELECT fingerprint FROM built_functions WHERE function_id = ?";
        Ok(self.db.prepare_cached(sql)?.query_row([function], |row| row.get(0))?)
    }

    pub fn checked(&self, (function, fingerprint, kind, expr): CheckKey) -> Result<Option<Checked>> {
        let sql = "SELECT status, tests, closure FROM condition_checks
                   WHERE function_id = ? AND fingerprint = ? AND kind = ? AND expr = ?";
        let found = self.rows(sql, params![function, fingerprint, kind.as_str(), expr], |row| {
            let (Word(status), tests, closure) = row.try_into()?;
            Ok(Checked { status, tests, closure })
        });
        Ok(found?.pop())
    }

    pub fn set_checked(&self, key: CheckKey, checked: &Checked, evidence: &Evidence) -> Result<()> {
        let (function, fingerprint, kind, expr) = key;
        let Checked { status, tests, closure } = checked;
        let row = (function, fingerprint, kind.as_str(), expr, status.as_str(), Json(evidence), tests, closure);
        let sql = "INSERT OR REPLACE INTO condition_checks VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        self.db.prepare_cached(sql)?.execute(row)?;
        Ok(())
    }

    /// The expressions that were seen to be false of each built function as it is now.
    pub fn violations(&self) -> Result<HashMap<SymbolId, Vec<Violation>>> {
        let sql = "SELECT function_id, kind, expr, evidence_json
                   FROM condition_checks CROSS JOIN built_functions USING (function_id, fingerprint) WHERE status = 'violated'";
        let mut all = HashMap::<_, Vec<_>>::new();
        for (function, Word(kind), expr, Json(evidence)) in self.rows(sql, [], |row| row.try_into())? {
            all.entry(function).or_default().push(Violation { kind, expr, evidence });
        }
        Ok(all)
    }
}
