//! What running the code has shown of conditions, for each version of the code.

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::base::model::{FactKind, Origin, SymbolId};
use crate::base::record::{Claim, Condition, ConditionStatus, Evidence, Violation, digest};
use crate::base::words::{identifiers, listed};

/// For how many versions a condition's checks are kept. Violations are kept for all.
const KEPT_VERSIONS: u32 = 8;

/// One condition of one version of a function, as it is stored and exported. focal 0.1.0 had none of the defaults.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Checked {
    pub function_id: SymbolId,
    pub kind: FactKind,
    pub expr: String,
    pub fingerprint: String,
    /// A hash of all the code that the function reached.
    #[serde(default)]
    pub version: String,
    /// In an export, the type of the line says it.
    #[serde(skip, default = "violated")]
    pub status: ConditionStatus,
    pub evidence: Evidence,
    #[serde(default)]
    pub text: String,
    #[serde(default = "model")]
    pub origin: Origin,
    #[serde(default)]
    pub start_line: Option<u32>,
    /// Unix milliseconds.
    #[serde(default)]
    pub checked_at: i64,
    /// A hash of the project's source, which has the tests and all other callers.
    pub tests: String,
    /// What focal 0.1.0 had in place of `version`.
    pub closure: String,
}

/// Whether an expression may call a function or a macro of the project's, which the version need not cover.
fn calls_project(expr: &str) -> bool {
    const STANDARD: &str = "old implies forall exists capacity parameter sizeof strlen strnlen strcmp strncmp strchr strstr \
        memcmp memchr abs labs fabs isnan isinf isdigit isalpha isspace tolower toupper";
    let before_each = expr.match_indices('(').map(|(at, _)| expr[..at].trim_end());
    let mut callees =
        before_each.filter_map(|before| identifiers(before).next_back().filter(|it| before.ends_with(it)));
    callees.any(|name| !listed(STANDARD, name))
}

fn violated() -> ConditionStatus {
    ConditionStatus::Violated
}

fn model() -> Origin {
    Origin::Model
}

/// Whether it rests on more than its version covers.
fn is_unwatched(expr: &str, evidence: &Evidence) -> bool {
    evidence.is_unwatched || calls_project(expr)
}

impl Checked {
    /// Whether this says more than `old`, which is of the same version of the code.
    pub fn replaces(&self, old: &Self) -> bool {
        match (old.status, self.status) {
            // A precondition is broken by a caller, whose code the version leaves out.
            (ConditionStatus::Violated, ConditionStatus::Held) => {
                let is_edited = self.tests != old.tests;
                let callers_differ = self.kind == FactKind::Precondition && is_edited;
                let is_cleared = (old.evidence.is_dismissed || callers_differ) && !self.evidence.is_generated;
                // So is what only the condition itself names.
                (is_cleared || is_edited && is_unwatched(&self.expr, &self.evidence))
                    && self.checked_at >= old.checked_at
            }
            (ConditionStatus::Violated, new) => new == ConditionStatus::Violated,
            (ConditionStatus::Held, new) => new != ConditionStatus::Unreached,
            _ => true,
        }
    }

    /// Its evidence, for a function that now starts at `start_line`.
    pub fn evidence_at(&self, start_line: u32) -> Evidence {
        let moved = |line: u32| line.saturating_add(start_line).saturating_sub(self.start_line.unwrap_or(start_line));
        Evidence { line: self.evidence.line.map(moved), ..self.evidence.clone() }
    }
}

fn checked(row: &Row) -> rusqlite::Result<Checked> {
    Ok(Checked {
        function_id: row.get("function_id")?,
        kind: row.get::<_, Word<_>>("kind")?.0,
        expr: row.get("expr")?,
        fingerprint: row.get("fingerprint")?,
        version: row.get("version")?,
        status: row.get::<_, Word<_>>("status")?.0,
        evidence: row.get::<_, Json<_>>("evidence_json")?.0,
        text: row.get("text")?,
        origin: row.get::<_, Word<_>>("origin")?.0,
        start_line: row.get("start_line")?,
        checked_at: row.get("checked_at")?,
        tests: row.get("tests")?,
        closure: row.get("closure")?,
    })
}

impl Store {
    pub fn fingerprint(&self, function: SymbolId) -> Result<String> {
        let sql = "SELECT fingerprint FROM built_functions WHERE function_id = ?";
        Ok(self.db.prepare_cached(sql)?.query_row([function], |row| row.get(0))?)
    }

    /// A hash of all the code that a built function reaches.
    pub fn version(&self, function: SymbolId) -> Result<String> {
        Ok(self.standing(function)?.map(|standing| standing.version).unwrap_or_default())
    }

