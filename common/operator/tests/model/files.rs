//! The schemas that stories use, as text and back. The text is read without the product's parser.

use std::{cell::RefCell, collections::HashMap, fmt, rc::Rc, sync::Arc};

use tcaplus_operator::Source;
use tcaplus_schema::{Compiled, Schema, compile};

pub const TABLES: [&str; 3] = ["hero", "mail", "shop"];
/// The numbers that come and go: three of fields, then two of enum values.
pub const NUMBERS: std::ops::Range<usize> = 2..7;
const FIRST_VALUE: usize = 5;

/// A field or an enum value. Its name is the letter and its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Member {
    pub letter: char,
    pub is_string: bool,
}

impl Member {
    pub const USUAL: Self = Self { letter: 'f', is_string: false };
    pub const RENAMED: Self = Self { letter: 'g', is_string: false };
    pub const RETYPED: Self = Self { letter: 'f', is_string: true };

    pub fn name(self, number: usize) -> String {
        format!("{}{number}", self.letter)
    }
}

/// A table's members, by number.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Shape([Option<Member>; NUMBERS.end]);

/// The shape of each of [`TABLES`] that there is.
pub type Shapes = [Option<Shape>; TABLES.len()];

impl Shape {
    pub fn first() -> Self {
        Self::default().with(2, Some(Member::USUAL)).with(FIRST_VALUE, Some(Member::USUAL))
    }

    pub fn with(mut self, number: usize, member: Option<Member>) -> Self {
        self.0[number] = member.map(|it| Member { is_string: it.is_string && number < FIRST_VALUE, ..it });
        self
    }

    pub fn at(self, number: usize) -> Option<Member> {
        self.0[number]
    }

    pub fn members(self) -> impl Iterator<Item = (usize, Member)> {
        NUMBERS.filter_map(move |number| Some((number, self.0[number]?)))
    }

    /// Its members that `other` does not have.
    pub fn beyond(self, other: Self) -> impl Iterator<Item = (usize, Member)> {
        self.members().filter(move |(number, member)| other.at(*number) != Some(*member))
    }

    fn lines(self, are_values: bool) -> String {
        let line = |(number, member): (usize, Member)| match (are_values, member.is_string) {
            (true, _) => format!("{} = {number}; ", member.name(number)),
            (_, true) => format!("string {} = {number}; ", member.name(number)),
            (_, false) => format!("int64 {} = {number}; ", member.name(number)),
        };
        self.members().filter(|(number, _)| (*number >= FIRST_VALUE) == are_values).map(line).collect()
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{ {}{}}}", self.lines(false), self.lines(true))
    }
}

pub fn index(table: &str) -> usize {
    TABLES.iter().position(|name| *name == table).expect("one of the tables")
}

pub fn text(files: Shapes) -> String {
    let mut text = String::from("syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n");
    for (name, shape) in TABLES.iter().zip(files).filter_map(|(name, shape)| Some((name, shape?))) {
        text += &format!(
            "message {name} {{ option (tcaplusservice.tcaplus_primary_key) = \"id\"; int64 id = 1; Kind kind = 9; \
             {} enum Kind {{ NONE = 0; {} }} }}\n",
            shape.lines(false),
            shape.lines(true)
        );
    }
    text
}

/// The tables that a proto file declares.
pub fn read(text: &str) -> Shapes {
    let (mut shapes, mut table) = (Shapes::default(), 0);
    for statement in
        text.lines().filter(|line| !line.starts_with("//")).flat_map(|it| it.split([';', '{', '}']))
    {
        match Vec::from_iter(statement.split_whitespace())[..] {
            ["message", name] => {
                table = index(name);
                shapes[table] = Some(Shape::default());
            }
            [ref head @ .., name, "=", number] => {
                if let Some(number) = number.parse().ok().filter(|number| NUMBERS.contains(number)) {
                    let letter = name.chars().next().expect("a word");
                    let member = Member { letter, is_string: head == ["string"] };
                    shapes[table] = shapes[table].map(|shape| shape.with(number, Some(member)));
                }
            }
            _ => {}
        }
    }
    shapes
}

/// The tables of a resource without a target, which are nowhere but in its record.
pub fn read_schema(schema: &Schema) -> Shapes {
    let one = |table: &str| {
        let files = compiled(only(index(table), Shape::default()));
        let uploads = files.uploads(schema, &[table], "").expect("it can be written as text");
        uploads.first()?.files.iter().find_map(|file| read(&file.text)[index(table)])
    };
    TABLES.map(one)
}

pub fn only(table: usize, shape: Shape) -> Shapes {
    std::array::from_fn(|at| Some(shape).filter(|_| at == table))
}

pub fn source(files: Shapes) -> Rc<Source> {
    thread_local!(static ALL: RefCell<HashMap<Shapes, Rc<Source>>> = RefCell::default());
    ALL.with_borrow_mut(|all| {
        if all.len() > 10_000 {
            all.clear();
        }
        all.entry(files).or_insert_with(|| Rc::new(Source::new(entries(files)))).clone()
    })
}

/// What the operator compiles from a table's stored files.
pub fn schema(table: usize, shape: Shape) -> Arc<Schema> {
    thread_local!(static ALL: RefCell<HashMap<(usize, Shape), Arc<Schema>>> = RefCell::default());
    let build = || Arc::new(compiled(only(table, shape)).schema.clone());
    ALL.with_borrow_mut(|all| all.entry((table, shape)).or_insert_with(build).clone())
}

fn compiled(files: Shapes) -> Rc<Compiled> {
    thread_local!(static ALL: RefCell<HashMap<Shapes, Rc<Compiled>>> = RefCell::default());
    let build = || Rc::new(compile(&entries(files).into_iter().collect()).expect("the files are valid"));
    ALL.with_borrow_mut(|all| all.entry(files).or_insert_with(build).clone())
}

fn entries(files: Shapes) -> [(String, Vec<u8>); 1] {
    [("game.proto".into(), text(files).into_bytes())]
}
