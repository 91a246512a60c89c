//! Headless Firefox, driven through its Marionette protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::browser::Browser;

/// Port 0 lets Firefox choose a free one. The others keep it off the network, and make scrolling take no time.
const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("general.smoothScroll", false);
"#;

pub struct Firefox {
    process: Child,
    connection: BufReader<TcpStream>,
    _profile: TempDir,
}

impl Firefox {
    pub fn start() -> Firefox {
        let profile = TempDir::new().unwrap();
        fs::write(profile.path().join("user.js"), PREFERENCES).unwrap();
        let mut process = Command::new(env::var_os("FIREFOX").unwrap_or("firefox-esr".into()))
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path())
            .env("HOME", profile.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("put `firefox-esr` on PATH, or set FIREFOX");
        let port = loop {
            let written = fs::read_to_string(profile.path().join("MarionetteActivePort")).unwrap_or_default();
            if let Ok(port) = written.trim().parse::<u16>() {
                break port;
            }
            assert!(process.try_wait().unwrap().is_none(), "Firefox ended as it started");
            thread::sleep(Duration::from_millis(100));
        };
        let connection = BufReader::new(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap());
        let mut firefox = Firefox { process, connection, _profile: profile };
        firefox.receive();
        firefox.call("WebDriver:NewSession", json!({}));
        firefox.call("WebDriver:SetTimeouts", json!({ "script": 600_000 }));
        firefox.set_width(1400);
        firefox
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let request = json!([0, 1, command, parameters]).to_string();
        self.connection.get_mut().write_all(format!("{}:{request}", request.len()).as_bytes()).unwrap();
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{request}: {}", reply[2]);
        reply[3].take()
    }

    /// A message is its length, a colon and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        assert!(length.pop().is_some(), "Firefox does not answer");
        let mut message = vec![0; str::from_utf8(&length).unwrap().parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn perform(&mut self, device: &str, actions: Value) {
        self.call(
            "WebDriver:PerformActions",
            json!({ "actions": [{ "type": device, "id": device, "actions": actions }] }),
        );
    }
}

impl Browser for Firefox {
    fn navigate(&mut self, url: &str) {
        // Marionette does not wait for a page whose address has the same fragment as the last one.
        self.call("WebDriver:Navigate", json!({ "url": "about:blank" }));
        self.call("WebDriver:Navigate", json!({ "url": url }));
    }

    fn reload(&mut self) {
        self.call("WebDriver:Refresh", json!({}));
    }

    fn evaluate(&mut self, promise: &str) -> Value {
        self.call("WebDriver:ExecuteScript", json!({ "script": format!("return {promise}"), "args": [] }))["value"]
            .take()
    }

    fn click(&mut self, x: i64, y: i64) {
        let button = |kind| json!({ "type": kind, "button": 0 });
        self.perform(
            "pointer",
            json!([{ "type": "pointerMove", "x": x, "y": y }, button("pointerDown"), button("pointerUp")]),
        );
    }

    fn press(&mut self, key: &str) {
        // WebDriver's codes for the keys that have no letter.
        let value = match key {
            "Enter" => "\u{E007}",
            "Escape" => "\u{E00C}",
            "PageDown" => "\u{E00F}",
            letter => letter,
        };
        self.perform("key", json!([{ "type": "keyDown", "value": value }, { "type": "keyUp", "value": value }]));
    }

    fn set_width(&mut self, width: u32) {
        self.call("WebDriver:SetWindowRect", json!({ "width": width, "height": 900 }));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
