function e(e,t){let n=0;return t.toSorted((e,t)=>e.start-t.start).map(({start:t,end:r,text:i})=>{let a=e.slice(n,t);return n=r,a+i}).join(``)+e.slice(n)}function t(e){return e.includes(`\r
`)?`\r
`:`
`}export{t as n,e as t};