//! Words a failed parse from the tokens around it, never from the grammar's rules.

use super::screen::{Unbalanced, closer};
use super::token::{CLAUSE_WORDS, KEYWORDS, STATEMENT_WORDS, Token, TokenKind};
use crate::diagnostic::{Diagnostic, SourceId, Span, abridged, nearest};

struct Scene<'a> {
    source: SourceId,
    /// The tokens of the failing statement or clause, before the one at which the parser gave up.
    before: &'a [Token<'a>],
    found: Option<&'a Token<'a>>,
    open: Option<Token<'a>>,
    in_game: bool,
}

pub fn explain(tokens: &[Token], source: SourceId, reached: usize, unbalanced: Option<Unbalanced>) -> Diagnostic {
    let tokens: Vec<Token> = tokens.iter().filter(|token| token.kind != TokenKind::Comment).copied().collect();
    let mut at = tokens.partition_point(|token| token.range().end <= reached);
    // The parser looks past line ends for `else`, `if` and `->`; an unfinished line is the likelier fault.
    let line_end = tokens[..at].iter().rposition(|token| token.kind != TokenKind::LineEnd).map_or(0, |last| last + 1);
    if at == tokens.len() {
        at = line_end;
    }
    let mut scene = Scene::new(&tokens, at, source);
    if scene.before.is_empty() && line_end < at {
        let previous = Scene::new(&tokens, line_end, source);
        if previous.lacks_arrow() {
            scene = previous;
        }
    }
    let brackets = || unbalanced.and_then(|fault| scene.brackets(fault));
    // A statement among a game's clauses most likely follows a lost `}`.
    let likeliest = if scene.in_game { brackets().or_else(|| scene.habit()) } else { scene.habit().or_else(brackets) };
    likeliest.unwrap_or_else(|| scene.general())
}

