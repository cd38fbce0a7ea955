use std::fs::File;

use nojump_formats::smc::{self, Error, MAX_BYTES, MAX_DEPTH, MAX_STRING_BYTES, Reader};
use proptest::prelude::*;

use crate::{assert_refused, seeded};

/// The text on one line: `name{...}` for a section and `<key=value>` for a pair.
fn outline(bytes: impl AsRef<[u8]>) -> Result<String, Error> {
    fn section(reader: &mut Reader) -> Result<String, Error> {
        let mut text = String::new();
        while let Some(entry) = reader.next_entry()? {
            text += &match entry.value {
                Some(value) => format!("<{}={value}>", entry.name),
                None => format!("{}{{{}}}", entry.name, section(reader)?),
            };
        }
        Ok(text)
    }
    section(&mut Reader::new(&smc::decode(bytes.as_ref())?))
}

#[test]
fn reads_what_sourcemod_reads() {
    for (body, expected) in [
        (r#""k" "v""#, "<k=v>"),
        (r#""k""""#, "<k=>"),
        ("k v", "<k=v>"),
        ("\"k\"\n\n\"v\"", "<k=v>"),
        (r#""k" two words"#, "<k=two words>"),
        (r#""a" { "k" "v" } "b" { }"#, "a{<k=v>}b{}"),
        ("k v// c\nl w; c", "<k=v><l=w>"),
        ("k/* } */v /*\n{ */ l w", "<k=v><l=w>"),
        ("/*/ k v", "<k=v>"),
        ("/k a/b", "<k=a/b>"),
        (r#""//;" "{/*}""#, "<//;={/*}>"),
        (r#""k" "\n\t\r\\ \" \x2A""#, "<k=\n\t\r\\ \" \\x2A>"),
        (r"k \n", r"<k=\n>"),
    ] {
        let text = format!("s\n{{\n{body}\n}}");
        assert_eq!(outline(text), Ok(format!("s{{{expected}}}")), "{body}");
    }
}

#[test]
fn reads_as_meant_what_sourcemod_garbles() {
    for text in ["s{k v}", "s {\r\nk v\r\n}", "s {\n\"k\" v  // c\n}"] {
        assert_eq!(outline(text).unwrap(), "s{<k=v>}");
    }
}

#[test]
fn stray_bytes_in_a_comment_are_harmless() {
    assert_eq!(outline(b"// caf\xE9\ns { }").unwrap(), "s{}");
}

#[test]
fn a_hash_starts_a_comment_unless_it_names_a_section() {
    for (body, expected) in [
        ("\"k\" \"v\" # it's \"mine {", "<k=v>"),
        ("\"k\" \"v\"#mine", "<k=v>"),
        ("k two words # mine", "<k=two words>"),
        ("# a {\n#\n#k v\n#\"k\" \"v\"\n### /* }", ""),
        ("#a\n#{\n#k v\n#}", ""),
        ("#a {\n#k v\n#}", ""),
        ("a #mine\n{ # also\n} #and", "a{}"),
        ("#default settings follow\nk v", "<k=v>"),
        (
            "#default {\n#Supported // c\n{ } }",
            "#default{#Supported{}}",
        ),
        ("#unused\n{\nk v\n}", "#unused{<k=v>}"),
        ("\"#k\" \"# v\"\na#1 b#2", "<#k=# v><a#1=b#2>"),
    ] {
        let text = format!("# title\ns\n{{\n{body}\n}}\n# end");
        assert_eq!(outline(text), Ok(format!("s{{{expected}}}")), "{body}");
    }
}

/// A search to the end from each line would never finish this.
#[test]
fn many_hash_comments_are_harmless() {
    let text = "#a /*\n".repeat(100_000) + "#default // #1\n{ }";
    assert_eq!(outline(text).unwrap(), "#default{}");
}

#[test]
fn a_stray_cr_is_no_line_end_in_a_comment_or_quote() {
    let text = "// x\r y z\ns {\n\"k\r\" v\r\r\nl\r w\n}\n";
    assert_eq!(outline(text).unwrap(), "s{<k\r=v><l=w>}");
    assert_eq!(outline("s {\nk v\rl w\r\n}\n").unwrap(), "s{<k=v><l=w>}");
}

#[test]
fn a_file_name_in_a_message_stays_text() {
    let error = smc::read_file(std::path::Path::new("a\x1b[2J"), |_| Ok(())).unwrap_err();
    assert!(error.to_string().starts_with(r"a\u{1b}[2J: "), "{error}");
}

#[test]
fn slips_get_their_line_and_cause() {
    for (text, line, cause) in [
        ("a {\nb {\nc { }\n", 2, "\"b\" has no closing }"),
        ("a { }\n}", 2, "closes no section"),
        ("a {\nk v\n{ } }", 3, "no section name"),
        ("a {\n\"k\" \"v\n}", 2, "quote is not closed"),
        ("a {\n\"k\" \"v\\\\\"\n}", 2, "quote is not closed"),
        ("a { }\n/* \n", 2, "no closing */"),
        ("/*\n\n*/ a {\n\"k\"\n}", 4, "has no value"),
        ("a {\n\"k\"\n\"l\" \"v\"\n}", 2, "\"k\" has no value"),
        ("a {\n\"k\" \"v\" \"w\"\n}", 2, "more than one value"),
        ("the title\na { }", 1, "outside every section"),
        ("// title\ra {\r\"k\r\"l\" v }\r", 3, "quote is not closed"),
    ] {
        assert_refused(outline(text), line, cause);
    }
}

#[test]
fn a_zero_byte_is_named() {
    assert_refused(outline("a { }\n\0\0"), 2, "save the file as UTF-8");
}

#[test]
fn limits_are_exact() {
    let nested = |depth| "a {\n".repeat(depth) + &"}".repeat(depth);
    assert!(outline(nested(MAX_DEPTH)).is_ok());
    assert_refused(outline(nested(100_000)), MAX_DEPTH + 1, "nested more than");

    let named = |length| "a".repeat(length) + "{}";
    assert!(outline(named(MAX_STRING_BYTES)).is_ok());
    assert_refused(outline(named(MAX_STRING_BYTES + 1)), 1, "longer than");

    assert!(smc::decode(&vec![b'\n'; MAX_BYTES]).is_ok());
    assert_refused(smc::decode(&vec![b'\n'; MAX_BYTES + 1]), 1, "8 MiB");
}

#[test]
fn unusable_files_are_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let huge = folder.path().join("huge");
    let file = File::create(&huge).unwrap();
    file.set_len(MAX_BYTES as u64 + 1).unwrap();
    let refusal = |path| smc::read_file::<()>(path, |_| panic!("it was read")).unwrap_err();

    let message = refusal(&huge).to_string();
    assert!(message.ends_with("huge: the file is larger than the limit of 8 MiB"));
    assert!(!refusal(folder.path()).is_missing());
    assert!(refusal(&folder.path().join("absent")).is_missing());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn quoted_text_comes_back(text in r#"[a-z\\"{};/*\n\r\t é]{0,12}"#) {
        let quoted = smc::quote(&text);
        let padding = if text.ends_with('\\') { " " } else { "" };
        let read = outline(format!("s {{\nk {quoted}\n}}"));
        prop_assert_eq!(read, Ok(format!("s{{<k={text}{padding}>}}")));
    }

    #[test]
    fn every_error_points_into_the_text(text in r#"(a \{|[a\\"{};/*#\n\r é]){0,30}"#) {
        if let Err(error) = outline(&text) {
            prop_assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line));
        }
    }
}
