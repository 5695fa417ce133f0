import{o as e}from"./rolldown-runtime.chunk.js";import{mkdtempDisposable as rt}from"node:fs/promises";import{tmpdir as it}from"node:os";import{join as at,resolve as i}from"node:path";import{setFlagsFromString as a}from"node:v8";import{a as o,c as s,i as c,n as l,o as u,r as d,s as f,t as p}from"./recipients.chunk.js";import{n as m}from"./npm-config.chunk.js";import{r as h,y}from"./gate.chunk.js";import{t as ee}from"./p-limit.chunk.js";import{Probot as te,ProbotOctokit as _}from"probot";import{a as ne,c as re,f as ie,i as ae,m as oe,n as se,o as ce,p as le,r as ue,s as de,t as et,u as tt}from"./state.chunk.js";import{n as v,r as nt,u as S}from"./errors.chunk.js";import{Counter as t,Gauge as n,Histogram as r,Registry as ot,collectDefaultMetrics as st}from"@prometheus-io/client";import{setTimeout as ct}from"node:timers/promises";import{t as lt}from"./version.chunk.js";import{createPrivateKey as ut,hash as dt,randomBytes as en,timingSafeEqual as tn}from"node:crypto";import{once as nn}from"node:events";import{createServer as rn}from"node:http";import{appendFileSync as an,chmodSync as on,existsSync as sn,readFileSync as cn,rmSync as ln,writeFileSync as un}from"node:fs";import{isDeepStrictEqual as b,parseEnv as dn}from"node:util";import{n as er}from"./yaml.chunk.js";import{C as tr,D as nr,E,S as rr,_ as ir,a as ar,b as or,g,h as sr,o as cr,r as lr,s as ur,w as dr,x}from"./dist.chunk.js";import{n as ei,t as ti}from"./action-address.chunk.js";import{a as ni}from"./text.chunk.js";import{p as ri}from"./work-list.chunk.js";import{o as ii,r as ai,t as oi}from"./versions.chunk.js";import{a as si,c as w,d as ci,i as li,l as ui,n as di,r as T,s as C,u as ea}from"./outcome.chunk.js";import{r as ta,t as na}from"./registry.chunk.js";import{t as ra}from"./lib3.chunk.js";import{pino as ia}from"pino";import{unescape as aa}from"node:querystring";import{a as oa,i as sa,o as ca,r as la,t as ua}from"./badge.chunk.js";import{t as da}from"./repository-field.chunk.js";import{t as eo}from"./compare.chunk.js";import{i as to}from"./values.chunk.js";import{n as no,t as ro}from"./links.chunk.js";import{a as io,i as ao,n as oo,o as so,r as co,t as lo}from"./wording.chunk.js";import{n as uo,t as es}from"./workarounds.chunk.js";import{t as ts}from"./exit-codes.chunk.js";const D=new ot,ns=new ot,O=(e,t,n=ns)=>({name:`lockstep_${e}`,help:t,registers:[n]}),k={registryUp:new n(O(`registry_up`,`Whether the last poll of the registry succeeded.`,D)),answeredAt:new n(O(`registry_answered_timestamp_seconds`,`When a poll last succeeded.`,D)),waiting:new n(O(`releases_waiting`,`Tagged releases that are not whole yet.`,D)),peakMemory:new n(O(`peak_memory_bytes`,`The most memory that this process has held.`,D)),pending:new n(O(`tasks_pending`,`Tasks that are due or running, in all processes.`)),postponed:new n(O(`tasks_postponed`,`Tasks that wait after a failure or a rate limit.`)),requests:new t({...O(`github_requests_total`,`Requests to GitHub.`),labelNames:[`kind`,`status`]}),webhooks:new t({...O(`webhooks_total`,`Webhook deliveries, by our answer.`),labelNames:[`status`]}),jobs:new r({...O(`job_seconds`,`How long jobs took.`),labelNames:[`kind`,`outcome`],buckets:[.1,1,5,30,300]})},A={routine:0,release:1,event:2,disabled:3,digest:4},rs=`now() + interval '15 s'`,is={changed:!0};async function j(e,t){await e.query(`INSERT INTO tasks (kind, id, installation, priority, events, due_at)
     SELECT kind, id, installation, priority, array_remove(ARRAY[event::text], NULL), now()
     FROM json_to_recordset($1::json) AS asked (kind text, id bigint, installation bigint, priority integer, event json)
     ORDER BY kind, id
     ON CONFLICT (kind, id) DO UPDATE SET
       installation = excluded.installation,
       priority = greatest(tasks.priority, excluded.priority),
       events = tasks.events || excluded.events,
       due_at = least(tasks.due_at, now())`,[JSON.stringify(t)])}async function as(e,t,n=A.routine){return(await e.query(`WITH busy AS (SELECT installation, count(*) AS jobs FROM tasks WHERE lease IS NOT NULL GROUP BY installation),
     due AS (
       SELECT kind, id, installation, priority, due_at FROM tasks
       WHERE due_at <= now() AND lease IS NULL AND priority >= $3
         AND installation NOT IN (SELECT installation FROM busy WHERE jobs >= $2)
       ORDER BY priority DESC, due_at LIMIT $1 FOR UPDATE SKIP LOCKED
     ),
     placed AS (
       SELECT kind, id,
         coalesce(jobs, 0) + row_number() OVER (PARTITION BY installation ORDER BY priority DESC, due_at) AS place
       FROM due LEFT JOIN busy USING (installation)
     )
     UPDATE tasks SET lease = gen_random_uuid(), leased_until = ${rs}, due_at = NULL
     FROM placed WHERE (tasks.kind, tasks.id) = (placed.kind, placed.id) AND place <= $2
     RETURNING tasks.kind, tasks.id, installation, priority, lease, events, failures,
       (SELECT max(paused_until) FROM rate_limits
        WHERE rate_limits.installation IN (0, tasks.installation) AND paused_until > now()) AS "pausedUntil"`,[t,5,n])).map(e=>({...e,events:e.events.map(e=>JSON.parse(e))}))}const os=e=>`(kind, id) IN (SELECT kind, id FROM tasks WHERE lease IS NOT NULL AND ${e} FOR UPDATE SKIP LOCKED)`;async function ss(e,t){return(await e.query(`UPDATE tasks SET leased_until = ${rs} WHERE ${os(`lease = ANY($1::uuid[])`)} RETURNING lease`,[t])).map(({lease:e})=>e)}async function cs(e,t=!1){await e.query(`UPDATE tasks SET lease = NULL, due_at = now() WHERE ${os(`($1 OR leased_until < now())`)}`,[t])}async function ls(e,t,n,r=0){let i=[...t.events.filter(({changed:e})=>e),...t.events.slice(-200)],a=r>0?[...new Set(i.map(e=>JSON.stringify(e)))]:[];await e.query(`UPDATE tasks SET lease = NULL, events = $4::text[] || events[$5::integer + 1:], due_at = least(due_at, $6),
       failures = $7, priority = CASE WHEN $7 = 0 AND due_at IS NULL THEN ${A.routine} ELSE priority END
     WHERE (kind, id, lease) = ($1, $2, $3)`,[t.kind,t.id,t.lease,a,t.events.length,n??null,r])}async function us(e,t){let n=[t.kind,t.id,t.lease];await e.query(`DELETE FROM tasks WHERE (kind, id, lease) = ($1, $2, $3) AND due_at IS NULL`,n),await ls(e,t,void 0)}async function ds(e){let[t={pending:0,postponed:0}]=await e.query(`SELECT count(*) FILTER (WHERE due_at <= now() OR lease IS NOT NULL) AS pending,
       count(*) FILTER (WHERE due_at > now() AND failures > 0) AS postponed
     FROM tasks`);return t}const ec={throttle:{enabled:!1},retry:{enabled:!1}};var tc=class{probot;#e=new y({max:2e4,ttl:33e5});#t=ee(32);#n;#r;constructor(e,t,n,r){let i=this.#e;this.#n=n,this.#r=e.dryRun,this.probot=new te({...t,log:r.child({},{level:r.level===`debug`?`info`:r.level}),baseUrl:e.GITHUB_API_URL,request:{fetch:async function(t,n){let r=AbortSignal.timeout(Math.ceil(e.GITHUB_TIMEOUT_SECONDS*1e3)),i=await fetch(t,{...n,signal:r}),a=await i.text();return Object.assign(i,{text:async()=>a})}},Octokit:_.defaults(e=>({...e,...ec,auth:{...e.auth,cache:i}}))})}async login(){try{return`${(await(await this.probot.auth()).request(`GET /app`)).data?.slug}[bot]`}catch(e){if(oe(e,401,404))throw new v(`GitHub does not accept this APP_ID with this PRIVATE_KEY.`);this.probot.log.warn({err:e},`GitHub did not answer.`)}}async client(e,t){let n=this.#n;n.check(t,e.pausedUntil),(e.failures>0||e.kind===`installation`&&e.priority>=A.event)&&this.#e.delete(String(t));let r=await this.probot.auth(t===0?void 0:t),i=t===0?new r.constructor:r;return i.hook.wrap(`request`,async(r,i)=>{let{method:a,url:o,query:s}=i;if(o.endsWith(`/access_tokens`))return r(i);let c=o.endsWith(`/graphql`)?/^\s*mutation\b/.test(String(s)):a!==`GET`;if(c&&this.#r)throw Error(`A dry run tried to write: ${a} ${o}`);return c&&await n.beforeWrite(t,e),this.#t(async()=>{e.checkLease(),n.check(t);let[a]=await Promise.allSettled([r(i)]),o=a.status===`fulfilled`?a.value:a.reason.response;if(k.requests.inc({kind:c?`write`:`read`,status:o?.status??0}),o&&await n.afterResponse(t,o),a.status===`rejected`)throw a.reason;return a.value})}),i}};function nc(e,t,n){let r=!1,i=Promise.withResolvers(),a=async function(){for(;!r;){i=Promise.withResolvers();let r=setTimeout(i.resolve,e);await t().catch(n)!==!0&&await i.promise,clearTimeout(r)}}();return{wake:()=>i.resolve(),stop(){return r=!0,i.resolve(),a}}}var M=class extends Error{name=`Postponed`;until;constructor(e,t){super(e),this.until=t}};function rc(e,t=Math.random()){return Math.min(36e5,1e3*2**(e-1))*(1-t/2)}function ic({sql:e,handle:t,isCongested:n,stopping:r,log:i}){let a=/* @__PURE__ */ new Set,o=/* @__PURE__ */ new Map,s=e=>Date.now()-(o.get(e)??0)<1e4,c=e=>i.error({err:e},`The job queue failed.`);async function l(n){try{let r=await t(n);return await(r===`gone`?us(e,n):ls(e,n,r)),`done`}catch(t){let r=t instanceof M,i=r?Math.max(1,n.failures):n.failures+1,a=r?t.until:new Date(Date.now()+rc(i));return r?n.log.info({until:a},t.message):n.log.warn({err:t,failures:i,until:a},`The job failed, and will be tried again.`),await ls(e,n,a,i),r?`postponed`:`failed`}}function u(e,t){let n=/* @__PURE__ */ new Date;o.set(e.lease,t);let u=l({...e,startedAt:n,checkLease:function(){if(!s(e.lease))throw Error(`The job outlived its lease.`);r.throwIfAborted()},log:i.child({[e.kind]:e.id})}).then(t=>k.jobs.observe({kind:e.kind,outcome:t},(Date.now()-+n)/1e3),c).finally(()=>{a.delete(u),o.delete(e.lease),d.wake()});a.add(u)}let d=nc(500,async function(){let t=Math.min(16,512-a.size),r=Date.now(),i=A[n()?`digest`:`routine`],o=t>0?await as(e,t,i):[];for(let e of o)u(e,r);return o.length>0},c),f=nc(2500,async function(){let t=Date.now(),n=[...o.keys()].filter(s),r=n.length>0?await ss(e,n):[];for(let e of r.filter(s))o.set(e,t);await cs(e)},c);return{wake:d.wake,async stop(){await d.stop(),await Promise.all(a),await f.stop()}}}const ac=`GitHub is limiting our rate.`;function oc({status:e,headers:t,data:n},r=Date.now()){let{message:i=``,errors:a}=n??{},o=Number(t[`retry-after`]),s=String(t[`x-ratelimit-remaining`])===`0`;if(!(e===429||e===403&&(s||/rate limit/i.test(i))||e>=400&&o>=0||e===200&&a?.some(({type:e})=>e?.startsWith(`RATE_LIMIT`))))return;let c=Number(t[`x-ratelimit-reset`])-(Date.parse(String(t.date))||r)/1e3;return{until:new Date(r+Math.max(1,o>=0?o:s&&c>=0?c:60)*1e3),isSecondary:!s}}var sc=class{waiting=[];#e;constructor(e){this.#e=e}turnOf({priority:e,startedAt:t}){let n=Promise.withResolvers();return this.waiting.push({priority:e,startedAt:t,...n})===1&&this.#t(),n.promise}async#t(){try{for(;this.waiting.length>0;)await this.#e(),this.waiting.sort((e,t)=>t.priority-e.priority||+e.startedAt-t.startedAt),this.waiting.shift()?.resolve()}catch(e){for(let{reject:t}of this.waiting.splice(0))t(e)}}},cc=class{#e;#t=new y({max:2e3});#n;#r;constructor(e,{WRITES_PER_MINUTE:t,WRITE_INTERVAL_SECONDS:n},r){let i=(t,n)=>new sc(()=>lc(e,t,n,r)),a=e=>i(e,n*1e3);this.#e=e,this.#n=new y({max:2e3,memoMethod:a}),t>0&&(this.#r=i(0,6e4/t))}isCongested(){return(this.#r?.waiting.length??0)>=8}check(e,t){for(let n of[t,this.#t.get(0),this.#t.get(e)])if(n&&+n>Date.now())throw new M(ac,n)}async beforeWrite(e,t){await this.#r?.turnOf(t),await this.#n.memo(e).turnOf(t)}async afterResponse(e,t){let{until:n,isSecondary:r=!1}=oc(t)??{};if(!n)return;await this.#i(e,n,r);let i=await this.#e.query(`SELECT FROM rate_limits WHERE is_secondary AND paused_until > now()`);throw this.#r&&r&&i.length>=3&&await this.#i(0,n,!1),new M(ac,n)}async#i(e,t,n){this.#t.set(e,t),await this.#e.query(`INSERT INTO rate_limits (installation, paused_until, is_secondary) VALUES ($1, $2, $3)
       ON CONFLICT (installation) DO UPDATE SET paused_until = greatest(rate_limits.paused_until, $2), is_secondary = $3`,[e,t,n])}};async function lc(e,t,n,r){let[{waitMs:i=0,pausedUntil:a}={}]=await e.query(`INSERT INTO rate_limits (installation, next_write) VALUES ($1, now() + $2::float8 * interval '1 ms')
     ON CONFLICT (installation) DO UPDATE
       SET next_write = greatest(rate_limits.next_write, now()) + $2::float8 * interval '1 ms'
     RETURNING extract(epoch FROM next_write - clock_timestamp())::float8 * 1000 - $2::float8 AS "waitMs",
       CASE WHEN paused_until > now() THEN paused_until END AS "pausedUntil"`,[t,n]);if(a)throw new M(ac,a);i>0&&await ct(i,void 0,{signal:r}).catch(()=>r.throwIfAborted())}function N(e,t,n){return async(r,i)=>{let a=r.method?.replace(`HEAD`,`GET`)===e&&r.url?.split(`?`)[0]===t;return a&&await n(r,i),a}}function P(e,t,n,r=`text/plain; charset=utf-8`){let i={"content-type":r,"cache-control":`no-store`,"x-content-type-options":`nosniff`};e.writeHead(t,i).end(n)}function uc(e,t){return tn(dt(`sha256`,e,`buffer`),dt(`sha256`,t,`buffer`))}async function dc({HOST:e,PORT:t},n){let r=[],i=rn(async(e,t)=>{try{if(r.length===0)return P(t,503,`Starting
`);for(let n of r)if(await n(e,t))return;P(t,404,`Not found
`)}catch(e){n.error({err:e},`A request failed.`),t.headersSent?t.destroy():P(t,500,`Internal error
`)}});return await nn(i.listen(t,e),`listening`).catch(n=>{throw new v(`Cannot listen on ${e}, port ${t}: ${S(n)}`)}),{url:`http://${e.includes(`:`)?`[${e}]`:e}:${i.address().port}`,use(...e){r=e},async close(){let e=setTimeout(()=>i.closeAllConnections(),2e3);await new Promise(e=>i.close(e)),clearTimeout(e)}}}function el({database:e},t){return N(`GET`,`/healthz`,async(n,r)=>{let i=await e.query(`SELECT 1`).then(Boolean,()=>!1),a={status:i?t.isUp?`ok`:`degraded`:`down`,version:lt,registry:{up:t.isUp,answeredAt:t.answeredAt??null},channels:t.channels,waiting:Object.keys(t.waiting)};P(r,i?200:503,JSON.stringify(a),`application/json`)})}function tl({config:e,database:t},n){st({register:D});let r=e.METRICS_TOKEN;return N(`GET`,`/metrics`,async({headers:{authorization:e=``}},i)=>{if(r&&!uc(e,`Bearer ${r}`))return P(i,401,`Send METRICS_TOKEN as the bearer token.
`);if(k.registryUp.set(Number(n.isUp)),k.answeredAt.set((n.answeredAt??0)/1e3),k.waiting.set(Object.keys(n.waiting).length),k.peakMemory.set(process.resourceUsage().maxRSS*1024),r){let{pending:e,postponed:n}=await ds(t);k.pending.set(e),k.postponed.set(n)}let a=r?await ns.metrics():`# More is shown with METRICS_TOKEN as the bearer token.
`;P(i,200,`${await D.metrics()}
${a}`,D.contentType)})}var nl=er();const F=`.env`,I=g(E()),rl=x(E(),lr(e=>/^https?:$/.test(URL.parse(e)?.protocol??``),`must be an http or https address`),nr(e=>e.replace(/\/+$/,``)));function L(e,t,n){let r=e=>e>=t&&e<=n,i=`must be a number from ${t} to ${n}`;return g(x(E(),nr(Number),lr(r,i)),String(e))}const il=sr({APP_ID:g(x(E(),ar(`must be the App's numeric id`))),PRIVATE_KEY:I,PRIVATE_KEY_PATH:I,WEBHOOK_SECRET:I,GITHUB_API_URL:g(rl,`https://api.github.com`),GITHUB_SERVER_URL:g(rl,`https://github.com`),GITHUB_TIMEOUT_SECONDS:L(30,.1,600),HOST:g(E(),`127.0.0.1`),PORT:x(L(3e3,0,65535),ur(`must be a whole number`)),PUBLIC_URL:g(rl),ACTION_USES:g(x(E(),lr(ei,`must be owner/name@ref`)),ti),DATA_DIR:g(E(),`.data`),DATABASE_URL:I,ALLOWED_ACCOUNTS:x(g(E(),``),tr(/^$|^\s*\w[\w\s,-]*$/,`must be account names, separated by commas`),nr(e=>e.toLowerCase().match(/[\w-]+/g)??[])),POLL_SECONDS:L(30,.05,86400),SWEEP_MINUTES:L(30,.01,10080),WRITES_PER_MINUTE:L(80,0,6e4),WRITE_INTERVAL_SECONDS:L(1,0,10),NOTIFY:g(E(),``),NOTIFY_DEADLINE_MINUTES:L(60,0,10080),METRICS_TOKEN:I,LOG_LEVEL:g(or([`debug`,`info`,`warn`,`error`],`must be debug, info, warn or error`),`info`)});function al({port:e,host:t,dryRun:n=!1}){let r=[sn(`.env`)?dn(new TextDecoder().decode(cn(F))):{},process.env,{PORT:e,HOST:t}].flatMap(Object.entries).filter(([,e])=>e),i=dr(il,Object.fromEntries(r));if(!i.success)throw new v(`${cr(i.issues[0])} ${i.issues[0].message}.`);return{...i.output,dryRun:n}}function ol(e){let{APP_ID:t,PRIVATE_KEY:n,PRIVATE_KEY_PATH:r,WEBHOOK_SECRET:i}=e,a=n??r;if(t||a||i){if(!t||!a||!i)throw new v(`${t?a?`WEBHOOK_SECRET`:`PRIVATE_KEY`:`APP_ID`} is not set. The bot needs APP_ID, PRIVATE_KEY and WEBHOOK_SECRET.`);try{let e=n?.replaceAll(`\\n`,`
`)??cn(a,`utf8`);return ut(e),{appId:Number(t),privateKey:e,secret:i}}catch(e){let t=n?`PRIVATE_KEY`:`PRIVATE_KEY_PATH`,r=e.code??S(e);throw new v(`${t} does not give the App's private key, as in the .pem file from GitHub (${r}).`)}}}function sl({ALLOWED_ACCOUNTS:e},t=``){return e.length===0||e.includes(t.toLowerCase())}var R=class{source;constructor(e){this.source=e}};const cl={"&":`&amp;`,"<":`&lt;`,">":`&gt;`,'"':`&quot;`,"'":`&#39;`};function ll(e){return e instanceof R?e.source:Array.isArray(e)?e.map(ll).join(``):e===!1||e===void 0?``:ni(String(e)).replace(/[&<>"'\ufffe\uffff]/g,e=>cl[e]??``)}function z(e,...t){return new R(String.raw({raw:e},...t.map(ll)))}const ul=z,dl=`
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
`;function B(e,t,n){P(e,t,z`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Register dsh-lockstep</title><link rel="icon" href="data:,"><style>${new R(dl)}</style>
<main class="wide narrow"><h1>Register dsh-lockstep</h1><div class="card padded stack">${n}</div></main>`.source,`text/html; charset=utf-8`)}function V(e){return z`<p class="notice error" role="alert">${e}</p>`}function eu(e){return z`<p>If GitHub has created the App, delete it under Settings > Developer settings > GitHub Apps.
Then ${e?z`<a href="${e}">start again</a>`:`open the link in the server's log`}.</p>`}function tu(e){return e?z`<p>The App is registered. <a href="${e}">Install it on your plugins</a>.</p>`:z`<p>The App is registered. Install it on your plugins from its page on GitHub, under Settings > Developer settings > GitHub Apps.</p>`}async function nu(e,t){let[n]=await e.query(`SELECT id, name, installation, state, pushed_at AS "pushedAt", (SELECT channels FROM status_head)
     FROM subscriptions WHERE id = $1`,[t]);return n}async function ru(e,t,n){await e.query(`UPDATE subscriptions SET state = $2::text::json WHERE id = $1`,[t,n])}async function iu(e,t,n){let[r]=await e.query(n?`UPDATE subscriptions SET pushed_at = now() WHERE id = $1 RETURNING installation`:`SELECT installation FROM subscriptions WHERE id = $1`,[t]);return r?.installation}function au(e,t){return e.query(`SELECT id, name, is_private AS "isPrivate", fingerprint FROM subscriptions WHERE installation = $1`,[t])}async function ou(e){return(await e.query(`SELECT installation FROM subscriptions UNION SELECT installation FROM tasks
     UNION SELECT installation FROM rate_limits`)).map(({installation:e})=>e)}async function su(e,t,n,r){await e.query(`WITH removed AS (DELETE FROM subscriptions WHERE installation = $1 AND id = ANY($3::bigint[]))
     INSERT INTO subscriptions (id, installation, name, is_private, fingerprint, pushed_at)
     SELECT id, $1, name, "isPrivate", fingerprint, "pushedAt"
     FROM json_to_recordset($2::json)
       AS listed (id bigint, name text, "isPrivate" boolean, fingerprint text, "pushedAt" timestamptz)
     ON CONFLICT (id) DO UPDATE SET installation = excluded.installation, name = excluded.name,
       is_private = excluded.is_private, fingerprint = excluded.fingerprint, pushed_at = excluded.pushed_at`,[t,JSON.stringify(n),r])}async function*cu(e){await e.query(`LOCK TABLE subscriptions IN SHARE MODE`);for(let t=0;t!==void 0;){let n=await e.query(`SELECT id, installation, state FROM subscriptions WHERE id > $1 ORDER BY id LIMIT 500`,[t]);yield*n,t=n.at(-1)?.id}}const lu={kind:`app`,id:0,installation:0,priority:A.event};function uu(e,t){return{kind:`installation`,id:e,installation:e,priority:t}}async function du({config:e,github:t},n){let{data:r}=await(await t.client(n,0)).request(`GET /app/installations/{installation_id}`,{installation_id:n.id}).catch(le(404))??{};if(!r||r.suspended_at||!sl(e,r.account?.login))return;let i=await t.client(n,n.id),a=/* @__PURE__ */ new Map;for await(let{data:e,headers:t}of i.paginate.iterator(`GET /installation/repositories`,{per_page:100})){let n=Date.parse(t.date??``)||Date.now();for(let{id:t,full_name:r,private:i,has_issues:o,...s}of e){if(s.archived||s.disabled||s.fork&&!o)continue;let e=new Date(s.pushed_at??0),c=n-+e<2e3&&n,l=JSON.stringify([r,i,s.default_branch,o,+e,c]);a.set(t,{id:t,name:r,isPrivate:i,pushedAt:e,fingerprint:l})}}return a}const ed=`/api/github/webhooks`,td=25*2**20;async function nd(e,t){rd(e,t);let n=await e.github.probot.getNodeMiddleware({path:ed});return N(`POST`,ed,async(e,t)=>{let r=0;e.on(`data`,t=>{(r+=t.length)>td&&e.destroy(/* @__PURE__ */ Error(`The webhook is too large.`))}),Number(e.headers[`content-length`])>td?P(t,413,`Too large
`):await n(e,t),k.webhooks.inc({status:t.statusCode})})}function rd({github:{probot:e},database:t,statuses:n,wake:r},i){async function a(e,n,i=!1){let a=await iu(t,e,i);a&&(await j(t,[{kind:`repository`,id:e,installation:a,priority:A.event,event:n}]),r())}async function o(e,i=[]){for(let e of i.flatMap(({id:e})=>e??[]))await n.hide(e),await a(e,is);e&&(await j(t,[uu(e,A.event)]),r())}e.on(`installation`,async({payload:{action:e,installation:n}})=>{let r=e===`deleted`||e===`suspend`;await o(n.id,r?await au(t,n.id):[])}),e.on(`installation_repositories`,({payload:e})=>o(e.installation.id,e.repositories_removed)),e.on(`installation_target`,({payload:e})=>o(e.installation.id)),e.on(`repository`,({payload:{action:e,installation:t,repository:n}})=>o(t?.id,e===`privatized`||e===`deleted`?[n]:[])),e.on(`push`,async({payload:{ref:e,repository:t,sender:n}})=>{let r=e.replace(/^refs\/heads\//,``);ri(r)&&n?.login!==i||r===t.default_branch?await a(t.id,is,!0):e.startsWith(`refs/tags/`)&&await a(t.id,void 0,!0)}),e.on([`pull_request.closed`,`pull_request.reopened`],async({payload:e})=>{let{ref:t,repo:n}=e.pull_request.head;ri(t)&&n?.id===e.repository.id&&e.sender.login!==i&&await a(e.repository.id,is)}),e.on(`workflow_run.completed`,async({payload:{workflow_run:e,repository:t}})=>{e.head_repository?.id===t.id&&await a(t.id,{run:{id:e.id,path:e.path}})}),e.on(`issue_comment.created`,async({payload:{comment:e,repository:t}})=>{e.user&&tt(e.body)&&await a(t.id,{retry:{comment:e.id,user:e.user.login}})})}const id=`.env.setup`,ad=/^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;function od(e){return`${Object.entries(e).map(([e,t])=>`
${e}=${JSON.stringify(t??``)}`).join(``)}
`}function H(e){return e.past.length>0?{...e,outcomes:[...e.outcomes,...e.past],past:[]}:e}function sd(e){let{origin:t,pathname:n}=new URL(e),r=n.replace(/\/$/,``);return{href:e=>r+e,url:e=>t+r+e}}function U(e){return`/releases/${encodeURIComponent(e)}`}function cd(e){return`/status/${e}`}function ld({plugin:e,dsh:t}){return`${e}-on-${t}`.replace(/[^\w.@/-]/g,e=>`~${e.charCodeAt(0).toString(36)}`)}function ud(e,t){return`${cd(e)}#${ld(t)}`}async function dd({statuses:e,config:t},n,r){let{summaries:i,channels:a}=await e.read(),o=i.values().filter(e=>p(n,e)),s=t.PUBLIC_URL&&sd(t.PUBLIC_URL).url(U(r));return{...ne(r,o.map(H).toArray(),a??{}),url:s}}async function ef(e){let{database:t,config:n,recipients:r,wake:i}=e,a=await t.query(`SELECT dsh, announce_since AS since, ARRAY(SELECT recipient FROM digests WHERE dsh = releases.dsh) AS queued
     FROM seen_releases releases WHERE announce_since IS NOT NULL ORDER BY announce_since`);for(let{dsh:o,since:s,queued:c}of a){let[a,l]=[+s+n.NOTIFY_DEADLINE_MINUTES*6e4,Date.now()];for(let n of r.filter(({id:e})=>!c.includes(e)))de(await dd(e,n,o),a,l)&&(await t.transaction(async e=>{let[t]=await e.query(`INSERT INTO digests (dsh, recipient) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id`,[o,n.id]);t&&await j(e,[{kind:`digest`,id:t.id,installation:0,priority:A.digest}])}),i());l>=a&&await t.query(`UPDATE seen_releases SET announce_since = NULL WHERE dsh = $1 AND announce_since = $2`,[o,s])}}function tf(e,{checks:t,contents:n},r){let i=t.some(({pending:e})=>e&&Date.now()-e.at>=r.SWEEP_MINUTES*6e4)||e.some(e=>e.changed);return{changed:i,runs:e.flatMap(({run:e})=>e&&(e=>i||!n||re(n.workflow?.path,e))(e)?e.id:[]),retries:e.flatMap(({retry:e})=>e??[])}}function nf(e,t,{POLL_SECONDS:n,SWEEP_MINUTES:r}){return t+Math.min(r*6e4,Math.max(2*n*1e3,(t-+e)/4))}var rf=/* @__PURE__ */ e(ra(),1);const af=sr({"dist-tags":rr(E(),E()),modified:g(E())});function of(e,t){if(e?.plugins.length===0)return A.routine;let n=Object.entries(t).flatMap(([t,n])=>e?.channels.includes(t)?n:[]);return(e?.plugins.flatMap(e=>n.map(t=>h((e.npm??e).declarations,t))))?.some(({enforced:e,covered:t})=>e&&!t)?A.disabled:A.release}async function sf(e,t){let n=[];for await(let{id:r,installation:i,state:a}of cu(e))n.push({kind:`repository`,id:r,installation:i,priority:of(et(a).contents,t)});await j(e,n)}function cf(e){return{type:e?.name,message:e?.message??String(e),status:e?.status,stack:e?.status?void 0:e?.stack}}async function lf({url:e,folder:t}){return e?(await import(`./postgres.chunk.js`)).connectPostgres(e):(await import(`./pglite.chunk.js`)).openPglite(t)}async function uf(e,t){await e.transaction(async e=>{await e.query(`SELECT pg_advisory_xact_lock(hashtext('dsh-lockstep migrations'))`),await e.query(`CREATE TABLE IF NOT EXISTS schema_versions (name text PRIMARY KEY, version integer NOT NULL)`);let n=await e.query(`SELECT name, version FROM schema_versions`);for(let{name:r,migrations:i}of t){let t=n.find(e=>e.name===r)?.version??0;if(t>i.length)throw new v(`The database was written by a newer dsh-lockstep: its "${r}" tables are at version ${t}, and this release knows version ${i.length}. Upgrade dsh-lockstep.`);for(let n of i.slice(t))await e.query(n);await e.query(`INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2`,[r,i.length])}})}const df=[{name:`statuses`,migrations:[`CREATE TABLE status_head (revision bigint NOT NULL, removal bigint NOT NULL, channels json);
      INSERT INTO status_head VALUES (0, 0, NULL);
      CREATE TABLE statuses (
        id bigint PRIMARY KEY, name text, private boolean NOT NULL, hidden_at timestamptz NOT NULL DEFAULT '-infinity',
        status json, listing json, revision bigint NOT NULL
      );
      CREATE INDEX ON statuses (revision);
      CREATE TABLE seen_releases (dsh text PRIMARY KEY, seen_at timestamptz NOT NULL, announce_since timestamptz)`]},{name:`notices`,migrations:[`CREATE TABLE queued_notices (dsh text, recipient text, PRIMARY KEY (dsh, recipient))`]},{name:`bot`,migrations:[`CREATE TABLE heads (
        only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row), channels json NOT NULL, as_of timestamptz NOT NULL
      );
      CREATE TABLE subscriptions (
        id bigint PRIMARY KEY, installation bigint NOT NULL, name text NOT NULL, is_private boolean NOT NULL,
        fingerprint text NOT NULL, pushed_at timestamptz NOT NULL, state json
      );
      CREATE INDEX ON subscriptions (installation);
      CREATE TABLE tasks (
        kind text, id bigint, installation bigint NOT NULL, due_at timestamptz, priority integer NOT NULL DEFAULT 0,
        hints text[] NOT NULL DEFAULT '{}', failures integer NOT NULL DEFAULT 0,
        is_queued boolean NOT NULL DEFAULT false, PRIMARY KEY (kind, id)
      );
      CREATE INDEX ON tasks (priority DESC, due_at) WHERE NOT is_queued;
      CREATE INDEX ON tasks (installation) WHERE is_queued;
      CREATE TABLE paces (
        installation bigint PRIMARY KEY, next_write timestamptz NOT NULL DEFAULT now(), paused_until timestamptz,
        is_secondary boolean NOT NULL DEFAULT false
      );`,`ALTER TABLE status_head ADD channels_as_of timestamptz;
      UPDATE status_head SET (channels, channels_as_of) = (SELECT channels, as_of FROM heads), revision = revision + 1;
      DROP TABLE heads;
      ALTER TABLE statuses RENAME listing TO summary;
      ALTER TABLE paces RENAME TO rate_limits;
      ALTER TABLE queued_notices RENAME TO digests;
      ALTER TABLE digests ADD id bigint GENERATED ALWAYS AS IDENTITY UNIQUE, ADD attempts integer NOT NULL DEFAULT 0,
        ADD is_sent boolean NOT NULL DEFAULT false;
      UPDATE tasks SET due_at = now(), priority = greatest(priority, 2) WHERE is_queued;
      ALTER TABLE tasks RENAME hints TO events;
      ALTER TABLE tasks DROP is_queued, ADD lease uuid, ADD leased_until timestamptz;
      CREATE INDEX ON tasks (priority DESC, due_at) WHERE lease IS NULL;
      CREATE INDEX ON tasks (installation) WHERE lease IS NOT NULL;
      DO $$ BEGIN IF to_regclass('pgboss.job') IS NOT NULL THEN
        WITH jobs AS (
          DELETE FROM pgboss.job USING digests
          WHERE name = 'notice' AND (dsh, recipient) = (data->>'dsh', data->>'recipient')
          RETURNING digests.id, state, start_after
        )
        INSERT INTO tasks (kind, id, installation, priority, due_at)
        SELECT 'digest', id, 0, 4, min(start_after) FROM jobs WHERE state < 'completed' GROUP BY id;
      END IF; END $$`,`ALTER TABLE statuses ADD changes json;
      ALTER TABLE seen_releases ADD tally jsonb, ADD tallied_at timestamptz;
      CREATE TABLE channel_moves (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, channel text NOT NULL, dsh text, previous text,
        moved_at timestamptz NOT NULL
      );
      INSERT INTO channel_moves (channel, dsh, moved_at)
      SELECT key, dsh, seen_at FROM status_head, json_each_text(channels) JOIN seen_releases ON dsh = value;
      CREATE TABLE public_names (name text PRIMARY KEY, id bigint NOT NULL REFERENCES statuses ON DELETE CASCADE);
      CREATE INDEX ON public_names (id);
      INSERT INTO public_names SELECT lower(name), id FROM statuses WHERE NOT private ON CONFLICT DO NOTHING`]}];function ep({dsh:e,plugin:t}){return`${e} ${t}`}function tp(e){return`${e.version} ${T(e)} ${e.install?.version}`}function np({standing:e,pending:t,runUrl:n}){return e!==`untested`||!t||n!==void 0}function rp(e){let t=(e?.summary&&!e.changes?H(e.summary).outcomes:[]).filter(({standing:e})=>e!==`untested`);return e?.changes??t.sort((e,t)=>e.since.localeCompare(t.since))}const ip=`interval '1 millisecond'`;async function ap(e,t,n){await e.query(`INSERT INTO channel_moves (channel, dsh, previous, moved_at)
     SELECT key, now.value, before.value, greatest($3, (SELECT max(moved_at) FROM channel_moves) + ${ip})
     FROM json_each_text($1::text::json) before FULL JOIN json_each_text($2::text::json) now USING (key)
     WHERE now.value IS DISTINCT FROM before.value`,[JSON.stringify(t),JSON.stringify(n),/* @__PURE__ */ new Date])}var op=class{#e;constructor(e){this.#e=e}moves(){return this.#e.query(`SELECT channel, dsh, previous, moved_at AS "movedAt" FROM channel_moves
       WHERE id > (SELECT max(id) FROM channel_moves) - $1 OR id IN (SELECT max(id) FROM channel_moves GROUP BY channel)
       ORDER BY channel`,[100])}tallies(e){return this.#e.query(`SELECT dsh, tally AS counts, tallied_at AS "talliedAt" FROM seen_releases
       WHERE dsh = ANY($1::text[]) AND tally IS NOT NULL ORDER BY dsh`,[e])}async saveTally(e,t){await this.#e.query(`UPDATE seen_releases SET tally = $2::text::jsonb, tallied_at = greatest($3, tallied_at + ${ip})
       WHERE dsh = $1 AND tally IS DISTINCT FROM $2::text::jsonb`,[e,JSON.stringify(t),/* @__PURE__ */ new Date])}};const sp=`WITH next AS (UPDATE status_head SET revision = revision + 1 RETURNING revision)`,cp=`INSERT INTO public_names SELECT lower(name), id FROM saved WHERE NOT private
  ON CONFLICT (name) DO UPDATE SET id = excluded.id WHERE public_names.id <> excluded.id`;var lp=class{history;#e;#t={revision:0,channels:null,releases:[],summaries:/* @__PURE__ */ new Map,publicIds:/* @__PURE__ */ new Map,formerIds:/* @__PURE__ */ new Map,listeners:[]};#n=Promise.resolve(this.#t);#r=!1;#i=0;constructor(e){this.#e=e,this.history=new op(e)}read(){return this.#r||(this.#r=!0,this.#n=Promise.allSettled([this.#n]).then(()=>(this.#e.shared&&(this.#r=!1),this.#s())),this.#n.catch(()=>this.#a())),this.#n}async publicStatus(e){let[t]=await this.#e.query(`SELECT status, name FROM statuses WHERE id = $1 AND NOT private`,[e]);return t&&{...t.status,repository:t.name}}async publicChanges(e){let[t]=await this.#e.query(`SELECT summary, changes FROM statuses WHERE id = $1 AND NOT private`,[e]);return t&&rp(t)}async save(e,t,n){let r=[e,t.repository,t.private,JSON.stringify(t)],[i]=await this.#e.query(`SELECT summary, changes, (name, private, status::text) = ($2, $3, $4) AS unchanged FROM statuses WHERE id = $1`,r);if(i?.unchanged)return;let a=/* @__PURE__ */ new Date,o=function(e,t,n){let r=li(e),i=t?H(t).outcomes:[],a=({dsh:e,standing:t,plugin:n})=>`${e} ${t} ${n}`,o=new Map(i.map(e=>[a(e),e.since])),s=r.outcomes.map(e=>({...e,since:o.get(a(e))??n.toISOString()}));return{...r,outcomes:s,past:function(e,t){let n=new Set(e.outcomes.map(({dsh:e})=>e)),r=new Set(e.plugins),i=t.filter(({dsh:e,plugin:t})=>!n.has(e)&&r.has(t)),a=ii(i.map(({dsh:e})=>e)).slice(-10);return i.filter(({dsh:e})=>a.includes(e)).map(({pending:e,pullRequest:t,...n})=>n)}(r,i)}}(t,i?.summary??void 0,a);await this.#o(`${sp}, saved AS (
         INSERT INTO statuses (id, name, private, status, summary, changes, revision)
         SELECT $1, $2, $3, $4, $5, $6, revision FROM next
         ON CONFLICT (id) DO UPDATE SET name = $2, private = $3 OR statuses.hidden_at >= $7, status = excluded.status,
           summary = excluded.summary, changes = excluded.changes, revision = excluded.revision
         RETURNING id, name, private
       ) ${cp}`,[...r,JSON.stringify(o),JSON.stringify(function(e,t,n){let r=e=>new Map(e.map(e=>[ep(e),e])),i=r(e),a=new Date(Math.max(+n,Date.parse(e.at(-1)?.since??``)+1||0)).toISOString(),o=[...r(t.outcomes)].flatMap(([e,{symbols:t,...n}])=>{let r=i.get(e);return np(n)&&(!r||tp(r)!==tp(n))?{...n,since:a}:[]}),s=[...e,...o],[c,l]=[r(s),r(H(t).outcomes)];return s.filter((e,t)=>t>=s.length-100||c.get(ep(e))===e&&l.has(ep(e)))}(rp(i),o,a)),n])}hide(e){return this.#o(`${sp} INSERT INTO statuses (id, private, hidden_at, revision) SELECT $1, true, $2, revision FROM next
       ON CONFLICT (id) DO UPDATE SET private = true, hidden_at = $2, revision = excluded.revision`,[e,/* @__PURE__ */ new Date])}rename(e,t){return this.#o(`${sp}, saved AS (
         UPDATE statuses SET name = $2, revision = next.revision FROM next WHERE id = $1 RETURNING id, name, private
       ) ${cp}`,[e,t])}forget(e){return this.#o(`WITH next AS (
         UPDATE status_head SET revision = revision + 1, removal = revision + 1
         WHERE EXISTS (SELECT FROM statuses WHERE id = $1) RETURNING revision
       ) DELETE FROM statuses USING next WHERE id = $1`,[e])}setChannels(e,t=/* @__PURE__ */ new Date,n){return this.#e.transaction(async r=>{let[{before:i,isNewer:a}={}]=await r.query(`SELECT channels AS before, channels_as_of > $1 AS "isNewer" FROM status_head FOR UPDATE`,[t]);if(a||b(i,e))return!1;let o=Object.fromEntries(Object.entries(e).filter(([e,t])=>i?.[e]!==t));return await r.query(`WITH head AS (UPDATE status_head SET revision = revision + 1, channels = $1, channels_as_of = $2)
         INSERT INTO seen_releases SELECT DISTINCT unnest($3::text[]), $4::timestamptz, $5::timestamptz
         ON CONFLICT (dsh) DO UPDATE SET announce_since = excluded.announce_since`,[JSON.stringify(e),t,Object.values(o),/* @__PURE__ */ new Date,i?/* @__PURE__ */ new Date:null]),await ap(r,i??{},e),await n?.(r,o),!0}).finally(()=>this.#a())}#a(){this.#r=!1}async#o(e,t){await this.#e.query(e,t).finally(()=>this.#a()),++this.#i%500==0&&await this.read()}async#s(){let[e,t]=[this.#e,this.#t],[n]=await e.query(`SELECT revision, removal, channels FROM status_head`);if(!n||n.revision===t.revision)return t;let r=[];do{r=await e.query(`SELECT id, name, private, summary, revision, ARRAY(SELECT name FROM public_names WHERE id = statuses.id) AS names
         FROM statuses WHERE revision > $1 ORDER BY revision LIMIT $2`,[r.at(-1)?.revision??t.revision,500]);for(let{id:e,name:n,names:i,summary:a,private:o}of r){this.#c(e,a?{...a,repository:n,private:o}:void 0);for(let n of i)t.formerIds.set(n,e)}}while(r.length===500);if(n.removal>t.revision){let[n]=await e.query(`SELECT json_agg(id) AS ids FROM statuses`);for(let e of new Set(t.summaries.keys()).difference(new Set(n?.ids)))this.#c(e);for(let[e,n]of t.formerIds)t.summaries.has(n)||t.formerIds.delete(e)}let i=await e.query(`SELECT dsh, seen_at AS "seenAt" FROM seen_releases ORDER BY seen_at DESC, dsh DESC LIMIT 100`);return Object.assign(t,{revision:n.revision,channels:n.channels,releases:i})}#c(e,t){let{summaries:n,publicIds:r,listeners:i}=this.#t,a=n.get(e)?.repository.toLowerCase()??``;r.get(a)===e&&r.delete(a),n.delete(e),t&&n.set(e,t),t&&!t.private&&r.set(t.repository.toLowerCase(),e);for(let n of i)n(e,t)}};function up(e,t,n){let r=n.toSorted((e,t)=>+t.updated-e.updated);return ul`<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>${t}</id>
  <title>${e}</title>
  <link href="${t}"/>
  <link rel="self" href="${t}.atom"/>
  <author><name>dsh-lockstep</name></author>
  <updated>${(r[0]?.updated??/* @__PURE__ */ new Date(0)).toISOString()}</updated>${r.map(e=>ul`
  <entry>
    <id>${e.id}</id>
    <title>${e.title}</title>
    <link href="${e.url}"/>
    <updated>${e.updated.toISOString()}</updated>
    <content type="text">${e.text}</content>
  </entry>`)}
