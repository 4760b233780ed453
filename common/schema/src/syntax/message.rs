//! Messages, enums and their members.

use std::ops::RangeInclusive;

use super::{
    ast::{Enum, EnumValue, Extend, Field, Label, Message, Name, Numbers, Oneof, Parent, Reserved},
    lexer::Kind,
    parser::{Parsed, Parser},
};
use crate::{
    limits,
    model::{Scalar, Syntax},
};

const FIELD_NUMBERS: RangeInclusive<i32> = 1..=536_870_911;
const ENUM_NUMBERS: RangeInclusive<i32> = i32::MIN..=i32::MAX;

/// Where a declaration is. The depth bounds the parser's recursion.
#[derive(Clone, Copy)]
pub struct Nesting {
    parent: Parent,
    depth: usize,
}

impl Nesting {
    pub const TOP: Self = Self { parent: None, depth: 0 };
}

impl<'a> Parser<'a, '_> {
    pub fn message(&mut self, nesting: Nesting) -> Parsed {
        self.advance();
        let name = self.word("a message name")?;
        self.message_body(name, nesting)
    }

    fn message_body(&mut self, name: Name<'a>, outer: Nesting) -> Parsed {
        if outer.depth == limits::DECLARATION_DEPTH {
            let limit = limits::DECLARATION_DEPTH;
            return self
                .fail(name.span, format_args!("messages are nested deeper than the limit of {limit}"));
        }
        let empty = |name| Message {
            parent: outer.parent,
            name,
            options: Vec::new(),
            fields: Vec::new(),
            oneofs: Vec::new(),
            reserved: Reserved::default(),
            extension_ranges: Vec::new(),
            range_options: Vec::new(),
        };
        // Its place is taken first, so that nested declarations can name it as their parent.
        let index = self.tree.messages.len();
        self.tree.messages.push(empty(name.clone()));
        let (mut message, inner) = (empty(name), Nesting { parent: Some(index), depth: outer.depth + 1 });
        self.block(|p| p.member(&mut message, inner))?;
        message.fields.shrink_to_fit();
        self.tree.messages[index] = message;
        Ok(())
    }

    fn member(&mut self, message: &mut Message<'a>, nesting: Nesting) -> Parsed {
        match self.token.text {
            "message" => self.message(nesting),
            "enum" => self.enumeration(nesting.parent),
            "extend" => self.extend(nesting),
            "option" => self.option(&mut message.options),
            "oneof" => self.oneof(message, nesting),
            "reserved" => self.reserved(&mut message.reserved, FIELD_NUMBERS),
            "extensions" => self.extension_ranges(message),
            _ => self.field(None, nesting).map(|field| message.fields.push(field)),
        }
    }

    fn field(&mut self, oneof: Option<u32>, nesting: Nesting) -> Parsed<Field<'a>> {
        let (label, mut ty) = self.label_and_type(oneof)?;
        let is_group = ty.text == "group" && !matches!(label, Label::Map(_));
        let mut name = self.word("a field name")?;
        self.expect("=")?;
        let number = self.number("a field number", FIELD_NUMBERS)?;
        let options = self.option_list()?;
        if !is_group {
            self.expect(";")?;
        } else if self.tree.syntax == Syntax::Proto3 {
            return self.fail(ty.span, "proto3 has no groups; use a nested message");
        } else if !name.text.starts_with(|c: char| c.is_ascii_uppercase()) {
            return self.fail(name.span, "a group's name must start with a capital letter");
        } else {
            ty = name.clone();
            name.text = name.text.to_ascii_lowercase().into();
            self.message_body(ty.clone(), nesting)?;
        }
        Ok(Field { label, ty, is_group, name, number, options })
    }

    fn label_and_type(&mut self, oneof: Option<u32>) -> Parsed<(Label, Name<'a>)> {
        let first = self.token.span;
        let label = match self.token.text {
            "optional" => Label::Optional,
            "required" => Label::Required,
            "repeated" => Label::Repeated,
            _ => Label::None,
        };
        if label != Label::None {
            self.advance();
        }
        let ty = self.path("a field type")?;
        let is_map = ty.text == "map" && self.at("<");
        let cause = match (label, oneof, self.tree.syntax) {
            (Label::None, None, _) if is_map => return self.map_types(),
            (_, Some(_), _) if is_map => "a oneof cannot hold a map",
            _ if is_map => "a map field takes no label",
            (Label::None, Some(index), _) => return Ok((Label::Oneof(index), ty)),
            (_, Some(_), _) => "a field in a oneof takes no label",
            (Label::None, _, Syntax::Proto2) => {
                "a proto2 field needs required, optional or repeated; for proto3, start the file with syntax = \"proto3\";"
            }
            (Label::Required, _, Syntax::Proto3) => "proto3 has no required fields",
            _ => return Ok((label, ty)),
        };
        self.fail(first, cause)
    }

    fn map_types(&mut self) -> Parsed<(Label, Name<'a>)> {
        self.expect("<")?;
        let key = self.path("a key type")?;
        let Some(key) = Scalar::named(&key.text).filter(|scalar| scalar.can_key_a_map()) else {
            return self.fail(key.span, "a map's key must be an integer, bool or string");
        };
        self.expect(",")?;
        let value = self.path("a value type")?;
        self.expect(">").map(|()| (Label::Map(key), value))
    }

    fn oneof(&mut self, message: &mut Message<'a>, nesting: Nesting) -> Parsed {
        self.advance();
        let mut oneof = Oneof { name: self.word("a oneof name")?, options: Vec::new() };
        let index = message.oneofs.len() as u32;
        self.block(|p| match p.token.text {
            "option" => p.option(&mut oneof.options),
            _ => p.field(Some(index), nesting).map(|field| message.fields.push(field)),
        })?;
        message.oneofs.push(oneof);
        Ok(())
    }

    pub fn extend(&mut self, nesting: Nesting) -> Parsed {
        self.advance();
        let (extendee, mut fields) = (self.path("a message type")?, Vec::new());
        self.block(|p| p.field(None, nesting).map(|field| fields.push(field)))?;
        self.tree.extends.push(Extend { parent: nesting.parent, extendee, fields });
        Ok(())
    }

    pub fn enumeration(&mut self, parent: Parent) -> Parsed {
        self.advance();
        let name = self.word("an enum name")?;
        let (mut options, mut values, mut reserved) = (Vec::new(), Vec::new(), Reserved::default());
        self.block(|p| match p.token.text {
            "option" => p.option(&mut options),
            "reserved" => p.reserved(&mut reserved, ENUM_NUMBERS),
            _ => p.enum_value().map(|value| values.push(value)),
        })?;
        values.shrink_to_fit();
        self.tree.enums.push(Enum { parent, name, options, values, reserved });
        Ok(())
    }

    fn enum_value(&mut self) -> Parsed<EnumValue<'a>> {
        let name = self.word("the name of an enum value")?;
        self.expect("=")?;
        let number = self.number("an enum value's number", ENUM_NUMBERS)?;
        let options = self.option_list()?;
        self.expect(";").map(|()| EnumValue { name, number, options })
    }

    fn reserved(&mut self, reserved: &mut Reserved, allowed: RangeInclusive<i32>) -> Parsed {
        self.advance();
        if self.token.kind == Kind::String {
            reserved.names.push(self.string("a name in quotes")?);
            while self.eat(",") {
                reserved.names.push(self.string("a name in quotes")?);
            }
        } else {
            self.ranges(&mut reserved.numbers, allowed)?;
        }
        self.expect(";")
    }

    fn extension_ranges(&mut self, message: &mut Message<'a>) -> Parsed {
        let keyword = self.advance().span;
        if self.tree.syntax == Syntax::Proto3 {
            return self.fail(keyword, "proto3 has no extension ranges");
        }
        self.ranges(&mut message.extension_ranges, FIELD_NUMBERS)?;
        message.range_options.extend(Some(self.option_list()?).filter(|options| !options.is_empty()));
        self.expect(";")
    }

    fn ranges(&mut self, into: &mut Vec<Numbers>, allowed: RangeInclusive<i32>) -> Parsed {
        loop {
            let first = self.number("a number", allowed.clone())?;
            let last = if !self.eat("to") {
                first.value
            } else if self.eat("max") {
                *allowed.end()
            } else {
                self.number("the end of a range", first.value..=*allowed.end())?.value
            };
            into.push(Numbers { range: first.value..=last, span: first.span.to(self.previous) });
            if !self.eat(",") {
                return Ok(());
            }
        }
    }
}
