//! The few schemas that stories use.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use tcaplus_schema::{Compiled, Schema, compile};

pub const TABLES: [&str; 3] = ["guild", "mail", "player"];

/// A table's value fields: one bit for each of `f2`, `f3` and `f4`, and one that makes `f2` a string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape(pub u8);

/// The shape of each of [`TABLES`] that is declared.
pub type Files = [Option<Shape>; 3];

const STRING: u8 = 0b1000;

impl Shape {
    pub fn random(rng: &mut fastrand::Rng) -> Self {
        if rng.u8(..12) == 0 { Self(rng.u8(..8) | STRING | 1) } else { Self(rng.u8(..8)) }
    }

    pub fn retyped(self) -> Self {
        Self((self.0 ^ STRING) | 1)
    }

    pub fn lacks(self, other: Self) -> impl Iterator<Item = u8> {
        other.fields().filter(move |field| self.fields().all(|kept| kept != *field))
    }

    pub fn fields(self) -> impl Iterator<Item = u8> {
        (2..5).filter(move |number| self.0 & (1 << (number - 2)) != 0)
    }

    pub fn is_retyped_in(self, new: Self) -> bool {
        self.0 & new.0 & 1 != 0 && (self.0 ^ new.0) & STRING != 0
    }

    fn text(self) -> String {
        let type_of = |number| if number == 2 && self.0 & STRING != 0 { "string" } else { "int32" };
        self.fields().map(|number| format!("{} f{number} = {number}; ", type_of(number))).collect()
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{{ {}}}", self.text())
    }
}

pub fn index(table: &str) -> usize {
    TABLES.iter().position(|name| *name == table).expect("one of the tables")
}

pub fn compiled(files: Files) -> Arc<Compiled> {
    thread_local!(static COMPILED: RefCell<HashMap<Files, Arc<Compiled>>> = RefCell::default());
    let build = || {
        let mut text = String::from(r#"syntax = "proto3"; import "tcaplusservice.optionv1.proto";"#);
        for (name, shape) in TABLES.iter().zip(files).filter_map(|(name, shape)| Some((name, shape?))) {
            let key = r#"option (tcaplusservice.tcaplus_primary_key) = "id"; int64 id = 1;"#;
            text += &format!("message {name} {{ {key} {} }}", shape.text());
        }
        Arc::new(compile(&[("game.proto".to_owned(), text.into_bytes())].into_iter().collect()).unwrap())
    };
    COMPILED.with_borrow_mut(|all| all.entry(files).or_insert_with(build).clone())
}

pub fn schema(table: &str, shape: Shape) -> Arc<Schema> {
    let mut files = Files::default();
    files[index(table)] = Some(shape);
    Arc::new(compiled(files).schema.clone())
}
