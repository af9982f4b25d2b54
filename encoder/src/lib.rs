//! Runs a BERT sentence-embedding model, such as all-MiniLM-L6-v2, on the processor.

mod tokenizer;

use std::fmt::Display;
use std::path::Path;

use amux_model::{Error, Result};
use rayon::prelude::*;
use rten::{Model, ModelOptions, Value, op_registry};

use self::tokenizer::Tokenizer;

/// The network's place in a model's folder.
pub const NETWORK_FILE: &str = "onnx/model_quantized.onnx";
/// The vocabulary's place in a model's folder.
pub const TOKENIZER_FILE: &str = "tokenizer.json";

/// A loaded model.
pub struct Encoder {
    network: Model,
    tokenizer: Tokenizer,
}

impl Encoder {
    /// Loads the model in `folder`, which is laid out like a repository on Hugging Face.
    pub fn load(folder: &Path) -> Result<Self> {
        let (network, tokenizer) = rten::thread_pool().run(|| {
            let tokenizer = || Tokenizer::load(&folder.join(TOKENIZER_FILE));
            rayon::join(|| load_network(&folder.join(NETWORK_FILE)), tokenizer)
        });
        Ok(Self { network: network?, tokenizer: tokenizer? })
    }

    /// The whole words of the model's vocabulary, commonest first.
    pub fn words(&self) -> Vec<String> {
        self.tokenizer.words()
    }

    /// A unit vector for each text, made from at most the given number of its tokens.
    ///
    /// Texts are not batched: a quantised network scales its values by the whole batch, which
    /// would make one text's vector depend on the others.
    pub fn encode(&self, texts: &[(&str, usize)]) -> Result<Vec<Vec<f32>>> {
        let encode = |(text, max_tokens): &(&str, usize)| self.encode_one(text, *max_tokens);
        rten::thread_pool().run(|| texts.par_iter().map(encode).collect())
    }

    fn encode_one(&self, text: &str, max_tokens: usize) -> Result<Vec<f32>> {
        let tokens = self.tokenizer.tokens(text, max_tokens)?;
        let count = tokens.len();
        let node = |name| self.network.node_id(name).map_err(unusable);
        let input = |name, values: Vec<i32>| -> Result<_> {
            Ok((node(name)?, Value::from_shape([1, count], values).map_err(unusable)?.into()))
        };
        let inputs = vec![
            input("input_ids", tokens)?,
            input("attention_mask", vec![1; count])?,
            input("token_type_ids", vec![0; count])?,
        ];
        let outputs = [node("last_hidden_state")?];
        let [states] = self.network.run_n(inputs, outputs, None).map_err(unusable)?;
        let ([_, _, width], states) = states.into_shape_vec::<f32, 3>().map_err(unusable)?;

        // Mean pooling; scaling to length 1 takes the place of the division.
        let mut sum = vec![0.0; width];
        for state in states.chunks(width.max(1)) {
            sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        let length = dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
        Ok(sum.into_iter().map(|value| value / length).collect())
    }
}

fn load_network(path: &Path) -> Result<Model> {
    // Only BERT's operators are linked, since a larger binary starts more slowly.
    #[rustfmt::skip]
    let operators = op_registry!(
        Add, Cast, Concat, DequantizeLinear, Div, DynamicQuantizeLinear, Erf, Gather, MatMul,
        MatMulInteger, Mul, Pow, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Sub, Transpose,
        Unsqueeze
    );
    ModelOptions::with_ops(operators).prepack_weights(true).load_file(path).map_err(unusable)
}

/// The dot product, which for unit vectors is their cosine similarity.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unusable(cause: impl Display) -> Error {
    Error::config(format!("The ranking model cannot be used: {cause}"))
}