</feed>
`}function dp(e,t,n){return`urn:dsh-lockstep:${e}:${encodeURIComponent(t)}:${+n}`}function em({channel:e,dsh:t,previous:n,movedAt:r},i){let a=t?`The channel ${e} points at dsh ${t}.`:`The channel ${e} has no release.`;return{id:dp(`channel`,e,r),title:t?`dsh ${t} is on ${e}`:`The channel ${e} is gone`,url:i.url(t?U(t):`/releases`),updated:r,text:n?`${a} Before, it pointed at dsh ${n}.`:a}}function tm({dsh:e,counts:t,talliedAt:n},r){let i=C.filter(e=>t[e]).map(e=>`${t[e]} ${w[e]}`),[a,o]=[dp(`results`,e,n),r.url(U(e))];return{id:a,url:o,title:`Results for dsh ${e}`,updated:n,text:i.join(`; `)}}function nm({release:e,seenAt:t},n){if(!n)return de(e,+t+36e5,Date.now());let r=e=>Object.values(e).reduce((e,t)=>e+t);return r(e.counts)<r(n.counts)||!b(e.counts,n.counts)&&de(e,+n.talliedAt+864e5,Date.now())}async function rm(e,t,n){let r=e.releases().filter(({release:e})=>e.entries.length>0),i=r.map(({release:e})=>e.dsh),a=new Map((await t.tallies(i)).map(e=>[e.dsh,e])),o=r.filter(e=>nm(e,a.get(e.release.dsh)));for(let{release:e}of o)await t.saveTally(e.dsh,e.counts);let s=o.length>0?await t.tallies(i):[...a.values()],c=await t.moves(),l=[...s.map(e=>tm(e,n)),...c.map(e=>em(e,n))];return up(`dsh releases`,n.url(`/releases`),l)}function im(e){let t=Number(e.get(`page`));return{q:e.get(`q`)?.trim().slice(0,200)||void 0,standing:C.find(t=>t===e.get(`standing`)),cause:e.get(`cause`)?.slice(0,200)||void 0,page:Number.isSafeInteger(t)&&t>1?t:1}}function am({page:e=1,...t}){let n=new URLSearchParams(Object.entries(t).filter(([,e])=>e));return e>1&&n.set(`page`,String(e)),n.size>0?`?${n}`:``}function om(e,t){let n=(e.toLowerCase().match(/\S+/g)??[]).map(e=>{let n=e.replace(/^(\S*github\S*?)\?.*/,`$1`),r=/github(\.com)?[:/]/.test(n)?da(n):void 0,i=/npmjs\.com\/package\/((@[^/]+\/)?[^/?#]+)/.exec(e)?.[1]??e.replace(/^npm:/,``),a=r??i.replace(/(?<=.)@[^/]*$/,``);return t.find(a)?.summary.repository.toLowerCase()??a});return[...new Set(n)]}function sm(e,t){let n=t.join(` `).toLowerCase();return e.every(e=>n.includes(e))}function cm({repository:e,plugin:t,code:n,reason:r,symbols:i=[]}){return[e,t,n,r,...i.map(({symbol:e})=>e)]}function lm(e,t,{q:n,standing:r,cause:i}){let a=i?t.causes.find(e=>e.cause.id===i)?.entries??[]:t.entries,o=r?a.filter(e=>e.standing===r):a;if(!n)return o;let s=om(n,e);return o.filter(e=>sm(s,cm(e))).sort((e,t)=>Number(!!e.namesake)-Number(!!t.namesake))}function um(e,t){return e.slice((t-1)*100,t*100)}function dm(e){return Math.max(1,Math.ceil(e.length/100))}var eh;const th=`
for (const button of document.querySelectorAll('button.copy')) {
  button.hidden = false
  button.onclick = async () => {
    const text = button.previousElementSibling
    getSelection().selectAllChildren(text)
    await navigator.clipboard?.writeText(text.textContent)
    button.textContent = navigator.clipboard ? 'Copied' : 'Selected'
  }
}`,nh=z`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true"><rect width="24" height="24" rx="6" fill="#3f5ce6"/><path d="m6.5 7.5 4.5 4.5-4.5 4.5m6.5-9 4.5 4.5-4.5 4.5" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;function rh(e){return`'sha256-${dt(`sha256`,e,`base64`)}'`}const ih=`default-src 'none'; style-src ${rh(dl)}; script-src ${rh(th)}; img-src 'self' data:; form-action 'self'; base-uri 'none'`;function W({title:e,json:t,feed:n=`/releases.atom`},r,i){return z(eh||=function(e,t){return t||=e.slice(0),Object.freeze(Object.defineProperties(e,{raw:{value:Object.freeze(t)}}))}([`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>`,` · dsh-lockstep</title>
  <link rel="icon" href="data:image/svg+xml,`,`">
  <link rel="alternate" type="application/atom+xml" href="`,`">
  <style>`,`</style>
