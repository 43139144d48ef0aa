// The gallery's programs. Their code and English descriptions are the repository's own files, read at build time.

import type { Bilingual } from "../words";
import { type Program, withoutAnswers } from "./program";
import welcomeText from "./welcome.game?raw";

export interface Entry {
  title: Bilingual;
  about: Bilingual;
  program: Program;
}

const files = import.meta.glob<string>(
  [
    "../../../../src/front/prelude/*.game",
    "../../../../examples/*.{game,in}",
    "../../../../examples/contests/*.game",
    "../../../../tests/contests/*.in",
  ],
  { query: "?raw", import: "default", eager: true },
);

function read(path: string): string | undefined {
  return files[`../../../../${path}`]?.replaceAll("\r\n", "\n");
}

function namesIn(folder: string): string[] {
  return Object.keys(files).flatMap((path) => new RegExp(`/${folder}/([^/]+)\\.game$`).exec(path)?.[1] ?? []);
}

/** The first sentences of the comment that a file opens with. */
function opening(source: string, count: number): string {
  const comment = (/^(#.*\n)+/.exec(source)?.[0] ?? "").replace(/^# ?/gm, "").replaceAll("\n", " ");
  return comment
    .split(/(?<=\.) /, count)
    .join(" ")
    .trim();
}

const RING = "adjacency(7, [(v, (v + 1) % 7) for v in 0..7])";

/** A file of the prelude, its title, a start that the first player wins, and its title and rules in Chinese. */
// prettier-ignore
const CLASSICS: [string, string, string, string, string][] = [
  ["nim", "Nim", "Nim(3) + Nim(5) + Nim(7)", "尼姆博弈", "每步从一堆石子中取走任意多个。"],
  ["kayles", "Kayles", "Kayles(11)", "开勒斯游戏", "一排木瓶，每步击倒一个，或相邻的两个。"],
  ["chomp", "Chomp", "Chomp([6, 6, 6, 6])", "咬巧克力", "每步咬掉一格及其右下方的全部。左上角有毒，不能咬。"],
  ["cram", "Cram", "Cram(grid(4, 5))", "骨牌覆盖", "每步在棋盘的空格上放一块骨牌，横竖均可。"],
  ["wythoff", "Wythoff's game", "Wythoff(9, 13)", "威佐夫博弈", "两堆石子，每步从一堆取任意多个，或从两堆取同样多个。"],
  ["bash", "Bash's game", "Bash(3)(21)", "巴什博弈", "一堆石子，每步取 1 到 3 个。"],
  ["subtraction", "Subtraction games", "Subtraction([1, 3, 4])(20)", "减法游戏", "每步取走的个数必须属于给定的集合。"],
  ["fibonacci-nim", "Fibonacci Nim", "FibonacciNim(20, 19)", "斐波那契博弈", "每步最多取上一步所取个数的两倍。"],
  ["staircase", "Staircase Nim", "Staircase([2, 4, 5, 3])", "阶梯博弈", "每步把一级台阶上的若干石子移到下一级。"],
  ["lasker", "Lasker's Nim", "Lasker(4) + Lasker(7)", "拉斯克尼姆", "每步取走任意多个石子，或把一堆分成两堆。"],
  ["moore", "Moore's Nim", "Moore(2)([2, 3, 4, 5])", "摩尔尼姆", "每步从至多两堆中取石子，至少取一个。"],
  ["grundy", "Grundy's game", "Grundy(13)", "格兰迪游戏", "每步把一堆分成大小不等的两堆。"],
  ["euclid", "Euclid's game", "Euclid(25, 7)", "欧几里得游戏", "每步从一堆中取走另一堆的若干倍，有一堆取空即结束。"],
  ["dawsons-chess", "Dawson's chess", "DawsonsChess(13)", "道森象棋", "一排格子，每步取走一格及其相邻的格子。"],
  ["dawsons-kayles", "Dawson's Kayles", "DawsonsKayles(12)", "道森开勒斯", "一排木瓶，每步击倒相邻的两个。"],
  ["octal", "Octal games", 'Octal("0.37")(12)', "八进制游戏", "编码的第 k 位规定取走 k 个石子后可以剩下几堆。"],
  ["mock-turtles", "Mock Turtles", "MockTurtles(3) + MockTurtles(6)", "假海龟游戏", "翻一枚正面朝上的硬币，再翻它前面的至多两枚。"],
  ["ruler", "The ruler game", "Ruler(6) + Ruler(8)", "直尺游戏", "翻一枚正面朝上的硬币，连同紧挨在它前面的任意一段。"],
  ["turning-corners", "Turning Corners", "TurningCorners(2, 3)", "翻四角", "翻动一个矩形四角的硬币，其中最远的一枚须正面朝上。"],
  ["hackenbush", "Green Hackenbush", "Hackenbush([(0, 1), (1, 2), (2, 0), (1, 3), (3, 4)])", "删边游戏", "每步删去一条边，不再与地面相连的部分随之消失。"],
  ["token", "A token on a graph", "Token([[1, 2], [2, 3], [3, 4], [4], []])(0)", "有向图游戏", "每步沿有向无环图的一条边移动棋子。"],
  ["geography", "Geography", "Geography(adjacency(grid(2, 3)))(0, {})", "无向图地理游戏", "每步沿一条边把棋子移到从未到过的顶点。"],
  ["node-kayles", "Node-Kayles", `NodeKayles(${RING})(set(0..7))`, "删点开勒斯", "每步删去一个顶点及其所有邻点。"],
  ["arc-kayles", "Arc-Kayles", "ArcKayles(adjacency(grid(2, 3)))", "删边开勒斯", "每步删去一条边的两个端点。"],
  ["sprouts", "Sprouts", "sprouts(3)", "豆芽游戏", "每步连一条不交叉的线，并在线上加一个点。每个点至多连三条线。"],
];

const EXAMPLES_IN_CHINESE: Record<string, string> = {
  chomp: "以列表为状态，求出咬巧克力的必胜走法。",
  every: "Every-SG：每一轮要在所有未结束的游戏中各走一步。",
  kayles: "一步棋可以把一个局面分成几个游戏的和。",
  loopy: "猫捉老鼠：可能永不结束的游戏。",
  misere: "反常规则（Anti-SG）：走最后一步的人输。",
  nim: "检验 Bouton 定理：异或和为 0 时先手必败。",
  "node-kayles": "环上的删点游戏，各连通块分别求解。",
  squares: "每步取平方数个石子，目前没有已知的规律。",
  subtraction: "带参数的游戏：每个可取集合对应一套规则。",
  tokens: "像竞赛题那样从标准输入读入一张图。",
  wythoff: "威佐夫博弈的必败点与黄金分割。",
};

export const welcome: Program = { name: "take.game", text: welcomeText, input: "", files: [], isOurs: true };

function entry(file: string, title: Bilingual, about: Bilingual, text: string, input = ""): Entry {
  return {
    title,
    about,
    program: { name: `${file}.game`, text: withoutAnswers(text), input, files: [], isOurs: true },
  };
}

export const classics = CLASSICS.map(([file, en, start, zh, rules]) => {
  const source = read(`src/front/prelude/${file}.game`) ?? "";
  const text = `${source}\nsum start = ${start}\noutcome(start)\nplay(start)\n`;
  return entry(file, { en, zh }, { en: opening(source, 2), zh: rules }, text);
});

export const examples = namesIn("examples").map((file) => {
  const source = read(`examples/${file}.game`) ?? "";
  const en = opening(source, 1);
  const about = { en, zh: EXAMPLES_IN_CHINESE[file] ?? en };
  return entry(file, { en: `${file}.game`, zh: `${file}.game` }, about, source, read(`examples/${file}.in`));
});

export const contests = namesIn("contests").map((file) => {
  const source = read(`examples/contests/${file}.game`) ?? "";
  const [problem = file, name = ""] = opening(source, 1).split(/, |[:.]/);
  const title = { en: problem, zh: problem.replace("Luogu", "洛谷") };
  return entry(file, title, { en: name, zh: name }, source, read(`tests/contests/${file}.in`));
});
