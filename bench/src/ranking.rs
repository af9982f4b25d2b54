//! How well engines rank.

use std::collections::HashMap;
use std::path::PathBuf;

use amux_model::PluginListing;
use anyhow::Result;
use serde::Deserialize;

use crate::engines::{Engine, Library};
use crate::queries::NAME_KINDS;
use crate::{catalog, measure};

/// How many queries of each kind are made from names.
const NAME_QUERIES: usize = 1000;

const FIRST_CHOICE: f64 = 3.0;
/// Each kind of query, its row's title, and among how many results a first choice must be.
const FIRST_CHOICE_KINDS: [(&str, &str, usize); 2] = [
    ("name", "A name: a first choice is first", 1),
    ("need", "A need: a first choice in the top 5", 5),
];

#[derive(clap::Args)]
pub struct Data {
    /// Real listings, as JSON Lines, plain or .gz
    pub catalog: PathBuf,
    /// The files `SET-catalog.jsonl.gz` and `SET-queries.jsonl`, of lines `{query, relevant: {id: grade}}`
    #[arg(long, value_name = "SET")]
    labelled: Vec<String>,
}

#[derive(Deserialize)]
struct Labelled {
    /// `name` or `need`, in a set whose grade 3 marks a first choice.
    kind: Option<String>,
    query: String,
    relevant: HashMap<String, f64>,
}

/// Starts engines that hold these rows.
pub type Start<'a> = &'a dyn Fn(&[PluginListing]) -> Result<Vec<Box<dyn Engine>>>;

pub fn alone(data: &Data, list_misses: bool) -> Result<()> {
    measure::header(&["", "amux"]);
    compare(data, &|rows| Ok(vec![Box::new(Library::of(rows.iter().cloned())?)]), list_misses)
}

/// Prints a row for each labelled set and each kind of name query, with a column an engine.
pub fn compare(data: &Data, start: Start, list_misses: bool) -> Result<()> {
    for set in &data.labelled {
        let rows = catalog::read(format!("{set}-catalog.jsonl.gz").as_ref())?;
        let queries: Vec<Labelled> = catalog::read_lines(format!("{set}-queries.jsonl").as_ref())?;
        let (engines, set) = (start(&rows)?, set.rsplit('/').next().unwrap_or(set));
        let of_kind = |kind| -> (Vec<_>, Vec<_>) {
            let queries = queries.iter().filter(|it| it.kind.as_deref() == kind);
            queries.map(|it| (it.query.as_str(), &it.relevant)).unzip()
        };
        let (texts, grades) = of_kind(None);
        print_means(&format!("nDCG@10, {set}"), &engines, &texts, |n, found| {
            ndcg(grades[n], found)
        })?;
        for (kind, title, top) in FIRST_CHOICE_KINDS {
            let (texts, grades) = of_kind(Some(kind));
            print_means(
                &format!("{title}, {} of {set}", texts.len()),
                &engines,
                &texts,
                |n, found| {
                    let is_first_choice =
                        |id| grades[n].get(id).is_some_and(|it| *it >= FIRST_CHOICE);
                    let is_found = found.iter().take(top).any(is_first_choice);
                    if list_misses && !is_found {
                        println!("    {:?} gave {:?}", texts[n], &found[..found.len().min(5)]);
                    }
                    f64::from(is_found)
                },
            )?;
        }
    }
    let rows = catalog::read(&data.catalog)?;
    let engines = start(&rows)?;
    for kind in &NAME_KINDS {
        let (texts, meant): (Vec<_>, Vec<_>) =
            kind.queries(&rows, NAME_QUERIES).into_iter().unzip();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        print_means(kind.title, &engines, &texts, |n, found| {
            let top = &found[..found.len().min(kind.top)];
            let is_found = top.iter().any(|id| id == meant[n]);
            if list_misses && !is_found {
                println!("    {:?} for {} gave {top:?}", texts[n], meant[n]);
            }
            f64::from(is_found)
        })?;
    }
    Ok(())
}

fn print_means(
    title: &str,
    engines: &[Box<dyn Engine>],
    queries: &[&str],
    judge: impl Fn(usize, &[String]) -> f64,
) -> Result<()> {
    if queries.is_empty() {
        return Ok(());
    }
    let mut cells = vec![title.to_owned()];
    for engine in engines {
        let pages = engine.top_ten(queries)?;
        let sum: f64 = pages.iter().enumerate().map(|(n, found)| judge(n, found)).sum();
        cells.push(format!("{:.3}", sum / queries.len() as f64));
    }
    measure::row(&cells);
    Ok(())
}

/// With linear gain.
fn ndcg(relevant: &HashMap<String, f64>, found: &[String]) -> f64 {
    let gain = |grades: Vec<f64>| -> f64 {
        grades.iter().zip(2..12).map(|(grade, place)| grade / f64::from(place).log2()).sum()
    };
    let mut ideal: Vec<_> = relevant.values().copied().collect();
    ideal.sort_by(|a, b| b.total_cmp(a));
    gain(found.iter().map(|id| relevant.get(id).copied().unwrap_or(0.0)).collect()) / gain(ideal)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ndcg_discounts_by_place() {
        let relevant = [("a".to_owned(), 1.0)].into();
        let score = |found: [&str; 3]| super::ndcg(&relevant, &found.map(String::from));
        assert!((score(["a", "b", "c"]) - 1.0).abs() < 1e-9);
        assert!((score(["b", "c", "a"]) - 0.5).abs() < 1e-9);
    }
}
