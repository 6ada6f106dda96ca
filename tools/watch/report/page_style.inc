// The style of the page that html.cpp writes.
R"css(
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --ink: #1b2330; --muted: #5d6878; --line: #e1e5eb; --shade: #1b233012;
  --growing: #c9302c; --flat: #17804a; --retained: #0b76a8; --inconclusive: #9a6700;
  --heap: #e8663c; --slack: #f2bd54; --mappings: #9b72d4; --java_heap: #3fa785; --runtime: #4b93d9;
  --stacks: #d977a8; --files: #b9c2cf; --other: #8793a3;
  --series-0: #dd5430; --series-1: #3d84cf; --series-2: #2c9a76; --series-3: #9368d0; --series-4: #c08a12;
  --native: #fbcfb2; --managed: #b7e2d2; --process: #dfe4ec;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f131a; --card: #181e28; --ink: #e5e9f0; --muted: #98a3b3; --line: #2a3341; --shade: #ffffff12;
    --growing: #ff7b72; --flat: #56d08c; --retained: #58bdf0; --inconclusive: #e8b640;
    --slack: #d9a63f; --files: #4a5566; --other: #6d798a;
    --series-0: #f5794f; --series-1: #62a5ec; --series-2: #4cc29b; --series-3: #b18cea; --series-4: #e0b03e;
    --native: #7d4126; --managed: #1f5c4a; --process: #323d4e;
  }
}
.growing { --verdict: var(--growing); }
.flat { --verdict: var(--flat); }
.retained { --verdict: var(--retained); }
.inconclusive { --verdict: var(--inconclusive); }

* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.45 Inter, system-ui, -apple-system, "Segoe UI", sans-serif; font-variant-ligatures: no-contextual;
}
main { max-width: 1120px; margin: 0 auto; padding: 20px; display: grid; gap: 14px; grid-template-columns: 100%; }
h1, h2, h3, p, dl, dd, figure { margin: 0; }
h2 { font-size: 17px; }
h3 { font-size: 13px; font-weight: 600; }
code { font: 12.5px/1.5 var(--mono); }
button, select { font: inherit; color: inherit; }
.muted { color: var(--muted); font-size: 13px; }
.card {
  background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 18px 20px;
  display: grid; gap: 12px; grid-template-columns: 100%;
}
.bar { display: flex; flex-wrap: wrap; align-items: baseline; gap: 4px 14px; }
.bar > :first-child { margin-right: auto; }
.control { font-size: 13px; background: none; border: 1px solid var(--line); border-radius: 6px; padding: 2px 9px; max-width: 100%; }
button.control { cursor: pointer; }
button.control:disabled { opacity: .45; cursor: default; }
option { background: var(--card); }

header.card { border-top: 4px solid var(--verdict); }
h1 { font-size: 30px; line-height: 1.1; letter-spacing: -.02em; color: var(--verdict); text-transform: capitalize; }
#reason { font-size: 17px; margin-top: 4px; }
#command { display: block; max-height: 4.5em; overflow-y: auto; color: var(--muted); }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 12px 20px; }
.figures dt { color: var(--muted); font-size: 13px; }
.figures .value { font-size: 21px; font-weight: 600; letter-spacing: -.01em; }
.callout { border-left: 3px solid var(--verdict); background: var(--shade); border-radius: 0 6px 6px 0; padding: 7px 12px; font-size: 14px; }
.callout.note { border-color: var(--inconclusive); }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, var(--narrowest)), 1fr)); gap: 14px 28px; }
.charts.large { --narrowest: 400px; }
.charts.small { --narrowest: 240px; margin-top: 14px; }
figure { min-width: 0; }
figure svg { display: block; width: 100%; touch-action: pan-y; }
svg text { fill: var(--muted); font-size: 11px; }
svg .grid { stroke: var(--line); }
svg .warm-up { fill: var(--shade); }
svg .marker { stroke: var(--muted); stroke-dasharray: 3 3; }
svg .cursor { stroke: var(--ink); }
svg .line { fill: none; stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; }
.legend { display: flex; flex-wrap: wrap; gap: 1px 16px; font-size: 12.5px; margin-top: 4px; }
.key { display: inline-flex; align-items: center; gap: 6px; max-width: 100%; white-space: nowrap; }
.key i { width: 10px; height: 10px; border-radius: 3px; flex: none; }
.key span { overflow: hidden; text-overflow: ellipsis; color: var(--muted); }
.key b { font-weight: 500; font-variant-numeric: tabular-nums; }

#flame { position: relative; }
#flame button {
  position: absolute; height: 24px; padding: 0; border: 0; border-right: 1px solid var(--card);
  border-bottom: 1px solid var(--card); border-radius: 4px; background: var(--process); cursor: pointer;
  font: 12px/23px var(--mono); text-align: left; text-indent: 7px; white-space: nowrap; overflow: hidden; text-overflow: ellipsis;
}
#flame .sliver { color: transparent; }
#flame .native { background: var(--native); }
#flame .managed { background: var(--managed); }
#flame .outer, #flame .fold { opacity: .6; }
#flame button:hover, #flame button:focus-visible { outline: 2px solid var(--ink); outline-offset: -2px; opacity: 1; }
#flame-detail { min-height: 3em; color: var(--muted); }

details { border-top: 1px solid var(--line); }
summary { display: grid; grid-template-columns: 14px 120px minmax(0, 1fr) 96px; gap: 2px 12px; align-items: center; padding: 9px 0; cursor: pointer; }
summary::-webkit-details-marker { display: none; }
summary::before { content: "›"; color: var(--muted); justify-self: center; }
details[open] > summary::before { rotate: 90deg; }
summary b { font-variant-numeric: tabular-nums; }
summary code { display: block; white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
summary code + code { color: var(--muted); }
.stacks { padding: 0 0 14px 26px; display: grid; gap: 6px; grid-template-columns: 100%; }
.stacks ol { margin: 0; padding: 2px 0 2px 38px; border-left: 3px solid var(--native); font: 12px/1.6 var(--mono); }
.stacks ol.managed { border-color: var(--managed); }
.stacks li::marker, .stacks .minor { color: var(--muted); }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th { color: var(--muted); font-size: 13px; font-weight: 400; }
th, td { text-align: left; vertical-align: baseline; padding: 6px 18px 6px 0; white-space: nowrap; }
td { border-top: 1px solid var(--line); }
td:last-child { white-space: normal; width: 100%; min-width: 260px; padding-right: 0; }
td b { color: var(--verdict); }
td code { display: block; max-height: 4.5em; overflow-y: auto; }

@media (max-width: 600px) {
  main { padding: 10px; gap: 10px; }
  .card { padding: 14px; }
  .figures .value { font-size: 17px; }
  summary { grid-template-columns: 14px minmax(0, 1fr) 96px; }
  summary .place { grid-area: 2 / 2 / auto / -1; }
  .stacks { padding-left: 0; }
}
)css"