</head>
<body>
  <a class="skip" href="#content">Skip to the content</a>
  <header><div class="wide row spread">
    <a class="brand" href="`,`">`,` dsh-lockstep</a>
    <nav class="row small" aria-label="Site">
      <a href="`,`">Releases</a>
      <a href="`,`">Feed</a>
      `,`
    </nav>
  </div></header>
  <main id="content" class="wide">`,`</main>
  <footer class="wide soft small">
    <p>Each result is reported by the repository's own workflow, which checks the plugin on the real host with dsh-lockstep.</p>
  </footer>
  <script>`,`<\/script>
</body>
</html>
`]),e,encodeURIComponent(nh.source),r.href(n),new R(dl),r.href(`/`),nh,r.href(`/releases`),r.href(n),t&&z`<a href="${r.href(t)}">JSON</a>`,i,new R(th))}const ah={broken:`m4.5 4.5 7 7m0-7-7 7`,disabled:`M4 12 12 4M8 2.3a5.7 5.7 0 1 0 .01 0`,unpublished:`M8 10.5V3M5 6l3-3 3 3M3.5 13.5h9`,"other-version":`M3 5.5h10l-2.5-2.5M13 10.5H3l2.5 2.5`,review:`M7 2.5a4.5 4.5 0 1 0 .01 0M10.4 10.4l3.1 3.1`,"needs-bump":`M8 3.5v5m0 3.5v.1`,untested:`M3.5 8h.1m4.4 0h.1m4.4 0h.1`,compatible:`m3.5 8.5 3 3 6-7`};function oh(e){return z`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${ah[e]}"/></svg>`}function G(e,t=w[e]){return z`<span class="pill ${e}">${oh(e)}${t}</span>`}function K(e){return e.map(e=>z` <span class="tag">${e}</span>`)}const q=new Intl.NumberFormat(`en-US`).format;function sh(e,t,n=`${t}s`){return`${q(e)} ${e===1?t:n}`}function J(e){return e.split(/`([^`]+)`/).map((e,t)=>t%2?z`<code>${e}</code>`:e)}function Y(e,t){return!!e&&/^https?:\/\//.test(e)&&z`<a href="${e}" rel="nofollow">${t}</a>`}function ch({runUrl:e,pullRequest:t,issueUrl:n}){let r=[Y(e,`Run`),Y(t?.url,`${t?.draft?`Draft`:`Pull request`} #${t?.number}`),Y(n,`Issue`)].filter(Boolean);return r.length>0&&z`<div class="row small">${r}</div>`}function lh(e,t){return z`<div class="field"><pre>${e}</pre><button class="copy" title="Copy ${t}" aria-live="polite" hidden>Copy</button></div>`}function uh(e,t,{q:n,standing:r,cause:i}={}){return z`<form class="field" role="search" action="${e}">
    <input type="search" name="q" value="${n}" maxlength="${200}" placeholder="${t}" aria-label="${t}">
    ${Object.entries({standing:r,cause:i}).map(([e,t])=>t&&z`<input type="hidden" name="${e}" value="${t}">`)}<button>Search</button>
  </form>`}function dh(e){return C.toReversed().filter(t=>e[t]>0)}function eg(e){let t=dh(e),n=t=>t.reduce((t,n)=>t+e[n],0),r=t.map((r,i)=>z`<rect class="${r}" x="${n(t.slice(0,i))}" width="${e[r]}" height="1"/>`);return z`<svg class="bar" viewBox="0 0 ${n(t)||1} 1" preserveAspectRatio="none" aria-hidden="true">${r}</svg>`}const tg=`Plugin or repository`;function ng({seenAt:e,release:{dsh:t,channels:n,counts:r}},i){let a=dh(r).map(e=>G(e,`${q(r[e])} ${w[e]}`));return z`<li class="stack">
    <div class="row spread">
      <h3><a href="${i.href(U(t))}">dsh ${t}</a>${K(n)}</h3>
      <span class="soft small">seen ${e.toISOString().slice(0,10)}</span>
    </div>
    ${a.length>0&&z`${eg(r)}<div class="row tight">${a}</div>`}
  </li>`}var rg=/* @__PURE__ */ e(eo(),1);function ig(e,t){let n=({repository:e,plugin:t})=>`${e.toLowerCase()} ${t}`;return C.indexOf(e.standing)-C.indexOf(t.standing)||Number(n(e)>n(t))-Number(n(e)<n(t))}function ag(e,t){let[n,r]=[0,t.length];for(;n<r;){let i=n+r>>1;ig(t[i],e)<0?n=i+1:r=i}return n}var og=class{dsh;channels;entries=[];counts=ui([]);#e=0;#t=/* @__PURE__ */ new Map;#n=/* @__PURE__ */ new Map;#r;constructor(e,t,n){this.dsh=e,this.channels=t;for(let[e,t]of n)this.#i(e,t);for(let e of[...this.#t.values()].flat().sort(ig))this.#a(e,1,t=>t.push(e))}get complete(){return this.#e===0}get causes(){return this.#r??=[...this.#n].map(([e,t])=>(t.cause??=t.tally.cause(e,this.dsh),{cause:t.cause,entries:t.entries})).filter(({cause:e})=>e.symbol||e.count>1).sort((e,t)=>u(e.cause,t.cause)),this.#r}update(e,t){for(let t of this.#t.get(e)??[])this.#a(t,-1,e=>e.splice(e.indexOf(t,ag(t,e)),1));for(let n of this.#i(e,t))this.#a(n,1,e=>e.splice(ag(n,e),0,n))}#i(e,t){let n=t&&!t.private?ce(H(t),this.dsh,this.channels):[];return n.length>0?this.#t.set(e,n):this.#t.delete(e),n}#a(e,t,n){this.counts[e.standing]+=t,e.pending&&(this.#e+=t),n(this.entries);for(let r of f(e)){let{entries:e,tally:i}=to(this.#n,r.key,()=>({entries:[],tally:new o}));n(e),i.add(r,t),e.length>0?this.#n.set(r.key,{entries:e,tally:i}):this.#n.delete(r.key),this.#r=void 0}}},sg=class{#e;#t=/* @__PURE__ */ new Map;constructor(e){this.#e=e,e.listeners.push((e,t)=>{for(let n of this.#t.values())n.update(e,t)})}get channels(){return this.#e.channels??{}}get count(){return this.#e.publicIds.size}find(e){let{publicIds:t,formerIds:n,summaries:r}=this.#e,i=t.get(e.toLowerCase())??n.get(e.toLowerCase());if(i===void 0)return;let a=r.get(i);return a&&!a.private?{id:i,summary:a}:void 0}summaries(){return[...this.#e.summaries.values()].filter(e=>!e.private)}releases(){let e=Object.values(this.channels);return this.#e.releases.filter(({dsh:t},n)=>n<10||e.includes(t)).sort((e,t)=>(0,rg.default)(t.dsh,e.dsh)).map(({dsh:e,seenAt:t})=>({seenAt:t,release:this.#n(e)}))}release(e){let t=Object.hasOwn(this.channels,e)&&this.channels[e]||e;if(ai(t)!==t)return;let n=this.#n(t);if(n.channels.length>0||this.#e.releases.some(e=>e.dsh===t)||n.entries.length>0)return n;this.#t.delete(t)}#n(e){let[t,n]=[this.#t.get(e),ae(e,this.channels)];if(t&&b(t.channels,n))return t;let r=new og(e,n,this.#e.summaries);return this.#t.set(e,r),r}};function cg({release:{counts:e},search:t,linkTo:n}){return z`<ul class="tiles">${dh(e).map(r=>{let i=r===t.standing;return z`<li><a class="card tile ${r}" href="${n({standing:i?void 0:r})}" ${i&&z`aria-current="true"`}>
      <b>${q(e[r])} ${oh(r)}</b><span class="soft small">${w[r]}</span>
    </a></li>`})}</ul>`}function lg(e,t){return z`<a href="${t.href(ud(e.repository,e))}">${e.plugin}</a>`}function ug(e,t){return[e.slice(0,3).map((e,n)=>[n>0&&`, `,t(e)]),e.length>3&&` and ${q(e.length-3)} more`]}function dg({cause:e,entries:t},{search:n,site:r,linkTo:i},a){let{id:o,code:c,message:l,count:u,symbol:d,successor:f,guide:p}=e,m=d?z`<p class="row tight"><code><b>${d}</b></code>${f&&z`<span><span class="soft">is now</span> <code>${f}</code></span>`}<span class="small">${Y(p,`Upgrade guide`)}</span></p>`:z`<p><code>${l}</code>${K([c])}</p>`;return z`<li class="cause" ${o===n.cause&&z`aria-current="true"`}>
    <div>${m}${a&&z`<p class="names soft small">${ug(t,e=>lg(e,r))}</p>`}</div>
    <p><a href="${i({cause:o})}"><b>${sh(u,`plugin`)}</b></a> ${d&&z`<span class="soft small">${s(e)}</span>`}</p>
  </li>`}const e_=/* @__PURE__ */ new WeakMap;function t_(e,t,n,r){if(n.length===0)return;let i=n.slice(0,100).map((e,t)=>t<6?dg(e,r,!0):function(e,t){let{q:n,standing:r,cause:i}=t.search;if(n||r||i)return dg(e,t,!1);let a=e_.get(e.cause)??dg(e,t,!1);return e_.set(e.cause,a),a}(e,r)),a=z`<li class="folded"><details>
    <summary>${q(n.length-6)} more</summary>
    <ul class="divided">${i.slice(6)}
      ${n.length>100&&z`<li class="soft">The JSON lists the other ${q(n.length-100)}, and a search finds them.</li>`}
    </ul>
  </details></li>`;return z`<section class="stack">
    <div><h2>${e}</h2><p class="soft small">${t}</p></div>
    <ul class="card divided" aria-label="${e}">${i.slice(0,6)}${i.length>6&&a}</ul>
  </section>`}function n_({symbols:e=[],reason:t}){let n=e.map(({symbol:e})=>e).filter(e=>!t?.includes(e));return n.length>0&&z`<p class="soft small">Also: ${ug(n,e=>z`<code>${e}</code>`)}</p>`}function r_({release:e,search:{q:t,standing:n,cause:r},linkTo:i},a){let o=r&&e.causes.find(e=>e.cause.id===r),s={cause:r&&`Cause: ${o?o.cause.message:`one that no plugin shares now`}`,standing:n&&`Standing: ${w[n]}`,q:t&&`Search: ${t}`},c=Object.entries(s).flatMap(([e,t])=>t?z`<a class="chip" href="${i({[e]:void 0})}" title="Remove this filter">${t} <span aria-hidden="true">×</span></a>`:[]),l=i({q:void 0,standing:void 0,cause:void 0});return c.length>0&&z`<div class="row tight small" role="group" aria-label="Filters">
    <b>${q(a)} found</b>${c}<a href="${l}">Show all</a>
  </div>`}const i_={broken:`What users can install fails on this host.`,disabled:`This host refuses to load what users can install, because its declarations do not cover the host.`,unpublished:`The default branch has the fix. Users get it when the author publishes.`,"other-version":`The version that npm installs by default does not work on this host, but another one does.`,review:`It passed, but uses something that this host lacks. A feature may be missing.`,"needs-bump":`It works, but its declarations do not cover this host.`,untested:`No run has confirmed it on this host.`,compatible:`What users can install passed on this host.`},a_=/(^|\/)(lib|dist|build|out|node_modules)\//;function X(e,t){return t?z`<dt>${e}</dt><dd>${t}</dd>`:void 0}function Z(e){return e&&z`<code>${e}</code>`}function o_({stages:e}){return z`<ul class="row stages">${e.map(({name:e,status:t})=>z`<li class="${t}"><span aria-hidden="true">${lo[t]}</span> ${e}<span class="unseen">: ${t}</span></li>`)}</ul>`}function s_({result:e}){return e?.findings.map(e=>[e.severity,e.message,e.symbol,ao(e)])??[]}function c_({title:e,copy:t},n,r){let{result:i,runUrl:a}=t,[o,s]=[ea(t),ci(t)],c=n&&s_(t).length>0&&b(s_(t),s_(n.copy))?z`<p class="soft">The same findings as above.</p>`:i&&co(i).map(e=>function(e,t,n){let{severity:r,stage:i,message:a,symbol:o,successor:s,oldSignature:c,newSignature:l,cause:u,fix:d,log:f}=e,p=Y(no(t,e.guide),`Upgrade guide`);return z`<div class="finding stack ${r}">
    <p class="row tight">
      <b class="tone">${r===`error`?`Error`:`Warning`} in ${i}</b>${o&&z`<code><b>${o}</b></code>`}
      ${K([e.code,...e.alsoOnBaseline?[`not new with this host`]:[]])}
    </p>
    <pre>${a}</pre>
    <dl>
      ${X(n.length>1?`Lines`:`Line`,n.length>0&&z`<span class="row">${n}</span>`)}
      ${X(`Successor`,Z(s))}${X(`Before`,Z(c))}${X(`Now`,Z(l))}
      ${X(`Cause`,u&&J(u))}${X(`Fix`,(d||p)&&[J(d??``),` `,p])}
    </dl>
    ${f&&z`<details><summary>Output</summary><pre>${f}</pre></details>`}
  </div>`}(e,i.dsh,r(e)));return z`<div class="stack">
    <div class="row">
      <h4>${e}</h4>${G(s,function(e,t){return t===`untested`&&e.result?`inconclusive`:t===`untested`&&e.silent?`the run never reported`:T({standing:t,toReview:t===`review`?si(e).length:void 0})}(t,s))}<span class="small">${Y(a,`Run`)}</span>
    </div>
    ${!i&&!o.covered&&z`<p class="soft">Not covered: <code>${io(o)}</code></p>`}
    ${i&&function(e,t){let{notChecked:n=[],accepted:r=[],reproduce:i,verdict:a}=e,[o,s]=[oo(e),so(e)];return z`
    <div class="row spread">${o_(e)}${s&&z`<p class="soft small">The check used ${s}.</p>`}</div>
    ${o&&z`<p>${o}</p>`}
    ${t}
    ${r.length>0&&z`<p class="row tight soft small">The author has accepted the loss of ${r.map(Z)}</p>`}
    ${n.length>0&&z`<details><summary>Not checked</summary>${n.map(e=>z`<p>${J(e)}</p>`)}</details>`}
    ${a!==`compatible`&&i&&z`<details><summary>Reproduce it</summary><pre>${i}</pre></details>`}`}(i,c)}
  </div>`}function l_({published:e,hosts:t},{dsh:n,pullRequest:r}){let i=t[n];if(!i)return[];let a=(e,t=e.version)=>({title:[`Version ${t} on npm`,e.tag&&K([e.tag])],copy:e,isOnNpm:!0}),o=(e,t)=>({title:z`${e} <span class="soft">${[t.result?.version??t.version,t.commit&&`at ${t.commit.slice(0,7)}`].join(` `)}</span>`,copy:t,isOnNpm:!1});return[...e?[a(i.installable,e)]:[],...i.alternative?[a(i.alternative)]:[],o(`Default branch`,e?i.defaultBranch:i.installable),...i.pullRequest&&r?[o(`Pull request #${r.number}`,i.pullRequest)]:[]]}function u_({plugin:e,install:t,command:n},r,{path:i}){let a=t?.commit&&i===`.`?uo(r,t.commit):void 0,o=t&&(t.commit?a:es(`web`,`${e}@${t.version}`)),s=t?`To install ${t.version}${t.untested?`, which covers this host but is not tested on it yet`:``}:`:n?.startsWith(`npm`)?`Until it is fixed, users can go back to the last good host:`:`As a workaround, users can run this at their own risk, then restart dsh:`,c=t?o:n;return c&&z`<p>${s}</p>${lh(c,`the command`)}`}function d_(e,t,{repository:n,url:r}){let{standing:i,version:a,reason:o,dsh:s}=e,c=!(s in t.hosts)&&!e.pending,l=t.unbuilt&&i===`unpublished`,u=c?`As last seen: the repository no longer follows this host.`:l&&o||i_[i],d=l_(t,e),f=function(e,t,n){let r=({symbol:e},{file:t,line:n})=>`${e} ${t}:${n}`,i=new Map(e.filter(({isOnNpm:e})=>!e).toReversed().flatMap(({copy:e})=>(e.result?.findings??[]).flatMap(n=>ao(n,t).map(t=>[r(n,t),e.commit]))));return({copy:e,isOnNpm:a})=>o=>ao(o,t).map(t=>{let{file:s,line:c}=t,l=a?i.get(r(o,t))??(!a_.test(s)&&e.commit):e.commit,u=Z(`${s}:${c}`);return l&&Y(ro(n,l,s,c),u)||u})}(d,t.path,r);return z`<article class="card divided" id="${ld(e)}" tabindex="-1">
    <div class="stack">
      <div class="row spread"><h3>${e.plugin} ${a} <span class="soft">on dsh ${s}</span></h3>${G(i,T(e))}</div>
      <div class="row spread"><p class="soft">${J(u)}</p>${ch(e)}</div>
      ${c&&o&&z`<pre>${o}</pre>`}
      ${u_(e,n,t)}
    </div>
    ${d.map((e,t)=>c_(e,d[t-1],f(e)))}
  </article>`}function e1({install:e,standing:t}){if(!e)return z`<span class="soft">${[`broken`,`disabled`,`unpublished`].includes(t)?`none yet`:`not known`}</span>`;let{version:n,tag:r,commit:i,untested:a}=e,o=a?`not tested yet`:i&&`at ${i.slice(0,7)}`;return z`<b>${n}</b>${r&&K([r])} ${o&&z`<span class="soft small">${o}</span>`}`}function t1({namesake:e}){let t=e?.repository&&Y(`https://github.com/${e.repository}`,e.repository);return e&&z`<p class="notice warning">The package with this name on npm is another one${t&&[`, from `,t]}. These results are only for an install from this repository.</p>`}const n1=/^\/$|^\/releases(\.json|\.atom)?$|^\/(badge|status|releases)\//,r1={html:`text/html`,json:`application/json`,atom:`application/atom+xml`,svg:`image/svg+xml`};function Q(e,t,n=200){let r=t instanceof R?t.source:t,i=Buffer.from(typeof r==`string`?r:JSON.stringify(r));return{status:n,headers:{"content-type":`${r1[e]}; charset=utf-8`,"content-length":i.length,"cache-control":`no-cache`,"content-security-policy":e===`html`?ih:`default-src 'none'`,"x-content-type-options":`nosniff`,"access-control-allow-origin":`*`},body:i}}function i1(e){let t=/\.(svg|json|atom)$/.exec(e);return t?[e.slice(0,t.index),t[1]]:[e]}function $(e,t){return t===`json`?Q(`json`,{error:`not found`},404):Q(`html`,W({title:`Not found`},e,z`<section class="stack">
    <h1>Nothing here</h1>
    <p class="soft">A repository has a page when it is public, holds a dsh plugin and has the App installed. One that runs the serverless workflow has none. A release has a page once it can be installed.</p>
    ${uh(e.href(`/`),tg)}
  </section>`),404)}function a1(e,t,n){return Q(e,e===`svg`?oa(t):ua(t),n)}const o1=new y({max:1e3,memoMethod:(e,t,{context:n})=>n()});function s1({name:e,query:t,visible:n,site:r}){let[i,a]=i1(e);if(a!==`svg`&&a!==`json`)return $(r);let o=n.find(i)?.summary,s={channel:t.get(`channel`)||void 0,plugin:t.get(`plugin`)||void 0},c=o?sa(o,n.channels,s):ca(`unknown repository`);return o1.memo(`${a} ${c.label} ${c.message}`,{context:()=>a1(a,c)})}async function c1({name:e,visible:t,site:n},r){let[i,a]=t.find(e)?[e]:i1(e),o=a===`svg`?void 0:t.find(i);if(o&&a===`atom`){let e=await r.publicChanges(o.id);return e?Q(`atom`,function(e,t,n,r){let i=n.map(n=>{let{plugin:i,version:a,source:o,dsh:s,standing:c,since:l}=n,[u,d]=[r.url(ud(t,n)),new Date(l)];return{id:o?dp(`repository:${e}`,ld(n),d):`${u}/${c}`,title:`${i}${a?` ${a}`:``} on dsh ${s}: ${T(n)}`,url:u,updated:d,text:function(e){let{toReview:t,reason:n,command:r,pullRequest:i,issueUrl:a,runUrl:o}=e;return[n?`${t?`To review: `:``}${n}`:T(e),r&&`Workaround: ${r}`,i&&`Pull request: ${i.url}`,a&&`Issue: ${a}`,o&&`Run: ${o}`].filter(Boolean).join(`
