import{styleText as e}from"node:util";import{r as t}from"./text.chunk.js";function n(n){process.stderr.write(`${e(`dim`,`· ${t(n)}`,{stream:process.stderr})}
`)}export{n as t};