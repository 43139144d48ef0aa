//! The games that need no import. Each is a `.game` file, parsed when a program first names it.

macro_rules! games {
    ($($name:literal => $file:literal,)*) => {
        &[$(($name, include_str!(concat!($file, ".game"))),)*]
    };
}

const GAMES: &[(&str, &str)] = games! {
    "Nim" => "nim",
    "Bash" => "bash",
    "Lasker" => "lasker",
    "Kayles" => "kayles",
    "DawsonsChess" => "dawsons-chess",
    "DawsonsKayles" => "dawsons-kayles",
    "Subtraction" => "subtraction",
    "Octal" => "octal",
    "TakeAndBreak" => "take-and-break",
    "Grundy" => "grundy",
    "Wythoff" => "wythoff",
    "Euclid" => "euclid",
    "FibonacciNim" => "fibonacci-nim",
    "Staircase" => "staircase",
    "Moore" => "moore",
    "MockTurtles" => "mock-turtles",
    "Ruler" => "ruler",
    "TurningCorners" => "turning-corners",
    "Hackenbush" => "hackenbush",
    "Token" => "token",
    "Geography" => "geography",
    "NodeKayles" => "node-kayles",
    "ArcKayles" => "arc-kayles",
    "Chomp" => "chomp",
    "Cram" => "cram",
    "sprouts" => "sprouts",
    "Sprouts" => "sprouts",
    "ordinal" => "ordinal",
    "selective" => "selective",
    "conjunctive" => "conjunctive",
};

pub fn names() -> impl Iterator<Item = &'static str> {
    GAMES.iter().map(|game| game.0)
}

/// The comment above its definition.
pub fn description(name: &str) -> Option<String> {
    let defines = |line: &str| line.split([' ', '(']).nth(1) == Some(name) && !line.starts_with('#');
    let above: Vec<&str> = source(name)?.lines().take_while(|line| !defines(line)).collect();
    let comment = above.rsplit(|line| !line.starts_with("# ")).next()?;
    Some(comment.iter().map(|line| &line[2..]).collect::<Vec<_>>().join("\n"))
}

pub fn source(name: &str) -> Option<&'static str> {
    GAMES.iter().find(|game| game.0 == name).map(|game| game.1)
}
