import{hash as e}from"node:crypto";import{E as t,c,g,h,t as a,v,w as s,x as n}from"./dist.chunk.js";const l=`<!-- dsh-lockstep `,u=`<!-- /dsh-lockstep -->`,d=`Lockstep: `;function f(t){return e(`sha256`,JSON.stringify(t)).slice(0,24)}function p(e,c){let g=s(n(t(),v(),e),c);return g.success?g.output:void 0}function m(e,t,c){let g=JSON.stringify(t).replace(/[<>]/g,e=>`\\u003${e===`<`?`c`:`e`}`),h=`${l}${g} -->
${c}

${u}`,[a,v]=[e.indexOf(l),e.lastIndexOf(u)];return a<0||v<a?[h,e].filter(Boolean).join(`

`):e.slice(0,a)+h+e.slice(v+22)}function i(e,t){let c=t.indexOf(l);return c<0?void 0:p(e,t.slice(c+18,t.indexOf(` -->`,c)))}const r=h({symbols:a(h({path:t(),symbol:t(),successor:t()})),before:h({tree:t(),findings:a(t())})}),_=h({format:c(1),tree:t(),parent:t(),base:t(),edits:t(),chores:a(t()),lockfiles:a(t()),repair:g(h({...r.entries,bump:h({tree:t(),parent:t()})}))});function o({repair:e,...t}){return{...t,...e?.bump}}function y(e,t){return`${e}

${d}${JSON.stringify(t)}`}function b(e,t,c){let g=e.split(`
`).find(e=>e.startsWith(d)),h=p(_,g?.slice(10));return h?.tree===t&&h.parent===c.join()?h:void 0}export{b as a,p as i,f as n,y as o,i as r,m as s,o as t};