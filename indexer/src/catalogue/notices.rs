//! What a user should know about the results, so that old or missing data never looks like no match.

use amux_config::SERVER;
use amux_model::Notice;
use amux_model::NoticeKind::{Damaged, NotIndexed, RefreshFailed, Stale};

use super::Catalogue;
use crate::{RegistryStatus, State, elapsed};

impl Catalogue {
    /// Sentences for stderr: the starter in use, the index's age, and failed registries.
    pub fn notices(&self) -> Vec<Notice> {
        self.notices_about(|_| true)
    }

    /// The notices that still hold when the server has answered.
    pub(super) fn notices_beside_server(&self) -> Vec<Notice> {
        self.notices_about(|name| name != SERVER && self.starter().is_none_or(|it| it.name != name))
    }

    fn notices_about(&self, matters: impl Fn(&str) -> bool) -> Vec<Notice> {
        let mut status = self.status();
        status.registries.retain(|registry| matters(&registry.name));
        let in_state = |state| status.registries.iter().filter(move |it| it.state == state);
        let starter = status.registries.iter().find(|registry| {
            registry.listings > 0 && self.starter().is_some_and(|it| it.name == registry.name)
        });
        let mut notices: Vec<_> = self.repair.iter().map(|repair| Damaged.says(repair)).collect();
        match (starter, names(in_state(State::Never))) {
            (Some(starter), _) if starter.listings == status.listings => {
                notices.push(NotIndexed.says(format!(
                    "This is the built-in starter catalogue of {} well-known plugins; \
                     run `amux refresh` to index the registries",
                    starter.listings
                )));
            }
            (Some(_), _) => notices.push(NotIndexed.says(
                "The built-in starter catalogue stands in for the registries that are not \
                 indexed yet; see `amux status`",
            )),
            (None, Some(never)) => {
                notices
                    .push(NotIndexed.says(format!("Not indexed yet: {never}; run `amux refresh`")));
            }
            (None, None) if self.settings.registries.is_empty() => {
                notices.push(NotIndexed.says(format!(
                    "No registry is enabled in {}",
                    self.settings.config_file.display()
                )));
            }
            (None, None) => {}
        }
        if let Some(oldest) = in_state(State::Stale).filter_map(|it| it.last_success).min() {
            let (age, stale) = (elapsed(oldest), names(in_state(State::Stale)).unwrap_or_default());
            notices.push(
                Stale.says(format!("The index is {age} old for {stale}; run `amux refresh`")),
            );
        }
        if let Some(failed) = names(in_state(State::Failed)) {
            notices.push(RefreshFailed.says(format!(
                "The last refresh failed for {failed}, so listings may be old or missing; \
                 see `amux status`"
            )));
        }
        notices
    }
}

fn names<'a>(registries: impl Iterator<Item = &'a RegistryStatus>) -> Option<String> {
    let names: Vec<_> = registries.map(|registry| &*registry.name).collect();
    match names.len() {
        0 => None,
        1..=4 => Some(names.join(", ")),
        all => Some(format!("{} and {} more", names[..3].join(", "), all - 3)),
    }
}
