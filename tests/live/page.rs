//! The report's views with hostile text in them, and the page in real Chromium.

use serde_json::{Value, json};

use crate::common::{Ran, Workspace};

pub const HOSTILE: &str = "\"'></title></style></script></svg><img src=x onerror=pwned=1><script>pwned=1</script>{{ 7*7 }} | `a` @b [c](d) \u{202e}\u{ffff}";

/// Uses the page as a reader would, and leaves what it found as the document's whole text.
const PROBE: &str = r#"<script>
const shown = (query) => [...document.querySelectorAll(query)].filter((own) => own.checkVisibility());
const choose = (name, value) => { form.elements[name].value = value; form.dispatchEvent(new Event("input")); return shown(".searched").length; };
const found = { pwned: "pwned" in window, images: document.images.length, scripts: document.scripts.length, all: shown(".searched").length };
found.loaded = performance.getEntriesByType("resource").length;
found.background = getComputedStyle(document.body).backgroundColor;
found.overflows = document.documentElement.scrollWidth > innerWidth;
found.text = document.body.textContent;
found.charts = shown(".charts svg").length;
found.searched = [choose("text", "NOTHING LIKE IT"), choose("text", "")];
if (form.elements.verdict) {
  found.wrong = [choose("verdict", "wrong"), choose("verdict", "")];
  const miss = shown(".searched")[0];
  found.closed = shown(".miss svg").length;
  miss.querySelector("summary").click();
  found.drawn = [...miss.querySelectorAll("use, rect")].map((own) => own.getBoundingClientRect().width > 0);
  document.querySelector('td[data-round="renamed"] a').click();
  found.cell = [shown(".searched").length, shown("thead [data-round]").length];
}
document.documentElement.textContent = encodeURIComponent(JSON.stringify(found));
</script>"#;

/// Opens the page with a script added, which must leave its findings as the document's whole text.
pub fn probe(work: &Workspace, page: &str, script: &str, is_dark: bool) -> Value {
    work.write("probe.html", work.read(page).replace("</body>", &format!("{script}</body>")));
    let mut chromium = work.command("timeout");
    chromium.args("90 chromium --headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --dump-dom".split(' '));
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    chromium
        .arg(format!("--user-data-dir={}", work.path("profile").display()))
        .arg(work.path("probe.html"));
    let dom = Ran::from(chromium.output().unwrap()).exits(0).out;
    let found = dom
        .split(['<', '>'])
        .find(|part| part.starts_with("%7B"))
        .unwrap_or_else(|| panic!("the probe did not end: {dom}"));
    serde_json::from_str(&percent_encoding::percent_decode_str(found).decode_utf8().unwrap())
        .unwrap()
}

fn browse(work: &Workspace, page: &str, is_dark: bool) -> Value {
    let found = probe(work, page, PROBE, is_dark);
    let inert = ["pwned", "images", "scripts", "loaded", "overflows"].map(|key| found[key].clone());
    assert_eq!(json!(inert), json!([false, 0, 2, 0, false]));
    assert!(
        found["text"].as_str().unwrap().contains("<img src=x")
            && !found["text"].as_str().unwrap().contains('\u{202e}')
    );
    found
}

#[test]
fn the_page_works_offline_in_both_themes_and_hostile_text_stays_text_in_every_view() {
    let work = Workspace::new();
    let app = format!("<img src=x>{HOSTILE}");
    for (state, label, truth) in [
        ("baseline", app.as_str(), "a"),
        ("renamed", &format!("other {app}"), "a"),
        ("swapped", &app, "b"),
    ] {
        let button =
            json!({"role": "button", "name": label, "truth": truth, "bounds": [10, 10, 80, 20]});
        let window = json!({"role": "frame", "name": HOSTILE, "bounds": [0, 0, 400, 300], "children": [button]});
        let file = json!({"app": app, "platform": "linux", "state": state, "toolkit": HOSTILE, "app_version": HOSTILE, "root": {"role": "application", "children": [window]}});
        work.write(&format!("rec/{state}.json"), file.to_string());
    }
    work.run(&["harness", "--recording", "rec"]).exits(3);
    let mut report = work.report();
    let call = json!({"app": report["apps"][0]["name"], "round": "baseline", "perturbation": "baseline", "kind": "tool", "subject": app, "verdict": "passed", "witness": "none", "present": true, "latency_ms": 40});
    report["trials"].as_array_mut().unwrap().push(call);
    work.write("out/report.json", report.to_string());
    work.run(&["report", "merge", "out/report.json", "--out", "out"]).exits(0);

    let [light, dark] = [false, true].map(|is_dark| browse(&work, "out/report.html", is_dark));
    assert_eq!(
        [&light["background"], &dark["background"]],
        ["rgb(255, 255, 255)", "rgb(17, 20, 24)"]
    );
    let seen = ["all", "charts", "searched", "wrong", "closed", "drawn", "cell"]
        .map(|key| light[key].clone());
    assert_eq!(json!(seen), json!([2, 2, [0, 2], [1, 2], 0, [true, true], [1, 1]]));
    assert_eq!(browse(&work, "out/matrix.html", false)["searched"], json!([0, 2]));

    let count = "import sys, xml.etree.ElementTree as E; r = E.parse(sys.argv[1]).getroot(); print(r.get('tests'), r.get('failures'), r.get('errors'), len(r.findall('.//img')))";
    let junit = Ran::from(
        work.command("/usr/bin/python3").args(["-c", count, "out/junit.xml"]).output().unwrap(),
    )
    .exits(0);
    assert_eq!(junit.out.trim(), "5 1 1 0");
    let summary = work.read("out/summary.md");
    assert!(
        ["<img", "<script", "@b", "`a`", "[c]", "{{"]
            .iter()
            .all(|markup| !summary.contains(markup)),
        "{summary}"
    );
}
