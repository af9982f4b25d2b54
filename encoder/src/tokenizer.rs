//! BERT's uncased `WordPiece` tokenizer.

use std::collections::HashMap;
use std::path::Path;

use amux_model::Result;
use rten_text::models::{Model, WordPiece, WordPieceOptions};
use rten_text::normalizers::{Bert, BertOptions, Normalizer};
use serde::Deserialize;

use crate::unusable;

/// Text past this many bytes a token is not read.
const MAX_BYTES_PER_TOKEN: usize = 12;

pub(crate) struct Tokenizer {
    pieces: WordPiece,
    start: u32,
    end: u32,
}

#[derive(Deserialize)]
struct File {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
}

impl Tokenizer {
    pub fn load(path: &Path) -> Result<Self> {
        let file: File = serde_json::from_slice(&fs_err::read(path).map_err(unusable)?)
            .map_err(|error| unusable(format_args!("{}: {error}", path.display())))?;
        let pieces = WordPiece::from_vocab(file.model.vocab, WordPieceOptions::default());
        let marks = pieces.get_token_id("[CLS]").zip(pieces.get_token_id("[SEP]"));
        let (start, end) = marks.ok_or_else(|| unusable("its vocabulary is not BERT's"))?;
        Ok(Self { pieces, start, end })
    }

    pub fn words(&self) -> Vec<String> {
        let pieces = (0..).map_while(|id| self.pieces.get_token_str(id));
        pieces.filter(|piece| piece.bytes().all(|byte| byte.is_ascii_lowercase())).collect()
    }

    /// The first `max` tokens of `text`, between the marks for its start and its end.
    pub fn tokens(&self, text: &str, max: usize) -> Result<Vec<i32>> {
        let text = &text[..text.floor_char_boundary(max * MAX_BYTES_PER_TOKEN)];
        let normalizer = Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(text).map_err(unusable)?;
        // Each punctuation mark and each Chinese character is a word of its own.
        let stands_alone = |c: char| !c.is_alphanumeric() || ('\u{3400}'..='\u{9fff}').contains(&c);
        let mut spaced = String::new();
        for c in text.chars() {
            if stands_alone(c) { spaced.extend([' ', c, ' ']) } else { spaced.push(c) }
        }
        let mut tokens = vec![self.start];
        for word in spaced.split_whitespace() {
            tokens.extend(self.pieces.encode(word).map_err(unusable)?);
        }
        tokens.truncate(1 + max);
        tokens.push(self.end);
        Ok(tokens.into_iter().map(u32::cast_signed).collect())
    }
}
