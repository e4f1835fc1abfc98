//! What JavaScript and TypeScript have beyond their call graph, which `tests/cases/script-*.txt` hold.

use super::{HINTS, ROUTES, assert_refreshes};
use crate::checkout::{Checkout, assert_says};

const BANK: &str = "-- bank.ts --
const LIMIT = 100;
export class Account {
  balance = 0;
  /** Takes money out. */
  @logged()
  async take(amount: number, fee = 0): Promise<number> {
    if (amount > LIMIT) {
      throw new RangeError('too much');
    } else if (fee) {
      this.#log(fee);
    } else return 0;
    this.balance -= amount;
    return this.balance;
  }
  #log(fee) { console.log(fee); }
}
-- node_modules/bank/index.js --
export function take() {}
";

#[test]
fn comments_throws_and_types_are_kept() {
    let checkout = Checkout::new(BANK);
    checkout.run("summarize take --llm fake");
    assert_says(
        &checkout.run("show take"),
        &[
            "Takes money out.",
            "when amount > LIMIT (line 8)",
            "when !(amount > LIMIT) && !(fee)",
            "writes this.balance",
            "may do I/O",
        ],
    );
    assert_says(&checkout.run("brief take"), &["LIMIT = 100", "line 9, if `fee`"]);
    assert_says(&checkout.run("search money"), &["Account.take"]);
    assert_eq!(
        checkout.rows("SELECT is_async, decorators_json, signature_json FROM symbols WHERE name = 'take'"),
        [
            r#"1 ["logged()"] {"params":[{"name":"amount","type":"number"},{"name":"fee","type":null}],"return_type":"Promise<number>"}"#
        ]
    );
    let annotate = |expr: &str| format!("annotate take --type postcondition --text t --expr '{expr}'");
    checkout.run(&annotate("Number.isFinite(result) && this.balance <= old(this.balance)"));
    assert_says(&checkout.error(&annotate("amount++")), &["side effect"]);
    assert_says(&checkout.error(&annotate("ghost > 0")), &["no `ghost`"]);
}

#[test]
fn a_new_file_that_an_import_prefers_takes_its_calls() {
    let checkout = Checkout::new(
        "-- a.js --\nimport { go } from './b';\nfunction run() { go(); }\n-- b/index.js --\nexport function go() {}\n",
    );
    checkout.run("build run");
    checkout.write("b.ts", "export const go = () => {};\n");
    checkout.run("status");
    assert_eq!(checkout.rows("SELECT file FROM functions WHERE name = 'go'"), ["b.ts"]);
}

#[test]
fn translations_bundles_and_deep_code_are_marked() {
    let (bundle, deep) = ("function f(){}".repeat(1000), "f(\n".repeat(20_000) + &")".repeat(20_000));
    let checkout = Checkout::new(&format!(
        "-- de.ts --\n<?xml version=\"1.0\"?>\n<TS/>\n-- bundle.js --\n{bundle}\n-- deep.js --\nfunction deep() {{ {deep} }}\n"
    ));
    checkout.run("index");
    for (file, reason) in [("de.ts", "XML"), ("bundle.js", "minified"), ("deep.js", "nested deeper")] {
        assert_says(&checkout.status_of(file), &[reason]);
    }
}

#[test]
fn routes_have_their_handlers_and_symbols_their_exports() {
    let checkout = Checkout::new(
        "-- server.js --
const { list } = require('./users');
app.get('/users', auth, [audit], list);
router.route('/a/:id').put((request) => { bus.emit('put'); (() => list())(); });
axios.get('/remote', options);
const v1 = express.Router();
v1.get('/ping', list);
app.use('/v1', v1);
-- users.js --
function list() {}
function hidden() {}
module.exports = { list, all: list };
-- cats.ts --
@UseGuards(Auth)
@Controller('cats')
export default class Cats {
  @Get(':id')
  one() {}
}
",
    );
    checkout.run("index");
    assert_eq!(
        checkout.rows(ROUTES),
        [
            r#"GET /cats/:id Cats.one found ["UseGuards(Auth)"]"#,
            r#"GET /users list found ["auth","audit"]"#,
            "GET /v1/ping list found []",
            "PUT /a/:id PUT /a/:id found []"
        ]
    );
    assert_eq!(checkout.rows(HINTS), ["framework_magic bus.emit('put')"]);
    assert_eq!(
        checkout.rows("SELECT name, exports_json FROM symbols WHERE exports_json != '[]'"),
        [r#"Cats ["default"]"#, r#"cats.ts ["default"]"#, r#"list ["list","all"]"#, r#"users.js ["all","list"]"#]
    );
    assert_eq!(checkout.closure("server.js:3"), ["PUT /a/:id", "list"]);
}

#[test]
fn a_change_to_the_configuration_moves_a_call() {
    let checkout = Checkout::new(
        "-- a.ts --\nimport { go } from '@/b';\nfunction run() { go(); }\n\
         -- x/b.ts --\nexport function go() {}\n-- y/b.ts --\nexport function go() {}\n",
    );
    let to = |folder| format!(r#"{{"compilerOptions": {{"paths": {{"@/*": ["{folder}/*"]}}}}}}"#);
    assert_refreshes(
        &checkout,
        &[("tsconfig.json", to("x")), ("tsconfig.json", to("y")), ("tsconfig.json", "{".into())],
    );
}
