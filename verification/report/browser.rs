//! Headless Chromium, driven by its DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --remote-debugging-pipe";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    /// The one tab.
    tab: Option<Value>,
    /// What the browser has said unasked.
    events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let chromium = which::which("chromium").expect("chromium is not on PATH; run scripts/setup");
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // The protocol runs on descriptors 3 and 4. The time limit makes a hang a failure.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec timeout 300 "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"])
            .arg(chromium)
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, tab: None, events: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.tab = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    /// Loads a file, and gives each error that it raised and each request that it made for anything else.
    pub fn open(&mut self, file: &Path) -> Vec<String> {
        let url = format!("file://{}", file.display());
        self.evaluate("0");
        self.events.clear();
        self.call("Page.navigate", json!({ "url": url }));
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
        self.evaluate("new Promise(requestAnimationFrame)");
        let is_trouble = |event: &&Value| match event["method"].as_str() {
            Some("Network.requestWillBeSent") => event["params"]["request"]["url"] != url,
            method => matches!(method, Some("Log.entryAdded" | "Runtime.exceptionThrown")),
        };
        self.events.iter().filter(is_trouble).map(Value::to_string).collect()
    }

    /// Sets the window's width, and whether the reader prefers `light` or `dark`.
    pub fn emulate(&mut self, width: u32, scheme: &str) {
        let screen = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call("Emulation.setEmulatedMedia", json!({ "features": features }));
    }

    /// The value of a JavaScript expression in the page.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let request = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    /// A JavaScript expression's value for each element, `it`, that a selector picks.
    pub fn each<T: serde::de::DeserializeOwned>(&mut self, selector: &str, expression: &str) -> Vec<T> {
        let all = format!("[...document.querySelectorAll({selector:?})].map(it => {expression})");
        serde_json::from_value(self.evaluate(&all)).unwrap()
    }

    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.each(selector, "it.textContent")
    }

    /// The cells of each row of the tables that a selector picks. A number comes with all its digits.
    pub fn rows(&mut self, selector: &str) -> Vec<Vec<String>> {
        let cells = "[...it.cells].map(cell => cell.querySelector('data')?.value ?? cell.textContent)";
        self.each(&format!("{selector} tbody tr"), cells)
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        self.tab.iter().for_each(|tab| request["sessionId"] = tab.clone());
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "chromium has ended");
        serde_json::from_slice(&message).unwrap()
    }
}

/// Chromium ends when its pipe closes, which `wait` does first.
impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
