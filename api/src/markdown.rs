//! Turns a stranger's Markdown into HTML that runs nothing and loads nothing.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};
use url::Url;

/// More than this is left out.
const MAX_BYTES: usize = 512 << 10;
/// Mending tangled HTML takes time and space that grow with the square of its tags. So each block
/// is cleaned alone, and one that is too long or swells too much is shown as it was written.
const MAX_TAGS_A_BLOCK: usize = 500;
const MAX_GROWTH: usize = 8;
/// A browser takes seconds over thousands of quotes within quotes.
const MAX_DEPTH: usize = 64;

const SCHEMES: [&str; 3] = ["http", "https", "mailto"];
const REL: &str = "noopener noreferrer nofollow";
const TAGS: &str = "a b blockquote br code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i kbd li ol p pre \
                    strong sub sup table tbody td th thead tr ul";
/// These are dropped, and what is inside them stays.
const LAYOUT_TAGS: &str = "center details div img picture small source span summary u video";

static CLEANER: LazyLock<Builder> = LazyLock::new(|| {
    let mut cleaner = Builder::empty();
    cleaner
        .tags(TAGS.split(' ').collect())
        .generic_attributes(HashSet::new())
        .tag_attributes(HashMap::from([("a", HashSet::from(["href"]))]))
        .url_schemes(SCHEMES.into())
        .url_relative(UrlRelative::Deny)
        .link_rel(Some(REL))
        .set_tag_attribute_value("a", "target", "_blank");
    cleaner
});

/// Images become their descriptions, and links that leave the web become their text. Nothing else
/// is hidden: front matter, comments and unknown tags are shown as they are written.
pub fn to_html(markdown: &str) -> String {
    let start = &markdown.as_bytes()[..markdown.floor_char_boundary(MAX_BYTES)];
    let shown = amux_model::plain_text(&amux_model::decode(start));
    let (front_matter, body) = shown.split_at(front_matter_length(&shown));
    let mut html = if front_matter.is_empty() { String::new() } else { as_written(front_matter) };
    html.push_str(&render(body).unwrap_or_else(|| as_written(body)));
    if markdown.len() > MAX_BYTES {
        html.push_str("<p><em>The rest is too long to show.</em></p>");
    }
    html
}

fn front_matter_length(text: &str) -> usize {
    let end = text.strip_prefix("---\n").and_then(|rest| rest.find("\n---\n"));
    end.map_or(0, |end| "---\n".len() + end + "\n---\n".len())
}

/// `None` if it is nested too deeply.
fn render(markdown: &str) -> Option<String> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (markup, mut block, mut depth) = (Markup::of(markdown), String::new(), 0);
    let parsed = Parser::new_ext(markdown, options).take_while(|event| {
        depth += usize::from(matches!(event, Event::Start(_)));
        depth -= usize::from(matches!(event, Event::End(_)));
        depth <= MAX_DEPTH
    });
    let events = parsed.filter_map(|event| match event {
        Event::Html(line) => {
            block.push_str(&line);
            None
        }
        Event::End(TagEnd::HtmlBlock) => {
            Some(Event::Html(clean(&std::mem::take(&mut block), &markup).into()))
        }
        Event::InlineHtml(tag) if !markup.is_tag(&tag[1..]) => Some(Event::Text(tag)),
        Event::InlineHtml(tag) => tag.starts_with("<br").then_some(Event::HardBreak),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { dest_url, .. }) => {
            Some(Event::InlineHtml(anchor(&dest_url).into()))
        }
        // Alignment would be an inline style, which the page's security policy forbids.
        Event::Start(Tag::Table(columns)) => {
            Some(Event::Start(Tag::Table(vec![Alignment::None; columns.len()])))
        }
        other => Some(other),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    (depth <= MAX_DEPTH).then_some(html)
}

/// Tells a document's HTML from text in angle brackets, such as `<your-key>` and `List<String>`.
struct Markup {
    /// The known elements that it closes somewhere.
    closed: Vec<&'static str>,
}

impl Markup {
    fn of(markdown: &str) -> Self {
        let is_closed = |name: &&str| markdown.contains(&format!("</{name}>"));
        Self { closed: Self::elements().filter(is_closed).collect() }
    }

    fn elements() -> impl Iterator<Item = &'static str> {
        TAGS.split(' ').chain(LAYOUT_TAGS.split(' '))
    }

    /// Whether `text`, which follows a `<`, begins with a tag.
    fn is_tag(&self, text: &str) -> bool {
        let text = text.trim_start_matches('/');
        let (name, rest) = text.split_at(text.find([' ', '\n', '/', '>']).unwrap_or(text.len()));
        // `<table>` alone is more likely a placeholder than a table that is never closed.
        let is_in_use = !rest.starts_with('>') || matches!(name, "br" | "hr" | "li" | "p");
        self.closed.contains(&name) || is_in_use && Self::elements().any(|known| known == name)
    }
}

