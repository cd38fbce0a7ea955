use nojump_formats::printable;

#[test]
fn only_controls_become_escapes() {
    assert_eq!(
        printable("a\n\t\0\x1b[2J\x7f\u{9b}\u{202e}\u{2066}\u{2028}"),
        r"a\n\t\u{0}\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{2066}\u{2028}"
    );
    let plain = r#"C:\maps\"it's" é 日本 %s"#;
    assert_eq!(printable(plain), plain);
}
