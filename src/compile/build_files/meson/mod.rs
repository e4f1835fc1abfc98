//! Reads `meson.build`, with the defaults of the project's options.

mod syntax;
mod value;

use foldhash::{HashMap, HashSet};

use super::truth::{self, Truth, UNKNOWN, Word, only};
use super::{BUILD, Program, ROOT, Reader, is_header, is_unit, locate, locate_flag};
use crate::base::model::Target;
use crate::base::words::listed;
use syntax::{Expr, Statement};
use value::Value;

const PROGRAMS: &str = "executable library static_library shared_library shared_module both_libraries build_target";

struct Meson<'r> {
    reader: &'r Reader<'r>,
    variables: HashMap<String, Value>,
    options: HashMap<String, Value>,
    /// Whether the statement at hand is run.
    here: Truth,
    /// Whether the file has been left by now, the loop, and the loop's round.
    done: Truth,
    broken: Truth,
    continued: Truth,
    folder: String,
    /// Of the whole project, for C and for C++.
    flags: [Vec<Word>; 2],
    programs: Vec<Program>,
}

/// The arguments of a call.
struct Arguments {
    listed: Vec<Value>,
    named: HashMap<String, Value>,
}

impl Arguments {
    fn words(&self, keyword: &str) -> Vec<Word> {
        self.named.get(keyword).map(Value::words).unwrap_or_default()
    }

    fn listed_words(&self) -> Vec<Word> {
        self.listed.iter().flat_map(Value::words).collect()
    }

    fn first_text(&self) -> String {
        self.listed.first().map(|first| first.known().0).unwrap_or_default()
    }
}

pub(super) fn read(reader: &Reader) -> Vec<Program> {
    let mut meson = Meson {
        reader,
        variables: HashMap::default(),
        options: HashMap::default(),
        here: Truth::Always,
        done: Truth::Never,
        broken: Truth::Never,
        continued: Truth::Never,
        folder: ROOT.into(),
        flags: Default::default(),
        programs: Vec::new(),
    };
    ["meson_options.txt", "meson.options", "meson.build"].into_iter().for_each(|name| meson.read_file(name));
    meson.programs
}

