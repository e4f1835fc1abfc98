//! Keeps the last few long replies, so that their later pages come from the same answer and run nothing again.

use std::collections::VecDeque;

use crate::serve::tools::{Reply, bound, messages};

/// Common clients cut a longer reply, some in its middle.
pub(super) const MAX_REPLY_BYTES: usize = 30_000;

const REPLIES_KEPT: usize = 8;

/// One reply, which is split as far as it has been read.
struct Paged {
    /// The tool and its arguments.
    call: String,
    pages: Vec<String>,
    rest: Option<Reply>,
}

impl Paged {
    fn page(&mut self, number: usize) -> Result<String, String> {
        while self.pages.len() < number {
            let Some(rest) = self.rest.take() else {
                return Err(format!("{} {}.", messages().no_page, self.pages.len()));
            };
            let notice = messages().next_page.replace("{page}", &(self.pages.len() + 2).to_string());
            let (page, rest) = bound::split(rest, MAX_REPLY_BYTES, &notice);
            self.pages.push(page);
            self.rest = rest;
        }
        Ok(self.pages[number - 1].clone())
    }
}

#[derive(Default)]
pub(super) struct Pages(VecDeque<Paged>);

impl Pages {
    /// A page of a reply that is kept, counted from 1.
    pub fn known(&mut self, call: &str, number: usize) -> Option<Result<String, String>> {
        Some(self.0.iter_mut().find(|it| it.call == call)?.page(number))
    }

    /// A page of a new reply, which is kept if it has others.
    pub fn add(&mut self, call: String, reply: Reply, number: usize) -> Result<String, String> {
        self.0.retain(|it| it.call != call);
        let mut paged = Paged { call, pages: Vec::new(), rest: Some(reply) };
        let page = paged.page(number);
        if paged.rest.is_some() || paged.pages.len() > 1 {
            self.0.truncate(REPLIES_KEPT - 1);
            self.0.push_front(paged);
        }
        page
    }
}
