//! Readmes: the HTML has only formatting tags, and links that lead to the web.
#![no_main]

const TAGS: &str = "a b blockquote br code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i input kbd li ol \
                    p pre strong sub sup table tbody td th thead tr ul";
const ATTRIBUTES: &str = "checked= class= disabled= href= rel= start= target= type=";

libfuzzer_sys::fuzz_target!(|markdown: &str| {
    let html = amux_api::markdown_to_html(markdown);
    let is_among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let mut rest = html.as_str();
    while let Some((_, after)) = rest.split_once('<') {
        let mut is_quoted = false;
        let end = after.find(|c| {
            is_quoted ^= c == '"';
            c == '>' && !is_quoted
        });
        let (tag, after) = after.split_at(end.expect("a tag ends"));
        let outside_values: String = tag.split('"').step_by(2).collect();
        let mut words =
            outside_values.trim_start_matches('/').split([' ', '/']).filter(|w| !w.is_empty());
        assert!(is_among(TAGS, words.next().unwrap()), "{html}");
        assert!(words.all(|word| is_among(ATTRIBUTES, word)), "{html}");
        if let Some((_, href)) = tag.split_once(" href=\"") {
            let url = url::Url::parse(href.split('"').next().unwrap());
            let is_web = |url: url::Url| matches!(url.scheme(), "http" | "https" | "mailto");
            assert!(url.is_ok_and(is_web), "{html}");
        }
        rest = after;
    }
});
