// The pages' one stylesheet. A standing's class sets `--tone`, which pills, tiles and bars draw with.
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0d1117);
  --card: light-dark(#ffffff, #161b23);
  --well: light-dark(#f3f5f8, #0f141b);
  --line: light-dark(#dfe3ea, #2b323d);
  --text: light-dark(#171c26, #e6eaf0);
  --soft: light-dark(#576072, #9aa4b5);
  --accent: light-dark(#3150d6, #8fa6ff);
  --mono: ui-monospace, "SF Mono", "Cascadia Mono", "DejaVu Sans Mono", Consolas, monospace;
}
.compatible, .passed { --tone: light-dark(#136f37, #56d17f); --fill: #2fb363 }
.broken, .failed, .error { --tone: light-dark(#b9202b, #ff8585); --fill: #e5484d }
.disabled { --tone: light-dark(#a04406, #ffa662); --fill: #f07f2d }
.other-version { --tone: light-dark(#0b6480, #6fd0ee); --fill: #2aa9d2 }
.unpublished { --tone: light-dark(#6440c0, #bba4ff); --fill: #9272ea }
.review, .needs-bump, .warning { --tone: light-dark(#795b00, #e6c64f); --fill: #e2b714 }
.untested, .skipped, .inconclusive { --tone: var(--soft); --fill: #98a1b2 }

*, ::before { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 15px/1.55 system-ui, -apple-system, "Segoe UI", "PingFang SC", "Microsoft YaHei", sans-serif }
h1, h2, h3, h4, p, ul, pre { margin: 0 }
ul { padding: 0; list-style: none }
h1 { font-size: clamp(1.5rem, 5vw, 2rem); line-height: 1.25; letter-spacing: -.02em }
h1 .soft { font-weight: 400 }
h2 { font-size: 1.1rem; letter-spacing: -.01em }
h3, h4 { font-size: 1em }
a { color: var(--accent); text-decoration: none }
a:hover, p a { text-decoration: underline; text-underline-offset: 2px }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
code, pre { font: .86em/1.55 var(--mono) }
pre { padding: .6rem .8rem; border: 1px solid var(--line); border-radius: 8px; background: var(--well); white-space: pre-wrap }
summary { width: fit-content; color: var(--soft); cursor: pointer }
details[open] > summary { margin-bottom: .5rem }
input, button { padding: .5rem .8rem; border: 1px solid var(--line); border-radius: 8px; background: var(--card); color: inherit; font: inherit }
input { flex: 1; min-width: 0 }
button { font-weight: 600; white-space: nowrap; cursor: pointer }
button:hover, a.card:hover { border-color: var(--accent); text-decoration: none }

.soft { color: var(--soft) }
.small { font-size: .88rem }
.unseen, .skip:not(:focus) { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }
.skip { position: absolute; padding: .8rem 1rem; background: var(--card) }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: .4rem .9rem }
.tight { gap: .3rem .5rem }
.spread { justify-content: space-between }
.stack, main { display: grid; grid-template-columns: minmax(0, 1fr); gap: .75rem }
.field { display: flex; align-items: start; gap: .5rem }
.field pre { flex: 1; min-width: 0 }
.wide { max-width: 66rem; margin: 0 auto; padding: .85rem clamp(1rem, 4vw, 2rem) }
.narrow { max-width: 42rem }
body > header { border-bottom: 1px solid var(--line); background: var(--card) }
main.wide { gap: 2rem; padding-block: 2rem }
footer.wide { padding-bottom: 2.5rem }
.brand { display: flex; align-items: center; gap: .55rem; color: inherit; font-weight: 700 }
.card { border: 1px solid var(--line); border-radius: 12px; background: var(--card); color: inherit; box-shadow: 0 1px 2px #0000000a }
.padded, .divided > * { padding: .9rem 1.1rem }
.divided > * + * { border-top: 1px solid var(--line) }
.card:target { outline: 2px solid var(--accent); scroll-margin-top: 1rem }

.pill { display: inline-block; padding: .16rem .65rem .16rem .45rem; border-radius: 1rem;
  background: color-mix(in srgb, var(--fill) 14%, transparent); color: var(--tone); font-size: .86rem; font-weight: 600 }
.pill .icon { margin-right: .4em; vertical-align: -.16em }
.icon { flex: none; width: 1.05em; height: 1.05em; fill: none; stroke: currentColor; stroke-width: 1.9; stroke-linecap: round; stroke-linejoin: round }
.tag { display: inline-block; padding: 0 .45rem; border: 1px solid var(--line); border-radius: 6px; color: var(--soft); font-size: .78rem; font-weight: 500; letter-spacing: 0 }
.stages { gap: .1rem .8rem }
.stages li { color: var(--tone); font-size: .84rem; white-space: nowrap }
.finding { padding-left: .9rem; border-left: 3px solid var(--fill); gap: .4rem }
.tone { color: var(--tone) }
.bar { display: block; width: 100%; height: 10px; border-radius: 5px; background: var(--line); clip-path: inset(0 round 5px) }
.bar rect { fill: var(--fill) }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(7.4rem, 1fr)); gap: .6rem }
.tile { display: block; height: 100%; padding: .65rem .85rem }
.tile b { display: flex; align-items: center; justify-content: space-between; color: var(--tone); font-size: 1.5rem }
.tile span { display: block; line-height: 1.3 }
.tile .icon { font-size: 1rem }
.tile[aria-current] { border-color: var(--fill); box-shadow: 0 0 0 1px var(--fill) }
.chip { padding: .15rem .6rem; border: 1px solid var(--accent); border-radius: 8px; background: var(--card) }
.notice { padding: .6rem .9rem; border-radius: 8px; background: color-mix(in srgb, var(--fill) 16%, transparent); white-space: pre-line }
.cause { display: grid; align-items: baseline; grid-template-columns: minmax(0, 1fr) auto; gap: .1rem 1.5rem }
.cause > p { display: grid; justify-items: end }
.cause[aria-current] { box-shadow: inset 3px 0 var(--accent) }
.cause:first-child { border-top-left-radius: 11px }
.cause:last-child { border-bottom-left-radius: 11px }
.cause a:not(:hover) { text-decoration: none }
code b { font-size: 1.1em }
.names a { color: inherit }
.folded { padding: 0 }
.folded summary { width: auto; padding: .7rem 1.1rem }
.folded details[open] > summary { margin: 0; border-bottom: 1px solid var(--line) }
dl { display: grid; grid-template-columns: 5rem minmax(0, 1fr); align-items: baseline; gap: .2rem .75rem; margin: 0 }
dt { color: var(--soft); font-size: .88rem }
dd { margin: 0 }

table { width: 100%; border-collapse: collapse; table-layout: fixed; text-align: left }
th, td { padding: .6rem 1.1rem; vertical-align: baseline }
thead th { color: var(--soft); font-size: .84rem; font-weight: 600 }
tbody tr { border-top: 1px solid var(--line) }
tbody th { font-weight: 600 }
tbody th .soft, h4 .soft { font-weight: 400 }
.hosts thead th { padding-top: 0 }
.hosts thead th:nth-child(1) { width: 27% }
.hosts thead th:nth-child(3) { width: 38% }
.hosts thead th:nth-child(4) { width: 22% }
.results thead th:nth-child(1) { width: 29% }
.results thead th:nth-child(2) { width: 15.5rem }

@media (max-width: 52rem) {
  thead { display: none }
  tbody tr { display: grid; grid-template-columns: minmax(0, 1fr); gap: .4rem; padding: .8rem 1.1rem }
  tbody :is(th, td) { padding: 0 }
  td:empty { display: none }
  .results tr:first-child { border: 0 }
  .hosts td { display: grid; grid-template-columns: 4rem minmax(0, 1fr); align-items: baseline }
  .hosts td::before { content: attr(data-name); color: var(--soft); font-size: .86rem }
}
@media (max-width: 30rem) {
  .hosts td[data-name=Standing] { display: block; order: -1 }
  .hosts td[data-name=Standing]::before { content: none }
  .hosts th { order: -2 }
  .cause, dl { grid-template-columns: minmax(0, 1fr) }
  .cause > p { display: block }
  dl { gap: 0 }
  dd + dt { margin-top: .35rem }
  .field:has(pre) { flex-direction: column; align-items: stretch }
}
`
