//! The declarations at the top of a file.

use super::{
    ast::{File, Import, Method, Name, Service},
    lexer::Kind,
    message::Nesting,
    parser::{Parsed, Parser},
};
use crate::{limits, model::Syntax, text::Quoted};

impl<'a> Parser<'a, '_> {
    pub fn file(mut self) -> File<'a> {
        // Without a known syntax, the rest would give only misleading errors.
        if self.syntax().is_err() {
            return self.tree;
        }
        let mut options = Vec::new();
        while self.token.kind != Kind::End {
            self.statement(|p| match p.token.text {
                "option" => p.option(&mut options),
                _ => p.declaration(),
            });
        }
        File { options, ..self.tree }
    }

    fn syntax(&mut self) -> Parsed {
        if self.at("edition") {
            let cause = "protobuf editions are not supported; use syntax = \"proto3\" or \"proto2\"";
            return self.fail(self.token.span, cause);
        }
        if self.eat("syntax") {
            self.expect("=")?;
            let (name, span) = self.string("\"proto2\" or \"proto3\" in quotes")?;
            self.tree.syntax_span = Some(span);
            self.tree.syntax = match name.as_str() {
                "proto2" => Syntax::Proto2,
                "proto3" => Syntax::Proto3,
                _ => {
                    return self
                        .fail(span, format_args!("unknown syntax {}; use proto2 or proto3", Quoted(&name)));
                }
            };
            self.expect(";")?;
        }
        Ok(())
    }

    fn declaration(&mut self) -> Parsed {
        match self.token.text {
            "message" => self.message(Nesting::TOP),
            "enum" => self.enumeration(None),
            "extend" => self.extend(Nesting::TOP),
            "service" => self.service(),
            "import" => self.import(),
            "package" => self.package(),
            "syntax" => self.fail(self.token.span, "syntax must be the first statement of a file"),
            "}" => {
                let stray = self.advance().span;
                self.fail(stray, "this \"}\" closes nothing").or(Ok(()))
            }
            _ => self.expected("message, enum, import, package, option, extend or service"),
        }
    }

    fn import(&mut self) -> Parsed {
        self.advance();
        let public = self.eat("public");
        if !public {
            self.eat("weak");
        }
        let (path, span) = self.string("a file name in quotes")?;
        self.tree.imports.push(Import { path, public, span });
        self.expect(";")
    }

    fn package(&mut self) -> Parsed {
        self.advance();
        let name = self.path("a package name")?;
        if self.tree.package.is_some() {
            return self.fail(name.span, "a file has only one package");
        }
        if name.text.starts_with('.') {
            return self.fail(name.span, "a package name cannot start with a dot");
        }
        if name.text.split('.').count() > limits::PACKAGE_DEPTH {
            let limit = limits::PACKAGE_DEPTH;
            return self
                .fail(name.span, format_args!("this package name has more than the limit of {limit} parts"));
        }
        self.tree.package = Some(name);
        self.expect(";")
    }

    fn service(&mut self) -> Parsed {
        self.advance();
        let mut service =
            Service { name: self.word("a service name")?, options: Vec::new(), methods: Vec::new() };
        self.block(|p| match p.token.text {
            "option" => p.option(&mut service.options),
            _ => p.method().map(|method| service.methods.push(method)),
        })?;
        self.tree.services.push(service);
        Ok(())
    }

    fn method(&mut self) -> Parsed<Method<'a>> {
        self.expect("rpc")?;
        let name = self.word("a method name")?;
        let request = self.method_type()?;
        self.expect("returns")?;
        let response = self.method_type()?;
        let mut options = Vec::new();
        if self.at("{") {
            self.block(|p| p.option(&mut options))?;
        } else {
            self.expect(";")?;
        }
        Ok(Method { name, request, response, options })
    }

    fn method_type(&mut self) -> Parsed<Name<'a>> {
        self.expect("(")?;
        self.eat("stream");
        let name = self.path("a message type")?;
        self.expect(")").map(|()| name)
    }
}
