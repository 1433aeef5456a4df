// Draws the page. Names come from the program, so they are only ever set as text.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const size = data.ranks.length;
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555f70"];
const [WIDTH, LEFT, TOP, BOTTOM] = [540, 64, 8, 38];

const add = (parent, tag, text = "") => Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const rounded = (value) => Number(value.toPrecision(3));
const count = (value) => value.toLocaleString("en");
const brief = (value) => value.toLocaleString("en", { notation: "compact" });
const seconds = (time) => (time >= 1e9 || !time ? `${rounded(time / 1e9)} s` : `${rounded(time / 1e6)} ms`);
function amount(bytes) {
  const power = Math.floor(Math.log2(bytes || 1) / 10);
  return `${rounded(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

// A plot of `columns` columns. `describe` gives the tip for a column and a height from 0 at the top to 1.
function plot(id, width, height, columns, [xTitle, xLabel], describe) {
  const canvas = Object.assign(byId(id), { width: 2 * WIDTH, height: 2 * (TOP + height + BOTTOM) });
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  pen.translate(LEFT, TOP);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const label = (text, x, y, textAlign) => Object.assign(pen, { textAlign, fillStyle: "#586374" }).fillText(text, x, y);
  // On whole pixels, so that neighbours leave no seam.
  const box = (colour, x, y, wide, high) => {
    const [left, top, right, bottom] = [x, y, x + wide, y + high].map((edge) => Math.round(2 * edge) / 2);
    Object.assign(pen, { fillStyle: colour }).fillRect(left, top, right - left, bottom - top);
  };
  const [step, ticks] = [width / columns, []];
  for (let at = 0; at < columns; at += 2 ** Math.max(0, Math.ceil(Math.log2(columns / 9)))) ticks.push(at);
  ticks.forEach((at) => label(xLabel(at), (at + 0.5) * step, height + 12, "center"));
  label(xTitle, width / 2, height + 29, "center");
  canvas.onmouseleave = () => (byId("tip").hidden = true);
  canvas.onmousemove = (event) => {
    const scale = WIDTH / canvas.clientWidth;
    const [x, y] = [(event.offsetX * scale - LEFT) / width, (event.offsetY * scale - TOP) / height];
    const tip = Object.assign(byId("tip"), { hidden: x < 0 || x >= 1 || y < 0 || y >= 1 });
    if (tip.hidden) return;
    tip.textContent = describe(Math.floor(x * columns), y);
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
  };
  return { pen, label, box, step, ticks };
}

// Bars of stacked values, one colour for each place in a stack.
function bars(id, height, stacks, colours, xAxis, yLabel, describe) {
  const width = WIDTH - LEFT - 20;
  const { label, box, step } = plot(id, width, height, stacks.length, xAxis, describe);
  const total = (stack) => stack.reduce((a, b) => a + b, 0);
  const most = largest(stacks.map(total)) || 1;
  const unit = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(most / 5))).find((n) => n >= Math.max(1, most / 5)) ?? 1;
  for (let value = 0; value <= most; value += unit) {
    box("#e4e8ee", 0, height * (1 - value / most), width, 1);
    label(yLabel(value), -6, height * (1 - value / most), "right");
  }
  const gap = step > 6 ? step * 0.1 : 0;
  stacks.forEach((stack, column) => {
    let y = height;
    stack.forEach((value, place) => {
      y -= (height * value) / most;
      // Where bars are thinner than a pixel, the tallest still shows.
      box(colours[place], column * step + gap, y, Math.max(step - 2 * gap, 0.5), (height * value) / most);
    });
  });
}

function drawMatrix() {
  const [measure, each, side] = [byId("measure").value, data.ranksPerRow, 380];
  const [values, rows, format] = [data[measure], Math.ceil(size / each), measure === "bytes" ? amount : count];
  const ranks = (row) => (each === 1 ? `rank ${row}` : `ranks ${row * each} to ${Math.min(size, (row + 1) * each) - 1}`);
  const { pen, label, box, step, ticks } = plot("matrix", side, side, rows, ["to rank", (at) => at * each], (to, y) => {
    const from = Math.floor(y * rows);
    return `${ranks(from)} → ${ranks(to)}\n${amount(data.bytes[from * rows + to])} in ${count(data.messages[from * rows + to])} messages`;
  });
  const most = largest(values);
  const least = values.reduce((a, b) => (b ? Math.min(a, b) : a), most);
  const shade = (part) => `hsl(${185 + 50 * part} 70% ${78 - 56 * part}%)`;
  box("#f4f6f9", 0, 0, side, side);
  values.forEach((value, at) => {
    const part = most > least ? Math.log(value / least) / Math.log(most / least) : 1;
    if (value) box(shade(part), (at % rows) * step, Math.floor(at / rows) * step, step, step);
  });
  ticks.forEach((at) => label(at * each, -6, (at + 0.5) * step, "right"));
  if (most) {
    for (let y = 0; y < side; y++) box(shade(most > least ? 1 - y / side : 1), side + 12, y, 10, 1);
    [0, 0.5, 1].forEach((part) => label(format(Math.round(least * (most / least) ** part)), side + 27, 6 + (side - 12) * (1 - part), "left"));
  }
  pen.rotate(-Math.PI / 2);
  label("from rank", -side / 2, -48, "center");
  const sharing = each > 1 ? ` A cell sums ${each} × ${each} pairs.` : "";
  byId("matrix-note").textContent = `Sends, all-to-alls and one-sided calls, by rank in MPI_COMM_WORLD.${sharing}`;
}

function drawRanks() {
  const series = [...data.series, ["Outside MPI", data.ranks.map((rank) => rank.outside)]];
  const colours = [...COLOURS.slice(0, data.series.length), "#d5dae2"];
  const stacks = data.ranks.map((_, rank) => series.map(([, times]) => times[rank] ?? 0));
  bars("ranks", 380, stacks, colours, ["rank", (at) => at], seconds, (rank) =>
    [`rank ${rank} on ${data.ranks[rank].host}`, ...series.map(([name], at) => `${name}: ${seconds(stacks[rank][at])}`)].join("\n"));
  series.forEach(([name], at) => {
    const key = Object.assign(add(byId("legend"), "span"), { className: "key" });
    add(key, "i").style.background = colours[at];
    key.append(name);
  });
}

function drawSizes() {
  const chosen = data.sizes.filter((_, at) => [0, at + 1].includes(byId("sized").selectedIndex)).map(([, sizes]) => sizes);
  const length = Math.max(8, largest(data.sizes.map(([, sizes]) => sizes.length)));
  const stacks = Array.from({ length }, (_, bits) => [chosen.reduce((sum, sizes) => sum + (sizes[bits] ?? 0), 0)]);
  const from = (bits) => amount(bits && 2 ** (bits - 1));
  bars("sizes", 170, stacks, COLOURS, ["size", from], brief, (bits) =>
    `${count(stacks[bits][0])} messages of ${bits ? `${from(bits)} to under ${from(bits + 1)}` : "0 B"}`);
}

document.title = byId("command").textContent = `MPI profile of ${data.command}`;
[byId("time").textContent, byId("slowest").textContent] = data.verdict;
[data.headings, ...data.calls].forEach((cells, at) => {
  const row = add(byId("calls"), "tr");
  cells.forEach((cell) => add(row, at ? "td" : "th", cell));
});
data.sizes.forEach(([name]) => add(byId("sized"), "option", name));
byId("measure").onchange = drawMatrix;
byId("sized").onchange = drawSizes;
drawMatrix();
drawRanks();
drawSizes();
