//! Where plugins come from, and how their files get here. Nothing in here knows any agent.

mod clawhub;
mod fetcher;
mod npm;
mod offers;
mod open_vsx;
mod origin;
mod provenance;
mod receipt;
mod release;
pub(crate) mod servers;
mod staged;

pub use self::fetcher::Fetcher;
pub(crate) use self::fetcher::{Downloader, FetchedMarketplace};
pub use self::offers::{Address, Offers};
pub use self::origin::Origin;
pub(crate) use self::origin::versioned;
pub use self::provenance::{Listed, Provenance};
pub(crate) use self::receipt::{Receipt, WrittenServer};
pub(crate) use self::staged::Staged;