impl Meson<'_> {
    fn read_file(&mut self, name: &str) {
        let Some(statements) = self.reader.parsed(&format!("{}/{name}", self.folder), syntax::parse) else { return };
        let outer = std::mem::replace(&mut self.done, Truth::Never);
        self.run(&statements, self.here);
        self.done = outer;
    }

    fn run(&mut self, statements: &[Statement], when: Truth) {
        let (outer, reader) = (self.here, self.reader);
        if !reader.enter() {
            return;
        }
        for statement in statements.iter().take_while(|_| reader.spend(1)) {
            self.here = when.min(!self.done.max(self.broken).max(self.continued));
            self.statement(statement);
        }
        self.here = outer;
        reader.leave();
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Expr(Expr::Name(name)) if name == "break" => self.broken = self.broken.max(self.here),
            Statement::Expr(Expr::Name(name)) if name == "continue" => self.continued = self.continued.max(self.here),
            Statement::Expr(Expr::Call(Some(object), method, written))
                if let (Expr::Name(data), [(_, name), (_, value), ..]) = (&**object, &written[..])
                    && listed("set set10 set_quoted", method) =>
            {
                let (name, value) = (self.evaluate(name), self.evaluate(value));
                self.set_entry(data, method, &name, &value);
            }
            Statement::Expr(expr) => drop(self.evaluate(expr)),
            Statement::Assign(name, expr) => {
                let value = self.evaluate(expr);
                self.set(name, value);
            }
            Statement::Add(name, expr) => {
                let value = self.evaluate(expr);
                match self.variables.get_mut(name) {
                    Some(Value::List(words)) => words.extend(only(self.here, value.words())),
                    _ => self.set(name, self.variable(name).binary("+", value)),
                }
            }
            Statement::If(arms) => {
                let mut open = self.here;
                for (condition, body) in arms {
                    let holds = self.evaluate(condition).truth();
                    self.run(body, open.min(holds));
                    open = open.min(!holds);
                }
            }
            Statement::Foreach(names, items, body) => {
                let rounds: Vec<_> = match self.evaluate(items) {
                    Value::Dict(entries) => {
                        entries.into_iter().map(|it| (Word::new(it.0, Truth::Always), it.1)).collect()
                    }
                    other => other.words().into_iter().map(|word| (word, vec![Word::unknown()])).collect(),
                };
                let outer = (self.broken, self.continued);
                for (item, second) in rounds {
                    self.continued = outer.1;
                    let values = [Value::text(&item.text, Truth::Always), Value::List(second)];
                    self.variables.extend(names.iter().cloned().zip(values));
                    let truth = if item.text == UNKNOWN { item.truth.min(Truth::Unknown) } else { item.truth };
                    self.run(body, self.here.min(truth));
                }
                (self.broken, self.continued) = outer;
            }
        }
    }

    fn set(&mut self, name: &str, value: Value) {
        let old = self.variables.get(name);
        self.reader.spend(old.map_or(0, |old| old.words().len()));
        self.variables.insert(name.to_owned(), Value::assigned(old, value, self.here));
    }

    /// Configuration data is kept as the list of its `-D` flags.
    fn set_entry(&mut self, data: &str, method: &str, name: &Value, value: &Value) {
        let ((name, named), (text, known)) = (name.known(), value.known());
        let (text, truth) = match (method, value) {
            ("set", Value::Flag(truth)) => (String::new(), *truth),
            (_, Value::Flag(truth)) => (u8::from(*truth > Truth::Unknown).to_string(), truth.certainty()),
            ("set_quoted", _) => (format!("\"{text}\""), known),
            _ => (text, known),
        };
        let Some(Value::List(flags)) = self.variables.get_mut(data) else { return };
        self.reader.spend(flags.len() / 8);
        let start = format!("-D{name}=");
        let (old, mut others): (Vec<_>, _) = flags.drain(..).partition(|flag| flag.text.starts_with(&start));
        others.extend(truth::assign(&old, vec![Word::new(start + &text, truth.min(named))], self.here));
        *flags = others;
    }

    fn variable(&self, name: &str) -> Value {
        match self.variables.get(name) {
            Some(Value::Text(words)) => Value::Text(truth::seen_from(self.here, words)),
            Some(value) => value.clone(),
            None if name == "true" || name == "false" => Value::Flag(Truth::Always.that(name == "true")),
            None if listed("meson host_machine build_machine target_machine", name) => Value::text(name, Truth::Always),
            None => Value::unknown(),
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        if !self.reader.enter() {
            return Value::unknown();
        }
        let value = match expr {
            Expr::Text(text) => Value::text(text, Truth::Always),
            Expr::Format(text) => Value::text(text, Truth::Always).formatted(|name| {
                let value = self.variable(name);
                self.reader.spend(value.words().len()).then_some(value)
            }),
            Expr::Name(name) => self.variable(name),
            Expr::Array(items) => Value::List(items.iter().flat_map(|item| self.evaluate(item).words()).collect()),
            Expr::Dict(entries) => {
                let entry = |(key, value): &(Expr, Expr)| (self.evaluate(key).known().0, self.evaluate(value).words());
                Value::Dict(entries.iter().map(entry).collect())
            }
            Expr::Not(inner) => Value::Flag(!self.evaluate(inner).truth()),
            Expr::Binary(operator, operands) => {
                self.evaluate(&operands[0]).binary(operator, self.evaluate(&operands[1]))
            }
            Expr::Choice(parts) => {
                let [test, then, otherwise] = parts.each_ref().map(|part| self.evaluate(part));
                Value::assigned(Some(&otherwise), then, test.truth())
            }
            Expr::Call(object, name, written) => {
                let object = object.as_ref().map(|object| self.evaluate(object));
                let mut arguments = Arguments { listed: Vec::new(), named: HashMap::default() };
                for (keyword, expr) in written {
                    match self.evaluate(expr) {
                        value if keyword.is_empty() => arguments.listed.push(value),
                        value => drop(arguments.named.insert(keyword.clone(), value)),
                    }
                }
                match object {
                    Some(object) => self.method(&object, name, &arguments),
                    None => self.function(name, &arguments),
                }
            }
        };
        self.reader.leave();
        self.reader.paid(value.words());
        value
    }

    fn method(&mut self, object: &Value, name: &str, arguments: &Arguments) -> Value {
        let target = self.reader.target;
        let (system, compiler) = match target {
            Target::Linux => ("linux", "gcc"),
            Target::Macos => ("darwin", "clang"),
            Target::Windows => ("windows", "msvc"),
        };
        let is_machine = object.known().0.ends_with("_machine");
        match name {
            "system" if is_machine => Value::text(system, Truth::Always),
            "cpu_family" if is_machine => Value::text(std::env::consts::ARCH, Truth::Always),
            "endian" if is_machine => {
                Value::text(if cfg!(target_endian = "big") { "big" } else { "little" }, Truth::Always)
            }
            "get_id" => Value::text(compiler, Truth::ByDefault),
            "get_argument_syntax" => {
                Value::text(if target == Target::Windows { "msvc" } else { "gcc" }, Truth::ByDefault)
            }
            "is_subproject" | "is_cross_build" => Value::Flag(Truth::NotByDefault),
            "current_source_dir" => Value::text(&self.folder, Truth::Always),
            "source_root" | "project_source_root" | "global_source_root" => Value::text(ROOT, Truth::Always),
            "current_build_dir" | "build_root" | "project_build_root" => Value::text(BUILD, Truth::Always),
            _ if let Some(answer) = self.check(name, arguments) => Value::Flag(Truth::ByDefault.that(answer)),
            _ => {
                self.mention(arguments);
                object.method(name, &arguments.listed)
            }
        }
    }

    /// The result of a compiler's check for a header, a symbol or a function, if it can be told.
    fn check(&self, method: &str, arguments: &Arguments) -> Option<bool> {
        let (checks, first) = (self.reader.checks, || arguments.first_text());
        let answer = match (method, &arguments.listed[..]) {
            ("has_header" | "check_header", [_]) => checks.has_headers(&[&first()])?,
            ("has_header_symbol", [_, symbol]) => checks.has_symbol(&symbol.known().0, &[&first()])?,
            ("has_function", [_]) => checks.has_function(&first())?,
            _ => return None,
        };
        let looks_elsewhere = arguments.named.keys().any(|keyword| keyword != "prefix");
        if !answer && looks_elsewhere { None } else { Some(answer) }
    }

    fn function(&mut self, name: &str, arguments: &Arguments) -> Value {
        match name {
            "files" => return Value::List(self.paths(arguments.listed_words())),
            "include_directories" => return Value::List(self.folders(arguments.listed_words())),
            "join_paths" => {
                return arguments.listed.iter().cloned().reduce(|a, b| a.binary("/", b)).unwrap_or_else(Value::unknown);
            }
            "get_option" => return self.options.get(&arguments.first_text()).cloned().unwrap_or_else(Value::unknown),
            "get_variable" if self.variables.contains_key(&arguments.first_text()) => {
                return self.variable(&arguments.first_text());
            }
            "declare_dependency" => {
                let own = [self.paths(arguments.words("sources")), self.flags(arguments, "compile_args")];
                // Dependencies share dependencies, and their lists would double at each level.
                return Value::List(truth::distinct(&own.concat()));
            }
            "configuration_data" => return Value::List(Vec::new()),
            "configure_file" => {
                self.configure_file(arguments);
                self.mention(arguments);
            }
            "option" => self.option(arguments),
            "project" => self.project(arguments),
            "subdir_done" => self.done = self.done.max(self.here),
            "subdir" => self.subdir(arguments),
            "add_project_arguments" | "add_global_arguments" => {
                for (flags, language) in self.flags.iter_mut().zip(["c", "cpp"]) {
                    let applies = truth::contains(&arguments.words("language"), &[Word::new(language, Truth::Always)]);
                    flags.extend(only(self.here.min(applies), arguments.listed_words()));
                }
            }
            _ if listed(PROGRAMS, name) => self.program(arguments),
            _ => self.mention(arguments),
        }
        Value::unknown()
    }

    /// A template takes only the entries that it names with `#mesondefine`.
    fn configure_file(&self, arguments: &Arguments) {
        let [header, template] = ["output", "input"].map(|it| truth::joined(&arguments.words(it)).0);
        if !is_header(&header) {
            return;
        }
        let mut flags = only(self.here, arguments.words("configuration"));
        if !template.is_empty() {
            let text = self.reader.text(&locate(&self.folder, &template)).unwrap_or_default();
            let named: HashSet<_> =
                text.lines().filter_map(|it| Some(it.strip_prefix("#mesondefine")?.trim())).collect();
            flags.retain(|flag| {
                flag.text.split('=').next().and_then(|it| it.strip_prefix("-D")).is_some_and(|it| named.contains(it))
            });
        }
        self.reader.configure(&locate(&self.folder, &header), flags);
    }

    fn subdir(&mut self, arguments: &Arguments) {
        let (folder, here) = (locate(&self.folder, &arguments.first_text()), self.here);
        if let Some((start, _)) = folder.split_once(UNKNOWN) {
            let patterns = ["c", "cc", "cpp", "cxx"].map(|it| Word::new(format!("{start}{UNKNOWN}.{it}"), here));
            return self.programs.push(Program { sources: patterns.into(), ..Program::default() });
        }
        if arguments.named.contains_key("if_found") {
            self.here = here.min(Truth::Unknown);
        }
        let outer = std::mem::replace(&mut self.folder, folder);
        self.read_file("meson.build");
        (self.folder, self.here) = (outer, here);
    }

    fn option(&mut self, arguments: &Arguments) {
        let given = arguments.named.get("value");
        let words = |keyword| only(Truth::ByDefault, arguments.words(keyword));
        let value = match (truth::joined(&arguments.words("type")).0.as_str(), given) {
            ("boolean", None) => Value::Flag(Truth::ByDefault),
            ("boolean", Some(given)) => Value::Flag(given.truth().clamp(Truth::NotByDefault, Truth::ByDefault)),
            ("array", _) => Value::List(words(if given.is_some() { "value" } else { "choices" })),
            (_, Some(_)) => Value::Text(words("value")),
            ("feature", None) => Value::text("auto", Truth::ByDefault),
            ("combo", None) => Value::Text(words("choices").into_iter().take(1).collect()),
            _ => Value::text("", Truth::ByDefault),
        };
        self.options.insert(arguments.first_text(), value);
    }

    fn project(&mut self, arguments: &Arguments) {
        for word in arguments.words("default_options") {
            match word.text.split_once('=') {
                Some(("cpp_std", standard)) if !standard.contains(',') => {
                    self.flags[1].push(word.with_text(format!("-std={standard}")));
                }
                Some((name, _)) => drop(self.options.remove(name)),
                None => {}
            }
        }
    }

    fn paths(&self, words: Vec<Word>) -> Vec<Word> {
        words.iter().map(|word| word.with_text(locate(&self.folder, &word.text))).collect()
    }

    fn folders(&self, words: Vec<Word>) -> Vec<Word> {
        let flag = |word: &Word| word.with_text(format!("-I{}", word.text.trim_start_matches("-I")));
        words.iter().map(|word| locate_flag(&self.folder, &flag(word))).collect()
    }

    /// With the sources of the dependencies among them.
    fn flags(&self, arguments: &Arguments, keyword: &str) -> Vec<Word> {
        let folders = self.folders(arguments.words("include_directories"));
        [folders, arguments.words("dependencies"), arguments.words(keyword)].concat()
    }

    fn program(&mut self, arguments: &Arguments) {
        let sources = [arguments.listed_words(), arguments.words("sources"), arguments.words("dependencies")].concat();
        let mut sources = only(self.here, self.paths(sources));
        sources.extend(only(self.here.min(Truth::Unknown), self.paths(arguments.words("kwargs"))));
        let flags = [(0, "c_args"), (1, "cpp_args")]
            .map(|(at, keyword)| self.reader.paid([self.flags[at].clone(), self.flags(arguments, keyword)].concat()));
        self.programs.push(Program { name: format!("{}/{}", self.folder, arguments.first_text()), sources, flags });
    }

    /// Notes files that may be compiled in a way that is not understood.
    fn mention(&mut self, arguments: &Arguments) {
        let words = arguments.listed.iter().chain(arguments.named.values()).flat_map(Value::words);
        let sources = self.paths(words.filter(|word| is_unit(&word.text)).collect());
        if !sources.is_empty() {
            self.programs.push(Program { sources: only(self.here.min(Truth::Unknown), sources), ..Program::default() });
        }
    }
}