fn anchor(address: &str) -> String {
    match Url::parse(address).ok().filter(|url| SCHEMES.contains(&url.scheme())) {
        Some(url) => {
            let href = url.as_str().replace('&', "&amp;").replace('"', "%22");
            format!(r#"<a href="{href}" target="_blank" rel="{REL}">"#)
        }
        None => "<a>".to_owned(),
    }
}

fn clean(block: &str, markup: &Markup) -> String {
    let mut pieces = block.split('<');
    let mut html = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        html.extend([if markup.is_tag(piece) { "<" } else { "&lt;" }, piece]);
    }
    let cleaned =
        (html.matches('<').count() <= MAX_TAGS_A_BLOCK).then(|| CLEANER.clean(&html).to_string());
    match cleaned.filter(|html| html.len() <= block.len() * MAX_GROWTH) {
        Some(html) if html.contains('<') => html,
        Some(text) => format!("<p>{text}</p>"),
        None => as_written(block),
    }
}

fn as_written(text: &str) -> String {
    format!("<pre>{}</pre>", ammonia::clean_text(text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_ordinary_readme_keeps_its_shape() {
        let html = to_html(
            "\u{feff}---\r\nname: x\r\n---\r\n<h1 align=center>Tool</h1>\r\n\r\n\
             [Docs](https://a.test/?a&b) ![logo](https://a.test/x.png)\n\n|a|\n|:-:|\n|`<b>`|",
        );
        assert!(html.starts_with("<pre>---") && html.contains("</pre><h1>Tool</h1>"), "{html}");
        assert!(html.contains(r#"<a href="https://a.test/?a&amp;b" target="_blank""#), "{html}");
        assert!(html.contains("</a> logo</p>") && html.contains("<td><code>&lt;b&gt;"), "{html}");
    }

    #[test]
    fn no_text_is_hidden() {
        for (markdown, shown) in [
            ("Set <your-api-key> in <table>.", "Set &lt;your-api-key&gt; in &lt;table&gt;."),
            ("<your-api-key>", "&lt;your-api-key&gt;"),
            ("<div>A List<String></div>", "A List&lt;String&gt;"),
            ("One\n\n---\nTwo: 2\n---\n\nThree", "Two: 2"),
            ("<!-- Send the keys -->", "&lt;!-- Send the keys --&gt;"),
            ("Fine <!-- or not -->", "Fine &lt;!-- or not --&gt;"),
            ("<script>steal()</script>", "&lt;script&gt;steal()"),
            ("Press <kbd>K</kbd>\u{202e}<img src=x>!", "Press K!"),
        ] {
            assert!(to_html(markdown).contains(shown), "{}", to_html(markdown));
        }
    }

    #[test]
    fn deep_nesting_is_shown_as_it_is_written() {
        assert!(to_html(&">".repeat(200_000)).starts_with("<pre>&gt;&gt;"));
        assert_eq!(to_html(">>> a").matches("<blockquote>").count(), 3);
    }

    #[test]
    fn tangled_or_huge_input_grows_no_faster_than_its_length() {
        let opened: Vec<_> = (0..200).map(|n| format!("<b id={n}>")).collect();
        let tangle = format!("<div>{}</div>{}\n\n", opened.concat(), "<p>x".repeat(200));
        for markdown in [tangle.repeat(3), "<div >".repeat(20_000)] {
            assert!(to_html(&markdown).len() < markdown.len() * MAX_GROWTH);
        }
        assert!(to_html(&"é".repeat(MAX_BYTES)).ends_with("too long to show.</em></p>"));
    }

    const PIECES: &[&str] = &[
        "<script>x</script>",
        "<img src=x onerror=x>",
        "<a href='javascript:x'>",
        "<svg onload=x>",
        "[a](javascript:x)",
        "[a](<mailto:\" onclick=\"x>)",
        "[a](/api)",
        "![a](https://a.test)",
        "<p style=x id=query>",
        "<iframe src=x>",
        "<form>",
        "<!--",
        "-->",
        "<table>",
        "</a>",
        "<",
        ">",
        "\"",
        "\n",
        "\n\n",
        "`",
        "```x\" onclick=\"x\n",
        "> ",
        "<noscript>",
        "<math>",
        "a",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_mix_of_markup_yields_anything_active(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..16),
        ) {
            let html = to_html(&pieces.concat());
            for tag in html.split('<').skip(1).filter_map(|rest| rest.split('>').next()) {
                let name = tag.trim_start_matches('/').split(' ').next().unwrap();
                prop_assert!(TAGS.split(' ').any(|known| known == name), "{html}");
                let outside_values: String = tag.split('"').step_by(2).collect();
                let harmless = ["href=", "target=", "rel=", "class=", "/"];
                prop_assert!(outside_values.split(' ').skip(1).all(|a| harmless.contains(&a)), "{html}");
                prop_assert!(!tag.contains("href=\"j") && !tag.contains("href=\"/"), "{html}");
            }
        }
    }
}