`)}(n)}});return up(`${t} on dsh`,r.url(cd(t)),i)}(o.id,o.summary.repository,e,n)):$(n)}let s=o&&await r.publicStatus(o.id);if(!s)return $(n,a);if(!a)return Q(`html`,function(e,t,n,r){let{repository:i,url:a,obstacle:o,pullRequest:s,issue:c}=e,[l,u]=i.split(`/`),d=cd(i),f=`/badge/${i}.svg`,p=function(e,t){let n=H(e),r=ii([...Object.values(t),...n.outcomes.map(({dsh:e})=>e)]).toReversed().flatMap(e=>ce(n,e,ae(e,t)));return Map.groupBy(r,({plugin:e})=>e)}(t,n),m=e.plugins.map(e=>({plugin:e,outcomes:p.get(di(e))??[]})),h=({dsh:e,standing:t},{hosts:n})=>e in n?C.indexOf(t):C.length,y=m.flatMap(({plugin:e,outcomes:t})=>t.map(t=>({outcome:t,plugin:e}))).sort((e,t)=>h(e.outcome,e.plugin)-h(t.outcome,t.plugin)).map(({outcome:t,plugin:n})=>d_(t,n,e)),ee=z`
    <section class="stack">
      <div class="row spread">
        <h1><span class="soft">${l} /</span> ${u}</h1>
        <div class="row small">
          ${Y(a,`Repository`)}
          ${Y(s?.url,`Pull request #${s?.number}`)}
          ${Y(c?.url,`Issue #${c?.number}`)}
          <a href="#badge">Badge</a>
        </div>
      </div>
      ${o&&z`<p class="notice warning"><b>No check can run.</b> ${J(o)}</p>`}
      ${m.map(({plugin:e,outcomes:t})=>function(e,t,n,r){let i=z`<table class="hosts">
    <thead><tr><th scope="col">Host</th><th scope="col">Version</th><th scope="col">Standing</th><th scope="col">Version to install</th></tr></thead>
    <tbody>${t.map(e=>function(e,t,n){let{dsh:r,version:i,standing:a}=e;return z`<tr>
    <th scope="row"><a href="${n.href(U(r))}">dsh ${r}</a>${K(ae(r,t))}</th>
    <td data-name="Version">${i??`–`}</td>
    <td data-name="Standing"><div class="row"><a href="#${ld(e)}">${G(a,T(e))}</a>${ch(e)}</div></td>
    <td data-name="Install"><span>${e1(e)}</span></td>
  </tr>`}(e,n,r))}</tbody>
  </table>`;return z`<section class="card" aria-label="${di(e)}">
    <div class="padded stack">
      <div class="row"><h2>${di(e)}</h2><span class="soft small">${e.published?`from npm`:`from this repository`}</span></div>
      ${t1(e)}
    </div>
    ${t.length>0&&i}
  </section>`}(e,t,n,r))}
    </section>
    ${y.length>0&&z`<section class="stack"><h2>Findings</h2>${y}</section>`}
    <section class="stack" id="badge">
      <div class="row"><h2>Badge</h2><img src="${r.href(f)}" alt="The repository's badge" height="20"></div>
      ${lh(la(r.url(f),r.url(d)),`the badge line`)}
      <p class="soft small">Add <code>?channel=next</code> or <code>?plugin=name</code> to the image's address to choose what it shows.</p>
    </section>`;return W({title:i,json:`${d}.json`,feed:`${d}.atom`},r,ee)}(s,o.summary,t.channels,n));let{private:c,channels:l,...u}=s,{outcomes:d,past:f}=o.summary,p={schema:1,...u,follows:l,channels:t.channels,outcomes:d,past:f};return Q(`json`,JSON.stringify(p,(e,t)=>e===`screenshot`?void 0:t))}function l1({name:e,query:t,visible:n,site:r}){let[i,a]=i1(e),[o,s]=[n.release(i),im(t)];if(!o||a&&a!==`json`)return $(r,a);let c=lm(n,o,s);if(!a)return Q(`html`,function(e,t,n,r){let{dsh:i,channels:a,counts:o,entries:s,causes:c,complete:l}=e,u=U(i),d={release:e,search:t,site:r,linkTo:e=>`${r.href(u)}${am({...t,page:1,...e})}#plugins`},{symbols:f=[],errors:p=[]}=Object.groupBy(c,({cause:e})=>e.symbol?`symbols`:`errors`),m=z`
    <section class="stack">
      <h1 class="row">dsh ${i}${K(a)}</h1>
      <p class="soft">Compatible, as users can install them: ${q(o.compatible)} of ${sh(s.length,`subscribed plugin`)}.
        ${!l&&`Results are still coming in.`}</p>
      ${eg(o)}${cg(d)}
    </section>
    ${t_(`Host symbols`,`What plugins use, and this release has removed or changed.`,f,d)}
    ${t_(`Shared causes`,`Other failures that several plugins have.`,p,d)}
    ${function(e,t){let{release:n,search:r,site:i,linkTo:a}=e,o=dm(t),s=Math.min(r.page,o),c=z`<div class="card"><table class="results">
    <thead><tr><th scope="col">Plugin</th><th scope="col">Standing</th><th scope="col">Details</th></tr></thead>
    <tbody>${um(t,s).map(e=>function(e,t){let{repository:n,version:r,namesake:i,standing:a,reason:o}=e;return z`<tr>
    <th scope="row">${lg(e,t)} <span class="soft small">${r}</span><div class="soft small">${n}${i&&K([`not the package on npm`])}</div></th>
    <td>${G(a,T(e))}</td>
    <td>${o&&z`<code>${o}</code>`}${n_(e)}${ch(e)}</td>
  </tr>`}(e,i))}</tbody>
  </table></div>`,l=z`<nav class="row" aria-label="Pages">
    ${s>1&&z`<a rel="prev" href="${a({page:s-1})}">← Previous</a>`}
    <span class="soft">Page ${s} of ${o}</span>
    ${s<o&&z`<a rel="next" href="${a({page:s+1})}">Next →</a>`}
  </nav>`;return z`<section class="stack" id="plugins">
    <h2>Plugins</h2>
    ${uh(`${i.href(U(n.dsh))}#plugins`,`Plugin, symbol or error`,r)}
    ${r_(e,t.length)}
    ${t.length>0?c:z`<p class="card padded soft">No plugin matches.</p>`}
    ${o>1&&l}
  </section>`}(d,n)}`;return W({title:`Plugins on dsh ${i}`,json:`${u}.json${am(t)}`},r,m)}(o,s,c,r));let{dsh:l,channels:u,complete:d,counts:f}=o,p=e=>r.url(`${U(l)}.json${am(e)}`),m=o.causes.map(({cause:e,entries:t})=>{let n=t.slice(0,10).map(({repository:e,plugin:t,version:n})=>({repository:e,plugin:t,version:n}));return{...e,plugins:n,url:p({cause:e.id})}}),h=s.page<dm(c)?p({...s,page:s.page+1}):void 0;return Q(`json`,{schema:1,dsh:l,channels:u,complete:d,counts:f,causes:m,entries:um(c,s.page),total:c.length,next:h})}function u1({visible:e,site:t}){let n=e.releases().map(({seenAt:e,release:{dsh:n,channels:r,counts:i}})=>({dsh:n,seenAt:e,channels:r,counts:i,url:t.url(U(n))}));return Q(`json`,{schema:1,channels:e.channels,repositories:e.count,releases:n})}const d1={app:async function({config:e,database:t,github:n},r){let i=await(await n.client(r,0)).paginate(`GET /app/installations`,{per_page:100},({data:t})=>t.filter(({account:t})=>sl(e,t?.login)).map(({id:e})=>e)),a=new Set(await ou(t));return await j(t,[...a.union(new Set(i))].filter(e=>e!==0).map(e=>uu(e,a.has(e)?A.routine:A.event))),new Date(Date.now()+e.SWEEP_MINUTES*6e4)},installation:async function(e,t){let{database:n,statuses:r}=e,i=await du(e,t),a=new Map((await au(n,t.id)).map(e=>[e.id,e])),o=[...i?.values()??[]].filter(e=>a.get(e.id)?.fingerprint!==e.fingerprint),s=[...a.keys()].filter(e=>!i?.has(e));for(let{id:e,name:t,isPrivate:n}of o){let i=a.get(e);i&&i.name!==t&&await r.rename(e,t),i&&!i.isPrivate&&n&&await r.hide(e)}for(let e of s)await r.hide(e);let c={kind:`repository`,installation:t.id,priority:A.release,event:is},l=[...o.map(({id:e})=>e),...s].map(e=>({...c,id:e}));if(l.length>0&&await n.transaction(async e=>{await su(e,t.id,o,s),await j(e,l)}),!i)return await n.query(`DELETE FROM rate_limits WHERE installation = $1`,[t.id]),`gone`},repository:async function(e,t){let{config:n,database:r,statuses:i,github:a}=e,o=await nu(r,t.id);if(!o)return i.forget(t.id).then(()=>`gone`);let{name:s,installation:c,channels:l,pushedAt:u}=o;if(!sl(n,s.split(`/`)[0]))return;if(!l)throw new M(`The registry has not answered yet.`,new Date(Date.now()+36e5));let d=et(o.state),f=JSON.stringify(o.state);async function p({state:e}){t.checkLease();let n=JSON.stringify(e);n!==f&&await ru(r,t.id,n),f=n}let{state:m,status:h,wakeAt:y}=await ue({api:new ie(await a.client(t,c),s),channels:l,registry:e.registryFor(l),state:d,events:tf(t.events,d,n),uses:n.ACTION_USES,now:Date.now(),save:p,mayWrite(e){return t.log.info({name:s,dryRun:n.dryRun||void 0},e),!n.dryRun}}).catch(async e=>{throw(oe(e,401,403,404)||e.errors?.[0]?.type===`NOT_FOUND`)&&t.failures<2&&await j(r,[uu(c,A.event)]),e});return await p({state:m}),h?(await i.save(t.id,h,t.startedAt),new Date(Math.min(+(y??1/0),nf(u,Date.now(),n)))):i.forget(t.id).then(()=>y)},digest:async function(e,{id:t,log:n}){let{database:r}=e,[i]=await r.query(`UPDATE digests SET attempts = attempts + 1 WHERE id = $1 RETURNING dsh, recipient, attempts`,[t]),a=e.recipients.find(e=>e.id===i?.recipient);if(!i||!a)return n.warn(i,`A digest was dropped: its recipient is no longer listed.`),`gone`;let o=await dd(e,a,i.dsh);if(o.entries.length===0)return`gone`;if((await r.query(`UPDATE digests SET is_sent = true WHERE id = $1 AND NOT is_sent RETURNING id`,[t])).length===0)return n.warn(i,`The bot stopped while it was sending this digest, which is not sent again.`),`gone`;try{await c(a,o),n.info(i,`Sent the digest to ${a.service}.`)}catch(e){if(!(e instanceof d))throw e;let a=!e.retryable||i.attempts>30;n[a?`error`:`warn`](i,e.message);let o=Math.min((e.retryAfterSeconds??0)*1e3||rc(i.attempts+1),36e5);if(a)return`gone`;throw await r.query(`UPDATE digests SET is_sent = false WHERE id = $1`,[t]),new M(`The digest will be sent again.`,new Date(Date.now()+o))}return`gone`}};async function e0(e){let t=al(e),n=ol(t),r=function(e){return ia({level:e,serializers:{err:cf},formatters:{level:e=>({level:e})}})}(t.LOG_LEVEL);a(`--heap-growing-percent=100`);let o=Promise.withResolvers(),s=!1;for(let e of[`SIGINT`,`SIGTERM`])process.on(e,()=>{s&&process.exit(1),s=!0,r.info({signal:e},`Stopping.`),setTimeout(()=>process.exit(1),2e4).unref(),o.resolve(void 0)});await using c=new AsyncDisposableStack;let l=c.use(new AsyncDisposableStack),u=c.adopt(await dc(t,r),e=>e.close()),d;(n||=(d=await Promise.race([function(e,t,n){let r=sn(id)?dn(cn(id,`utf8`)):{},a=r.STATE?.match(/^[\da-f]{32}$/)?.[0]??en(16).toString(`hex`),o=r.PUBLIC_URL||t.PUBLIC_URL,s=()=>un(id,od({STATE:a,PUBLIC_URL:o}),{mode:384});try{an(F,``,{mode:384}),s()}catch(e){throw new v(`No App is configured, and ${i(F)} cannot be written: ${S(e)}`)}let c=Promise.withResolvers(),l,u;function d(e,t){return N(`GET`,e,async({url:n=``},r)=>{let i=new URLSearchParams(n.slice(e.length));if(uc(i.get(`state`)??``,a))return t(i,r);if(i.has(`code`))return B(r,403,[V(`This server did not start this registration.`),eu()]);B(r,403,z`<p>No App is registered yet. Open the link that the server printed in its log.</p>`)})}function f(e,n){let r=e.get(`url`)?.trim(),i=e.get(`organization`)?.trim().replace(/^@/,``)??``,c=r!==void 0&&function(e,t,n){let r=URL.parse(e);return!r||!/^https?:$/.test(r.protocol)?`The address must start with https:// or http://.`:r.search||r.hash||/\/setup(\/done)?\/*$/.test(r.pathname)?`That is the address of a page. Give only the server's, such as ${r.origin}.`:ad.test(r.hostname)&&!ad.test(new URL(n.GITHUB_SERVER_URL).hostname)?`GitHub cannot reach ${r.hostname}. Give the public address of your reverse proxy or tunnel.`:/^[\w-]*$/.test(t)?void 0:`Give the organization's name as in its address on GitHub, such as acme.`}(r,i,t);r===void 0||c?B(n,c?400:200,[c&&V(c),function(e,t,n){return z`<form class="stack"><input type="hidden" name="state" value="${e}">
<label class="stack">The address at which GitHub can reach this server
<input name="url" type="url" required placeholder="https://lockstep.example.com" value="${t}"></label>
<label class="stack">The organization that will own the App. Leave it empty for your own account.
<input name="organization" value="${n}"></label>
<p><button>Next</button></p></form>`}(a,r??o??``,i)]):(o=new URL(r).href.replace(/\/+$/,``),s(),B(n,200,function(e,t,n){return z`<form class="stack" method="post" action="${e}">
<input type="hidden" name="manifest" value="${JSON.stringify(t)}">
<p>GitHub will ask you to name the App, and will send its webhooks to <code>${n}</code>.</p>
<p><button>Create the App on GitHub</button></p></form>`}(`${t.GITHUB_SERVER_URL}${i&&`/organizations/${i}`}/settings/apps/new?state=${a}`,function(e){let t=(0,nl.parse)(cn(new URL(`app.yml`,import.meta.url),`utf8`)),n={url:e+ed};return{...t,url:e,hook_attributes:n,redirect_url:`${e}/setup/done`}}(o),o+ed)))}async function p(e){let n=new _({baseUrl:t.GITHUB_API_URL,...ec}),r={signal:AbortSignal.timeout(Math.ceil(t.GITHUB_TIMEOUT_SECONDS*1e3))};return(await n.request(`POST /app-manifests/{code}/conversions`,{code:e,request:r})).data}function m({id:e,pem:t,webhook_secret:r,html_url:a}){return an(F,od({APP_ID:e,PRIVATE_KEY:t,WEBHOOK_SECRET:r,PUBLIC_URL:o})),on(F,384),ln(id,{force:!0}),n.info({file:i(F)},`The App is registered, and its credentials are saved.`),`${a}/installations/new`}let h=N(`GET`,`/healthz`,async(e,t)=>P(t,200,`{"status":"unregistered"}`,`application/json`));e.use(d(`/`,f),d(`/setup`,f),d(`/setup/done`,async function(e,t){l??=p(e.get(`code`)??``);let r=await l.catch(e=>{l=void 0,function(e,t){let{status:r}=e;n.warn({status:r},`GitHub did not hand over the App.`),oe(e,404,422)?B(t,400,[V(`GitHub's code has expired, or was used already. It works once, and for one hour.`),eu(`../setup?state=${a}`)]):B(t,502,[V(`GitHub did not hand over the App's key: ${S(e)}`),z`<p>Reload this page to try again, within one hour.</p>`])}(e,t)});if(r){try{u??=m(r)}catch(e){return B(t,500,[V(`The App's key cannot be saved in ${i(F)}: ${S(e)}`),z`<p>Correct that and reload this page. Do not restart the server: only it has the key.</p>`])}B(t,200,tu(u)),c.resolve(u)}}),h);let y=`${t.PUBLIC_URL??e.url}/setup?state=${a}`;return n.child({},{level:`info`}).info({url:y},`No App is configured. Open this link to register one.`),c.promise}(u,t,r),o.promise]),t=al(e),ol(t)))&&(u.use(...await t0(t,n,r,l),...function(e){let t=(t,n)=>N(`GET`,t,async(t,r)=>B(r,n,tu(e)));return[t(`/setup`,404),t(`/setup/done`,200)]}(d)),r.info({url:u.url,dryRun:t.dryRun},`Listening.`),await o.promise)}async function t0(e,t,n,r){let{dryRun:i,POLL_SECONDS:a}=e,o=l(e.NOTIFY,`NOTIFY`),s=m(),c=i&&r.use(await rt(at(it(),`dsh-lockstep-dry-run-`))),u=c?{folder:c.path}:{url:e.DATABASE_URL,folder:e.DATA_DIR},d=r.adopt(await lf(u),e=>e.close()),f=new AbortController,p=new cc(d,e,f.signal),h=new tc(e,t,p,n),ee=await h.login();await uf(d,df);let te=new lp(d);await te.read(),await cs(d,!d.shared),await j(d,[lu]);let _={config:e,database:d,statuses:te,github:h,registryFor:function(e,t){let n=new y({max:2,ttl:t,ttlAutopurge:!0,memoMethod:()=>ta(e)});return t=>{let[r,i]=[n.memo(JSON.stringify(t)),ta(e)],a=e=>e.startsWith(`@deepseek-ai/`)?r:i;return{...r,packument:e=>a(e).packument(e),listing:e=>a(e).listing(e)}}}(s,Math.ceil(a*2e3)),recipients:o,log:n,wake:()=>ne.wake()},ne=ic({sql:d,handle:e=>d1[e.kind](_,e),isCongested:()=>p.isCongested(),stopping:f.signal,log:n}),re=function(e,t){let{config:n,statuses:r,log:i,wake:a}=e,o={isUp:!0,channels:{},waiting:{}},s=function(e){let t;return async()=>{try{let n=await(0,rf.default)(oi.replace(`/`,`%2f`),{...na(e),spec:oi,timeout:15e3,retry:{retries:0},headers:{accept:`application/vnd.npm.install-v1+json, */*; q=0.8`,...t?.etag&&{"if-none-match":t.etag}}}),r=await n.text();if(t&&n.status===304)return t;let i=ir(af,JSON.parse(r)),a=Object.entries(i[`dist-tags`]).filter(([,e])=>ai(e)===e);if(a.length===0)throw Error(`it lists no dist-tag`);let o=Date.parse(i.modified??``);return t={tags:Object.fromEntries(a),modified:o?new Date(o):void 0,etag:n.headers.get(`etag`)}}catch(e){throw new nt(`The registry did not answer for ${oi}: ${S(e)}`)}}}(t),{stop:c}=nc(n.POLL_SECONDS*1e3,async function(){let e=/* @__PURE__ */ new Date,{tags:n,modified:c=e}=await s(),{channels:l}=await r.read(),u={channels:l??{},waiting:o.waiting},{channels:d,waiting:f,error:p}=await se(ta(t),u,n);for(let[e,t]of Object.entries(f))t.length>0&&!o.waiting[e]&&i.info({host:e,missing:t.slice(0,10)},`A release is not whole yet.`);if(p&&!l)throw p;let m=!b(d,l)&&await r.setChannels(d,c,sf);if(m&&(i.info({channels:d,polledAt:e},`The channels have moved.`),a()),Object.assign(o,{channels:m?d:u.channels,waiting:f}),p)throw p;o.isUp||i.info(`The registry answers again.`),Object.assign(o,{answeredAt:e,isUp:!0})},e=>{i.warn({err:e},`The poll failed.`),o.isUp=!1});return{health:o,stop:c}}(_,s),ie=nc(Math.min(2,a)*1e3,async()=>i?void 0:ef(_),e=>n.warn({err:e},`Could not look for digests that are due.`));return r.defer(async()=>{f.abort(new M(`The job was interrupted.`,/* @__PURE__ */ new Date)),await Promise.all([ne.stop(),re.stop(),ie.stop()])}),[function(e,t,n){let r=t?sd(t):void 0,i;async function a(t,n,r){let a=await e.read();i??=new sg(a);let[o,...s]=t.split(`/`).filter(Boolean).map(aa),c={name:s.join(`/`),query:n,visible:i,site:r};return o===`badge`?s1(c):o===`status`?c1(c,e):o===`releases.json`?u1(c):o===`releases.atom`?Q(`atom`,await rm(i,e.history,r)):c.name?l1(c):Q(`html`,function(e,t,n){let r=e.releases().map(e=>ng(e,n));return W({title:`Plugin compatibility`,json:`/releases.json`},n,z`
    <section class="stack">
      <h1>Which plugins work on the new dsh?</h1>
      <p class="soft">Following ${sh(e.count,`public repository`,`public repositories`)} through every DeepSeek Harness release.</p>
      ${uh(n.href(`/`),tg,{q:t})}
      ${t&&function(e,t,n){let r=function(e,t){let n=om(t,e);return e.summaries().flatMap(e=>{let{repository:t,plugins:r,outcomes:i}=e;if(!sm(n,[t,...r]))return[];let a=e=>n.includes(e.toLowerCase()),o=[t,...r].some(a),s=i.some(({plugin:e,source:t})=>t===`npm`&&(a(e)||!o));return{summary:e,rank:`${Number(!o)}${Number(!s)}${t.toLowerCase()}`}}).sort((e,t)=>e.rank<t.rank?-1:1).map(({summary:e})=>e)}(e,t),i=um(r,1).map(t=>function(e,t,n){let{repository:r,plugins:i,outcomes:a}=e,o=i.slice(0,5).map(e=>{let{version:t,source:n,namesake:r}=a.find(({plugin:t})=>t===e)??{};return z`<span>${e} ${t}${K(r?[`not the package on npm`]:n===`npm`?[`npm`]:[])}</span>`}),{label:s,message:c,standing:l}=sa(e,t.channels);return z`<li class="row spread">
    <div>
      <a href="${n.href(cd(r))}"><b>${r}</b></a>
      <div class="row soft small">${o}${i.length>o.length&&`and ${q(i.length-o.length)} more`}</div>
    </div>
    <div class="row tight"><span class="soft small">${s}</span>${G(l,c)}</div>
  </li>`}(t,e,n));return z`<ul class="card divided" aria-label="Repositories">
    ${i.length>0?i:z`<li class="soft">No subscribed repository matches.</li>`}
    ${r.length>i.length&&z`<li class="soft">…and ${q(r.length-i.length)} more.</li>`}
  </ul>`}(e,t,n)}
    </section>
    <section class="stack">
      <h2>Releases</h2>
      <ul class="card divided">${r.length>0?r:z`<li class="soft">No release has been seen yet.</li>`}</ul>
    </section>`)}(i,im(n).q,r))}return async({method:e,url:t=``,headers:i},o)=>{let[s=``]=t.split(`?`,1);if(e!==`GET`&&e!==`HEAD`||!n1.test(s))return!1;let c=r??sd(URL.parse(`http://${i.host}`)?.origin??`http://localhost`),l=await a(s,new URLSearchParams(t.slice(s.length)),c).catch(e=>(n(e),function(e,t){let[,n]=i1(e);return n===`svg`?a1(`svg`,ca(`unavailable`),503):n===`json`?Q(`json`,{error:`temporarily unavailable`},503):Q(`html`,function(e){return W({title:`Temporarily unavailable`},e,z`<section class="stack">
    <h1>Temporarily unavailable</h1>
    <p class="soft">The results cannot be read at the moment. Try again in a minute.</p>
  </section>`)}(t),503)}(s,c)));return o.writeHead(l.status,l.headers).end(l.body),!0}}(te,e.PUBLIC_URL,e=>n.error({err:e},`A page failed.`)),await nd(_,ee),el(_,re.health),tl(_,re.health)]}async function n0(e){return await e0(e),ts.fine}export{n0 as run};