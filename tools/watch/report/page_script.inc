// The script of the page that html.cpp writes. It builds nodes and never parses markup, so names stay text.
R"js(
"use strict";

const report = JSON.parse(document.getElementById("report").textContent);
const labels = JSON.parse(document.getElementById("labels").textContent);
for (const list of ["sites", "settled"]) report[list].forEach((site, i) => Object.assign(site, labels[list][i]));

// From the top of the chart down: those that tend to move lie on those that tend not to.
const PARTS = {
  heap: "live heap", slack: "allocator slack", mappings: "mappings", java_heap: "Java heap",
  runtime: "JVM runtime", stacks: "stacks", other: "other", files: "files",
};
const SERIES_COLOURS = 5;

// ---- Text and nodes

// Spells out control characters and changes of direction, which could disguise a name.
const printable = text => text.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
  letter => "\\u" + letter.charCodeAt(0).toString(16).padStart(4, "0"));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, printable(String(value)));
  }
  node.append(...children.flat().filter(Boolean).map(child => typeof child === "string" ? printable(child) : child));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const muted = text => html("p", {class: "muted"}, text);
const card = (id, title, controls, ...children) =>
  html("section", {id, class: "card"}, html("div", {class: "bar"}, html("h2", {}, title), controls), ...children);

function size(bytes) {
  if (bytes === null) return "?";
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; Math.abs(bytes) >= 999.5 && unit + 1 < units.length; unit++) bytes /= 1024;
  const fraction = unit > 0 ? Math.abs(bytes) < 99.95 : Math.abs(bytes) < 9.95 && !Number.isInteger(bytes);
  return `${bytes.toFixed(fraction ? 1 : 0)}\u00a0${units[unit]}`;
}
const signed = bytes => (bytes > 0 ? "+" : "") + size(bytes);
const rate = bytes => signed(bytes) + "/s";
const interval = ({low, high}) => `95%: ${signed(low)} to ${rate(high)}`;
const count = number => number.toLocaleString("en", {maximumFractionDigits: number < 10 ? 1 : 0});
const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const resident = moment => sum(Object.values(moment.resident_bytes));

