//! A Model Context Protocol server for coding agents. `docs/mcp.md` lists its tools.

mod pages;
mod watch;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{Mutex, Semaphore};

use crate::base::error::{Error, Result};
use crate::index::{OpenOptions, Purpose};
use crate::project::Project;
use crate::serve::tools::{self, Access, Context, Object, Reply};
use pages::{MAX_REPLY_BYTES, Pages};
use watch::Watch;

/// Further calls wait their turn.
const MAX_RUNNING_CALLS: usize = 8;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Serves a project on stdin and stdout until the client closes them. Warnings go to stderr.
///
/// It blocks, and runs an async runtime of its own.
pub fn serve(options: &OpenOptions) -> Result<()> {
    // A wrong folder or database is an error now, and not in each call.
    Project::open(&OpenOptions { purpose: Purpose::Read, ..options.clone() })?;
    let server = Server {
        options: options.clone(),
        turns: Arc::new(Semaphore::new(MAX_RUNNING_CALLS)),
        pages: Mutex::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(failure)?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failure),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    });
    // Nobody is left to hear from a call that still runs, and its writes are transactions.
    runtime.shutdown_background();
    outcome
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the MCP session failed: {cause}; have an MCP client start `focal mcp`"))
}

struct Server {
    options: OpenOptions,
    turns: Arc<Semaphore>,
    pages: Mutex<Pages>,
}

/// The arguments that every tool takes.
#[derive(serde::Deserialize)]
struct Form {
    json: Option<bool>,
    page: Option<NonZeroUsize>,
}

impl Server {
    /// The first page is always a new answer. Only a tool that just reads is run again for a later one.
    async fn page(&self, tool: &'static tools::Tool, arguments: Object, watch: Arc<Watch>) -> Result<String, String> {
        let Form { json, page } = serde_json::from_value(arguments.clone().into())
            .map_err(|error| format!("`json` or `page`: {error}. {}", tools::messages().bad_arguments))?;
        let (is_json, number) = (json.unwrap_or(false), page.map_or(1, NonZeroUsize::get));
        let own = arguments.iter().filter(|(name, _)| tool.arguments["properties"].get(name).is_some());
        let call = format!("{} {is_json} {:?}", tool.name, BTreeMap::from_iter(own));
        if number > 1 {
            if let Some(page) = self.pages.lock().await.known(&call, number) {
                return page;
            }
            if tool.access != Access::Reads {
                return Err(tools::messages().page_gone.clone());
            }
        }
        let reply = self.run(tool, arguments, is_json, watch).await?;
        self.pages.lock().await.add(call, reply, number)
    }

    /// Each call has its own thread and connection, so a slow one holds up neither the protocol nor other calls.
    async fn run(
        &self,
        tool: &'static tools::Tool,
        arguments: Object,
        is_json: bool,
        watch: Arc<Watch>,
    ) -> Result<Reply, String> {
        let turn = self.turns.clone().acquire_owned().await;
        let purpose = if tool.access == Access::Reads { Purpose::Query } else { Purpose::Write };
        let options = OpenOptions { purpose, ..self.options.clone() };
        let call = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let project = Project::open(&options).map_err(|error| error.to_string())?;
            tool.call(&Context { project: &project, progress: &*watch, max_bytes: MAX_REPLY_BYTES, is_json }, arguments)
        });
        call.await.unwrap_or_else(|error| Err(error.to_string()))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("focal", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = tools::all().iter().map(|tool| {
            let runs_code = tool.access == Access::Runs;
            let hints = if runs_code {
                ToolAnnotations::with_title(tools::title_of_runs(tool))
            } else {
                ToolAnnotations::new()
            };
            Tool::new(tool.name, tool.description, tool.arguments_with_paging()).with_annotations(
                hints.read_only(tool.access == Access::Reads).destructive(runs_code).open_world(false),
            )
        });
        Ok(ListToolsResult::with_all_items(listed.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::named(&request.name).map_err(|message| ErrorData::invalid_params(message, None))?;
        let watch = Arc::new(Watch::default());
        let outcome = tokio::select! {
            outcome = self.page(tool, request.arguments.unwrap_or_default(), watch.clone()) => outcome,
            () = report_until_cancelled(&context, &watch) => {
                watch.cancel();
                return Err(ErrorData::internal_error("cancelled", None));
            }
        };
        let result = match outcome {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(reply)]),
            Err(advice) => CallToolResult::error(vec![ContentBlock::text(advice)]),
        };
        Ok(result.into())
    }
}

/// Tells a client that asked for it that the call is alive, which keeps many from timing out.
async fn report_until_cancelled(context: &RequestContext<RoleServer>, watch: &Watch) {
    let mut reports = 0.0;
    while tokio::time::timeout(PROGRESS_INTERVAL, context.ct.cancelled()).await.is_err() {
        if let Some(token) = context.meta.get_progress_token() {
            reports += 1.0;
            let mut report = ProgressNotificationParam::new(token, reports);
            report.message = watch.activity();
            let _ = context.peer.notify_progress(report).await;
        }
    }
}
