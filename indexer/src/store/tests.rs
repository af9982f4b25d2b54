use std::collections::BTreeMap;

use amux_model::{GitSource, PluginDetail, PluginListing, Source};
use serde_json::json;

use super::{Fault, META, Row, Snapshot, Writer};

type Model = BTreeMap<(String, String), String>;

fn row((registry, id): &(String, String), description: &str) -> Row {
    let (registry, plugin_id, description) = (registry.clone(), id.clone(), description.to_owned());
    Row::new(PluginListing { plugin_id, description, registry, ..Default::default() }.into())
        .unwrap()
}

fn content(snapshot: &Snapshot) -> Model {
    let mut rows = Model::new();
    for shelf in &snapshot.meta.shelves {
        let add = |it: PluginListing, _| {
            assert_eq!(rows.insert((it.registry, it.plugin_id), it.description), None);
            Ok(())
        };
        snapshot.each_listing(&shelf.name, add).unwrap();
    }
    rows
}

#[test]
fn any_history_of_changes_equals_writing_its_result_once() {
    for seed in 0..4 {
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let path = folder.path().join("a.redb");
        let mut store = Writer::open(&path).unwrap();
        store.meta.pass = 1;
        store.commit().unwrap();
        let (mut model, mut committed) = (Model::new(), Model::new());
        for _ in 0..15 {
            for _ in 0..random.usize(..250) {
                let key = (format!("r{}", random.u8(..2)), format!("p{}", random.u16(..250)));
                if random.u8(..4) == 0 {
                    store.remove(&Row::key(&key.0, &key.1)).unwrap();
                    model.remove(&key);
                } else {
                    let description = random.u8(..3).to_string();
                    store.put(&row(&key, &description)).unwrap();
                    model.insert(key, description);
                }
            }
            match random.u8(..4) {
                0 => {
                    store.roll_back().unwrap();
                    model = committed;
                }
                1 => store.finish().unwrap(),
                _ => store.commit().unwrap(),
            }
            committed = model.clone();
            assert_eq!(content(&Snapshot::open(&path).unwrap().unwrap()), model, "seed {seed}");
        }
        let mut once = Writer::in_memory().unwrap();
        once.meta.pass = 1;
        model.iter().try_for_each(|(key, text)| once.put(&row(key, text))).unwrap();
        assert_eq!((store.meta.digest, store.meta.rows()), (once.meta.digest, once.meta.rows()));
    }
}

#[test]
fn rewriting_every_row_again_and_again_does_not_grow_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random) = (folder.path().join("a.redb"), fastrand::Rng::with_seed(1));
    let sizes: Vec<_> = (0..6)
        .map(|_| {
            let mut store = Writer::open(&path).unwrap();
            store.meta.pass = 1;
            for id in 0..300 {
                let text: String = (0..600).map(|_| random.alphanumeric()).collect();
                store.put(&row(&("r".into(), id.to_string()), &text)).unwrap();
            }
            store.finish().unwrap();
            drop(store);
            fs_err::metadata(&path).unwrap().len()
        })
        .collect();
    assert!(sizes[5] <= sizes[0] * 2, "{sizes:?}");
}

#[test]
fn a_newer_format_is_not_taken_for_damage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.redb");
    let database = super::builder().create(&path).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction.open_table(META).unwrap().insert("format", b"2".as_slice()).unwrap();
    transaction.commit().unwrap();
    drop(database);
    let before = fs_err::read(&path).unwrap();
    assert!(matches!(Snapshot::open(&path), Err(Fault::Newer)));
    assert!(fs_err::read(&path).unwrap() == before);
}

#[test]
fn only_a_local_registry_may_point_at_local_paths() {
    let vet = |id: &str, source: Option<Source>, is_remote| {
        let row =
            json!({"pluginId": id, "agents": ["pi"], "formats": ["skill-file"], "source": source});
        Row::vet(&mut serde_json::from_value::<PluginDetail>(row).unwrap(), "r", is_remote).is_ok()
    };
    let git = |url: &str| Some(Source::Git(GitSource { url: url.into(), ..Default::default() }));
    for url in ["/srv/x", "../x", "x/y", "file:///srv/x", "ext::sh", "C:\\x", "./a@b:c"] {
        assert!(!vet("a", git(url), true) && vet("a", git(url), false), "{url}");
    }
    for url in ["https://example.com/a.git", "git@example.com:a/b", "ssh://example.com/a"] {
        assert!(vet("a", git(url), true), "{url}");
    }
    for id in ["/srv/x", "./x", "~/x", "FILE:x"] {
        assert!(!vet(id, None, true), "{id}");
    }
}
