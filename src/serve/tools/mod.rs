//! The tools that a model can call: for each a name, a description, a schema of its arguments and one library call.
//! It knows no protocol.

pub(crate) mod bound;
mod runs;
mod table;
mod wording;

use std::io::{self, Write};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use wording::{instructions, messages};

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::project::Project;

pub(crate) type Object = Map<String, Value>;

/// What a tool works with.
pub(crate) struct Context<'c> {
    pub project: &'c Project,
    pub progress: &'c dyn Progress,
    /// The room for one reply. It must hold a reply's fields, so some thousands at least.
    pub max_bytes: usize,
    pub is_json: bool,
}

/// What a tool does besides bringing the database up to date with the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Reads,
    /// It adds to the database, and removes nothing.
    Adds,
    /// It compiles the project's code and runs it inside the guards. It may change statuses, and write tests.
    Runs,
}

/// A tool's result, before it is bounded.
pub(crate) enum Reply {
    Json(Value),
    Text(String),
}

impl Reply {
    fn json(report: impl Serialize) -> Result<Self> {
        serde_json::to_value(report).map(Self::Json).map_err(|error| Error::Invalid(error.to_string()))
    }

    fn text<R>(report: &R, write: fn(&mut dyn Write, &R) -> io::Result<()>) -> Result<Self> {
        let mut text = Vec::new();
        write(&mut text, report).map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(Self::Text(String::from_utf8_lossy(&text).into()))
    }
}

impl Context<'_> {
    /// A report in the form that was asked for.
    fn reply<R: Serialize>(&self, report: R, write: fn(&mut dyn Write, &R) -> io::Result<()>) -> Result<Reply> {
        if self.is_json { Reply::json(report) } else { Reply::text(&report, write) }
    }
}

type Run = dyn Fn(&Context, Value) -> Result<Reply> + Send + Sync;

pub(crate) struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema of an object.
    pub arguments: Object,
    pub access: Access,
    run: Box<Run>,
}

impl Tool {
    fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        access: Access,
        run: fn(&Context, A) -> Result<Reply>,
    ) -> Self {
        let run = move |context: &Context, arguments| match serde_json::from_value(arguments) {
            Ok(arguments) => run(context, arguments),
            Err(error) => Err(Error::Invalid(format!("{error}. {}", wording::messages().bad_arguments))),
        };
        Self { name, description: wording::description(name), arguments: schema::<A>(name), access, run: Box::new(run) }
    }

    /// The whole reply for the model, or what went wrong and what it should do, which is within the context's bound.
    pub fn call(&self, context: &Context, arguments: Object) -> Result<Reply, String> {
        let outcome = self.check_spelling(&arguments).and_then(|()| (self.run)(context, arguments.into()));
        outcome.map_err(|error| bound::cut(Reply::Text(advice(&error)), context.max_bytes))
    }

    /// Clients add arguments of their own, which are ignored. One that is nearly the tool's is the model's slip.
    fn check_spelling(&self, given: &Object) -> Result<()> {
        let Some(known) = self.arguments["properties"].as_object() else { return Ok(()) };
        for name in given.keys().filter(|name| !known.contains_key(*name)) {
            let is_near = |own: &&String| strsim::damerau_levenshtein(own, name) <= 1 + own.len() / 8;
            if let Some(meant) = known.keys().filter(|own| !given.contains_key(*own)).find(is_near) {
                return Err(Error::Invalid(format!("unknown field `{name}`; did you mean `{meant}`?")));
            }
        }
        Ok(())
    }

    /// Its schema, with the arguments that choose the form and the page of any reply.
    pub fn arguments_with_paging(&self) -> Object {
        let mut schema = self.arguments.clone();
        for (name, kind) in [("json", "boolean"), ("page", "integer")] {
            schema["properties"][name] =
                serde_json::json!({ "type": kind, "description": wording::argument(self.name, name) });
        }
        schema
    }
}

pub(crate) fn all() -> &'static [Tool] {
    &table::TOOLS
}

/// What a client shows its user of a tool that runs code.
pub(crate) fn title_of_runs(tool: &Tool) -> String {
    format!("{} ({})", tool.name, wording::messages().runs_code)
}

/// The tool, or a message that lists them.
pub(crate) fn named(name: &str) -> Result<&'static Tool, String> {
    among(all().iter(), name)
}

pub(crate) fn among<'t>(tools: impl Iterator<Item = &'t Tool> + Clone, name: &str) -> Result<&'t Tool, String> {
    tools.clone().find(|tool| tool.name == name).ok_or_else(|| {
        let names: Vec<_> = tools.map(|tool| tool.name).collect();
        format!("{} {}.", wording::messages().unknown_tool, names.join(", "))
    })
}

/// The library's messages name commands and flags, where a model has tools and arguments.
fn advice(error: &Error) -> String {
    let messages = wording::messages();
    match error {
        Error::NotBuilt { .. } => messages.not_built.clone(),
        Error::AmbiguousFunction { candidates, .. } => {
            candidates.iter().fold(messages.ambiguous.clone(), |text, place| format!("{text}\n{place}"))
        }
        error => error.to_string(),
    }
}

/// Keeps to the part of JSON Schema that every client takes: no references, formats or unions with null.
fn schema<A: JsonSchema>(tool: &str) -> Object {
    let simplify = |schema: &mut schemars::Schema| {
        ["title", "format", "default"].into_iter().for_each(|key| _ = schema.remove(key));
        if let Some(Value::Array(types)) = schema.get("type") {
            schema.insert("type".into(), types.iter().find(|word| *word != "null").cloned().unwrap_or_default());
        }
    };
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.with_transform(schemars::transform::RecursiveTransform(simplify)).into_generator();
    let mut schema = std::mem::take(generator.into_root_schema_for::<A>().ensure_object());
    schema.remove("description");
    let properties = schema.entry("properties").or_insert_with(|| Object::new().into());
    for (name, property) in properties.as_object_mut().into_iter().flatten() {
        if let Some(property) = property.as_object_mut() {
            property.insert("description".into(), wording::argument(tool, name).into());
        }
    }
    schema
}
