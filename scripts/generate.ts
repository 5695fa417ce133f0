// Writes the files that are made from the source. With --check, fails when one is out of date.
import { readFileSync, writeFileSync } from 'node:fs'
import { toJsonSchema } from '@valibot/to-json-schema'
import { settingsSchema } from '../src/plugin/settings-schema.ts'
import { table } from '../src/render/markdown.ts'
import { CATALOG, type Explanation } from '../src/report/catalog.ts'

function findingsOfKind(kind: Explanation['kind']): string {
  const entries = Object.entries(CATALOG).filter(([, explanation]) => explanation.kind === kind)
  return table(
    ['Code', 'Cause', 'Fix'],
    entries.map(([code, { cause, fix }]) => [`\`${code}\``, cause, fix]),
  )
}

const schema = toJsonSchema(settingsSchema, { typeMode: 'input', errorMode: 'ignore' })
const files = {
  'settings.schema.json': `${JSON.stringify({ title: 'dsh-lockstep settings', ...schema }, null, 2)}\n`,
  'docs/findings.md': `<!-- Generated from src/report/catalog.ts by \`npm run generate\`. -->

# Findings

Each finding has a \`stage\`, a \`code\`, the first real error as its \`message\`, a \`cause\` and a \`fix\`.

## Errors

The first two decide whether the host is covered. Any other makes the plugin \`broken\`.

${findingsOfKind('error')}

## Obstacles

These make the result \`inconclusive\`: never the plugin's fault, and never green. Those that the author can remove carry
\`actionable: true\`.

${findingsOfKind('obstacle')}

## Warnings

These fail nothing.

${findingsOfKind('warning')}
`,
}

for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) writeFileSync(file, text)
  else if (readFileSync(file, 'utf8') !== text) throw new Error(`${file} is out of date: run \`npm run generate\`.`)
}
