import{o as e}from"./rolldown-runtime.chunk.js";import{setFlagsFromString as _}from"node:v8";import{createHash as g,createPrivateKey as v,hash as i,randomBytes as a,timingSafeEqual as o}from"node:crypto";import{appendFileSync as s,chmodSync as c,existsSync as l,readFileSync as u}from"node:fs";import{isDeepStrictEqual as d,parseEnv as f}from"node:util";import{S,T as m,a as t,b as n,g as ee,h,m as r,o as C,r as b,s as x,v as te,w,x as ne,y}from"./dist.chunk.js";import{a as p,n as re,t as T}from"./errors.chunk.js";import{join as ie,resolve as ae}from"node:path";import{Probot as oe,ProbotOctokit as se}from"probot";import{n as ce}from"./yaml.chunk.js";import{r as le,t as ue}from"./project.chunk.js";import{i as de}from"./text.chunk.js";import{once as et}from"node:events";import{createServer as tt}from"node:http";import{i as nt}from"./request.chunk.js";import{a as rt,f as it,i as at,l as ot,n as st,p as ct,r as lt,t as ut,u as dt}from"./channels.chunk.js";import{pino as en}from"pino";import{mkdtempDisposable as tn}from"node:fs/promises";import{tmpdir as nn}from"node:os";import{i as rn,n as an,r as on,t as sn}from"./deliver.chunk.js";import{a as cn,i as ln,t as un}from"./registry.chunk.js";import{o as E}from"./floor.chunk.js";import{t as dn}from"./p-limit.chunk.js";import{setTimeout as er}from"node:timers/promises";import{Counter as tr,Gauge as D,Histogram as nr,Registry as rr,collectDefaultMetrics as ir}from"@prometheus-io/client";import{a as O,r as ar,t as or}from"./versions.chunk.js";import{a as sr,c as cr,i as lr,n as k,o as ur,s as dr,t as A}from"./standing.chunk.js";import{t as ei}from"./whole2.chunk.js";import{t as ti}from"./lib3.chunk.js";import{unescape as ni}from"node:querystring";import{a as ri,i as ii,o as ai,r as oi,t as si}from"./badge.chunk.js";import{n as ci,r as li,t as ui}from"./wording.chunk.js";import{t as di}from"./exit-codes.chunk.js";const j=`.env`,M=h(w()),ea=y(w(),b(e=>/^https?:$/.test(URL.parse(e)?.protocol??``),`must be an http or https address`),m(e=>e.replace(/\/+$/,``)));function N(e,t,n){let r=e=>e>=t&&e<=n,i=`must be a number from ${t} to ${n}`;return h(y(w(),m(Number),b(r,i)),String(e))}const ta=r({APP_ID:h(y(w(),t(`must be the App's numeric id`))),PRIVATE_KEY:M,PRIVATE_KEY_PATH:M,WEBHOOK_SECRET:M,GITHUB_API_URL:h(ea,`https://api.github.com`),GITHUB_SERVER_URL:h(ea,`https://github.com`),GITHUB_TIMEOUT_SECONDS:N(30,.1,600),HOST:h(w(),`127.0.0.1`),PORT:y(N(3e3,0,65535),x(`must be a whole number`)),PUBLIC_URL:h(ea),DATA_DIR:h(w(),`.data`),DATABASE_URL:M,ALLOWED_ACCOUNTS:y(h(w(),``),ne(/^$|^\s*\w[\w\s,-]*$/,`must be account names, separated by commas`),m(e=>e.toLowerCase().match(/[\w-]+/g)??[])),POLL_SECONDS:N(30,.05,86400),SWEEP_MINUTES:N(30,.01,10080),WRITES_PER_MINUTE:N(80,0,6e4),WRITE_INTERVAL_SECONDS:N(1,0,10),NOTIFY:h(w(),``),NOTIFY_DEADLINE_MINUTES:N(60,0,10080),METRICS_TOKEN:M,LOG_LEVEL:h(te([`debug`,`info`,`warn`,`error`],`must be debug, info, warn or error`),`info`)});function na(e){let t=[l(`.env`)?f(new TextDecoder().decode(u(j))):{},process.env,e].flatMap(Object.entries).filter(([,e])=>e),n=S(ta,Object.fromEntries(t));if(!n.success)throw new T(`${C(n.issues[0])} ${n.issues[0].message}.`);return n.output}function ra(e){let{APP_ID:t,PRIVATE_KEY:n,PRIVATE_KEY_PATH:r,WEBHOOK_SECRET:i}=e,a=n??r;if(t||a||i){if(!t||!a||!i)throw new T(`${t?a?`WEBHOOK_SECRET`:`PRIVATE_KEY`:`APP_ID`} is not set. The bot needs APP_ID, PRIVATE_KEY and WEBHOOK_SECRET.`);try{let e=n?.replaceAll(`\\n`,`
`)??u(a,`utf8`);return v(e),{appId:Number(t),privateKey:e,secret:i}}catch(e){let t=n?`PRIVATE_KEY`:`PRIVATE_KEY_PATH`,r=e.code??p(e);throw new T(`${t} does not give the App's private key, as in the .pem file from GitHub (${r}).`)}}}function ia({ALLOWED_ACCOUNTS:e},t=``){return e.length===0||e.includes(t.toLowerCase())}var aa=ce(),P=class{source;constructor(e){this.source=e}};const oa={"&":`&amp;`,"<":`&lt;`,">":`&gt;`,'"':`&quot;`,"'":`&#39;`};function sa(e){return e instanceof P?e.source:Array.isArray(e)?e.map(sa).join(``):e===!1||e===void 0?``:de(String(e)).replace(/[&<>"'\ufffe\uffff]/g,e=>oa[e]??``)}function F(e,...t){return new P(String.raw({raw:e},...t.map(sa)))}const ca=F;function I(e,t,n){return async(r,i)=>{let a=r.method?.replace(`HEAD`,`GET`)===e&&r.url?.split(`?`)[0]===t;return a&&await n(r,i),a}}function L(e,t,n,r=`text/plain; charset=utf-8`){e.writeHead(t,{"content-type":r,"cache-control":`no-store`,"x-content-type-options":`nosniff`}).end(n)}function la(e,t){return o(i(`sha256`,e,`buffer`),i(`sha256`,t,`buffer`))}async function ua({HOST:e,PORT:t},n){let r=[],i=tt(async(e,t)=>{try{if(r.length===0)return L(t,503,`Starting
`);for(let n of r)if(await n(e,t))return;L(t,404,`Not found
`)}catch(e){n.error({err:e},`A request failed.`),t.headersSent?t.destroy():L(t,500,`Internal error
`)}});return await et(i.listen(t,e),`listening`).catch(n=>{throw new T(`Cannot listen on ${e}, port ${t}: ${p(n)}`)}),{url:`http://${e.includes(`:`)?`[${e}]`:e}:${i.address().port}`,use(...e){r=e},async close(){let e=setTimeout(()=>i.closeAllConnections(),2e3);await new Promise(e=>i.close(e)),clearTimeout(e)}}}async function da(e,t,n){let[r]=await e.query(`INSERT INTO paces (installation, next_write) VALUES ($1, now() + $2::float8 * interval '1 ms')
     ON CONFLICT (installation) DO UPDATE
       SET next_write = greatest(paces.next_write, now()) + $2::float8 * interval '1 ms'
     RETURNING extract(epoch FROM next_write - clock_timestamp())::float8 * 1000 - $2::float8 AS "waitMs",
       CASE WHEN paused_until > now() THEN paused_until END AS "pausedUntil"`,[t,n]);return r}async function eo(e,t,n,r){await e.query(`INSERT INTO paces (installation, paused_until, is_secondary) VALUES ($1, $2, $3)
     ON CONFLICT (installation) DO UPDATE SET paused_until = greatest(paces.paused_until, $2), is_secondary = $3`,[t,n,r])}async function to(e){return(await e.query(`SELECT FROM paces WHERE is_secondary AND paused_until > now()`)).length}async function no(e,t){await e.query(`DELETE FROM paces WHERE installation = $1`,[t])}const R={routine:0,release:1,event:2,disabled:3};async function z(e,t){t.length!==0&&await e.query(`INSERT INTO tasks (kind, id, installation, priority, hints, due_at)
     SELECT kind, id, installation, priority, array_remove(ARRAY[hint::text], NULL), now()
     FROM json_to_recordset($1::json) AS asked (kind text, id bigint, installation bigint, priority integer, hint json)
     ORDER BY kind, id
     ON CONFLICT (kind, id) DO UPDATE SET
       installation = excluded.installation,
       priority = greatest(tasks.priority, excluded.priority),
       hints = tasks.hints || excluded.hints,
       due_at = least(tasks.due_at, now())`,[JSON.stringify(t)])}async function ro(e){await e.query(`UPDATE tasks SET is_queued = false, due_at = now(), priority = greatest(priority, $1) WHERE is_queued`,[R.event])}async function io(e,{kind:t,id:n},r){let[i]=await e.query(`SELECT kind, id, installation, hints, failures,
       (SELECT max(paused_until) FROM paces
        WHERE paces.installation IN (0, tasks.installation) AND paused_until > now()) AS "pausedUntil"
     FROM tasks WHERE kind = $1 AND id = $2`,[t,n]);return i&&{...i,priority:r,hints:i.hints.map(e=>JSON.parse(e))}}async function ao(e,t,n,r){let i=[...new Set(r.hints.map(e=>JSON.stringify(e)))];await e.query(`UPDATE tasks SET is_queued = false, hints = $3::text[] || hints[$4::integer + 1:], due_at = least(due_at, $5),
       priority = greatest(priority, $6), failures = $7
     WHERE kind = $1 AND id = $2`,[t.kind,t.id,i,t.hints.length,n??null,r.priority,r.failures])}function oo(e,t,n){return ao(e,t,n,{priority:R.routine,hints:[],failures:0})}function so(e,t,n,r){let i=[...t.hints.filter(({changed:e})=>e),...t.hints.slice(-200)];return ao(e,t,n,{priority:t.priority,hints:i,failures:r})}async function co(e,t){await e.query(`DELETE FROM tasks WHERE kind = $1 AND id = $2 AND NOT is_queued AND due_at IS NULL`,[t.kind,t.id])}async function lo(e){let[t]=await e.query(`SELECT count(*) FILTER (WHERE due_at <= now() OR is_queued) AS pending,
       count(*) FILTER (WHERE due_at > now() AND failures > 0) AS postponed
     FROM tasks`);return t}async function uo(e,t){let[n]=await e.query(`SELECT id, name, installation, state, pushed_at AS "pushedAt", (SELECT channels FROM heads)
     FROM subscriptions WHERE id = $1`,[t]);return n}async function es(e,t,n){await e.query(`UPDATE subscriptions SET state = $2::text::json WHERE id = $1`,[t,n])}async function ts(e,t,n){let[r]=await e.query(n?`UPDATE subscriptions SET pushed_at = now() WHERE id = $1 RETURNING installation`:`SELECT installation FROM subscriptions WHERE id = $1`,[t]);return r?.installation}function ns(e,t){return e.query(`SELECT id, name, is_private AS "isPrivate", fingerprint FROM subscriptions WHERE installation = $1`,[t])}async function rs(e){return(await e.query(`SELECT installation FROM subscriptions UNION SELECT installation FROM tasks UNION SELECT installation FROM paces`)).map(({installation:e})=>e).filter(e=>e!==0)}async function is(e,t,n,r){await e.query(`WITH removed AS (DELETE FROM subscriptions WHERE installation = $1 AND id = ANY($3::bigint[]))
     INSERT INTO subscriptions (id, installation, name, is_private, fingerprint, pushed_at)
     SELECT id, $1, name, "isPrivate", fingerprint, "pushedAt"
     FROM json_to_recordset($2::json)
       AS listed (id bigint, name text, "isPrivate" boolean, fingerprint text, "pushedAt" timestamptz)
     ON CONFLICT (id) DO UPDATE SET installation = excluded.installation, name = excluded.name,
       is_private = excluded.is_private, fingerprint = excluded.fingerprint, pushed_at = excluded.pushed_at`,[t,JSON.stringify(n),r])}async function*as(e){await e.query(`LOCK TABLE subscriptions IN SHARE MODE`);for(let t=0;t!==void 0;){let n=await e.query(`SELECT id, installation, state FROM subscriptions WHERE id > $1 ORDER BY id LIMIT 500`,[t]);yield n,t=n.at(-1)?.id}}const os={kind:`app`,id:0,installation:0,priority:R.event};function ss(e,t){return{kind:`installation`,id:e,installation:e,priority:t}}function cs({archived:e,disabled:t,fork:n,has_issues:r}){return!e&&!t&&(!n||r)}function ls({config:e,database:t},n){return async r=>{let i=await(await n(r,0)).paginate(`GET /app/installations`,{per_page:100},({data:t})=>t.filter(({account:t})=>ia(e,t?.login)).map(({id:e})=>e)),a=new Set(await rs(t));return await z(t,[.../* @__PURE__ */ new Set([...i,...a])].map(e=>ss(e,a.has(e)?R.routine:R.event))),new Date(Date.now()+e.SWEEP_MINUTES*6e4)}}function us({config:e,database:t,statuses:n},r){async function i(t){let n=await(await r(t,0)).request(`GET /app/installations/{installation_id}`,{installation_id:t.id}).catch(ot(404));if(!n||n.data.suspended_at||!ia(e,n.data.account?.login))return;let i=await(await r(t,t.id)).paginate(`GET /installation/repositories`,{per_page:100},({data:e,headers:t})=>e.filter(cs).map(e=>function(e,t){let{id:n,full_name:r,private:i,default_branch:a,has_issues:o}=e,s=new Date(e.pushed_at??0),c=t-+s<2e3&&t;return{id:n,name:r,isPrivate:i,pushedAt:s,fingerprint:JSON.stringify([r,i,a,o,+s,c])}}(e,Date.parse(t.date??``)||Date.now())));return[...new Map(i.map(e=>[e.id,e])).values()]}return async e=>{let r=await i(e),a=new Map((await ns(t,e.id)).map(e=>[e.id,e])),o=[];for(let e of r??[]){let t=a.get(e.id);a.delete(e.id),t?.fingerprint!==e.fingerprint&&o.push(e),t&&t.name!==e.name&&await n.rename(e.id,e.name),t&&!t.isPrivate&&e.isPrivate&&await n.hide(e.id)}for(let e of a.keys())await n.hide(e);let s=[...o.map(({id:e})=>e),...a.keys()];if(s.length>0){let n={kind:`repository`,installation:e.id,priority:R.release,hint:{changed:!0}};await t.transaction(async t=>{await is(t,e.id,o,[...a.keys()]),await z(t,s.map(e=>({...n,id:e})))})}if(!r)return await no(t,e.id),`gone`}}const B=`/api/github/webhooks`,ds={changed:!0};function ec(e,{database:t,statuses:n,wake:r},i){async function a(e,n,i=!1){let a=await ts(t,e,i);a&&(await z(t,[{kind:`repository`,id:e,installation:a,priority:R.event,hint:n}]),r())}async function o(e,i=[]){for(let e of i.flatMap(({id:e})=>e??[]))await n.hide(e),await a(e,ds);e&&(await z(t,[ss(e,R.event)]),r())}e.on(`installation`,async({payload:{action:e,installation:n}})=>{let r=e===`deleted`||e===`suspend`;await o(n.id,r?await ns(t,n.id):[])}),e.on(`installation_repositories`,({payload:e})=>o(e.installation.id,e.repositories_removed)),e.on(`installation_target`,({payload:e})=>o(e.installation.id)),e.on(`repository`,({payload:{action:e,installation:t,repository:n}})=>o(t?.id,e===`privatized`||e===`deleted`?[n]:[])),e.on(`push`,async({payload:{ref:e,repository:t,sender:n}})=>{let r=e.replace(/^refs\/heads\//,``);nt(r)&&n?.login!==i||r===t.default_branch?await a(t.id,ds,!0):e.startsWith(`refs/tags/`)&&await a(t.id,void 0,!0)}),e.on([`pull_request.closed`,`pull_request.reopened`],async({payload:{pull_request:e,repository:t,sender:n}})=>{let{ref:r,repo:o}=e.head;nt(r)&&o?.id===t.id&&n.login!==i&&await a(t.id,ds)}),e.on(`workflow_run.completed`,async({payload:{workflow_run:e,repository:t}})=>{e.head_repository?.id===t.id&&await a(t.id,{run:{id:e.id,path:e.path}})}),e.on(`issue_comment.created`,async({payload:{comment:e,repository:t}})=>{e.user&&rt(e.body)&&await a(t.id,{retry:{comment:e.id,user:e.user.login}})})}function tc(e,t,n){L(e,t,F`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Register dsh-lockstep</title>
<body style="font: 1rem/1.5 system-ui; max-width: 36rem; margin: 3rem auto; padding: 0 1rem">
<h1>Register dsh-lockstep</h1>${n}`.source,`text/html; charset=utf-8`)}function nc(e,t=``){return F`<form><input type="hidden" name="state" value="${e}">
<p><label>The address at which GitHub can reach this server<br>
<input name="url" type="url" size="40" required placeholder="https://lockstep.example.com" value="${t}"></label>
<p><label>The organization that will own the App (leave it empty for your own account)<br>
<input name="organization" size="40"></label>
<p><button>Next</button></form>`}function rc(e){return{type:e?.name,message:e?.message??String(e),status:e?.status,stack:e?.status?void 0:e?.stack}}function ic({status:e,headers:t,data:n},r=Date.now()){let{message:i=``,errors:a}=n??{},o=Number(t[`retry-after`]),s=String(t[`x-ratelimit-remaining`])===`0`;if(!(e===429||e===403&&(s||/rate limit/i.test(i))||e>=400&&o>=0||e===200&&a?.some(({type:e})=>e?.startsWith(`RATE_LIMIT`))))return;let c=Number(t[`x-ratelimit-reset`])-(Date.parse(String(t.date))||r)/1e3;return{until:new Date(r+Math.max(1,o>=0?o:s&&c>=0?c:60)*1e3),isSecondary:!s}}function ac({probot:e,forgetToken:t},n,r,i){let a=dn(32);async function o(n,r){return r===0?new(await(e.auth())).constructor:((n.failures>0||n.kind===`installation`&&n.priority>=R.event)&&t(r),e.auth(r))}return async(e,t)=>{async function s(e,i){r.requests.inc({kind:e,status:i?.status??0});let a=i&&ic(i);if(a)throw await n.obey(t,a)}let c=await o(e,t);return c.hook.wrap(`request`,async(r,o)=>{if(o.url.endsWith(`/access_tokens`))return r(o);let c=o.url===`/graphql`?!/^\s*mutation\b/.test(String(o.query)):o.method===`GET`,l=c?`read`:`write`;if(!c&&i)throw Error(`A dry run tried to write: ${o.method} ${o.url}`);c||await n.beforeWrite(t,e);let u=await a(async()=>{e.checkLease(),n.check(t);try{return await r(o)}catch(e){throw await s(l,e.response),e}});return await s(l,u),u}),c}}var V=class extends Error{name=`Postponed`;until;constructor(e,t){super(e),this.until=t}};function oc(e,t=Math.random()){return Math.min(36e5,1e3*2**(e-1))*(1-t/2)}var sc=class{#e=[];#t;#n=!1;constructor(e){this.#t=e}get waiting(){return this.#e.length}pass({priority:e,startedAt:t}){let n={priority:e,startedAt:t,...Promise.withResolvers()};return this.#e.push(n),this.#n||this.#r(),n.promise}async#r(){this.#n=!0;try{for(;this.#e.length>0;)await this.#t(),this.#e.sort((e,t)=>t.priority-e.priority||+e.startedAt-t.startedAt),this.#e.shift()?.resolve()}catch(e){for(let{reject:t}of this.#e.splice(0))t(e)}this.#n=!1}};function cc(e,{WRITES_PER_MINUTE:t,WRITE_INTERVAL_SECONDS:n},r){let i=new E({max:2e3}),a=e=>new V(`GitHub is limiting our rate.`,e);function o(t,n){return new sc(async()=>{let{waitMs:i,pausedUntil:o}=await da(e,t,n);if(o)throw a(o);i>0&&await er(i,void 0,{signal:r}).catch(()=>r.throwIfAborted())})}let s=t>0?o(0,6e4/t):void 0,c=new E({max:2e3,memoMethod:e=>o(e,n*1e3)});return{check:function(e){for(let t of[i.get(0),i.get(e)])if(t&&+t>Date.now())throw a(t)},async beforeWrite(e,t){await s?.pass(t),await c.memo(e).pass(t)},async obey(t,{until:n,isSecondary:r}){return i.set(t,n),await eo(e,t,n,r),s&&r&&await to(e)>=3&&(i.set(0,n),await eo(e,0,n,!1)),a(n)},isCongested:()=>(s?.waiting??0)>=8}}const lc=25*2**20;async function uc(e,t){let n=await e.getNodeMiddleware({path:B});return I(`POST`,B,async(e,r)=>{let i=0;e.on(`data`,t=>{(i+=t.length)>lc&&e.destroy(/* @__PURE__ */ Error(`The webhook is too large.`))}),Number(e.headers[`content-length`])>lc?L(r,413,`Too large
`):await n(e,r),t.webhooks.inc({status:r.statusCode})})}function dc({database:e},t){return I(`GET`,`/healthz`,async(n,r)=>{let i=await e.query(`SELECT 1`).then(()=>!0,()=>!1),a={status:i?t.isRegistryDown?`degraded`:`ok`:`down`,version:le,registry:{up:!t.isRegistryDown,answeredAt:t.answeredAt??null},channels:t.channels,waiting:Object.keys(t.waiting)};L(r,i?200:503,JSON.stringify(a),`application/json`)})}async function el({url:e,folder:t}){return e?(await import(`./postgres.chunk.js`)).connectPostgres(e):(await import(`./pglite.chunk.js`)).openPglite(t)}function tl(e){return{executeSql:async(t,n)=>({rows:await e.query(t,n)})}}const H=`tasks`;async function nl(e,t){await t.createQueue(H,{policy:`stately`,heartbeatSeconds:15,expireInSeconds:14400,retryLimit:1e6}),e.shared||await t.deleteAllJobs(H),await ro(e);async function n(e,n){let r=(await e.query(`WITH busy AS (SELECT installation, count(*) AS jobs FROM tasks WHERE is_queued GROUP BY installation),
     due AS (
       SELECT kind, id, installation, priority, due_at FROM tasks
       WHERE due_at <= now() AND NOT is_queued AND installation NOT IN (SELECT installation FROM busy WHERE jobs >= $2)
       ORDER BY priority DESC, due_at LIMIT $1 FOR UPDATE SKIP LOCKED
     ),
     placed AS (
       SELECT due.*,
         coalesce(jobs, 0) + row_number() OVER (PARTITION BY installation ORDER BY priority DESC, due_at) AS place
       FROM due LEFT JOIN busy USING (installation)
     )
     UPDATE tasks SET is_queued = true, due_at = NULL, priority = 0
     FROM placed WHERE (tasks.kind, tasks.id) = (placed.kind, placed.id) AND place <= $2
     RETURNING placed.kind, placed.id, placed.installation, placed.priority`,[n,5])).map(e=>({data:e,singletonKey:`${e.kind} ${e.id}`,priority:e.priority}));r.length>0&&await t.insert(H,r,{db:tl(e)})}return{async claim(r){return await e.transaction(e=>n(e,r)),t.fetch(H,{batchSize:r})},renew:e=>t.touch(H,e),finish:e=>t.deleteJob(H,e)}}function rl(e,t,{SWEEP_MINUTES:n}){let r=t?.trials.some(({asked:e})=>e&&Date.now()-e.at>=n*6e4)||e.some(e=>e.changed);return{changed:r,runs:[...new Set(e.flatMap(({run:e})=>e&&(r||at(t,e.path))?[e.id]:[]))],retries:e.flatMap(({retry:e})=>e??[])}}function il(e,t,{POLL_SECONDS:n,SWEEP_MINUTES:r}){return t+Math.min(r*6e4,Math.max(2*n*1e3,(t-+e)/4))}function al({config:e,database:t,statuses:n},r,i,a){return async o=>{let s=await uo(t,o.id);if(!s)return n.forget(o.id).then(()=>`gone`);let{name:c,installation:l,channels:u,pushedAt:d}=s;if(!ia(e,c.split(`/`)[0]))return;if(!u)throw new V(`The registry has not answered yet.`,new Date(Date.now()+36e5));let f=s.state??void 0,{state:S,status:m,wakeAt:_}=await st({github:await r(o,l),repository:c,channels:u,registry:i(u),state:f,hints:rl(o.hints,f,e),dryRun:a,log:e=>o.log.info({name:c,dryRun:a||void 0},e)}).catch(async e=>{throw(dt(e,401,403,404)||e.errors?.[0]?.type===`NOT_FOUND`)&&o.failures<2&&await z(t,[ss(l,R.event)]),e});o.checkLease();let g=JSON.stringify(S);return g!==JSON.stringify(f)&&await es(t,o.id,g),m?(await n.save(o.id,m,o.startedAt),new Date(Math.min(+(_??1/0),il(d,Date.now(),e)))):n.forget(o.id).then(()=>_)}}function U(e,t,n){let r=!1,i=Promise.withResolvers(),a=async function(){for(;!r;){i=Promise.withResolvers();let r=setTimeout(i.resolve,e);await t().catch(n)!==!0&&await i.promise,clearTimeout(r)}}();return{wake:()=>i.resolve(),stop(){return r=!0,i.resolve(),a}}}const ol=({renewedAt:e})=>Date.now()-e<1e4;function sl(e){if(!ol(e))throw Error(`A job outlived its lease, and will be run again.`)}function cl({sql:e,queue:t,handlers:n,isCongested:r,stopping:i,metrics:a,log:o}){let s=/* @__PURE__ */ new Map,c=e=>o.error({err:e},`The job queue failed.`),l=[];async function u(t,r){try{if(t.pausedUntil)throw new V(`GitHub is limiting our rate.`,t.pausedUntil);let i=await n[t.kind](t);return sl(r),await oo(e,t,i===`gone`?void 0:i),i===`gone`&&await co(e,t),`done`}catch(n){sl(r);let i=n instanceof V,a=i?Math.max(1,t.failures):t.failures+1,o=i?n.until:new Date(Date.now()+oc(a));return i?t.log.info({until:o},n.message):t.log.warn({err:n,failures:a,until:o},`The job failed, and will be tried again.`),await so(e,t,o,a),i?`postponed`:`failed`}}async function d(t,n){let r=/* @__PURE__ */ new Date,s=await io(e,t.data,t.data.priority);if(s){let e=()=>{sl(n),i.throwIfAborted()},t=await u({...s,startedAt:r,checkLease:e,log:o.child({[s.kind]:s.id})},n);a.jobs.observe({kind:s.kind,outcome:t},(Date.now()-+r)/1e3)}l.push(t)}async function f(){l.length>0&&await t.finish(l.splice(0))}let S=U(500,async function(){await f();let e=r()?0:Math.min(16,512-s.size),n=Date.now(),i=e>0?await t.claim(e):[];for(let e of i){let t={renewedAt:n},r=d(e,t).catch(c).finally(()=>{s.delete(e),S.wake()});s.set(e,{lease:t,ended:r})}return i.length>0},c),m=U(2500,async function(){let e=Date.now(),n=[...s].filter(([,{lease:e}])=>ol(e));n.length>0&&await t.renew(n.map(([e])=>e));for(let[,{lease:t}]of n)ol(t)&&(t.renewedAt=e)},c);return{wake:S.wake,async stop(){await S.stop(),await Promise.all([...s.values()].map(({ended:e})=>e)),await Promise.all([m.stop(),f()])}}}function W(e){return e.past.length>0?{...e,outcomes:[...e.outcomes,...e.past],past:[]}:e}async function ll(e,t){await e.transaction(async e=>{await e.query(`SELECT pg_advisory_xact_lock(hashtext('dsh-lockstep migrations'))`),await e.query(`CREATE TABLE IF NOT EXISTS schema_versions (name text PRIMARY KEY, version integer NOT NULL)`);for(let{name:n,migrations:r}of t){let[t]=await e.query(`SELECT version FROM schema_versions WHERE name = $1`,[n]),i=t?.version??0;if(i>r.length)throw new T(`The database was written by a newer dsh-lockstep: its "${n}" tables are at version ${i}, and this release knows version ${r.length}. Upgrade dsh-lockstep.`);for(let t of r.slice(i))await e.query(t);await e.query(`INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2`,[n,r.length])}})}function ul(e){let{origin:t,pathname:n}=new URL(e),r=n.replace(/\/$/,``);return{href:e=>r+e,url:e=>t+r+e}}function G(e){return`/releases/${encodeURIComponent(e)}`}function K(e){return`/status/${e}`}function dl({plugin:e,dsh:t}){return`${e}-on-${t}`.replace(/[^\w.@/-]/g,e=>`~${e.charCodeAt(0).toString(36)}`)}function eu(e,t){return`${K(e)}#${dl(t)}`}const q=`notice`,tu={retryLimit:30,retryBackoff:!0,retryDelayMax:3600,expireInSeconds:60},nu={name:`notices`,migrations:[`CREATE TABLE queued_notices (dsh text, recipient text, PRIMARY KEY (dsh, recipient))`]};async function ru(e,t,{statuses:n,publicUrl:r}){let{listings:i,channels:a}=await n.board(),o=i.values().filter(t=>on(e,t)),s=r&&ul(r).url(G(t));return{...ct(t,o.map(W).toArray(),a),url:s}}async function iu(e,{database:t,boss:n}){await t.transaction(async t=>{(await t.query(`INSERT INTO queued_notices VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING dsh`,[e.dsh,e.recipient])).length>0&&await n.send(q,e,{db:tl(t)})})}async function au(e){let{database:t,recipients:n,deadlineMinutes:r=60}=e,i=await t.query(`SELECT dsh, announce_since AS since, ARRAY(SELECT recipient FROM queued_notices WHERE dsh = releases.dsh) AS told
     FROM seen_releases releases WHERE announce_since IS NOT NULL ORDER BY announce_since`);for(let{dsh:a,since:o,told:s}of i){let i=Date.now()>=o.getTime()+r*6e4;for(let t of n.filter(({id:e})=>!s.includes(e))){let{entries:n,complete:r}=await ru(t,a,e);n.length>0&&(r||i)&&await iu({dsh:a,recipient:t.id},e)}i&&await t.query(`UPDATE seen_releases SET announce_since = NULL WHERE dsh = $1 AND announce_since = $2`,[a,o])}}async function ou(e,t){let{recipients:n,boss:r,log:i}=t,a=n.find(({id:t})=>t===e.recipient);if(!a)return i.warn(e,`A digest was dropped: its recipient is no longer listed.`);let o=await ru(a,e.dsh,t);if(o.entries.length!==0)try{await an(a,o),i.info(e,`Sent the digest to ${a.service}.`)}catch(t){if(!(t instanceof sn))throw t;if(!t.retryable)return i.error(e,t.message);i.warn(e,t.message);let n=(e.postponed??0)+1;if(!t.retryAfterSeconds||n>tu.retryLimit)throw t;let a=Math.ceil(Math.min(t.retryAfterSeconds,tu.retryDelayMax));await r.sendAfter(q,{...e,postponed:n},null,a)}}async function su(e){let{database:t,boss:n,log:r,intervalSeconds:i=2}=e;await ll(t,[nu]),await n.createQueue(q,{...tu,retryDelay:Math.ceil(i)});let a={pollingIntervalSeconds:Math.max(.5,i),localConcurrency:2};await n.work(q,a,async([t])=>t&&ou(t.data,e));let o=U(i*1e3,()=>au(e),e=>r.warn({err:e},`Could not look for digests that are due.`));return{stop:()=>o.stop().then(()=>n.offWork(q,{wait:!0}))}}const cu={name:`bot`,migrations:[`CREATE TABLE heads (
      only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
      channels json NOT NULL,
      as_of timestamptz NOT NULL
    );
    CREATE TABLE subscriptions (
      id bigint PRIMARY KEY,
      installation bigint NOT NULL,
      name text NOT NULL,
      is_private boolean NOT NULL,
      fingerprint text NOT NULL,
      pushed_at timestamptz NOT NULL,
      state json
    );
    CREATE INDEX ON subscriptions (installation);
    CREATE TABLE tasks (
      kind text,
      id bigint,
      installation bigint NOT NULL,
      due_at timestamptz,
      priority integer NOT NULL DEFAULT 0,
      hints text[] NOT NULL DEFAULT '{}',
      failures integer NOT NULL DEFAULT 0,
      is_queued boolean NOT NULL DEFAULT false,
      PRIMARY KEY (kind, id)
    );
    CREATE INDEX ON tasks (priority DESC, due_at) WHERE NOT is_queued;
    CREATE INDEX ON tasks (installation) WHERE is_queued;
    CREATE TABLE paces (
      installation bigint PRIMARY KEY,
      next_write timestamptz NOT NULL DEFAULT now(),
      paused_until timestamptz,
      is_secondary boolean NOT NULL DEFAULT false
    );`]};function lu({listings:e,publicIds:t},n){let r=e.get(n)?.repository.toLowerCase();r&&t.get(r)===n&&t.delete(r),e.delete(n)}function uu(e,{id:t,name:n,private:r,listing:i}){lu(e,t),i&&(e.listings.set(t,{...i,repository:n,private:r}),r||e.publicIds.set(n.toLowerCase(),t))}async function du(e,t){let n=[];do{n=await e.query(`SELECT id, name, private, listing, revision FROM statuses WHERE revision > $1 ORDER BY revision LIMIT $2`,[n.at(-1)?.revision??t.revision,500]);for(let e of n)uu(t,e)}while(n.length===500)}async function ed(e,t){let[n]=await e.query(`SELECT json_agg(id) AS ids FROM statuses`),r=new Set(n?.ids);for(let e of t.listings.keys())r.has(e)||lu(t,e)}const td={name:`statuses`,migrations:[`CREATE TABLE status_head (revision bigint NOT NULL, removal bigint NOT NULL, channels json);
     INSERT INTO status_head VALUES (0, 0, NULL);
     CREATE TABLE statuses (
       id bigint PRIMARY KEY,
       name text,
       private boolean NOT NULL,
       hidden_at timestamptz NOT NULL DEFAULT '-infinity',
       status json,
       listing json,
       revision bigint NOT NULL
     );
     CREATE INDEX ON statuses (revision);
     CREATE TABLE seen_releases (dsh text PRIMARY KEY, seen_at timestamptz NOT NULL, announce_since timestamptz)`]},nd=`WITH next AS (UPDATE status_head SET revision = revision + 1 RETURNING revision)`;async function rd(e,t,n,r){let i=[t,n.repository,n.private,JSON.stringify(n)],[a]=await e.query(`SELECT listing, (name, private, status::text) = ($2, $3, $4) AS unchanged FROM statuses WHERE id = $1`,i);a?.unchanged||await e.query(`${nd} INSERT INTO statuses (id, name, private, status, listing, revision)
     SELECT $1, $2, $3, $4, $5, revision FROM next
     ON CONFLICT (id) DO UPDATE SET name = $2, private = $3 OR statuses.hidden_at >= $6,
       status = excluded.status, listing = excluded.listing, revision = excluded.revision`,[...i,JSON.stringify(function(e,t,n){let r=cr(e),i=t?W(t).outcomes:[],a=({dsh:e,standing:t,plugin:n})=>`${e} ${t} ${n}`,o=new Map(i.map(e=>[a(e),e.since])),s=e=>({...e,since:o.get(a(e))??n.toISOString()});return{...r,outcomes:r.outcomes.map(s),past:function(e,t){let n=new Set(e.outcomes.map(({dsh:e})=>e)),r=new Set(e.plugins),i=t.filter(({dsh:e,plugin:t})=>!n.has(e)&&r.has(t)),a=O(i.map(({dsh:e})=>e)).slice(-10);return i.filter(({dsh:e})=>a.includes(e)).map(({pending:e,pullRequest:t,...n})=>n)}(r,i)}}(n,a?.listing,/* @__PURE__ */ new Date)),r])}async function id(e,t){let[n]=await e.query(`SELECT channels FROM status_head FOR UPDATE`),r=n?.channels;if(d(r,t))return;await e.query(`UPDATE status_head SET revision = revision + 1, channels = $1`,[JSON.stringify(t)]);let i=Object.entries(t).flatMap(([e,t])=>r?.[e]===t?[]:t),a=/* @__PURE__ */ new Date;await e.query(`INSERT INTO seen_releases SELECT DISTINCT unnest($1::text[]), $2::timestamptz, $3::timestamptz
     ON CONFLICT (dsh) DO UPDATE SET announce_since = excluded.announce_since`,[i,a,r?a:null])}async function ad(e){await ll(e,[td]);let t=function(e){let t={revision:0,channels:{},releases:[],listings:/* @__PURE__ */ new Map,publicIds:/* @__PURE__ */ new Map};async function n(){let[n]=await e.query(`SELECT revision, removal, channels FROM status_head`);if(!n||n.revision===t.revision)return t;await du(e,t),n.removal>t.revision&&await ed(e,t);let r=await e.query(`SELECT dsh, seen_at AS "seenAt" FROM seen_releases ORDER BY seen_at DESC, dsh DESC LIMIT 100`);return Object.assign(t,{revision:n.revision,channels:n.channels??{},releases:r})}let r=Promise.resolve(),i;return()=>i||(i=r.then(()=>(i=void 0,n())),r=Promise.allSettled([i]),i)}(e),n,r=()=>{n=void 0},i=0;async function a(e){await e.finally(r),++i%500==0&&await t()}return await t(),{save:(t,n,r)=>a(rd(e,t,n,r)),hide:t=>a(e.query(`${nd} INSERT INTO statuses (id, private, hidden_at, revision) SELECT $1, true, $2, revision FROM next
           ON CONFLICT (id) DO UPDATE SET private = true, hidden_at = $2, revision = excluded.revision`,[t,/* @__PURE__ */ new Date])),rename:(t,n)=>a(e.query(`${nd} UPDATE statuses SET name = $2, revision = next.revision FROM next WHERE id = $1`,[t,n])),forget:t=>a(e.query(`WITH next AS (
             UPDATE status_head SET revision = revision + 1, removal = revision + 1
             WHERE EXISTS (SELECT FROM statuses WHERE id = $1) RETURNING revision
           ) DELETE FROM statuses USING next WHERE id = $1`,[t])),setChannels:t=>a(e.transaction(e=>id(e,t))),board(){return e.shared?t():(n||(n=t(),n.catch(r)),n)},async publicStatus(t){let[n]=await e.query(`SELECT status, name FROM statuses WHERE id = $1 AND NOT private`,[t]);return n&&{...n.status,repository:n.name}}}}async function od(e){return(await e.query(`SELECT channels, as_of AS "asOf" FROM heads`))[0]}async function sd(e,{channels:t,asOf:n}){return(await e.query(`INSERT INTO heads (channels, as_of) VALUES ($1::json, $2)
     ON CONFLICT (only_row) DO UPDATE SET channels = excluded.channels, as_of = excluded.as_of
     WHERE heads.as_of <= excluded.as_of AND heads.channels::jsonb <> excluded.channels::jsonb
     RETURNING true`,[JSON.stringify(t),n])).length>0}var cd=/* @__PURE__ */ e(ti(),1);const ld=r({"dist-tags":n(w(),w()),modified:h(w())});async function ud(e,t,n=[]){let[,r,i=``]=n[0]?.match(/^(.+)@(\d[\w.+-]*)$/)??[];return r&&!(await e.listing(r))?.versions[i]?n:ei(e,t)}function dd(e,t){return e?.contents?.plugins.length===0?R.routine:t.some(([t,n])=>e?.contents?.channels.includes(t)&&lt(e,n))?R.disabled:R.release}async function ef({database:e,wake:t},n,r){let i=Object.entries(n.channels).filter(([e,t])=>r[e]!==t);await e.transaction(async e=>{if(!await sd(e,n))return;let t=[];for await(let n of as(e))for(let{id:e,installation:r,state:a}of n)t.push({kind:`repository`,id:e,installation:r,priority:dd(a,i)});await z(e,t)}),t()}const tf=/(?<![\w@/.-])(file:\/\/|https?:\/\/|[a-z]:\\|\.{0,2}\/)[^\s'"`)]+/gi;function nf({code:e,reason:t=``,plugin:n}){return e===`not-covered`?`The declarations do not cover this release.`:t.replace(tf,`<path>`).split(/([\s'"`(),:]+)/).map(e=>e===n||e.startsWith(`${n}/`)?`<plugin>`:e).join(``)}var rf=class{revision;channels;#e;#t=/* @__PURE__ */ new Map;#n;constructor(e){this.#e=e,this.revision=e.revision,this.channels=e.channels}find(e){let t=this.#e.publicIds.get(e.toLowerCase());if(t===void 0)return;let n=this.#e.listings.get(t);return n&&{id:t,listing:n}}listings(){return this.#n??=[...this.#e.publicIds.keys()].sort().flatMap(e=>this.find(e)?.listing??[]).map(W),this.#n}releases(){let e=Object.values(this.channels),t=this.#e.releases.filter(({dsh:t},n)=>n<10||e.includes(t)),n=O(t.map(({dsh:e})=>e));return t.toSorted((e,t)=>n.indexOf(t.dsh)-n.indexOf(e.dsh))}release(e){let t=Object.hasOwn(this.channels,e)&&this.channels[e]||e;if(!this.#t.has(t)){let e=ct(t,this.listings(),this.channels);(e.channels.length>0||this.#e.releases.some(e=>e.dsh===t)||e.entries.length>0)&&this.#t.set(t,{...e,causes:function(e){let t=e.filter(({code:e,standing:t})=>e&&t!==`compatible`);return[...Map.groupBy(t,e=>`${e.code}
${nf(e)}`)].filter(([,e])=>e.length>1).sort(([,e],[,t])=>t.length-e.length).map(([e,t])=>{let[n=``,r=``]=e.split(`
`);return{id:g(`sha256`).update(e).digest(`hex`).slice(0,12),code:n,message:r,entries:t}})}(e.entries)})}return this.#t.get(t)}};function af(e){let t=Number(e.get(`page`));return{q:e.get(`q`)?.trim().slice(0,200)||void 0,standing:A.find(t=>t===e.get(`standing`)),cause:e.get(`cause`)||void 0,page:Number.isSafeInteger(t)&&t>1?t:1}}function of({page:e=1,...t}){let n=new URLSearchParams(Object.entries(t).filter(([,e])=>e));return e>1&&n.set(`page`,String(e)),n.size>0?`?${n}`:``}function sf(e=``){let t=[...new Set(e.toLowerCase().match(/\S+/g))];return(...e)=>{let n=t.length>0?e.join(` `).toLowerCase():``;return t.every(e=>n.includes(e))}}function cf(e,{q:t,standing:n,cause:r,page:i}){let a=sf(t),o=(r?e.causes.find(({id:e})=>e===r)?.entries??[]:e.entries).filter(e=>(!n||e.standing===n)&&a(e.repository,e.plugin,e.code,e.reason)),s=o.slice((i-1)*100,i*100);return{total:o.length,pages:Math.ceil(o.length/100),entries:s}}function lf(e,{outcomes:t,past:n},r){let{private:i,channels:a,...o}=e;return{schema:1,...o,follows:a,channels:r.channels,outcomes:t,past:n}}function uf(e,t,n){let r=n.toSorted((e,t)=>Date.parse(t.updated)-Date.parse(e.updated)).slice(0,100);return ca`<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>${t}</id>
  <title>${e}</title>
  <link href="${t}"/>
  <link rel="self" href="${t}.atom"/>
  <author><name>dsh-lockstep</name></author>
  <updated>${r[0]?.updated??(/* @__PURE__ */ new Date(0)).toISOString()}</updated>${r.map(e=>ca`
  <entry>
    <id>${e.id}</id>
    <title>${e.title}</title>
    <link href="${e.url}"/>
    <updated>${e.updated}</updated>
    <content type="text">${e.text}</content>
  </entry>`)}
</feed>
`}function df({standing:e,reason:t,command:n,pullRequest:r,issueUrl:i,runUrl:a}){return[t??k[e],n&&`Meanwhile: ${n}`,r&&`Pull request: ${r.url}`,i&&`Issue: ${i}`,a&&`Run: ${a}`].filter(Boolean).join(`
`)}const ep=`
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
.unpublished { --tone: light-dark(#6440c0, #bba4ff); --fill: #9272ea }
.needs-bump, .warning { --tone: light-dark(#795b00, #e6c64f); --fill: #e2b714 }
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
.spread { justify-content: space-between }
.stack, main { display: grid; grid-template-columns: minmax(0, 1fr); gap: .75rem }
.field { display: flex; align-items: start; gap: .5rem }
.field pre { flex: 1; min-width: 0 }
.wide { max-width: 66rem; margin: 0 auto; padding: .85rem clamp(1rem, 4vw, 2rem) }
body > header { border-bottom: 1px solid var(--line); background: var(--card) }
main.wide { gap: 2rem; padding-block: 2rem }
footer.wide { padding-bottom: 2.5rem }
.brand { display: flex; align-items: center; gap: .55rem; color: inherit; font-weight: 700 }
.card { border: 1px solid var(--line); border-radius: 12px; background: var(--card); color: inherit; box-shadow: 0 1px 2px #0000000a }
.padded, .divided > * { padding: .9rem 1.1rem }
.divided > * + * { border-top: 1px solid var(--line) }
.card:target { outline: 2px solid var(--accent); scroll-margin-top: 1rem }

.pill { display: inline-block; padding: .16rem .65rem .16rem .45rem; border-radius: 1rem;
  background: color-mix(in srgb, var(--fill) 14%, transparent); color: var(--tone); font-size: .86rem; font-weight: 600; white-space: nowrap }
.pill .icon { margin-right: .4em; vertical-align: -.16em }
.icon { flex: none; width: 1.05em; height: 1.05em; fill: none; stroke: currentColor; stroke-width: 1.9; stroke-linecap: round; stroke-linejoin: round }
.tag { display: inline-block; padding: 0 .45rem; border: 1px solid var(--line); border-radius: 6px; color: var(--soft); font-size: .78rem; font-weight: 500; letter-spacing: 0 }
.stages { margin-left: auto }
.stages li { color: var(--tone); font-size: .84rem; white-space: nowrap }
.finding { padding-left: .9rem; border-left: 3px solid var(--fill); gap: .4rem }
.tone { color: var(--tone) }
.bar { display: block; width: 100%; height: 10px; border-radius: 5px; background: var(--line); clip-path: inset(0 round 5px) }
.bar rect { fill: var(--fill) }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.2rem, 1fr)); gap: .6rem }
.tile { display: block; height: 100%; padding: .65rem .85rem }
.tile b { display: flex; align-items: center; justify-content: space-between; color: var(--tone); font-size: 1.5rem }
.tile .icon { font-size: 1rem }
.tile[aria-current] { border-color: var(--fill); box-shadow: 0 0 0 1px var(--fill) }
.cause { display: grid; align-items: baseline; grid-template-columns: 8rem minmax(0, 1fr); gap: .2rem 1rem }

.scroll { position: relative; overflow-x: auto }
table { width: 100%; border-collapse: collapse; text-align: left }
th, td { padding: .7rem 1.1rem; vertical-align: baseline }
thead th { color: var(--soft); font-size: .84rem; font-weight: 600; white-space: nowrap }
tbody tr { border-top: 1px solid var(--line) }
tbody th { min-width: 13rem; font-weight: 600 }
tbody th .soft { font-weight: 400 }
.matrix td { white-space: nowrap }
.matrix td .row { margin: .3rem 0 0 .5rem }
.results td:last-child { width: 56% }

@media (max-width: 40rem) {
  .stages { margin-left: 0 }
  .cause { grid-template-columns: minmax(0, 1fr) }
  .matrix thead, .results thead { display: none }
  .matrix tr, .results tr { display: grid; gap: .5rem; padding: .85rem 1rem }
  .matrix tr:first-child, .results tr:first-child { border: 0 }
  .matrix :is(th, td), .results :is(th, td, td:last-child) { width: auto; min-width: 0; padding: 0 }
  .matrix td { display: grid; grid-template-columns: 1fr auto; justify-items: end; align-items: baseline }
  .matrix td::before { content: attr(data-host); justify-self: start; color: var(--soft); font-size: .86rem }
  .matrix td .row { grid-column: 2; margin: .2rem .5rem 0 }
}
`;var tp;const np=`
for (const button of document.querySelectorAll('button.copy')) {
  button.hidden = false
  button.onclick = async () => {
    const text = button.previousElementSibling
    getSelection().selectAllChildren(text)
    await navigator.clipboard?.writeText(text.textContent)
    button.textContent = navigator.clipboard ? 'Copied' : 'Selected'
  }
}`,rp=F`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true"><rect width="24" height="24" rx="6" fill="#3f5ce6"/><path d="m6.5 7.5 4.5 4.5-4.5 4.5m6.5-9 4.5 4.5-4.5 4.5" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;function ip(e){return`'sha256-${g(`sha256`).update(e).digest(`base64`)}'`}const ap=`default-src 'none'; style-src ${ip(ep)}; script-src ${ip(np)}; img-src 'self' data:; form-action 'self'; base-uri 'none'`;function J({title:e,json:t,feed:n=`/releases.atom`},r,i){return F(tp||=function(e,t){return t||=e.slice(0),Object.freeze(Object.defineProperties(e,{raw:{value:Object.freeze(t)}}))}([`<!doctype html>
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
    <p>Each result is reported by the repository's own workflow, which loads the plugin on the real host with <a href="`,`">dsh-lockstep</a>.</p>
  </footer>
  <script>`,`<\/script>
</body>
</html>
`]),e,encodeURIComponent(rp.source),r.href(n),new P(ep),r.href(`/`),rp,r.href(`/releases`),r.href(n),t&&F`<a href="${r.href(t)}">JSON</a>`,i,ue,new P(np))}const op={broken:`m4.5 4.5 7 7m0-7-7 7`,disabled:`M4 12 12 4M8 2.3a5.7 5.7 0 1 0 .01 0`,unpublished:`M8 10.5V3M5 6l3-3 3 3M3.5 13.5h9`,"needs-bump":`M8 3.5v5m0 3.5v.1`,untested:`M3.5 8h.1m4.4 0h.1m4.4 0h.1`,compatible:`m3.5 8.5 3 3 6-7`};function sp(e){return F`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${op[e]}"/></svg>`}function Y(e,t=k[e]){return F`<span class="pill ${e}">${sp(e)}${t}</span>`}function cp(e){return e.map(e=>F` <span class="tag">${e}</span>`)}function X(e){return e.toLocaleString(`en-US`)}function Z(e,t){return!!e&&/^https?:\/\//.test(e)&&F`<a href="${e}" rel="nofollow">${t}</a>`}function lp({runUrl:e,pullRequest:t,issueUrl:n}){let r=[Z(e,`Run`),Z(t?.url,`${t?.draft?`Draft`:`Pull request`} #${t?.number}`),Z(n,`Issue`)].filter(Boolean);return r.length>0&&F`<div class="row small">${r}</div>`}function up(e,t){return F`<div class="field"><pre>${e}</pre><button class="copy" title="Copy ${t}" aria-live="polite" hidden>Copy</button></div>`}function dp(e,t,n,r={}){return F`<form class="field" role="search" action="${e}">
    <input type="search" name="q" value="${n}" maxlength="${200}" placeholder="${t}" aria-label="${t}">
    ${Object.entries(r).map(([e,t])=>t&&F`<input type="hidden" name="${e}" value="${t}">`)}<button>Search</button>
  </form>`}function em(e){let t=A.toReversed().filter(t=>e[t]>0),n=t=>t.reduce((t,n)=>t+e[n],0),r=t.map((r,i)=>F`<rect class="${r}" x="${n(t.slice(0,i))}" width="${e[r]}" height="1"/>`);return F`<svg class="bar" viewBox="0 0 ${n(t)||1} 1" preserveAspectRatio="none" aria-hidden="true">${r}</svg>`}function tm({dsh:e,seenAt:t},n,r){let i=n.release(e);if(!i)return;let{channels:a,counts:o}=i,s=A.toReversed().filter(e=>o[e]>0).map(e=>Y(e,`${X(o[e])} ${k[e]}`));return F`<li class="stack">
    <div class="row spread">
      <h3><a href="${r.href(G(e))}">dsh ${e}</a>${cp(a)}</h3>
      <span class="soft small">seen ${t.toISOString().slice(0,10)}</span>
    </div>
    ${s.length>0&&F`${em(o)}<div class="row">${s}</div>`}
  </li>`}function nm({counts:e},t,n){return F`<ul class="tiles">${A.toReversed().filter(t=>e[t]>0).map(r=>{let i=r===t.standing;return F`<li><a class="card tile ${r}" href="${n(i?{}:{standing:r})}" ${i&&F`aria-current="true"`}>
      <b>${X(e[r])} ${sp(r)}</b><span class="soft small">${k[r]}</span>
    </a></li>`})}</ul>`}function rm({id:e,code:t,message:n,entries:r},i){return F`<li class="cause">
    <a href="${i({cause:e})}"><b>${X(r.length)} plugins</b></a>
    <div><code>${n}</code>${cp([t])}</div>
  </li>`}const im={broken:`What users can install fails on this host.`,disabled:`This host refuses to load what users can install, because its declarations do not cover the host.`,unpublished:`The default branch has the fix. Users get it when the author publishes.`,"needs-bump":`It works, but its declarations do not cover this host.`,untested:`No run has confirmed it on this host.`,compatible:`What users can install passed on this host.`};function am(e){return e.split(/`([^`]+)`/).map((e,t)=>t%2?F`<code>${e}</code>`:e)}function om({severity:e,stage:t,code:n,message:r,cause:i,fix:a,log:o}){return F`<div class="finding stack ${e}">
    <p><b class="tone">${e===`error`?`Error`:`Warning`} in ${t}</b> <span class="tag">${n}</span></p>
    <pre>${r}</pre>
    ${i&&F`<p><b>Cause:</b> ${am(i)}</p>`}
    ${a&&F`<p><b>Fix:</b> ${am(a)}</p>`}
    ${o&&F`<details><summary>Output</summary><pre>${o}</pre></details>`}
  </div>`}function sm({stages:e}){return F`<ul class="row stages">${e.map(({name:e,status:t})=>F`<li class="${t}"><span aria-hidden="true">${ui[t]}</span> ${e}<span class="unseen">: ${t}</span></li>`)}</ul>`}function cm(e,t){let{result:n,runUrl:r,silent:i}=t,a=lr(t),o=dr(t);return F`<div class="stack">
    <div class="row">
      <h4>${e}</h4>${Y(o,o===`untested`?n?`inconclusive`:i?`the run never reported`:void 0:void 0)}
      <span class="small">${Z(r,`Run`)}</span>${n&&sm(n)}
    </div>
    ${!n&&!a.covered&&F`<p class="soft">Not covered: <code>${li(a)}</code></p>`}
    ${n&&function(e){let{findings:t,notChecked:n=[],reproduce:r,verdict:i}=e,a=ci(e);return F`
    ${a&&F`<p>${a}</p>`}
    ${t.map(om)}
    ${n.length>0&&F`<details><summary>Not checked</summary>${n.map(e=>F`<p>${am(e)}</p>`)}</details>`}
    ${i!==`compatible`&&r&&F`<details><summary>Reproduce it</summary><pre>${r}</pre></details>`}`}(n)}
  </div>`}function lm({published:e,hosts:t},{dsh:n,pullRequest:r}){let i=t[n];return[i&&e&&cm(`Version ${e} on npm`,i.installable),i&&cm(`Default branch`,e?i.defaultBranch:i.installable),i?.pullRequest&&r&&cm(`Pull request #${r.number}`,i.pullRequest)]}function um({dsh:e,outcomes:t},n){let r=t.get(n);return F`<td data-host="${e}">${(r&&F`<a href="#${dl(r)}">${Y(r.standing)}</a>${lp(r)}`)??`–`}</td>`}function dm({plugins:e},t,n){return F`<div class="card scroll" role="region" aria-label="Plugins against hosts" tabindex="0"><table class="matrix">
    <thead><tr><th scope="col">Plugin</th>${t.map(({dsh:e,channels:t})=>F`<th scope="col"><a href="${n.href(G(e))}">dsh ${e}</a>${cp(t)}</th>`)}</tr></thead>
    <tbody>${e.map(e=>F`<tr>
      <th scope="row">${ur(e)}<div class="soft small">${e.published?`${e.published} on npm`:`default branch`}</div></th>
      ${t.map(t=>um(t,ur(e)))}
    </tr>`)}</tbody>
  </table></div>`}function Q(e,t,n,r=`default-src 'none'`){let i=Buffer.from(n);return{status:e,headers:{"content-type":`${t}; charset=utf-8`,"content-length":i.length,"cache-control":`no-cache`,"content-security-policy":r,"x-content-type-options":`nosniff`,"access-control-allow-origin":`*`},body:i}}function eh(e,t=200){return Q(t,`text/html`,e.source,ap)}function $(e,t=200){return Q(t,`application/json`,JSON.stringify(e))}function th(e){return Q(200,`application/atom+xml`,e.source)}const nh=new E({max:1e3,memoMethod:(e,t,{context:{badge:n,isSvg:r}})=>r?Q(200,`image/svg+xml`,ri(n)):Q(200,`application/json`,si(n))}),rh=/^\/$|^\/releases(\.json|\.atom)?$|^\/(badge|status|releases)\//;function ih(e){let t=/\.(svg|json|atom)$/.exec(e);return t?[e.slice(0,t.index),t[1]]:[e]}function ah(e,t){return t===`json`?$({error:`not found`},404):eh(J({title:`Not found`},e,F`<section class="stack">
    <h1>Nothing here</h1>
    <p class="soft">A repository has a page when it is public, holds a dsh plugin and has the App installed. A release has one once it can be installed.</p>
    ${dp(e.href(`/`),`Repository or plugin`)}
  </section>`),404)}function oh({name:e,query:t,catalogue:n,site:r}){let[i,a]=ih(e);if(a!==`svg`&&a!==`json`)return ah(r);let o=n.find(i)?.listing,s={channel:t.get(`channel`)||void 0,plugin:t.get(`plugin`)||void 0};return function(e,t){return nh.memo(`${t} ${e.label} ${e.message}`,{context:{badge:e,isSvg:t}})}(o?ii(o,n.channels,s):ai(`repository`),a===`svg`)}async function sh({name:e,catalogue:t,site:n},r){let[i,a]=t.find(e)?[e]:ih(e),o=a===`svg`?void 0:t.find(i);if(o&&a===`atom`)return th(function(e,t){let n=W(e).outcomes.filter(({standing:e})=>e!==`untested`).map(n=>{let r=t.url(eu(e.repository,n)),i=`${n.plugin} on dsh ${n.dsh}: ${k[n.standing]}`;return{id:`${r}/${n.standing}`,url:r,title:i,updated:n.since,text:df(n)}});return uf(`${e.repository} on dsh`,t.url(K(e.repository)),n)}(o.listing,n));let s=o&&await r.publicStatus(o.id);return s?a?$(lf(s,o.listing,t)):eh(function(e,t,n,r){let{repository:i,url:a,plugins:o,pullRequest:s,issue:c}=e,[l,u]=i.split(`/`),d=K(i),f=`/badge/${i}.svg`,S=function(e,t){let n=[...e.channels.flatMap(e=>Object.hasOwn(t,e)&&t[e]||[]),...e.outcomes.map(({dsh:e})=>e)],r=O(e.past.map(({dsh:e})=>e)).slice(-3);return O([...n,...r]).toReversed().map(r=>{let i=n.includes(r)?sr(e,r):e.past.filter(e=>e.dsh===r),a=new Map(i.map(e=>[e.plugin,e]));return{dsh:r,channels:it(r,t),outcomes:a}})}(t,n),m=o.flatMap(e=>S.flatMap(({outcomes:t})=>t.get(ur(e))??[]).map(t=>({outcome:t,plugin:e}))).sort((e,t)=>A.indexOf(e.outcome.standing)-A.indexOf(t.outcome.standing)).map(({outcome:e,plugin:t})=>function(e,t){let{standing:n,command:r,reason:i,dsh:a}=e,o=a in t.hosts,s=o||e.pending?im[n]:`As last seen: the repository has moved on from this host.`;return F`<article class="card divided" id="${dl(e)}" tabindex="-1">
    <div class="stack">
      <div class="row spread"><h3>${e.plugin} <span class="soft">on dsh ${a}</span></h3>${Y(n)}</div>
      <div class="row spread"><p class="soft">${s}</p>${lp(e)}</div>
      ${!o&&i&&F`<pre>${i}</pre>`}
      ${r&&F`<p>Meanwhile, users can run this at their own risk, then restart dsh:</p>${up(r,`the command`)}`}
    </div>
    ${lm(t,e)}
  </article>`}(e,t)),_=F`
    <section class="stack">
      <div class="row spread">
        <h1><span class="soft">${l} /</span> ${u}</h1>
        <div class="row small">
          ${Z(a,`Repository`)}
          ${Z(s?.url,`Pull request #${s?.number}`)}
          ${Z(c?.url,`Issue #${c?.number}`)}
        </div>
      </div>
      ${dm(e,S,r)}
    </section>
    <section class="stack">
      <div class="row"><h2>Badge</h2><img src="${r.href(f)}" alt="The repository's badge" height="20"></div>
      ${up(oi(r.url(f),r.url(d)),`the badge line`)}
      <p class="soft small">Add <code>?channel=next</code> or <code>?plugin=name</code> to the image's address to choose what it speaks of.</p>
    </section>
    ${S.length>0&&F`<section class="stack"><h2>Findings</h2>${m}</section>`}`;return J({title:i,json:`${d}.json`,feed:`${d}.atom`},r,_)}(s,o.listing,t.channels,n)):ah(n,a)}function ch({name:e,query:t,catalogue:n,site:r}){let[i,a]=ih(e),o=n.release(i);return o&&a===`json`?$(function(e,t,n){let{total:r,pages:i,entries:a}=cf(e,t),o=`${G(e.dsh)}.json${of({...t,page:t.page+1})}`;return{...e,causes:e.causes.map(({entries:e,...t})=>({...t,count:e.length})),entries:a,total:r,next:t.page<i?n.url(o):void 0}}(o,af(t),r)):o&&!a?eh(function(e,t,n){let{dsh:r,channels:i,counts:a,entries:o,causes:s,complete:c}=e,l=G(r),u=e=>`${n.href(l)}${of(e)}#plugins`,d=F`<section class="stack">
    <h2>Shared causes</h2>
    <ul class="card divided">${s.slice(0,10).map(e=>rm(e,u))}</ul>
  </section>`,f=F`
    <section class="stack">
      <h1 class="row">dsh ${r}${cp(i)}</h1>
      <p class="soft">Compatible, as users can install them: ${X(a.compatible)} of ${X(o.length)} subscribed plugins.
        ${!c&&`Results are still coming in.`}</p>
      ${em(a)}${nm(e,t,u)}
    </section>
    ${s.length>0&&d}
    ${function(e,t,n,r){let{total:i,pages:a,entries:o}=cf(e,t),{q:s,standing:c,cause:l,page:u}=t,d=F`<div class="card scroll"><table class="results">
    <thead><tr><th scope="col">Plugin</th><th scope="col">Standing</th><th scope="col">Details</th></tr></thead>
    <tbody>${o.map(e=>function(e,t){let{repository:n,plugin:r,standing:i,reason:a}=e;return F`<tr>
    <th scope="row"><a href="${t.href(eu(n,e))}">${r}</a><div class="soft small">${n}</div></th>
    <td>${Y(i)}</td>
    <td>${a&&F`<code>${a}</code>`}${lp(e)}</td>
  </tr>`}(e,n))}</tbody>
  </table></div>`,f=F`<nav class="row" aria-label="Pages">
    ${u>1&&F`<a rel="prev" href="${r({...t,page:u-1})}">← Previous</a>`}
    <span class="soft">Page ${u} of ${a}</span>
    ${u<a&&F`<a rel="next" href="${r({...t,page:u+1})}">Next →</a>`}
  </nav>`;return F`<section class="stack" id="plugins">
    <div class="row spread">
      <h2>Plugins</h2>
      ${(s||c||l)&&F`<p class="soft small">${X(i)} found · <a href="${r({})}">Show all</a></p>`}
    </div>
    ${dp(r({}),`Plugin, repository or error`,s,{standing:c,cause:l})}
    ${o.length>0?d:F`<p class="card padded soft">No plugin matches.</p>`}
    ${a>1&&f}
  </section>`}(e,t,n,u)}`;return J({title:`Plugins on dsh ${r}`,json:`${l}.json${of(t)}`},n,f)}(o,af(t),r)):ah(r,a)}function lh(e,{publicUrl:t,onError:n}){let r=t?ul(t):void 0,i;async function a(t,n,a){let o=await e.board();i?.revision!==o.revision&&(i=new rf(o));let[s,...c]=t.split(`/`).filter(Boolean).map(ni),l=r??ul(URL.parse(`http://${a}`)?.origin??`http://localhost`);return function(e,t,n){let{name:r,query:i,catalogue:a,site:o}=t;return e===`badge`?oh(t):e===`status`?sh(t,n):e===`releases.json`?$(function(e,t){let n=e.releases().map(({dsh:n,seenAt:r})=>{let{channels:i,counts:a}=e.release(n)??{};return{dsh:n,seenAt:r,channels:i,counts:a,url:t.url(G(n))}});return{schema:1,channels:e.channels,repositories:e.listings().length,releases:n}}(a,o)):e===`releases.atom`?th(function(e,t){let n=e.releases().map(({dsh:n,seenAt:r})=>{let i=e.release(n)?.counts,a=A.filter(e=>i?.[e]).map(e=>`${i?.[e]} ${k[e]}`),o=t.url(G(n));return{id:o,url:o,title:`dsh ${n}`,updated:r.toISOString(),text:a.join(`; `)||`No results.`}});return uf(`dsh releases`,t.url(`/releases`),n)}(a,o)):r?ch(t):eh(function(e,t,n){let r=e.releases().map(t=>tm(t,e,n)),i=e.listings().length;return J({title:`Plugin compatibility`,json:`/releases.json`},n,F`
    <section class="stack">
      <h1>Which plugins work on the new dsh?</h1>
      <p class="soft">Following ${X(i)} public ${i===1?`repository`:`repositories`} through every DeepSeek Harness release.</p>
      ${dp(n.href(`/`),`Repository or plugin`,t)}
      ${t&&function(e,t,n){let r=sf(t),i=e.listings().filter(({repository:e,plugins:t})=>r(e,...t)),a=i.slice(0,100).map(({repository:e,plugins:t})=>F`<li class="row">
      <a href="${n.href(K(e))}">${e}</a><span class="soft small">${t.slice(0,5).join(`, `)}</span>
    </li>`);return F`<ul class="card divided">
    ${a.length>0?a:F`<li class="soft">No subscribed repository matches.</li>`}
    ${i.length>a.length&&F`<li class="soft">…and ${X(i.length-a.length)} more.</li>`}
  </ul>`}(e,t,n)}
    </section>
    <section class="stack">
      <h2>Releases</h2>
      <ul class="card divided">${r.length>0?r:F`<li class="soft">No release has been seen yet.</li>`}</ul>
    </section>`)}(a,af(i).q,o))}(s,{name:c.join(`/`),query:new URLSearchParams(n),catalogue:i,site:l},e)}return async({method:e,url:t=``,headers:r},i)=>{let[o=``]=t.split(`?`,1);if(e!==`GET`&&e!==`HEAD`||!rh.test(o))return!1;let s=await a(o,t.slice(o.length),r.host).catch(e=>(n(e),$({error:`temporarily unavailable`},503)));return i.writeHead(s.status,s.headers).end(s.body),!0}}async function uh(e,t){try{return`${(await(await e.auth()).request(`GET /app`)).data?.slug}[bot]`}catch(e){if(dt(e,401,404))throw new T(`GitHub does not accept this APP_ID with this PRIVATE_KEY.`);t.warn({err:e},`GitHub did not answer.`)}}async function dh({config:e,dryRun:t},n){return t?{folder:n.use(await tn(ie(nn(),`dsh-lockstep-dry-run-`))).path}:{url:e.DATABASE_URL,folder:e.DATA_DIR}}async function eg(e,t){let{config:n,credentials:r,log:i,dryRun:a}=e,o=rn(n.NOTIFY,`NOTIFY`),s=cn(),c=function(e,t,n){let r=new E({max:2e4,ttl:33e5});return{probot:new oe({...t,log:n.child({},{level:n.level===`debug`?`info`:n.level}),baseUrl:e.GITHUB_API_URL,request:{fetch:async function(t,n){let r=await fetch(t,{...n,signal:AbortSignal.timeout(Math.ceil(e.GITHUB_TIMEOUT_SECONDS*1e3))}),i=await r.text();return Object.assign(r,{text:async()=>i})}},Octokit:se.defaults(e=>({...e,auth:{...e.auth,cache:r},throttle:{enabled:!1},retry:{enabled:!1}}))}),forgetToken:e=>void r.delete(String(e))}}(n,r,i),{probot:l}=c,u=await uh(l,i),f=t.adopt(await el(await dh(e,t)),e=>e.close());await ll(f,[cu]);let S=await ad(f),m=f.createBoss(f.shared?{superviseIntervalSeconds:5,monitorIntervalSeconds:5}:{});m.on(`error`,e=>i.error({err:e},`pg-boss failed.`)),t.adopt(await m.start(),()=>m.stop());let _=await nl(f,m);await z(f,[os]);let g={config:n,database:f,statuses:S,log:i,wake:()=>y.wake()},{sight:h}=t.adopt(function(e,t){let{config:n,database:r,statuses:i,log:a}=e,o={isRegistryDown:!1,channels:{},waiting:{}},s=function(e){let t;return async()=>{try{let n=await(0,cd.default)(or.replace(`/`,`%2f`),{...un(e),spec:or,timeout:15e3,retry:{retries:0},headers:{accept:`application/vnd.npm.install-v1+json, */*; q=0.8`,...t?.etag&&{"if-none-match":t.etag}}}),r=await n.text();if(t&&n.status===304)return t;let i=ee(ld,JSON.parse(r)),a=Object.entries(i[`dist-tags`]).filter(([,e])=>ar(e)===e);if(a.length===0)throw Error(`it lists no dist-tag`);let o=Date.parse(i.modified??``);return t={tags:Object.fromEntries(a),modified:o?new Date(o):void 0,etag:n.headers.get(`etag`)}}catch(e){throw new re(`The registry did not answer for ${or}: ${p(e)}`)}}}(t),{stop:c}=U(n.POLL_SECONDS*1e3,async function(){let n=/* @__PURE__ */ new Date,{tags:c,modified:l=n}=await s(),u=await od(r),f=u?.channels??{},S=ln(t),m={},_;for(let e of new Set(Object.values(c)).difference(new Set(Object.values(f)))){let t=await ud(S,e,o.waiting[e]).catch(e=>{_=e});t?.length!==0&&(t&&!o.waiting[e]&&a.info({host:e,missing:t.slice(0,10)},`A release is not whole yet.`),m[e]=t??[])}if(_&&!u)throw _;let g=u&&u.asOf>l?f:ut(f,c,e=>!m[e]);if(await i.setChannels(g),d(g,u?.channels)||(a.info({channels:g,polledAt:n},`The channels have moved.`),await ef(e,{channels:g,asOf:l},f)),Object.assign(o,{channels:g,waiting:m}),_)throw _;o.isRegistryDown&&a.info(`The registry answers again.`),Object.assign(o,{answeredAt:n,isRegistryDown:!1})},e=>{a.warn({err:e},`The poll failed.`),o.isRegistryDown=!0});return{sight:o,stop:c}}(g,s),e=>e.stop()),v=function(e,t){let[n,r]=[new rr,new rr],i=(e,t,n=r)=>({name:`lockstep_${e}`,help:t,registers:[n]});ir({register:n});let a=new D(i(`registry_up`,`Whether the last poll of the registry succeeded.`,n)),o=new D(i(`registry_answered_timestamp_seconds`,`When a poll last succeeded.`,n)),s=new D(i(`releases_waiting`,`Tagged releases that are not whole yet.`,n)),c=new D(i(`peak_memory_bytes`,`The most memory that this process has held.`,n)),l=new D(i(`tasks_pending`,`Tasks that are due, queued or running, in all processes.`)),u=new D(i(`tasks_postponed`,`Tasks that wait after a failure or a rate limit.`));return{requests:new tr({...i(`github_requests_total`,`Requests to GitHub.`),labelNames:[`kind`,`status`]}),webhooks:new tr({...i(`webhooks_total`,`Webhook deliveries, by our answer.`),labelNames:[`status`]}),jobs:new nr({...i(`job_seconds`,`How long jobs took.`),labelNames:[`kind`,`outcome`],buckets:[.1,1,5,30,300]}),contentType:n.contentType,async render(i){if(a.set(Number(!t.isRegistryDown)),o.set((t.answeredAt??0)/1e3),s.set(Object.keys(t.waiting).length),c.set(process.resourceUsage().maxRSS*1024),!i)return`${await n.metrics()}
# More is shown with METRICS_TOKEN as the bearer token.
`;let d=await lo(e);return l.set(d.pending),u.set(d.postponed),`${await n.metrics()}
${await r.metrics()}`}}}(f,h),C=new AbortController,b=cc(f,n,C.signal),x=ac(c,b,v,a),te=function(e,t){let n=new E({max:2,ttl:t,ttlAutopurge:!0,memoMethod:()=>ln(e)});return t=>{let[r,i]=[n.memo(JSON.stringify(t)),ln(e)],a=e=>e.startsWith(`@deepseek-ai/`)?r:i;return{...r,packument:e=>a(e).packument(e),listing:e=>a(e).listing(e)}}}(s,Math.ceil(n.POLL_SECONDS*2e3)),w={app:ls(g,x),installation:us(g,x),repository:al(g,x,te,a)},{isCongested:ne}=b,y=cl({sql:f,queue:_,handlers:w,isCongested:ne,stopping:C.signal,metrics:v,log:i});t.defer(()=>(C.abort(new V(`The job was interrupted.`,/* @__PURE__ */ new Date)),y.stop())),ec(l,g,u);let T=n.PUBLIC_URL;if(!a){let e=await su({database:f,boss:m,statuses:S,recipients:o,publicUrl:T,log:i,deadlineMinutes:n.NOTIFY_DEADLINE_MINUTES,intervalSeconds:Math.min(2,n.POLL_SECONDS)});t.defer(()=>e.stop())}return[lh(S,{publicUrl:T,onError:e=>i.error({err:e},`A page failed.`)}),await uc(l,v),dc(g,h),function(e,t){return I(`GET`,`/metrics`,async({headers:{authorization:n=``}},r)=>{let i=!!t&&la(n,`Bearer ${t}`);t&&!i?L(r,401,`Send METRICS_TOKEN as the bearer token.
`):L(r,200,await e.render(i),e.contentType)})}(v,n.METRICS_TOKEN)]}async function tg({port:e,host:t,dryRun:n=!1}){let r=na({PORT:e,HOST:t}),i=ra(r),o=function(e){return en({level:e,serializers:{err:rc},formatters:{level:e=>({level:e})}})}(r.LOG_LEVEL);_(`--heap-growing-percent=100`);let l=Promise.withResolvers(),d=!1;for(let e of[`SIGINT`,`SIGTERM`])process.on(e,()=>{d&&process.exit(1),d=!0,o.info({signal:e},`Stopping.`),setTimeout(()=>process.exit(1),2e4).unref(),l.resolve(void 0)});await using f=new AsyncDisposableStack;let S=f.use(new AsyncDisposableStack),m=f.adopt(await ua(r,o),e=>e.close());(i||=(await Promise.race([function(e,t,n){try{s(j,``,{mode:384})}catch(e){throw new T(`No App is configured, and ${ae(j)} cannot be written: ${p(e)}`)}let r=Promise.withResolvers(),i=a(16).toString(`hex`),o=t.PUBLIC_URL;function l(e,t){return I(`GET`,e,async({url:n=``},r)=>{let a=new URLSearchParams(n.slice(e.length));if(la(a.get(`state`)??``,i))return t(a,r);tc(r,403,F`<p>No App is registered yet. Open the link that the server printed in its log.`)})}function d(e,n){let r=URL.parse(e.get(`url`)??``);r&&(o=r.href.replace(/\/+$/,``)),tc(n,200,r&&o?function(e,t,n,r){let i=n?`/organizations/${encodeURIComponent(n)}`:``;return F`<form method="post" action="${r.GITHUB_SERVER_URL}${i}/settings/apps/new?state=${e}">
<input type="hidden" name="manifest" value="${JSON.stringify(function(e){let t=(0,aa.parse)(u(new URL(`app.yml`,import.meta.url),`utf8`)),n={url:e+B};return{...t,url:ue,hook_attributes:n,redirect_url:`${e}/setup/done`}}(t))}">
<p>GitHub will ask you to name the App, and will send its webhooks to <code>${t+B}</code>.
<p><button>Create the App on GitHub</button></form>`}(i,o,e.get(`organization`),t):nc(i,o))}let f=I(`GET`,`/healthz`,async(e,t)=>L(t,200,`{"status":"unregistered"}`,`application/json`));return e.use(l(`/`,d),l(`/setup`,d),l(`/setup/done`,async function(e,i){let{data:a}=await new se({baseUrl:t.GITHUB_API_URL,throttle:{enabled:!1},retry:{enabled:!1}}).request(`POST /app-manifests/{code}/conversions`,{code:e.get(`code`)??``});(function(e){let t=Object.entries(e).map(([e,t])=>`
${e}=${JSON.stringify(t)}`);s(j,`${t.join(``)}
`,{mode:384}),c(j,384)})({APP_ID:a.id,PRIVATE_KEY:a.pem,WEBHOOK_SECRET:a.webhook_secret,PUBLIC_URL:o}),n.info({file:ae(j)},`The App is registered, and its credentials are saved.`),tc(i,200,F`<p>The App is registered. <a href="${a.html_url}/installations/new">Install it on your plugins</a>.`),r.resolve()}),f),n.info({url:`${o??e.url}/setup?state=${i}`},`No App is configured. Open this link to register one.`),r.promise}(m,r,o),l.promise]),r=na({PORT:e,HOST:t}),ra(r)))&&(m.use(...await eg({config:r,credentials:i,log:o,dryRun:n},S)),o.info({url:m.url,dryRun:n},`Listening.`),await l.promise)}async function ng(e){return await tg(e),di.fine}export{ng as run};