// Alters the real 0.2.1-rc.2 to behave as later hosts do, by their source and upgrade guides. None of them could be run.
import type { PackageFiles } from './registry.ts'

export type Alteration = (name: string, files: PackageFiles) => void

/** Edits the files of one package, and fails when the text to replace is in none of them. */
export function edit(shortName: string, path: string | RegExp, from: string | RegExp, to: string): Alteration {
  return (name, files) => {
    if (name !== `@deepseek-ai/${shortName}`) return
    const changed = Object.keys(files).filter((file) => {
      if (typeof path === 'string' ? file !== path : !path.test(file)) return false
      const before = String(files[file])
      files[file] = before.replace(from, to)
      return files[file] !== before
    })
    if (changed.length === 0) throw new Error(`${shortName}/${path} has no ${from}`)
  }
}
const INDEX = 'lib/index.js'
const append = (shortName: string, code: string) => edit(shortName, INDEX, /$/, `\n${code}\n`)

export function together(...alterations: Alteration[]): Alteration {
  return (name, files) => {
    for (const alter of alterations) alter(name, files)
  }
}

/** Tools are listed by `method` alone, and are executed in batches with their arguments as JSON text. */
function toolsApi(method: 'definitions' | 'getAll', marker: string): Alteration {
  return together(
    edit(
      'dsh-tools',
      INDEX,
      '\tschemas(scope) {',
      `${marker}() {}\n${method}(scope) { return [...this.view(scope).visible.values()] }\nwired(scope) {`,
    ),
    edit('dsh-tools', INDEX, 'registry.schemas(', 'registry.wired('),
    edit(
      'dsh-tools',
      INDEX,
      '\tasync execute(exec) {',
      `async execute({ calls, ...shared }) {
        const run = async ({ id, name, arguments: json }) => ({ callId: id, result: await this.executeOne({ ...shared, callId: id, name, arguments: JSON.parse(json) }) })
        return { results: await Promise.all(calls.map(run)) }
      }
      async executeOne(exec) {`,
    ),
  )
}

/** Only the `ptc` preset turns Code Mode on. */
const ignoresToolsMode = edit('dsh-web-app', 'cordis.patch.yml', 'process.env.DSH_TOOLS_MODE', 'undefined')

/** A program gives output through `inspect`, and may not `return`. */
const refusesReturn = together(
  edit('dsh-tools', INDEX, 'the BODY of an async function', 'a script that gives output with inspect(...values)'),
  edit(
    'dsh-tools',
    INDEX,
    'program: args.code,',
    "program: /^return/.test(args.code) ? 'throw new Error(\"no top-level return\")' : 'const inspect = console.log;' + args.code,",
  ),
)

/** `ctx.root` throws for all but the host's own code, which still reads it here. */
const rootGetter = (self: string) => `this[Symbol.for("cordis.root")]=${self},Object.defineProperty(this,"root",{get(){
  if(/probe\\.js|<anonymous>:/.test(new Error().stack.split("\\n").filter((line)=>!/Reflect|Object\\.get|\\[as root\\]|get root/.test(line))[1])) throw new Error('cannot get property "root" without inject')
  return ${self}}})`
const hidesRoot = together(
  edit(
    'dsh-app-boot',
    INDEX,
    'const ctx = new Context();',
    `const ctx = new Context(); (function () { ${rootGetter('ctx')} }).call(ctx);`,
  ),
  edit('dsh-web-frontend', /assets\/index-.*js$/, /this\.root=(\w+)(?=,this\.baseUrl)/, rootGetter('$1')),
)

export const LINE_0_2_2 = together(toolsApi('definitions', 'setExecutor'), ignoresToolsMode)
export const LINE_0_2_3 = together(toolsApi('getAll', 'setRoot'), ignoresToolsMode, refusesReturn, hidesRoot)

export const DROPPED_EXPORT = 'validateArgs'
export const dropsAnExport = edit('dsh-tools', INDEX, new RegExp(`(?<=export \\{.*) ${DROPPED_EXPORT},`), '')
export const cannotBoot = append('dsh-web-app', "throw new Error('the loader lacks a class')")

// No host is known to do these. They stand for the next inner API that moves.
export const movesAgentsCreate = edit('dsh-agent', INDEX, '\tasync create(options) {', '\tasync launch(options) {')
export const movesSettings = edit(
  'dsh-client-ui-settings-general',
  'lib/client.js',
  /"settings\.header"/g,
  '"settings.title"',
)
export const readsOnlyPeers = edit(
  'dsh-app-boot',
  INDEX,
  'unmetRequirements(fields, runtimeVersion);',
  'unmetRequirements({ ...fields, engines: {} }, runtimeVersion);',
)
