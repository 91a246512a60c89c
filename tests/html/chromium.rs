//! Headless Chromium, driven through its DevTools pipe.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::browser::Browser;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --disable-smooth-scrolling \
                     --window-size=1400,900";

pub struct Chromium {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    _profile: TempDir,
}

impl Chromium {
    pub fn start() -> Chromium {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            // Chromium expects the pipe on descriptors 3 and 4.
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1"#])
            .arg(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(FLAGS.split(' '))
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut chromium = Chromium { process, replies, session: None, calls: 0, _profile: profile };
        let target = chromium.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached = chromium.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        chromium.session = Some(attached["sessionId"].take());
        chromium.call("Runtime.enable", json!({}));
        chromium
    }

    /// Makes the system's theme `light` or `dark`.
    pub fn prefer(&mut self, scheme: &str) {
        self.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                return message["result"].take();
            }
        }
    }

    fn send(&mut self, method: &str, params: Value) {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        // A failure to start shows as the lack of a reply.
        _ = self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes());
    }

    /// Any error in the page's script fails the test.
    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert!(bytes.pop().is_some(), "Chromium does not answer: put `chromium` on PATH, or set CHROMIUM");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        assert!(message["method"] != "Runtime.exceptionThrown" && message["error"].is_null(), "{message}");
        message
    }
}

impl Browser for Chromium {
    fn navigate(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url }));
    }

    fn reload(&mut self) {
        self.call("Page.enable", json!({}));
        self.send("Page.reload", json!({}));
        while self.receive()["method"] != "Page.loadEventFired" {}
    }

    fn evaluate(&mut self, promise: &str) -> Value {
        let params = json!({ "expression": promise, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{promise}: {reply}");
        reply["result"]["value"].take()
    }

    fn click(&mut self, x: i64, y: i64) {
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    fn press(&mut self, key: &str) {
        let text = if key.len() == 1 { key } else { "" };
        let code = if key == "PageDown" { 34 } else { 0 };
        self.call(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code }),
        );
    }

    fn set_width(&mut self, width: u32) {
        let metrics = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // This closes the pipe, upon which Chromium quits.
        _ = self.process.wait();
    }
}
