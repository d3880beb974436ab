//! The Python literals that a header is written in.

use zt_core::{Error, Limits, Result};

/// The memory that one literal may come to take, as a growing list holds it and as a field.
const LITERAL_COST: u64 = 128;

#[derive(Debug, PartialEq)]
pub(crate) enum Literal {
    None,
    Bool(bool),
    Int(u64),
    Text(String),
    Tuple(Vec<Literal>),
    List(Vec<Literal>),
    Dict(Vec<(Literal, Literal)>),
}

pub(crate) fn parse(text: &str, limits: &Limits) -> Result<Literal> {
    let mut parser = Parser { rest: text, limits, literals: 0 };
    let literal = parser.literal(0)?;
    if parser.rest.trim_matches(|c: char| c.is_ascii_whitespace() || c == '\0').is_empty() {
        Ok(literal)
    } else {
        Err(parser.unexpected())
    }
}

/// A string as Python's `repr` could have written it, leaving characters beyond ASCII as they are.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::from('\'');
    for character in text.chars() {
        match character {
            '\'' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted += &format!("\\x{:02x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "'"
}

pub(crate) fn tuple(numbers: &[usize]) -> String {
    match numbers {
        [only] => format!("({only},)"),
        _ => format!("({})", numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
}

struct Parser<'a> {
    rest: &'a str,
    limits: &'a Limits,
    literals: u64,
}

impl Parser<'_> {
    fn unexpected(&self) -> Error {
        let near: String = self.rest.trim_end().chars().take(20).collect();
        Error::damaged(format!("the header is not a Python literal, near {near:?}"))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, depth: usize) -> Result<Literal> {
        self.limits.check_depth(depth)?;
        // Two bytes of text can become a whole literal, so the limit is on those.
        self.literals += 1;
        self.limits.check_header_bytes(self.literals * LITERAL_COST)?;
        let item = |parser: &mut Self| parser.literal(depth + 1);
        if self.eat("{") {
            let pair = |parser: &mut Self| {
                let key = item(parser)?;
                if parser.eat(":") { Ok((key, item(parser)?)) } else { Err(parser.unexpected()) }
            };
            self.items("}", pair).map(Literal::Dict)
        } else if self.eat("[") {
            self.items("]", item).map(Literal::List)
        } else if self.eat("(") {
            self.items(")", item).map(Literal::Tuple)
        } else if self.eat("True") {
            Ok(Literal::Bool(true))
        } else if self.eat("False") {
            Ok(Literal::Bool(false))
        } else if self.eat("None") {
            Ok(Literal::None)
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            self.integer()
        } else {
            self.string().map(Literal::Text)
        }
    }

    fn items<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.rest.starts_with(close) {
                return Err(self.unexpected());
            }
        }
        Ok(items)
    }

    fn integer(&mut self) -> Result<Literal> {
        let (digits, rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        let value = digits.parse().map_err(|_| self.unexpected())?;
        // Python 2 marks its long integers.
        self.rest = rest.strip_prefix('L').unwrap_or(rest);
        Ok(Literal::Int(value))
    }

    fn string(&mut self) -> Result<String> {
        let mut characters = self.rest.strip_prefix(['u', 'b']).unwrap_or(self.rest).chars();
        let close = characters
            .next()
            .filter(|c| matches!(c, '\'' | '"'))
            .ok_or_else(|| self.unexpected())?;
        let mut text = String::new();
        loop {
            match characters.next().ok_or_else(|| self.unexpected())? {
                '\\' => text.push(escaped(&mut characters).ok_or_else(|| self.unexpected())?),
                character if character == close => break,
                character => text.push(character),
            }
        }
        self.rest = characters.as_str();
        Ok(text)
    }
}

fn escaped(characters: &mut std::str::Chars<'_>) -> Option<char> {
    let digits = match characters.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        other => return matches!(other, '\\' | '\'' | '"').then_some(other),
    };
    char::from_u32(
        (0..digits).try_fold(0, |code, _| Some(code << 4 | characters.next()?.to_digit(16)?))?,
    )
}
