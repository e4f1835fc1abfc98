//! Tells from a server's count of a prompt's tokens that it cut the prompt and said nothing.

use super::spending::Tokens;
use super::{Fault, FaultKind, Request};

/// A cut prompt also keeps its first few tokens.
const KEPT_TOKENS: u32 = 8;

/// Fails if the reply that took `spent` was to a stump of the request. `is_prone` for a server that is known to cut.
pub(super) fn check(request: &Request, spent: Tokens, is_prone: bool) -> Result<(), Fault> {
    if !was_cut(request, spent.prompt, is_prone) {
        return Ok(());
    }
    let message = format!("the server read only {} tokens of the prompt", spent.prompt);
    Err(Fault { spent, ..Fault::new(FaultKind::TooLong, message) })
}

/// A prompt is cut to the context or to half of it. A count of such a size can be chance, so it must also be well
/// below our estimate. A count of any other size must be lower than a tokenizer could make it.
fn was_cut(request: &Request, read: u32, is_prone: bool) -> bool {
    if read < if is_prone { 1024 } else { 2048 } {
        return false;
    }
    if is_prone && read >= 4096 && read.is_power_of_two() {
        return true;
    }
    let sizes = [1 << (read + KEPT_TOKENS).ilog2(), request.context_tokens, request.context_tokens / 2];
    let is_usual_size = sizes.iter().any(|size| size.abs_diff(read) <= KEPT_TOKENS);
    if is_usual_size && request.prompt_tokens() / 3 > read / 2 {
        return true;
    }
    let fewest = fewest_tokens(&request.system) + fewest_tokens(&request.user);
    (read as usize) < if is_prone { fewest * 2 / 3 } else { fewest / 2 }
}

/// Tokenizers do not join words, nor the names and numbers within one.
fn fewest_tokens(text: &str) -> usize {
    let names = |word: &str| word.split(|c: char| !c.is_alphanumeric()).filter(|name| !name.is_empty()).count();
    text.split_whitespace().map(|word| names(word).max(1)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_is_told_from_a_good_tokenizer() {
        let request = |line: &str| Request { user: line.repeat(1000), context_tokens: 32_000, ..Request::default() };
        let code = request("    total += weight(item, 3);\n");
        for (read, is_prone) in [(2050, true), (2050, false), (4096, false), (3002, true), (2300, false)] {
            assert!(was_cut(&code, read, is_prone), "{read}");
        }
        assert!(!was_cut(&code, 8000, true) && !was_cut(&code, 8194, true));
        assert!(!was_cut(&request(&format!("{:60}next();\n", "")), 3000, true));
    }
}
