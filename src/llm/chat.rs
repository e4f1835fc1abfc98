//! Gets one whole reply out of a client. A reply that was cut short is asked for again with more room.

use std::time::Duration;

use super::dispatch::{Dispatcher, RequestError, Tries};
use super::json::{self, Found};
use super::room::Room;
use super::spending::Tokens;
use super::{Client, Fault, FaultKind, Reply, Request, Setting, estimate_tokens};
use crate::base::record::LoggedRequest;

/// Of the answer about one thing: ten times a long record. Callers' prompts would have to carry it.
const LARGEST_ANSWER_BYTES: usize = 64_000;
/// Each try that is cut in its reasoning is paid in full, so the limit grows fast.
const REASONING_GROWTH: u32 = 4;

/// One round trip to the server, for the log.
pub(crate) struct Attempt<'a> {
    reply: Option<&'a str>,
    error: Option<String>,
    tokens: Tokens,
    elapsed: Duration,
}

impl Attempt<'_> {
    pub fn logged(&self, purpose: &str, client: &dyn Client, request: &Request) -> LoggedRequest {
        LoggedRequest {
            purpose: purpose.into(),
            provider: client.provider().into(),
            model: client.model().into(),
            elapsed_ms: self.elapsed.as_millis().try_into().unwrap_or(u32::MAX),
            prompt_tokens: self.tokens.prompt,
            reply_tokens: self.tokens.reply,
            system_prompt: request.system.clone(),
            user_prompt: request.user.clone(),
            reply: self.reply.map(Into::into),
            error: self.error.clone(),
            ..LoggedRequest::default()
        }
    }
}

/// Why a reply cannot go on to the checks.
#[derive(Clone, Copy)]
enum Defect {
    /// Empty, or JSON that stops before its end, though there was room.
    Unfinished,
    CutInReasoning,
    CutInAnswer,
    Oversized {
        bytes: usize,
        most: usize,
    },
}

impl Defect {
    fn of(reply: &Reply, sent: &Request) -> Option<Self> {
        let (answer, most) = (json::answer(&reply.text), LARGEST_ANSWER_BYTES * sent.topics.len().max(1));
        if !reply.cut_short {
            if answer.len() > most {
                return Some(Self::Oversized { bytes: answer.len(), most });
            }
            return (json::find(answer) == Found::Unfinished).then_some(Self::Unfinished);
        }
        // Some models fill their room with blanks after the answer. JSON amid prose that was cut may be a draft.
        if answer.len() <= most && json::is_one_object(answer) {
            return None;
        }
        if reply.reply_tokens.is_some_and(|spent| spent < sent.reply_tokens / 2) {
            return Some(Self::CutInAnswer);
        }
        let has_begun = answer.starts_with('{') || answer.starts_with("```");
        Some(if has_begun && !is_mostly_reasoning(reply) { Self::CutInAnswer } else { Self::CutInReasoning })
    }

    fn fault(self, sent: &Request) -> Fault {
        let (limit, setting) = (sent.reply_tokens, Setting::ReplyTokens);
        match self {
            Self::Unfinished => Fault::new(FaultKind::Transient, "the reply was empty or cut short"),
            Self::CutInAnswer => {
                Fault::new(FaultKind::Transient, format!("the reply was cut short; it may need more {setting}"))
            }
            Self::CutInReasoning => {
                let (effort, context) = (Setting::ReasoningEffort, Setting::ContextTokens);
                let advice = format!("lower {effort}, or raise {setting} and, if need be, {context}");
                Fault::new(
                    FaultKind::Transient,
                    format!("the reply was cut short, after {limit} tokens of reasoning; {advice}"),
                )
            }
            Self::Oversized { bytes, most } => Fault::new(
                FaultKind::Rejected,
                format!("the reply is too large: {bytes} bytes, where {most} are allowed"),
            ),
        }
    }
}

/// A raised limit may outgrow a context that was only assumed.
fn context_for(request: &Request, limit: u32) -> u32 {
    let spare = request.context_tokens.saturating_sub(request.prompt_tokens()).max(request.reply_tokens);
    if limit > spare { request.context_tokens.saturating_add(limit) } else { request.context_tokens }
}

