//! A report that is open in a browser, and what a reader can do with it.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::chromium::Chromium;

pub trait Browser {
    fn navigate(&mut self, url: &str);
    fn reload(&mut self);
    fn evaluate(&mut self, promise: &str) -> Value;
    fn click(&mut self, x: i64, y: i64);
    /// A letter, or a key with a name such as `Escape`.
    fn press(&mut self, key: &str);
    fn set_width(&mut self, width: u32);
}

pub struct Page<B: ?Sized = Chromium> {
    folder: TempDir,
    reports: usize,
    pub browser: B,
}

impl Page {
    /// In a Chromium of its own.
    pub fn open(html: &str) -> Page {
        let mut page = Page::blank(Chromium::start());
        page.load(html);
        page
    }
}

impl<B> Page<B> {
    pub fn blank(browser: B) -> Self {
        Page { folder: TempDir::new().unwrap(), reports: 0, browser }
    }
}

impl<B: Browser + ?Sized> Page<B> {
    /// Opens another report, from a file of its own.
    pub fn load(&mut self, html: &str) {
        self.load_at(html, "");
    }

    pub fn load_at(&mut self, html: &str, fragment: &str) {
        self.reports += 1;
        let file = self.folder.path().join(format!("{}.html", self.reports));
        fs::write(&file, html).unwrap();
        self.browser.navigate(&format!("file://{}{fragment}", file.display()));
        self.evaluate("document.readyState == 'complete' || new Promise(done => addEventListener('load', done))");
    }

    /// The value of an expression, once the page has had a few frames to react to what came before.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let settled = "for (const _ of [1, 2, 3]) await new Promise(done => requestAnimationFrame(done))";
        self.browser.evaluate(&format!("(async () => {{ {settled}; return {expression} }})()"))
    }

    /// The texts of the matching elements that are not hidden or folded away.
    pub fn shown(&mut self, selector: &str) -> Vec<String> {
        self.texts(selector, "element.checkVisibility({ visibilityProperty: true })")
    }

    /// The texts of the matching elements that are in the window, and that nothing covers.
    pub fn in_view(&mut self, selector: &str) -> Vec<String> {
        let is_on_top = "element.checkVisibility() && (({ x, y, width, height }) => \
                         element.contains(document.elementFromPoint(x + width / 2, y + height / 2)))\
                         (element.getBoundingClientRect())";
        self.texts(selector, is_on_top)
    }

    fn texts(&mut self, selector: &str, condition: &str) -> Vec<String> {
        let matching = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = format!("{matching}.filter(element => {condition}).map(element => element.textContent.trim())");
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// Clicks, with the mouse, the first matching element that holds `text`, and returns where.
    pub fn click(&mut self, selector: &str, text: &str) -> (i64, i64) {
        let element = format!(
            "[...document.querySelectorAll({})].find(one => one.checkVisibility() && one.textContent.includes({}))",
            json!(selector),
            json!(text)
        );
        // What stays at the top of the window is always in view.
        self.evaluate(&format!(
            "{element}.closest('header, #timeline') ? null : {element}.scrollIntoView({{ block: 'nearest' }})"
        ));
        let centre = self.evaluate(&format!(
            "(({{ x, y, width, height }}) => [x + width / 2, y + height / 2].map(Math.round))({element}.getBoundingClientRect())"
        ));
        let (x, y) = serde_json::from_value(centre).unwrap();
        self.browser.click(x, y);
        (x, y)
    }

    pub fn press(&mut self, key: &str) {
        self.evaluate("null");
        self.browser.press(key);
    }

    /// Types into the search box, and stays in it.
    pub fn type_search(&mut self, text: &str) {
        self.press("/");
        text.chars().for_each(|letter| self.browser.press(&letter.to_string()));
    }

    pub fn search(&mut self, text: &str) {
        self.type_search(text);
        self.press("Enter");
    }

    pub fn go_back(&mut self) {
        self.evaluate("new Promise(done => { addEventListener('popstate', () => done(null)); history.back() })");
    }
}