    /// A hash of all the project's source.
    pub fn source_hash(&self) -> Result<String> {
        let sql = "SELECT path || ' ' || hash FROM file_stamps JOIN files USING (file_id) ORDER BY path";
        let files: Vec<String> = self.rows(sql, [], |row| row.get(0))?;
        Ok(digest(files.iter().map(String::as_str)))
    }

    /// The checks of one condition, in every version, newest first.
    pub fn checks_of(&self, function: SymbolId, kind: FactKind, expr: &str) -> Result<Vec<Checked>> {
        let sql = "SELECT * FROM condition_checks WHERE function_id = ? AND kind = ? AND expr = ?
                   ORDER BY checked_at DESC";
        self.rows(sql, params![function, kind.as_str(), expr], checked)
    }

    /// What held or was violated, in every version.
    pub fn verdicts(&self) -> Result<Vec<Checked>> {
        let sql = "SELECT * FROM condition_checks WHERE status IN ('held', 'violated') ORDER BY 1, 2, 3, 4, 5";
        self.rows(sql, [], checked)
    }

    pub fn set_checked(&self, it: &Checked) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO condition_checks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let text = if it.text.is_empty() { &it.expr } else { &it.text };
        self.db.prepare_cached(sql)?.execute(params![
            it.function_id,
            it.kind.as_str(),
            it.expr,
            it.fingerprint,
            it.version,
            it.status.as_str(),
            Json(&it.evidence),
            text,
            it.origin.as_str(),
            it.start_line,
            it.checked_at,
            it.tests,
            it.closure,
        ])?;
        let sql = "DELETE FROM condition_checks WHERE function_id = ?1 AND kind = ?2 AND expr = ?3 AND status = ?4
                   AND checked_at < (SELECT checked_at FROM condition_checks
                                     WHERE function_id = ?1 AND kind = ?2 AND expr = ?3 AND status = ?4
                                     ORDER BY checked_at DESC LIMIT 1 OFFSET ?5)";
        if it.status != ConditionStatus::Violated {
            let older = params![it.function_id, it.kind.as_str(), it.expr, it.status.as_str(), KEPT_VERSIONS - 1];
            self.db.prepare_cached(sql)?.execute(older)?;
        }
        Ok(())
    }

    /// Takes in a check from another database, unless the one that is here says as much.
    pub fn merge_checked(&self, it: &Checked) -> Result<()> {
        let history = self.checks_of(it.function_id, it.kind, &it.expr)?;
        let is_same = |own: &&Checked| match it.version.as_str() {
            "" => own.closure == it.closure,
            version => own.version == version && own.fingerprint == it.fingerprint,
        };
        let stands = |own: &Checked| match own.status {
            status if status != it.status => !it.replaces(own) || status == ConditionStatus::Held && own.replaces(it),
            _ => own.evidence.is_dismissed || !it.evidence.is_dismissed && it.evidence.bug_reason.is_none(),
        };
        match history.iter().find(is_same) {
            Some(own) if stands(own) || it.version.is_empty() => Ok(()),
            _ => self.set_checked(it),
        }
    }

    /// The expressions that were seen to be false of this version of a function.
    pub fn violations(&self, function: SymbolId, version: &str, start_line: u32) -> Result<Vec<Violation>> {
        let violation = |it: Checked| Violation { evidence: it.evidence_at(start_line), kind: it.kind, expr: it.expr };
        Ok(self.violated_checks(function, version)?.into_iter().map(violation).collect())
    }

    pub fn violated_checks(&self, function: SymbolId, version: &str) -> Result<Vec<Checked>> {
        let sql = "SELECT * FROM condition_checks WHERE function_id = ? AND version = ? AND status = 'violated'";
        self.rows(sql, params![function, version], checked)
    }

    /// The conditions of every origin that a function has. If its record is not current, those of its last one too.
    pub fn last_conditions(&self, function: SymbolId, kind: FactKind) -> Result<Vec<Condition>> {
        let mut conditions = self.conditions(function, kind)?;
        let Some(record_id) = self.stale_record(function)? else { return Ok(conditions) };
        let sql = "SELECT status, evidence_json FROM current_checks WHERE function_id = ? AND kind = ? AND expr = ?";
        for claim in self.content(record_id)?.claims_mut(kind).drain(..) {
            let found = self.rows(sql, params![function, kind.as_str(), claim.expr], |row| row.try_into())?.pop();
            conditions.push(match found {
                Some((Word(status), Json(evidence))) => Condition::from(claim).with_status(status, Some(evidence)),
                None => claim.into(),
            });
        }
        Ok(conditions)
    }

    /// A function's last record, unless that is current.
    pub fn stale_record(&self, function: SymbolId) -> Result<Option<i64>> {
        Ok(self.standing(function)?.filter(|it| !it.state.has_current_record()).and_then(|it| it.record_id))
    }

    /// What its earlier records said, no current condition says, and is false of the code as it is.
    pub fn earlier_violations(&self, function: SymbolId) -> Result<Vec<Condition>> {
        let sql = "SELECT kind, text, expr, origin, evidence_json FROM current_checks
                   WHERE function_id = ? AND status = 'violated' AND origin IN ('model', 'doc')";
        let mut found = Vec::new();
        for (Word(kind), text, expr, Word(origin), Json(evidence)) in
            self.rows(sql, [function], |row| row.try_into())?
        {
            if self.conditions(function, kind)?.iter().all(|it| it.expr != expr) {
                let claim = Claim { text, expr, origin, expr_problem: None };
                found.push(Condition::from(claim).with_status(ConditionStatus::Violated, Some(evidence)));
            }
        }
        Ok(found)
    }

    /// The direct callees that a function's version covers.
    pub fn watched_callees(&self, function: SymbolId) -> Result<Vec<SymbolId>> {
        let sql = "SELECT DISTINCT callee_id FROM built_calls WHERE caller_id = ? AND outcome = 'followed' ORDER BY 1";
        self.rows(sql, [function], |row| row.get(0))
    }

    /// A version leaves out the callees that are not followed, and what only a condition names. So what held by those
    /// lapses with any edit to the source, by getting a version that no code has.
    pub fn lapse_unwatched_checks(&self) -> Result<()> {
        self.lapse_checks_with_other_names()?;
        self.lapse_checks_of_cut_closures()
    }

    fn lapse_checks_with_other_names(&self) -> Result<()> {
        const HELD: &str = "status = 'held' AND closure = ''
            AND version = (SELECT version FROM standings s WHERE s.function_id = k.function_id)";
        let sql = format!("SELECT function_id, expr, tests, evidence_json FROM condition_checks k WHERE {HELD}");
        let mut held: Vec<(SymbolId, String, String, Json<Evidence>)> = self.rows(&sql, [], |row| row.try_into())?;
        held.retain(|(_, expr, _, evidence)| is_unwatched(expr, &evidence.0));
        if held.is_empty() {
            return Ok(());
        }
        let source = self.source_hash()?;
        let sql = format!(
            "UPDATE OR REPLACE condition_checks AS k SET version = tests WHERE {HELD} AND function_id = ? AND expr = ? AND tests = ?"
        );
        for (function, expr, tests, _) in held.iter().filter(|it| it.2 != source) {
            self.write(|| Ok(self.db.prepare_cached(&sql)?.execute(params![function, expr, tests]).map(drop)?))?;
        }
        Ok(())
    }

    fn lapse_checks_of_cut_closures(&self) -> Result<()> {
        const CUT: &str = "FROM built_calls WHERE outcome IN ('depth', 'stop_at', 'too_many_targets')";
        let is_any = format!("SELECT 1 WHERE EXISTS (SELECT 1 FROM condition_checks) AND EXISTS (SELECT 1 {CUT})");
        if !self.db.prepare_cached(&is_any)?.exists([])? {
            return Ok(());
        }
        let sql = format!(
            "WITH RECURSIVE above (id) AS (
                 SELECT caller_id {CUT}
                 UNION SELECT caller_id FROM built_calls JOIN above ON callee_id = id WHERE outcome = 'followed'
             )
             UPDATE OR REPLACE condition_checks AS k SET version = tests
             WHERE status = 'held' AND closure = '' AND tests != ? AND function_id IN above
                 AND version = (SELECT version FROM standings s WHERE s.function_id = k.function_id)"
        );
        self.write(|| Ok(self.db.execute(&sql, [self.source_hash()?]).map(drop)?))
    }

    /// The built functions that had a condition hold, and have had none hold since they changed or have a regression.
    pub fn lapsed_functions(&self) -> Result<Vec<SymbolId>> {
        let sql = "SELECT function_id FROM built_functions b
            WHERE EXISTS (SELECT 1 FROM condition_checks WHERE function_id = b.function_id AND status = 'held')
            AND (NOT EXISTS (SELECT 1 FROM current_checks WHERE function_id = b.function_id AND status = 'held')
                OR EXISTS (SELECT 1 FROM condition_checks k WHERE function_id = b.function_id AND version = tests
                           AND expr NOT IN (SELECT expr FROM current_checks WHERE function_id = b.function_id))
                OR EXISTS (SELECT 1 FROM current_checks
                           WHERE function_id = b.function_id AND json_extract(evidence_json, '$.is_regression')))";
        self.rows(sql, [], |row| row.get(0))
    }
}
