//! Parsing rows takes about as long as using them, so each side has a thread.

use std::sync::mpsc;

use amux_model::{Error, Result};

/// Batches go by size and not by count, so that large rows cannot pile up between the threads.
const BATCH_BYTES: usize = 256 << 10;

/// Takes a row, and the length of the text that it was parsed from.
pub(crate) type Give<'a, Row> = &'a mut dyn FnMut(Row, usize) -> Result<()>;

/// Passes the rows of `produce` to `consume`, in order, until either fails.
pub(crate) fn relay<Row: Send>(
    produce: impl FnOnce(Give<Row>) -> Result<()> + Send,
    consume: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    let (sender, batches) = mpsc::sync_channel(2);
    std::thread::scope(|scope| {
        let producer = scope.spawn(move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            produce(&mut |row, size| {
                batch.push(row);
                bytes += size + size_of::<Row>();
                if bytes >= BATCH_BYTES {
                    bytes = 0;
                    sender.send(std::mem::take(&mut batch)).map_err(Error::internal)?;
                }
                Ok(())
            })?;
            sender.send(batch).map_err(Error::internal)
        });
        batches.into_iter().flatten().try_for_each(consume)?;
        producer.join().expect("parsing does not panic")
    })
}
