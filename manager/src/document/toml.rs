//! TOML.

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::{Splice, Syntax};

pub(super) struct Toml;

impl Syntax for Toml {
    fn parse(&self, text: &str) -> Result<Value, String> {
        // The parser's own display quotes the line, which may hold a secret.
        toml::from_str(text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{} on line {}", cause.message(), before.matches('\n').count() + 1)
        })
    }

    fn has_comments(&self, text: &str) -> bool {
        text.contains('#')
    }

    fn splice(&self, text: &str, parents: &[String], key: &str, how: &Splice) -> Option<String> {
        let mut document: DocumentMut = text.parse().ok()?;
        let mut table: &mut dyn TableLike = document.as_table_mut();
        let mut is_inline = false;
        for parent in parents {
            let item = table.get_mut(parent)?;
            is_inline = item.is_inline_table();
            table = item.as_table_like_mut()?;
        }
        let mut comments = String::new();
        match how {
            Splice::Set(value) => {
                let mut new = if is_inline { Item::Value(inline(value)?) } else { item(value)? };
                match table.get_mut(key) {
                    Some(old) => {
                        keep_decor(old, &mut new);
                        *old = new;
                    }
                    None => drop(table.insert(key, new)),
                }
            }
            Splice::Remove => comments = comments_above(&table.remove(key)?),
            Splice::Push(value) => match table.get_mut(key)? {
                Item::ArrayOfTables(tables) => tables.push(item(value)?.into_table().ok()?),
                list => list.as_array_mut()?.push(inline(value)?),
            },
            Splice::Swap(place, new) => {
                table.get_mut(key)?.as_array_mut()?.replace(*place, inline(new)?);
            }
            Splice::Pull(place) => match table.get_mut(key)? {
                Item::ArrayOfTables(tables) => {
                    comments = comments_above(&Item::Table(tables.get(*place)?.clone()));
                    tables.remove(*place);
                }
                list => drop(list.as_array_mut()?.remove(*place)),
            },
        }
        let mut new = format!("{document}{comments}");
        if !(text.is_empty() || text.ends_with('\n')) && new.ends_with('\n') {
            new.pop();
        }
        Some(new)
    }
}

/// The lines above a table's header may be about anything, so they outlive the table.
fn comments_above(item: &Item) -> String {
    let above = item.as_table().and_then(|table| table.decor().prefix()?.as_str());
    above.filter(|lines| lines.contains('#')).unwrap_or_default().to_owned()
}

fn keep_decor(old: &Item, new: &mut Item) {
    match (old, new) {
        (Item::Value(old), Item::Value(new)) => *new.decor_mut() = old.decor().clone(),
        (Item::Table(old), Item::Table(new)) => {
            *new.decor_mut() = old.decor().clone();
            new.set_position(old.position());
        }
        _ => {}
    }
}

fn item(value: &Value) -> Option<Item> {
    if let Some(list) =
        value.as_array().filter(|it| !it.is_empty() && it.iter().all(Value::is_object))
    {
        let tables = list.iter().map(|table| item(table)?.into_table().ok());
        return tables.collect::<Option<ArrayOfTables>>().map(Item::ArrayOfTables);
    }
    let Value::Object(members) = value else { return Some(Item::Value(inline(value)?)) };
    let mut table = Table::new();
    table.set_implicit(!members.is_empty());
    for (key, value) in members {
        table.insert(key, item(value)?);
    }
    Some(Item::Table(table))
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.to_string().parse().ok()?,
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect::<Option<_>>()?,
        Value::Object(members) => {
            members.iter().map(|(key, value)| Some((key, inline(value)?))).collect::<Option<_>>()?
        }
    })
}
