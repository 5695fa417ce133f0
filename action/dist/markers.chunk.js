import{createHash as e}from"node:crypto";import{S as a,_,c,m,t,w as o,y as s}from"./dist.chunk.js";const r=`<!-- dsh-lockstep `,l=`<!-- /dsh-lockstep -->`,u=`Lockstep: `;function d(a){return e(`sha256`).update(JSON.stringify(a)).digest(`hex`).slice(0,24)}function f(e,c){let m=a(s(o(),_(),e),c);return m.success?m.output:void 0}function p(e,a,_){let c=JSON.stringify(a).replace(/[<>]/g,e=>`\\u003${e===`<`?`c`:`e`}`),m=`${r}${c} -->
${_}

${l}`,[t,o]=[e.indexOf(r),e.lastIndexOf(l)];return t<0||o<t?[m,e].filter(Boolean).join(`

`):e.slice(0,t)+m+e.slice(o+22)}function i(e,a){let _=a.indexOf(r);return _<0?void 0:f(e,a.slice(_+18,a.indexOf(` -->`,_)))}const h=m({format:c(1),tree:o(),parent:o(),base:o(),edits:o(),chores:t(o()),lockfiles:t(o())});function g(e,a){return`${e}

${u}${JSON.stringify(a)}`}function n(e,a,_){let c=e.split(`
`).find(e=>e.startsWith(u)),m=f(h,c?.slice(10));return m?.tree===a&&m.parent===_.join()?m:void 0}export{g as a,n as i,i as n,p as o,f as r,d as t};