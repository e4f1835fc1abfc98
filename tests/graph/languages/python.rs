//! What Python has beyond its call graph, which `tests/cases/python-*.txt` hold.

use super::{ROUTES, assert_refreshes};
use crate::checkout::{Checkout, assert_says};

const BANK: &str = "-- bank.py --
LIMIT = 100

class Account:
    balance: int = 0

    async def take(self, amount: int, *notes, fee=0) -> int:
        \"\"\"Takes money out.\"\"\"
        assert amount > 0, 'no amount'
        if amount > LIMIT:
            raise ValueError(amount)
        elif fee:
            self._log(fee)
        else:
            return 0
        self.balance -= amount
        return self.balance

    def _log(self, fee):
        print(fee)

def open_account() -> Account:
    return Account()
-- test_bank.py --
from bank import open_account
async def test_take():
    await open_account().take(1)
";

#[test]
fn docstrings_asserts_and_raises_are_facts() {
    let checkout = Checkout::new(BANK);
    checkout.run("summarize Account.take --llm fake");
    assert_says(
        &checkout.run("show take"),
        &[
            "Takes money out.",
            "- amount > 0 [assert, line 8, unchecked]",
            "raise ValueError(amount) when amount > LIMIT (line 10)",
            "return 0 when not (amount > LIMIT) and not (fee) (line 14)",
            "writes self.balance",
            "may do I/O, through Account._log",
        ],
    );
    assert_says(
        &checkout.run("brief take"),
        &[
            "LIMIT = 100",
            "balance: int = 0",
            "line 11, if `fee`",
            "Make: `open_account() -> Account`",
            "test_take -> Account.take",
        ],
    );
    assert_says(&checkout.run("search money"), &["Account.take"]);
    assert_says(&checkout.error("harness take --out h"), &["not C or C++"]);
    assert_says(&checkout.error("verify take --run true"), &["not C or C++"]);
    checkout.write("a.c", "int main(void) { return 0; }\n");
    checkout.run("build main");
    let output = checkout.command("verify").args(["--run", "cc a.c -o t && ./t"]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stdout), &["Account._log", "serves only C and C++"]);
}

#[test]
fn a_condition_is_read_as_python() {
    let checkout = Checkout::new(BANK);
    checkout.run("build take");
    let annotate = |expr: &str| format!("annotate take --type postcondition --text t --expr '{expr}'");
    checkout.run(&annotate(
        "result is not None and all(len(it) > 0 for it in notes) and self.balance <= old(self.balance)",
    ));
    for (expr, problem) in
        [("ghost > 0", "no `ghost`"), ("(amount := 1)", "side effect"), ("amount && fee", "not one expression")]
    {
        assert_says(&checkout.error(&annotate(expr)), &[problem]);
    }
}

#[test]
fn symbols_have_types_only_where_written_and_routes_their_handlers() {
    let checkout = Checkout::new(&format!(
        "{BANK}-- web.py --
@app.route('/a/<id>', methods=['GET', 'POST'])
@login_required
def page(id): return getattr(id, id), TABLE[id](), id.take()
@router.delete('/b', dependencies=[Depends(admin)])
def drop(): pass"
    ));
    checkout.run("index");
    assert_eq!(
        checkout.rows("SELECT type, is_async, visibility, signature_json FROM symbols WHERE name = 'take'"),
        [
            r#"method 1 public {"params":[{"name":"self","type":null},{"name":"amount","type":"int"},{"name":"*notes","type":null},{"name":"fee","type":null}],"return_type":"int"}"#
        ]
    );
    assert_eq!(
        checkout.rows(
            "SELECT name, extra_json ->> 'handler', extra_json -> 'middleware' FROM symbols WHERE type = 'route'"
        ),
        [
            r#"DELETE /b drop ["Depends(admin)"]"#,
            r#"GET /a/<id> page ["login_required"]"#,
            r#"POST /a/<id> page ["login_required"]"#
        ]
    );
    assert_eq!(
        checkout.rows("SELECT type, expression FROM connection_hints"),
        [
            "dynamic_call id.take",
            "framework_magic Depends(admin)",
            "reflection getattr(id, id)",
            "string_key_dispatch TABLE[id]"
        ]
    );
    assert_eq!(
        checkout.rows("SELECT file, source, resolved_file, symbols_json FROM imports"),
        [r#"test_bank.py bank bank.py ["open_account"]"#]
    );
}

#[test]
fn a_refreshed_database_equals_a_fresh_one_and_only_a_real_edit_costs() {
    let checkout = Checkout::new(
        "-- app.py --\nimport lib.base\ndef run(it: lib.base.Base):\n    it.go()\n    helper()\nfrom extra import *\n",
    );
    assert_refreshes(
        &checkout,
        &[
            ("lib/base.py", "class Base:\n    def go(self): pass\n"),
            ("sub.py", "from lib.base import Base\nclass Sub(Base):\n    def go(self): pass\n"),
            ("extra.py", "def helper(): pass\n"),
            ("extra.py", "\n\ndef helper(): print()\n"),
            ("sub.py", "class Sub:\n    def go(self): pass\n"),
        ],
    );
    checkout.run("summarize --llm fake");
    checkout.write("lib/base.py", "# Moved.\nclass Base:\n\tdef go(self):\n\t\tpass\n");
    checkout.run("status");
    assert_eq!(checkout.rows("SELECT DISTINCT state FROM functions"), ["done"]);
    checkout.write("extra.py", "def helper(): print(1)\n");
    checkout.run("status");
    assert_eq!(checkout.rows("SELECT name FROM functions WHERE state = 'stale'"), ["helper"]);
}

#[test]
fn broken_deep_and_circular_code_gives_a_result() {
    let deep = format!("def deep(): return {}1{}\n", "f(".repeat(20_000), ")".repeat(20_000));
    let checkout = Checkout::new(&format!(
        "-- a.py --\nfrom b import *\nclass A(B): pass\nx = y\ny = x\ndef go(): A().m(); x(); missing()\ndef bad(:\n\
         -- b.py --\nfrom a import *\nclass B(A): pass\n-- deep.py --\n{deep}"
    ));
    assert_says(&checkout.indexed("").join("\n"), &["a.py go", "deep.py deep"]);
    assert_says(&checkout.status_of("a.py"), &["incomplete", "line 6"]);
    assert_says(&checkout.status_of("deep.py"), &["nested deeper"]);
    checkout.run("build go deep");
}

#[test]
fn a_router_gives_its_prefix_and_a_docstring_its_types() {
    let checkout = Checkout::new(
        "-- api.py --
__all__ = ['size']
router = APIRouter(prefix='/items', dependencies=[Depends(auth)])
@router.get('/{id}')
def size(id, unit: str):
    '''Measures.

    :param int id: which
    :rtype: float
    '''
",
    );
    checkout.run("index");
    assert_eq!(checkout.rows(ROUTES), [r#"GET /items/{id} size found ["Depends(auth)"]"#]);
    assert_eq!(
        checkout.rows("SELECT exports_json, signature_json FROM symbols WHERE name = 'size'"),
        [
            r#"["size"] {"params":[{"name":"id","type":null,"doc_type":"int"},{"name":"unit","type":"str"}],"return_type":null,"doc_type":"float"}"#
        ]
    );
}