impl<'a> Scene<'a> {
    fn new(tokens: &'a [Token<'a>], at: usize, source: SourceId) -> Self {
        let mut open: Vec<(Token, usize)> = Vec::new();
        let mut start = 0;
        for (index, token) in tokens[..at].iter().enumerate() {
            match token.text {
                "(" | "[" => open.push((*token, start)),
                "{" => {
                    open.push((*token, start));
                    if index > 0 && (tokens[index - 1].text == "->" || !tokens[index - 1].continues_line()) {
                        start = index + 1;
                    }
                }
                ")" | "]" | "}" => start = open.pop().map_or(start, |(_, outer)| outer),
                "\n" | ";" if open.last().is_none_or(|(bracket, _)| bracket.text == "{") => {
                    let goes_on = index > start && tokens[index - 1].continues_line();
                    let resumes = tokens.get(index + 1).is_some_and(|next| next.text == "->");
                    if !goes_on && !resumes {
                        start = index + 1;
                    }
                }
                _ => {}
            }
        }
        let block = open.iter().rev().find(|(bracket, _)| bracket.text == "{");
        let in_game = block.is_some_and(|&(_, heading)| matches!(tokens[heading].text, "game" | "loopy"));
        Scene { source, before: &tokens[start..at], found: tokens.get(at), open: open.last().map(|o| o.0), in_game }
    }

    fn span(&self, token: &Token) -> Span {
        Span::new(self.source, token.range())
    }

    /// The failing token, or the last one of a line that ends too soon.
    fn place(&self) -> Span {
        let visible = self.found.filter(|token| token.kind != TokenKind::LineEnd);
        visible.or(self.before.last()).or(self.open.as_ref()).map_or(Span::new(self.source, 0..0), |t| self.span(t))
    }

    fn found(&self) -> &str {
        self.found.map_or("", |token| token.text)
    }

    fn first(&self) -> &str {
        self.before.first().map_or("", |token| token.text)
    }

    fn lacks_arrow(&self) -> bool {
        self.in_game
            && matches!(self.first(), "move" | "reduce" | "formula" | "strategy" | "show")
            && self.open.is_some_and(|bracket| bracket.text == "{")
            && !self.before.iter().any(|token| token.text == "->")
    }

    /// Spellings brought from other languages, and slips in the first word.
    fn habit(&self) -> Option<Diagnostic> {
        let line: Vec<&Token> = self.before.iter().chain(self.found).collect();
        let about = |token: &Token, title: String, help: &str| {
            Some(Diagnostic::error(title).label(self.span(token), "here").help(help))
        };
        if let Some(word) = line.iter().find(|token| matches!(token.text, "elif" | "elsif" | "elseif")) {
            return about(word, format!("`{}` is not a keyword", word.text), "write `else if`");
        }
        let &head = line.first()?;
        let names = matches!(head.text, "let" | "var" | "fn" | "game" | "state" | "move" | "for");
        if let Some(word) = line.get(1).filter(|word| names && KEYWORDS.contains(&word.text)) {
            return about(word, format!("`{}` is a keyword", word.text), "choose another name");
        }
        if self.in_game && head.kind == TokenKind::Word && !CLAUSE_WORDS.contains(&head.text) && head.text != "if" {
            let help = match nearest(head.text, CLAUSE_WORDS) {
                Some(word) => format!("did you mean `{word}`?"),
                None => {
                    "a clause starts with `state`, `let`, `require`, `move`, `reduce`, `formula` or `strategy`".into()
                }
            };
            return about(head, format!("`{}` starts no clause of a game", head.text), &help);
        }
        if self.before.len() == 1 && head.is_name() && self.found.is_some_and(|token| token.kind == TokenKind::Word) {
            let help = match head.text {
                "def" | "func" | "function" | "fun" | "void" => {
                    "write `fn name(x) = ...` or `fn name(x) { ... }`".into()
                }
                "int" | "long" | "auto" | "const" | "bool" | "char" | "string" | "unsigned" | "ll" | "val" => {
                    "write `let name = ...`, or `var name = ...` if it changes; the type is inferred".into()
                }
                "print" | "write" => format!("write `{}(...)`", head.text),
                word if !self.in_game && CLAUSE_WORDS.contains(&word) => "put it inside `game Name { ... }`".into(),
                word if CLAUSE_WORDS.contains(&word) || STATEMENT_WORDS.contains(&word) => return None,
                word => format!("did you mean `{}`?", nearest(word, KEYWORDS.into_iter().chain(STATEMENT_WORDS))?),
            };
            return about(head, format!("`{}` starts no statement", head.text), &help);
        }
        let &found = self.found?;
        let tests = self.before.iter().any(|token| matches!(token.text, "if" | "while" | "check" | "require"));
        let heading = matches!(self.first(), "if" | "while" | "for" | "fn" | "game" | "else");
        match found.text {
            "=" if tests => about(&found, "`=` assigns; it does not compare".into(), "write `==`"),
            ":" | "then" | "do" if heading => {
                about(&found, format!("`{}` opens no block", found.text), "put the body in braces: `{ ... }`")
            }
            _ if self.before.len() == 2 && self.first() == "let" && self.before[1].text == "mut" => {
                about(&self.before[1], "`mut` is not a keyword".into(), "write `var` in place of `let mut`")
            }
            "if" if !self.before.is_empty()
                && !self.in_game
                && !self.before[self.before.len() - 1].continues_line() =>
            {
                about(&found, "`if` cannot follow a value".into(), "write `if condition { a } else { b }`")
            }
            _ if self.first() == "for" && self.before.get(1).is_some_and(|token| token.text == "(") => {
                about(head, "this `for` loop has the wrong form".into(), "write `for i in 0..n { ... }`")
            }
            _ => None,
        }
    }

    fn brackets(&self, fault: Unbalanced) -> Option<Diagnostic> {
        Some(match fault {
            Unbalanced::NeverClosed(open) if open.start <= self.place().start as usize => {
                let mut message = Diagnostic::error(format!("this `{}` is never closed", open.text))
                    .label(self.span(&open), "it opens here")
                    .help(format!("add the missing `{}`", closer(open.text)));
                if self.place() != self.span(&open) {
                    message = message.label(self.place(), "and is still open here");
                }
                message
            }
            Unbalanced::NeverOpened(close) if close.start <= self.place().start as usize => {
                Diagnostic::error(format!("this `{}` closes nothing", close.text))
                    .label(self.span(&close), "here")
                    .help("delete it, or add the bracket that opens it")
            }
            _ => return None,
        })
    }

    fn general(&self) -> Diagnostic {
        let last = self.before.iter().rfind(|token| token.kind != TokenKind::LineEnd);
        let ends = matches!(self.found(), "" | "\n");
        let title = match last {
            Some(last) if ends => format!("something is missing after `{}`", abridged(last.text)),
            _ => format!("`{}` was not expected here", abridged(self.found().trim())),
        };
        Diagnostic::error(title).label(self.place(), "here").help(self.advice(last))
    }

    fn advice(&self, last: Option<&Token>) -> String {
        let found = self.found();
        let inside = self.open.filter(|open| self.before.iter().any(|token| token.start == open.start));
        let has = |text: &str| self.before.iter().any(|token| token.text == text);
        let form = match self.first() {
            "" if self.in_game => {
                "a clause starts with `state`, `let`, `require`, `move`, `reduce`, `formula`, `strategy` or `show`"
            }
            "" if found == "else" => "`else` follows the `}` of an `if`",
            "" if found == "{" => "put the `{` at the end of the line before",
            "" => "to go on over two lines, end the first with the operator",
            "state" if self.in_game => "write `state a, b` or `state row: [bool]`",
            "move" if self.in_game && !has("->") => "write `move name(k in 1..=3) if k <= n -> Self(n - k)`",
            "formula" if self.in_game && !has("->") => "write `formula sg -> ...` or `formula losing -> ...`",
            "strategy" if self.in_game => "write `strategy(g) -> name(arguments)`, naming one of the game's moves",
            "reduce" | "show" if self.in_game && !has("->") => "put `->` before the result",
            "game" | "loopy" => {
                "write `game Name { ... }` or `game Name(parameter) { ... }`, with `{` on the same line"
            }
            "fn" | "memo" if !has("=") => "write `fn name(a, xs: [int]) = ...` or `fn name(a) -> int { ... }`",
            "let" | "var" if !has("=") => "write `let name = value`; every name starts with a value",
            "import" => "write `import \"file.game\"`",
            "for" if !has("in") => "write `for x in xs { ... }`",
            _ if last.is_some_and(Token::continues_line) => "a value belongs after it",
            _ if inside.is_some() => "put a comma or an operator between two values",
            _ if has("if") || has("for") || has("while") => {
                "put each body in braces, with its `{` on the heading's line"
            }
            _ => "put an operator between two values (`2 * n`), and each statement on its own line",
        };
        form.into()
    }
}
