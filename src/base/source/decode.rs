//! Bytes as editors save them, to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// Gives UTF-8 with `\n` line ends and no byte-order mark. Any bytes decode; line numbers are kept.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { guess(&bytes) };
    let (text, ..) = encoding.decode(&bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

/// It matters even in a comment: the second byte of an East Asian character may be `\`, which would join two lines.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_form_gives_the_same_text() {
        let text = "/* Größe */\nint a;\n";
        let utf16: Vec<u8> = text.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode([&[0xff, 0xfe], &utf16[..]].concat()), text);
        assert_eq!(decode([b"\xef\xbb\xbf", text.as_bytes()].concat()), text);
        assert_eq!(decode(b"/* Gr\xf6\xdfe */\rint a;\r".to_vec()), text);
    }

    #[test]
    fn a_shift_jis_trail_byte_is_no_backslash() {
        assert_eq!(decode(b"// \x8b\x40\x94\x5c\nint a;".to_vec()), "// 機能\nint a;");
    }
}
