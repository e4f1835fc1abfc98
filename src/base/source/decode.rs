//! Bytes as editors save them, to text.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Gives UTF-8 with `\n` line ends and no byte-order mark. Any bytes decode; line numbers are kept.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    let text = match Encoding::for_bom(&bytes).or_else(|| unmarked_utf16(&bytes).map(|encoding| (encoding, 0))) {
        Some((encoding, mark)) => encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned(),
        None => String::from_utf8(bytes).unwrap_or_else(|error| decode_legacy(error.as_bytes())),
    };
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        None => text,
    }
}

/// Source is mostly ASCII, so in UTF-16 every other byte is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = &bytes[..bytes.len().min(64)];
    let zeros = |first: usize| start.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (0, odd) if odd * 3 > start.len() => Some(UTF_16LE),
        (even, 0) if even * 3 > start.len() => Some(UTF_16BE),
        _ => None,
    }
}

/// The second byte of an East Asian character may be `\`, which read alone would join two lines of a comment
/// or escape a quote. Those encodings put high bytes in runs, where Latin-1 has them one at a time.
fn decode_legacy(bytes: &[u8]) -> String {
    let high = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    let in_runs = bytes.windows(3).filter(|run| !run[0].is_ascii() && !run[1..].is_ascii()).count();
    let before_backslash =
        bytes.windows(3).any(|run| !run[0].is_ascii() && run[1] == b'\\' && b"\r\n".contains(&run[2]));
    let east_asian = [encoding_rs::SHIFT_JIS, encoding_rs::GBK, encoding_rs::BIG5, encoding_rs::EUC_KR];
    let decoded = east_asian
        .into_iter()
        .filter(|_| in_runs * 2 > high || before_backslash)
        .filter_map(|encoding| encoding.decode_without_bom_handling_and_without_replacement(bytes));
    // Half-width kana are mostly what other encodings look like when read as Shift JIS.
    let has_kana = |text: &str| text.contains(|c| ('\u{ff61}'..='\u{ff9f}').contains(&c));
    let best = decoded.min_by_key(|text| (text.lines().filter(|line| line.ends_with('\\')).count(), has_kana(text)));
    best.filter(|text| before_backslash || !has_kana(text))
        .unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(bytes).0)
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_form_gives_the_same_text() {
        let text = "/* Größe */\nint a;\n";
        let utf16: Vec<u8> = text.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode([&[0xff, 0xfe], &utf16[..]].concat()), text);
        assert_eq!(decode(utf16), text);
        assert_eq!(decode([b"\xef\xbb\xbf", text.as_bytes()].concat()), text);
        assert_eq!(decode(b"/* Gr\xf6\xdfe */\rint a;\r".to_vec()), text);
    }

    #[test]
    fn a_shift_jis_trail_byte_is_no_backslash() {
        assert_eq!(decode(b"// \x8b\x40\x94\x5c\nint a;".to_vec()), "// 機能\nint a;");
    }
}
