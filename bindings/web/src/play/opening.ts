// Positions to open the Play tab on, for a program that shows none.

const USUAL = "Nim(3) + Nim(5) + Nim(7)";

/** Small enough to draw, and large enough for a game. */
const SAMPLES: Record<string, string> = {
  bool: "false",
  grid: "grid(3, 4)",
  "[int]": "[3, 4, 5]",
  "{int}": "set(1..=9)",
  "[bool]": "[true, false, true, true, false, true]",
  str: '"abbaab"',
};
const NUMBERS = ["12", "7", "5"];

/** Names and types are parted by the commas that stand outside brackets. */
function samplesFor(declarations: string, numbers: string[]): string {
  const types = declarations.split(/,(?![^([{]*[)\]}])/).map((one) => one.split(":")[1]?.trim() ?? "int");
  return types.map((type, at) => SAMPLES[type] ?? numbers[at] ?? "3").join(", ");
}

/** The likeliest first: the program's last `sum`, then its games from the last back. Some may not be allowed. */
export function openings(program: string): string[] {
  const code = program.replace(/#.*/g, "");
  const sums = Array.from(code.matchAll(/^sum +([\p{L}\p{N}_]+) *=/gmu), ([, name = ""]) => name);
  const headings = code.matchAll(/\bgame +([\p{L}\p{N}_]+) *(?:\((.*?)\))? *\{[^]*?\bstate +([^;\n]+)/gu);
  const games = Array.from(headings, ([, name, parameters, fields = ""]) => {
    const ruleset = parameters ? `${name}(${samplesFor(parameters, [])})` : name;
    return `${ruleset}(${samplesFor(fields, NUMBERS)})`;
  });
  return [...sums.slice(-1), ...games.reverse(), USUAL];
}
