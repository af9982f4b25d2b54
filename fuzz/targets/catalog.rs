//! Catalog rows: streaming agrees with reading whole, an exported row reads back the same, and the
//! index finds a row by its id.
#![no_main]

use amux_indexer::rows::each_row;
use amux_model::PluginDetail;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rows = Vec::new();
    let streamed = each_row(bytes, None, |row| {
        rows.push(row.get().to_owned());
        Ok(())
    });
    if let Ok(whole) = serde_json::from_slice::<Vec<Value>>(bytes) {
        streamed.unwrap();
        let parsed = rows.iter().map(|row| serde_json::from_str::<Value>(row).unwrap());
        assert_eq!(Vec::from_iter(parsed), whole);
    }
    let _ = each_row(bytes, Some("rows"), |_| Ok(()));

    let Ok(mut row) = serde_json::from_slice::<PluginDetail>(bytes) else { return };
    if row.listing.normalise("ours").is_err() {
        return;
    }
    let exported = serde_json::to_vec(&row).unwrap();
    let mut copy: PluginDetail = serde_json::from_slice(&exported).unwrap();
    copy.listing.normalise("theirs").unwrap();
    assert_eq!(copy, row);
    let id = &copy.listing.plugin_id;
    assert_eq!(amux_fuzz::index([row.listing]).lookup(id).unwrap().len(), 1);
});
