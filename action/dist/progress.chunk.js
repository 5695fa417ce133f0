import{styleText as e}from"node:util";import{n}from"./text.chunk.js";function t(t){process.stderr.write(`${e(`dim`,`· ${n(t)}`,{stream:process.stderr})}
`)}export{t};