fn reply_tokens(reply: &Reply) -> u32 {
    reply.reply_tokens.unwrap_or_else(|| estimate_tokens(&reply.text))
}

fn is_mostly_reasoning(reply: &Reply) -> bool {
    reply_tokens(reply) / 2 > estimate_tokens(json::answer(&reply.text))
}

impl Dispatcher<'_> {
    /// The text of a reply that is neither empty nor cut. `log` hears of every attempt.
    pub async fn send(&self, request: &Request, room: &Room, log: &dyn Fn(Attempt)) -> Result<String, RequestError> {
        let (mut sent, mut tries) = (request.clone(), Tries::default());
        // The limit that this request alone has turned out to want, and the cuts in its reasoning so far.
        let (mut wanted, mut cuts) = (0, 0);
        loop {
            let limit = room.limit(request, wanted);
            (sent.reply_tokens, sent.context_tokens) = (limit, context_for(request, limit));
            let (reply, defect) = match self.attempt(&sent, log).await? {
                Ok(outcome) => outcome,
                Err(fault) => {
                    if fault.kind == FaultKind::TooLong {
                        if fault.spent.prompt == 0 && room.lower_limit(request, limit) {
                            continue;
                        }
                        room.shrink_context(&sent, fault.spent.prompt);
                    }
                    self.recover(fault, &mut tries).await?;
                    continue;
                }
            };
            room.note_accepted(limit);
            let Some(defect) = defect else {
                if wanted > 0 || is_mostly_reasoning(&reply) {
                    room.note_spent(request, reply_tokens(&reply));
                }
                self.note_success();
                return Ok(reply.text);
            };
            let fault = defect.fault(&sent);
            match defect {
                Defect::CutInReasoning => {
                    cuts += 1;
                    room.note_needed(limit.saturating_mul(REASONING_GROWTH));
                    if room.limit(request, wanted) > limit {
                        continue;
                    }
                    if request.prompt_tokens() > room.window().prompt_room(1) {
                        return Err(RequestError::TooLong(fault.message));
                    }
                    if cuts > 1 {
                        return Err(self.give_up(&fault, cuts));
                    }
                }
                Defect::CutInAnswer => {
                    // Either the answer needs more room, or the model is in a loop that some heat will break.
                    wanted = limit.saturating_mul(2).min(request.reply_tokens.saturating_mul(4));
                    sent.temperature = (sent.temperature + 0.25).min(1.0);
                }
                Defect::Unfinished | Defect::Oversized { .. } => {}
            }
            self.recover(fault, &mut tries).await?;
        }
    }

    async fn attempt(
        &self,
        sent: &Request,
        log: &dyn Fn(Attempt),
    ) -> Result<Result<(Reply, Option<Defect>), Fault>, RequestError> {
        let spent = |reply: &Reply| Tokens {
            prompt: reply.prompt_tokens.unwrap_or_else(|| sent.prompt_tokens()),
            reply: if reply.cut_short { reply.reply_tokens.unwrap_or(sent.reply_tokens) } else { reply_tokens(reply) },
            cached: reply.cached_tokens,
            cache_written: reply.cache_write_tokens,
        };
        let most = Tokens::new(sent.prompt_tokens(), sent.reply_tokens);
        let call = async { self.client.complete(sent).await };
        let (result, tokens, elapsed) = self.round_trip(most, call, spent).await?;
        let reply = match result {
            Ok(reply) => reply,
            Err(fault) => {
                log(Attempt { reply: None, error: Some(fault.message.clone()), tokens, elapsed });
                return Ok(Err(fault));
            }
        };
        let defect = Defect::of(&reply, sent);
        let logged = match defect {
            Some(Defect::Oversized { most, .. }) => &reply.text[..reply.text.floor_char_boundary(most)],
            _ => &reply.text,
        };
        log(Attempt { reply: Some(logged), error: defect.map(|it| it.fault(sent).message), tokens, elapsed });
        Ok(Ok((reply, defect)))
    }
}
