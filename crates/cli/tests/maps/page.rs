//! The `--html` page, and the manual's picture, which is cut from one.

use std::fs;

use crate::generator::{Brush, Map, booster_map, push};
use crate::{folder_of, printed};

fn page_of(name: &str, map: &Map) -> String {
    let folder = folder_of(&[(name, &map.bytes())]);
    printed(&folder, &[".", "--all", "--json", "--html", "page.html"]);
    fs::read_to_string(folder.path().join("page.html")).unwrap()
}

#[test]
fn names_stay_text_and_the_page_needs_no_other_file() {
    let keys = push(1000.0, 0.0) + r#""targetname" "</pre><script>alert(1)</script>""#;
    let page = page_of("a&lt;b.bsp", &booster_map(20, 30.0, keys));
    assert!(page.contains("&lt;/pre&gt;&lt;script&gt;alert(1)") && page.contains("a&amp;lt;b"));
    for absent in ["<script", "a&lt;b", " src=", "url(", "<link"] {
        assert!(!page.contains(absent), "{absent}");
    }
    assert_eq!(page.matches("<svg").count(), 1);
}

/// With `UPDATE_PICTURE=1`, this writes the picture. Sines round otherwise on other systems.
#[cfg(target_os = "linux")]
#[test]
fn the_manuals_picture_is_what_the_tool_draws() {
    const PICTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/booster.svg");
    let floor = Brush::block([-1024.0, -256.0, -256.0], [4096.0, 256.0, 0.0]);
    let trigger = Brush::block([-260.0, -64.0, 0.0], [-85.0, 64.0, 72.0]);
    let map = Map::new(20, &[floor, Brush::ramp(0.0, 192.0, 35.0)]);
    let page = page_of(
        "a.bsp",
        &map.with_entity("trigger_push", push(947.0, 0.0), &[trigger]),
    );
    let picture = &page[page.find("<svg").unwrap()..page.find("</section>").unwrap()];
    if std::env::var_os("UPDATE_PICTURE").is_some() {
        fs::write(PICTURE, picture).unwrap();
    }
    assert!(
        fs::read_to_string(PICTURE)
            .unwrap()
            .lines()
            .eq(picture.lines())
    );
}
