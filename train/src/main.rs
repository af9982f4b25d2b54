//! Trains the word table, `search/src/meaning/words.bin`. `docs/search.md` has the method.

#![expect(clippy::print_stderr, reason = "it reports its progress")]

mod corpus;
mod fit;
mod projection;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use amux_encoder::Encoder;
use amux_model::PluginListing;
use amux_search::meaning::write_table;
use anyhow::{Result, ensure};
use clap::Parser;
use fastrand::Rng;

use self::corpus::Vocabulary;
use self::projection::Projection;

/// How much of a text the model reads.
const MAX_TOKENS: usize = 96;
/// How many texts are encoded between two reports.
const BATCH: usize = 20_000;

/// Distils a sentence-embedding model into a vector for each word. All randomness is seeded.
#[derive(Parser)]
struct Args {
    /// The model's folder, with `tokenizer.json` and `onnx/model_quantized.onnx`
    model: PathBuf,
    /// Listings as JSON Lines, such as `amux export` writes
    catalog: PathBuf,
    /// The file to write
    table: PathBuf,
    /// The most stems that get a vector, at about 140 bytes each
    #[arg(long, default_value_t = 34_000)]
    stems: u16,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (encoder, mut random) = (Encoder::load(&args.model)?, Rng::with_seed(1));
    let mut rows = Vec::new();
    for line in BufReader::new(fs_err::File::open(&args.catalog)?).lines() {
        let listing: PluginListing = serde_json::from_str(&line?)?;
        rows.extend((!listing.description.is_empty()).then(|| listing.summary()));
    }
    ensure!(!rows.is_empty(), "{} has no rows with a description", args.catalog.display());
    let vocabulary = Vocabulary::new(&rows, &encoder.words(), args.stems.into());
    let texts = corpus::texts(&rows, &vocabulary, &mut random);

    let mut embeddings = Vec::new();
    for batch in texts.chunks(BATCH) {
        let batch: Vec<_> = batch.iter().map(|text| (text.as_str(), MAX_TOKENS)).collect();
        embeddings.extend(encoder.encode(&batch)?);
        eprintln!("Encoded {} of {} texts", embeddings.len(), texts.len());
    }
    let projection = Projection::new(&embeddings, &mut random);
    let targets = embeddings.into_iter().map(|embedding| projection.apply(&embedding));
    let examples = texts.iter().map(|text| vocabulary.counts(text)).zip(targets).collect();
    let vectors = fit::word_vectors(&vocabulary, examples, &mut random);

    let stems = vocabulary.words.into_iter().map(|word| word.stem);
    Ok(fs_err::write(&args.table, write_table(&stems.zip(vectors).collect())?)?)
}