function duration(seconds) {
  if (seconds < 180) return `${seconds.toFixed(seconds < 9.95 ? 1 : 0)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(0)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const tellingNames = site => site.telling.map(index => site.native_names[index]);
const siteName = site => site.managed_names[0] && !site.managed_names[0].endsWith("(Native Method)")
  ? site.managed_names[0] : tellingNames(site)[0] ?? site.managed_names[0] ?? site.kind;

// ---- The verdict

// A run that was too short has an interval of no width, or of no bounds.
function hasRate({verdict, bytes_per_second, interval: {low, high}}) {
  if ([bytes_per_second, low, high].includes(null)) return false;
  return bytes_per_second !== 0 || low !== high || verdict !== "inconclusive";
}

function verdictCard() {
  const figure = (name, value, detail) =>
    html("div", {}, html("dt", {}, name), html("dd", {class: "value"}, value), html("dd", {class: "muted"}, detail));
  const speed = report.bytes_per_second;
  const warmUp = report.processes[0]?.warm_up_end_seconds;
  const lasts = speed > 0 && (report.verdict === "growing" || (report.verdict === "retained" && report.interval.low > 0));
  const advice = [report.run_longer_seconds > 0 && `Run it for about ${duration(report.run_longer_seconds)} longer.`,
                  report.advice].filter(Boolean).join(" ");
  return html("header", {class: "card"},
    html("div", {},
      html("div", {class: "bar"}, html("h1", {id: "verdict"}, report.verdict), muted(["ebb watch", report.ending].filter(Boolean).join(" · "))),
      html("p", {id: "reason"}, report.reason)),
    html("dl", {class: "figures"},
      hasRate(report) && figure("Rate", rate(speed), interval(report.interval)),
      lasts && figure("At this rate", `${size(speed * 3600)} an hour`, `${size(speed * 86400)} a day`),
      report.smallest_visible_bytes_per_second > 0 &&
        figure("Smallest visible rate", size(report.smallest_visible_bytes_per_second) + "/s", "slower growth could be missed"),
      figure("Watched", duration(report.seconds), warmUp > 0 && `${duration(warmUp)} of it warm-up`)),
    html("code", {id: "command"}, report.command),
    advice && html("p", {id: "advice", class: "callout"}, advice),
    report.notes.map(note => html("p", {class: "callout note"}, note)));
}

// ---- The timeline

// Round numbers from zero to at least `highest`, about `wanted` steps apart, in whole powers of `base`.
function ticks(highest, wanted, base) {
  highest = Math.max(highest, 1);
  const unit = base ** Math.floor(Math.log(highest) / Math.log(base));
  const magnitude = 10 ** Math.floor(Math.log10(highest / unit / wanted));
  const step = Math.max(1, unit * magnitude * [1, 2, 5, 10].find(n => n * magnitude * unit * wanted >= highest * .999));
  const values = Array.from({length: Math.ceil(highest / step) + 1}, (_, i) => i * step);
  return {values, unit, top: values.at(-1)};
}

function timeAxis(first, last, width) {
  const [unit, name] = last < 180 ? [1, "s"] : last < 7200 ? [60, "min"] : [3600, "h"];
  const rough = (last - first) / unit / Math.max(2, width / 80);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find(n => n * magnitude >= rough) ?? 10);
  const marks = [];
  for (let i = Math.ceil(first / unit / step); i * step * unit <= last; i++) {
    marks.push([i * step * unit, `${+(i * step).toFixed(3)} ${name}`]);
  }
  return marks;
}

// Each series has a name, a colour and a value for each moment. The legend follows the pointer.
function chart(process, title, series, {stacked = false, bytes = true, height = 190} = {}) {
  const times = process.timeline.map(moment => moment.seconds);
  const first = times[0], last = Math.max(times.at(-1), first + .1);
  const tops = series.map((one, i) =>
    times.map((_, at) => sum((stacked ? series.slice(i) : [one]).map(({values}) => values[at] ?? 0))));
  const axis = ticks(Math.max(0, ...tops.flat()), height < 120 ? 2 : 5, bytes ? 1024 : 10);
  const format = bytes ? size : count;
  const tickText = value => !bytes || value === 0 ? count(value)
    : `${+(value / axis.unit).toFixed(2)} ${size(axis.unit).split("\u00a0")[1]}`;

  const canvas = svg("svg", {height, role: "img", "aria-label": title});
  const cursor = svg("line", {class: "cursor", y1: 0, y2: 0});
  const reading = html("span", {class: "muted"});
  const values = series.map(() => html("b", {}));
  const left = bytes ? 58 : 40, top = 18, bottom = height - 20;
  let right = left + 1;
  const x = seconds => left + (seconds - first) / (last - first) * (right - left);
  const y = value => bottom - Math.max(value, 0) / axis.top * (bottom - top);

  function read(at, pointed) {
    series.forEach((one, i) => values[i].textContent = format(one.values[at] ?? 0));
    const total = stacked || series.length === 1 ? format(tops[0]?.[at] ?? 0) + " " : "";
    reading.textContent = total + (pointed ? `at ${duration(times[at])}` : "at the end");
    fill(cursor, {x1: x(times[at]), x2: x(times[at]), y1: top, y2: pointed ? bottom : top}, []);
  }

  function draw(width) {
    right = Math.max(width - 14, left + 1);
    const points = heights => heights.map((value, at) => `${x(times[at]).toFixed(1)},${y(value).toFixed(1)}`);
    const shapes = series.map(({colour}, i) => {
      const upper = points(tops[i]);
      if (!stacked) return svg("polyline", {class: "line", points: [upper[0], ...upper].join(" "), style: {stroke: colour}});
      const lower = points(tops[i + 1] ?? times.map(() => 0)).reverse();
      return svg("polygon", {points: [...upper, ...lower].join(" "), style: {fill: colour}});
    }).reverse();
    const warm = x(Math.min(process.warm_up_end_seconds, last));
    canvas.replaceChildren();
    fill(canvas, {}, [
      axis.values.flatMap(value => [
        svg("line", {class: "grid", x1: left, x2: right, y1: y(value), y2: y(value)}),
        svg("text", {x: left - 7, y: y(value) + 4, "text-anchor": "end"}, tickText(value))]),
      timeAxis(first, last, right - left).map(([seconds, text]) =>
        svg("text", {x: x(seconds), y: height - 4, "text-anchor": "middle"}, text)),
      shapes,
      warm > left && [
        svg("rect", {class: "warm-up", x: left, y: top, width: warm - left, height: bottom - top}),
        svg("line", {class: "marker", x1: warm, x2: warm, y1: top, y2: bottom}),
        height >= 120 && svg("text", {x: left, y: top - 5}, "warm-up")],
      cursor]);
  }

  fill(canvas, {
    pointermove(event) {
      const distances = times.map(seconds => Math.abs(x(seconds) - event.clientX + canvas.getBoundingClientRect().left));
      read(distances.indexOf(Math.min(...distances)), true);
    },
    pointerleave: () => read(times.length - 1, false),
  }, []);
  read(times.length - 1, false);
  const node = html("figure", {},
    html("figcaption", {class: "bar"}, html("h3", {}, title), reading),
    canvas,
    series[0]?.name && html("div", {class: "legend"}, series.map((one, i) =>
      html("span", {class: "key"}, html("i", {style: {background: one.colour}}), html("span", {}, one.name), values[i]))));
  return {node, draw: () => draw(node.clientWidth)};
}

function chartsOf(process) {
  const over = pick => process.timeline.map(pick);
  const parts = Object.entries(PARTS).map(([key, name]) => ({
    name: key === "heap" && !process.probed ? "heap (live and free)" : name,
    colour: `var(--${key})`,
    values: over(moment => moment.resident_bytes[key]),
  })).filter(part => part.values.some(value => value > 0));
  const large = [chart(process, "Resident memory", parts, {stacked: true})];

  const linesOf = sites => sites
    .map((site, i) => ({name: `${i + 1}. ${siteName(site)}`, values: site.live_bytes_history, pid: site.pid}))
    .filter(line => line.pid === process.pid).slice(0, SERIES_COLOURS)
    .map((line, i) => ({...line, colour: `var(--series-${i})`}));
  const growing = linesOf(report.sites), settled = linesOf(report.settled);
  if (growing.length) large.push(chart(process, "Held by the sites that grew", growing));
  else if (settled.length) large.push(chart(process, "Held by the sites that settled", settled));

  const single = (title, key, bytes) =>
    chart(process, title, [{colour: "var(--series-1)", values: over(moment => moment[key])}], {bytes, height: 84});
  const small = [single("Threads", "threads", false), single("Descriptors", "descriptors", false)];
  if (process.has_gpu) small.push(single("GPU memory", "gpu_bytes", true));
  return {large, small};
}

function timelineCard() {
  const processes = report.processes.filter(process => process.timeline.length);
  if (!processes.length) return null;
  const area = html("div", {});
  let charts = [];
  const draw = () => charts.forEach(one => one.draw());
  function show(process) {
    const groups = chartsOf(process);
    charts = Object.values(groups).flat();
    area.replaceChildren(...Object.entries(groups).map(([name, group]) =>
      html("div", {class: `charts ${name}`}, group.map(one => one.node))));
    draw();
  }
  show(processes[0]);
  new ResizeObserver(draw).observe(area);
  const chooser = processes.length > 1 &&
    html("select", {class: "control", "aria-label": "Process", change: event => show(processes[event.target.selectedIndex])},
      processes.map(process => html("option", {}, `${process.pid}: ${process.command.slice(0, 48)}`)));
  return card("timeline", "Timeline", chooser, area);
}

// ---- The flame graph

function flameTree(everyFrame) {
  const make = (kind, name, full, parent) => ({kind, name, full, parent, rate: 0, children: new Map()});
  const root = make("process", "all sites", "all sites", null);
  const several = new Set(report.sites.map(site => site.pid)).size > 1;
  for (const site of report.sites.filter(one => one.bytes_per_second > 0)) {
    const command = report.processes.find(process => process.pid === site.pid)?.command ?? "";
    const native = everyFrame ? [...site.native_names.keys()] : site.telling;
    const innermostFirst = [
      ...native.map(i => ["native", site.native_names[i], site.native_stack[i]]),
      ...site.managed_names.map((name, i) => ["managed", name, site.managed_stack[i]]),
      ...several ? [["process", `pid ${site.pid}`, `pid ${site.pid}: ${command}`]] : []];
    let node = root;
    node.rate += site.bytes_per_second;
    for (const [kind, name, full] of innermostFirst.reverse()) {
      const key = `${kind} ${name}`;
      if (!node.children.has(key)) node.children.set(key, make(kind, name, full, node));
      node = node.children.get(key);
      node.rate += site.bytes_per_second;
    }
  }
  return root;
}

// The frames from `node` inward, for as long as they have one kind and nothing branches off.
function runFrom(node) {
  const run = [node];
  for (;;) {
    const [child] = run.at(-1).children.values();
    if (!child || child.rate !== node.rate || child.kind !== node.kind) return run;
    run.push(child);
  }
}

function flameCard() {
  let root = flameTree(false);
  if (!root.rate) return null;
  const ROW = 24, RUN_ENDS = 4, NARROWEST_PERCENT = .15, SLIVER_PERCENT = 4;
  const hint = "Callers are above what they call, and width is the rate of growth. Click a frame to zoom.";
  const graph = html("div", {id: "flame"});
  const detail = html("code", {id: "flame-detail"}, hint);
  const reset = html("button", {id: "flame-reset", class: "control", click: () => draw(root)}, "Zoom out");

  function draw(focus) {
    const buttons = new Map(), boxes = [];
    let rows = 0;
    function box(key, row, start, width, attributes, text) {
      const node = html("button", {...attributes, style: {top: `${row * ROW}px`, left: `${start}%`, width: `${width}%`}}, text);
      // A frame too narrow to read does not add to the height. Zooming shows what lies below.
      node.classList.toggle("sliver", width < SLIVER_PERCENT);
      if (width >= SLIVER_PERCENT || row < 8) rows = Math.max(rows, row + 1);
      boxes.push({node, row});
      buttons.set(key, node);
    }
    function frame(node, row, start, width, outer) {
      const share = `${rate(node.rate)}, ${(100 * node.rate / root.rate).toFixed(1)}%`;
      const describe = () => detail.textContent = printable(`${share}: ${node.full}`);
      box(node, row, start, width, {class: node.kind + (outer ? " outer" : ""), pointerenter: describe, focus: describe,
                                    click: () => draw(node).get(node).focus({preventScroll: true})},
          node === root ? `${node.name}, ${rate(node.rate)}` : node.name);
    }
    // Returns the next row. The middle of a long run says little, and is folded until it is asked for.
    function column(run, row, start, width, outer) {
      const hidden = run[0].unfolded || run.length < 2 * RUN_ENDS + 3 ? [] : run.slice(RUN_ENDS, -RUN_ENDS);
      for (const node of run) {
        if (node === hidden[0]) {
          const click = () => { run[0].unfolded = true; draw(focus).get(node).focus({preventScroll: true}); };
          box(node, row++, start, width, {class: `${node.kind} fold`, click}, `… ${hidden.length} more frames`);
        } else if (!hidden.includes(node)) {
          frame(node, row++, start, width, outer);
        }
      }
      return row;
    }
    function place(node, row, start, width) {
      const run = runFrom(node);
      row = column(run, row, start, width, false);
      for (const child of [...run.at(-1).children.values()].sort((a, b) => b.rate - a.rate)) {
        const share = width * child.rate / node.rate;
        if (share >= NARROWEST_PERCENT) place(child, row, start, share);
        start += share;
      }
    }
    const callers = [];
    for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
    place(focus, callers.length ? column(callers, 0, 0, 100, true) : 0, 0, 100);
    graph.replaceChildren(...boxes.filter(({row}) => row < rows).map(({node}) => node));
    graph.style.height = `${rows * ROW}px`;
    reset.disabled = focus === root;
    return buttons;
  }

  graph.addEventListener("pointerleave", () => detail.textContent = hint);
  draw(root);
  const key = (kind, name) =>
    html("span", {class: "key muted"}, html("i", {style: {background: `var(--${kind})`}}), name);
  const everyFrame = html("input", {id: "flame-every", type: "checkbox", change: () => draw(root = flameTree(everyFrame.checked))});
  return card("growth", "What grew", [
    report.sites.some(site => site.managed_stack.length) && key("managed", "Java or Python"), key("native", "native"),
    html("label", {class: "key muted"}, everyFrame, "every native frame"), reset].filter(Boolean), graph, detail);
}

// ---- Sites and processes

function sparkline(history, colour) {
  const highest = Math.max(1, ...history);
  const points = history.map((value, i) =>
    `${(1 + 94 * i / Math.max(1, history.length - 1)).toFixed(1)},${(27 - 26 * Math.max(value, 0) / highest).toFixed(1)}`);
  return svg("svg", {width: 96, height: 28, "aria-hidden": true},
    svg("polyline", {class: "line", points: points.join(" "), style: {stroke: colour}}));
}

function siteEntry(site, index, growing) {
  const stack = (title, kind, frames, tells) => frames.length > 0 && [
    html("h3", {}, title),
    html("ol", {class: kind}, frames.map((frame, i) => html("li", {class: tells(i) ? "" : "minor"}, frame)))];
  const facts = [
    `Through ${site.kind} in pid ${site.pid}`, `holds ${size(site.live_bytes)}`,
    growing && interval(site.interval),
    growing && site.blocks_per_second > 0 &&
      `${count(site.blocks_per_second)} blocks/s of about ${size(Math.round(site.bytes_per_second / site.blocks_per_second))}`];
  const entry = html("details", {},
    html("summary", {},
      html("span", {}, html("span", {class: "muted"}, `${index + 1}. `),
        html("b", {}, growing ? rate(site.bytes_per_second) : size(site.live_bytes))),
      html("span", {class: "place"}, [tellingNames(site), site.managed_names].map(names =>
        names.length > 0 && html("code", {}, names.slice(0, 8).join(" ← ")))),
      sparkline(site.live_bytes_history, growing ? "var(--series-0)" : "var(--series-2)")),
    html("div", {class: "stacks"}, muted(facts.filter(Boolean).join(" · ")),
      stack("Native stack, innermost first", "native", site.native_stack, i => site.telling.includes(i)),
      stack("Java or Python stack, innermost first", "managed", site.managed_stack, () => true)));
  entry.open = growing && index === 0;
  return entry;
}

function sitesCard(id, title, explanation, sites, growing) {
  if (!sites.length) return null;
  return card(id, title, muted(explanation), html("div", {}, sites.map((site, i) => siteEntry(site, i, growing))));
}

function processesCard() {
  if (!report.processes.length) return null;
  const row = (cell, cells) => html("tr", {}, cells.map(content => html(cell, {}, content)));
  return card("processes", "Processes", null, html("div", {class: "scroll"}, html("table", {},
    row("th", ["pid", "Verdict", "Rate", "Resident", "Probe", "Command"]),
    report.processes.map(process => row("td", [
      String(process.pid),
      html("b", {class: process.verdict}, process.verdict),
      hasRate(process) ? rate(process.bytes_per_second) : "–",
      process.timeline.length ? size(resident(process.timeline.at(-1))) : "–",
      process.probed ? "yes" : "no",
      [html("code", {}, process.command), muted(process.reason)]])))));
}

fill(document.querySelector("main"), {}, [
  verdictCard(),
  timelineCard(),
  flameCard(),
  sitesCard("sites", "Sites", "Call stacks whose live memory grew after the warm-up", report.sites, true),
  sitesCard("settled", "Settled", "These filled and then stopped, as a cache does", report.settled, false),
  processesCard(),
]);
)js"
