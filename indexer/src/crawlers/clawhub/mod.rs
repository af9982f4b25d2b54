//! ClawHub, the registry of OpenClaw's plugins and skills.
//!
//! Its two lists come newest first, so an incremental pass walks each down to the newest date of
//! the last pass. They have no tombstones, and counts change without the date: both wait for the
//! next full pass.

mod detail;
mod item;

use amux_fetch::Request;
use amux_model::{ClawhubItem, NpmSpec, PluginDetail, PluginListing, Result, Source};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::item::Item;
use super::npm::is_confidential;
use crate::{Crawl, Crawler, Cursors, Origin, Outcome};

/// A fifth of what it allows one address, which a whole office may share.
const REQUESTS_PER_SECOND: f64 = 10.0;
const PAGE_SIZE: usize = 100;
const OVERLAP_SECONDS: i64 = 600;

pub(crate) struct Clawhub;

#[derive(Default, Serialize, Deserialize)]
struct State {
    skills: Walk,
    plugins: Walk,
}

#[derive(Default, Serialize, Deserialize)]
struct Walk {
    cursor: Option<String>,
    newest: Timestamp,
    /// The newest date of the last walk that reached its end.
    watermark: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    items: Vec<Box<RawValue>>,
    next_cursor: Option<String>,
}

#[async_trait]
impl Crawler for Clawhub {
    async fn crawl(&self, crawl: &Crawl) -> Result<Outcome> {
        let mut state: State = crawl.state();
        // Plugins are few, and must not wait for the long walk through the skills to succeed.
        for list in [ClawhubItem::Plugin, ClawhubItem::Skill] {
            // A row that changes during a walk jumps to the top, where a second one finds it.
            let walk_so_far = state.of(list);
            if walk_so_far.watermark.is_none() || walk_so_far.cursor.is_some() {
                walk(crawl, list, &mut state).await?;
            }
            walk(crawl, list, &mut state).await?;
            if crawl.is_full() && state.of(list).watermark == Some(Timestamp::UNIX_EPOCH) {
                crawl.check_shrink(count_stored(crawl, list)?, 0)?;
            }
        }
        Ok(Outcome::Complete)
    }

    fn owns(&self, id: &str) -> bool {
        NpmSpec::parse(id).is_some_and(|spec| spec.version.is_none())
    }

    async fn lookup(&self, origin: &Origin, id: &str) -> Result<Option<PluginDetail>> {
        if is_confidential(origin, id).await? {
            return Ok(None);
        }
        match detail::plugin(origin, id).await? {
            None => detail::skill(origin, id).await,
            plugin => Ok(plugin),
        }
    }

    async fn detail(&self, origin: &Origin, row: &PluginDetail) -> Result<Option<PluginDetail>> {
        let Some(Source::Clawhub { item, id, .. }) = &row.listing.source else {
            return self.lookup(origin, &row.listing.plugin_id).await;
        };
        let fresh = match item {
            ClawhubItem::Plugin => detail::plugin(origin, id).await?,
            ClawhubItem::Skill => detail::skill(origin, id).await?,
        };
        Ok(fresh.map(|fresh| detail::with_list_fields(fresh, id, &row.listing)))
    }
}

impl State {
    fn of(&mut self, list: ClawhubItem) -> &mut Walk {
        match list {
            ClawhubItem::Skill => &mut self.skills,
            ClawhubItem::Plugin => &mut self.plugins,
        }
    }
}

fn get(origin: &Origin, route: &[&str]) -> Result<Request> {
    let url = origin.endpoint(&[&["api", "v1"], route].concat())?;
    Ok(origin.client.get(url).rate("api", REQUESTS_PER_SECOND))
}

async fn page(request: Request, cursor: Option<&str>) -> Result<Page> {
    let request = request.query("limit", PAGE_SIZE);
    let request = cursor.into_iter().fold(request, |request, at| request.query("cursor", at));
    let page: Page = request.expect_json().await?;
    Ok(Page { next_cursor: page.next_cursor.filter(|cursor| !cursor.is_empty()), ..page })
}

/// Walks to the watermark or the end. A short or empty page is not the end.
async fn walk(crawl: &Crawl, list: ClawhubItem, state: &mut State) -> Result<()> {
    let mut cursors = Cursors::default();
    loop {
        let walk = state.of(list);
        // Unlike `/skills`, this list gives a skill's categories and whether it is official.
        let request = match list {
            ClawhubItem::Skill => get(crawl, &["packages"])?.query("family", "skill"),
            ClawhubItem::Plugin => get(crawl, &["plugins"])?,
        };
        let page = page(request.query("sort", "updated"), walk.cursor.as_deref()).await?;
        let mut is_caught_up = false;
        for item in page.items.iter().filter_map(|row| crawl.parse::<Item>(row)) {
            let Some(listing) =
                item.listing(crawl)?.map_err(|why| crawl.skip(&item.id(), why)).ok()
            else {
                continue;
            };
            if let Some(updated) = listing.updated_at {
                walk.newest = walk.newest.max(updated.min(Timestamp::now()));
                let age = walk.watermark.map(|mark| mark.duration_since(updated));
                is_caught_up = match age.filter(|age| !age.is_negative()) {
                    Some(age) => {
                        age.as_secs() > OVERLAP_SECONDS || crawl.contains(&listing.plugin_id)?
                    }
                    None => false,
                };
            }
            put(crawl, listing)?;
        }
        walk.cursor = page.next_cursor.filter(|_| !is_caught_up);
        let Some(cursor) = &walk.cursor else {
            walk.watermark = Some(walk.newest);
            return crawl.checkpoint(state);
        };
        cursors.step(cursor)?;
        crawl.checkpoint(state)?;
    }
}

/// A skill and a plugin may have one name. The plugin then keeps it, and the skill goes by the
/// path of its page, `@owner/skills/slug`.
fn put(crawl: &Crawl, listing: PluginListing) -> Result<()> {
    let id = &listing.plugin_id;
    let other = if crawl.has_seen(id)? { crawl.get(id)? } else { None };
    let Some(other) = other.filter(|other| kind(&other.listing) != kind(&listing)) else {
        return crawl.put(listing);
    };
    let (mut skill, plugin) = match kind(&listing) {
        Some(ClawhubItem::Skill) => (listing, other.listing),
        _ => (other.listing, listing),
    };
    skill.plugin_id = match skill.plugin_id.split_once('/') {
        Some((owner, slug)) => format!("{owner}/skills/{slug}"),
        None => format!("skills/{}", skill.plugin_id),
    };
    crawl.put(skill)?;
    crawl.put(plugin)
}

fn kind(listing: &PluginListing) -> Option<ClawhubItem> {
    match listing.source {
        Some(Source::Clawhub { item, .. }) => Some(item),
        _ => None,
    }
}

/// One list has been known to come back empty while the other was whole.
fn count_stored(crawl: &Crawl, list: ClawhubItem) -> Result<u64> {
    let mut count = 0;
    for id in crawl.ids()? {
        let unseen = if crawl.has_seen(&id)? { None } else { crawl.get(&id)? };
        count += u64::from(unseen.is_some_and(|row| kind(&row.listing) == Some(list)));
    }
    Ok(count)
}
