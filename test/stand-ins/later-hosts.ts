// Alters the real 0.1.0-rc.8 to behave as later hosts do, which cannot be installed where these tests were written.
import type { PackageFiles } from './registry.ts'

export type Alteration = (name: string, files: PackageFiles) => void

/** Edits one file of one package, and fails when the text to replace is not there. */
function edit(shortName: string, path: string, from: string | RegExp, to: string): Alteration {
  return (name, files) => {
    if (name !== `@deepseek-ai/${shortName}`) return
    const before = String(files[path])
    files[path] = before.replace(from, to)
    if (files[path] === before) throw new Error(`${shortName}/${path} has no ${from}`)
  }
}
const append = (shortName: string, path: string, code: string) => edit(shortName, path, /$/, `\n${code}\n`)

export function together(...alterations: Alteration[]): Alteration {
  return (name, files) => {
    for (const alter of alterations) alter(name, files)
  }
}

/** The version gate at `plugin add`, also for the packages that a bundle depends on, with `allow-version`. */
export function gate(era: 'peers' | 'engines'): Alteration {
  return together(
    edit('dsh-app-boot', 'package.json', '"dependencies": {', '"dependencies": { "semver": "^7.8.5",'),
    append(
      'dsh-app-boot',
      'lib/index.js',
      `import gateSemver from 'semver'
      export function evaluatePluginCompatibility({ name, version, engines, peerDependencies = {} }) {
        const host = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).version
        const peers = Object.entries(peerDependencies).filter(([peer]) => peer.startsWith('@deepseek-ai/dsh'))
        const asked = ${era === 'engines'} && engines?.dsh ? [['engines.dsh', engines.dsh]] : peers
        const unmet = asked.filter(([, range]) => !gateSemver.satisfies(host, range, { includePrerelease: true }))
        if (unmet.length) return { name, version, runtimeVersion: host, ${era === 'peers' ? 'peers' : 'requirements'}: Object.fromEntries(unmet) }
      }`,
    ),
    edit(
      'dsh',
      'lib/bin.js',
      'process.exit(runPlugin(invocation.profile, invocation.args));',
      `const fs = await import('node:fs')
      const { evaluatePluginCompatibility } = await import('@deepseek-ai/dsh-app-boot')
      const dir = process.env.DSH_HOME + '/profiles/' + invocation.profile
      const read = (file) => (fs.existsSync(dir + file) ? JSON.parse(fs.readFileSync(dir + file, 'utf8')) : {})
      const [verb, id, , host, risk] = invocation.args
      if (verb === 'allow-version') {
        if (host !== readVersion() || risk !== '--accept-risk') process.exit(1)
        fs.mkdirSync(dir, { recursive: true })
        fs.writeFileSync(dir + '/compatibility.json', JSON.stringify({ ...read('/compatibility.json'), [id]: [host] }))
        process.exit(0)
      }
      const code = runPlugin(invocation.profile, invocation.args)
      for (const file of fs.globSync('node_modules/*/package.json', { cwd: dir })) {
        const issue = evaluatePluginCompatibility(read('/' + file))
        if (!issue || read('/compatibility.json')[issue.name + '@' + issue.version]) continue
        const unmet = issue.peers ? 'peerDependencies ' + JSON.stringify(issue.peers) : 'requirements ' + JSON.stringify(issue.requirements)
        console.error('dsh: installation rejected: Plugin ' + issue.name + '@' + issue.version + ' is incompatible with dsh ' + issue.runtimeVersion + ': ' + unmet + '.')
        process.exit(1)
      }
      process.exit(code)`,
    ),
  )
}

/** A row that fails or waits only earns a warning, and boot goes on. */
export const lenientRows = together(
  edit(
    'dsh-app-boot',
    'lib/index.js',
    'const ctx = new Context();\n\tlet stage',
    `const ctx = new Context();
    const { Entry } = await import('@deepseek-ai/cordis-plugin-loader')
    Entry.prototype._await = async function () { await this.fiber?.await().catch(() => {}) }
    Entry.prototype._start = async function (plugin) {
      await this._patchContext([])
      this.fiber = this.ctx.registry.plugin(plugin, this.options.config, this.getOuterStack)
      await this._await()
    }
    const init = Entry.prototype._init
    Entry.prototype._init = function () {
      return init.call(this).catch(({ cause }) =>
        console.error('dsh: warning: 1 entry did not activate\\n' + this.options.id + ' (' + this.options.name + '): ' + cause.message))
    }
    let stage`,
  ),
  edit('dsh-app-boot', 'lib/index.js', 'await assertEntriesActivated(ctx, binName);', ''),
)

export const patchLists = edit(
  'dsh-app-boot',
  'lib/index.js',
  /const patchPath = join\(packageDir, declared\);(.*?)loadOverlayPatches\(binName, patchPath\)/s,
  'const patchPath = join(packageDir, [declared].flat()[0]);$1[declared].flat().flatMap((file) => loadOverlayPatches(binName, join(packageDir, file)))',
)

export const READY_TOKEN = 't'.repeat(43)

/** The page opens only through the token on the ready line. */
export const readyToken = together(
  edit('dsh-web-app', 'lib/index.js', /dsh web: \$\{webUrl\}/, `$&/?token=${READY_TOKEN}`),
  append(
    'dsh-web-app',
    'lib/index.js',
    `import { Server as TokenServer } from 'node:http'
    const { emit } = TokenServer.prototype
    TokenServer.prototype.emit = function (event, request, response, ...rest) {
      if (event === 'request' && request.url === '/?token=${READY_TOKEN}') return response.writeHead(303, { location: '/', 'set-cookie': 'dsh-auth-1=yes' }).end()
      if (event === 'request' && request.url === '/' && !request.headers.cookie) return response.writeHead(401).end()
      return emit.call(this, event, request, response, ...rest)
    }`,
  ),
)

/** The model is reached through the Messages protocol. */
export const messagesProtocol = together(
  edit(
    'dsh-llm-deepseek',
    'lib/index.js',
    /fetch\(`\$\{connection\.baseURL\}\/chat\/completions`/,
    "throughMessages(connection.baseURL + '/v1/messages'",
  ),
  append(
    'dsh-llm-deepseek',
    'lib/index.js',
    `async function throughMessages(url, request) {
      const chat = JSON.parse(request.body)
      const messages = chat.messages.filter(({ role }) => role !== 'system').map(({ role, content, tool_call_id }) => {
        const blocks = [{ type: 'text', text: String(content) }]
        return role === 'tool' ? { role: 'user', content: [{ type: 'tool_result', tool_use_id: tool_call_id, content: blocks }] } : { role, content: blocks }
      })
      const tools = chat.tools?.map((tool) => ({ name: tool.function.name, input_schema: tool.function.parameters }))
      const answer = await (await fetch(url, { ...request, body: JSON.stringify({ stream: true, messages, tools }) })).text()
      const events = Object.fromEntries([...answer.matchAll(/^event: (.*)\\ndata: (.*)$/gm)].map(([, type, data]) => [type, JSON.parse(data)]))
      const { content_block_start: { content_block: block }, content_block_delta: { delta }, message_delta, message_start, message_stop } = events
      if (!message_start.message.usage || !message_stop) throw new Error('a malformed Messages stream')
      const isCall = message_delta.delta.stop_reason === 'tool_use'
      const said = isCall ? { tool_calls: [{ index: 0, id: block.id, function: { name: block.name, arguments: delta.partial_json } }] } : { content: delta.text }
      return new Response('data: ' + JSON.stringify({ choices: [{ delta: said, finish_reason: isCall ? 'tool_calls' : 'stop' }] }) + '\\n\\ndata: [DONE]\\n\\n')
    }`,
  ),
)

/** Tools are listed by `method` alone, and Code Mode is called PTC. */
export function toolsListedBy(method: 'definitions' | 'getAll'): Alteration {
  const marker = method === 'getAll' ? 'setRoot' : 'setExecutor'
  return together(
    edit(
      'dsh-tools',
      'lib/index.js',
      '\tschemas(scope) {',
      `${marker}() {}\n${method}(scope) { return [...this.view(scope).visible.values()] }\nwired(scope) {`,
    ),
    edit('dsh-tools', 'lib/index.js', 'registry.schemas(', 'registry.wired('),
    edit('dsh-tools', 'lib/index.js', /(?<==== |"native",\s*)"code"/g, '"ptc"'),
  )
}

export const DROPPED_EXPORT = 'validateArgs'
export const dropsAnExport = edit('dsh-tools', 'lib/index.js', new RegExp(`(?<=export \\{.*) ${DROPPED_EXPORT},`), '')
export const cannotBoot = append('dsh-web-app', 'lib/index.js', "throw new Error('the loader lacks a class')")
export const cannotTakeTurns = edit('dsh-llm-deepseek', 'lib/index.js', '/chat/completions`', '/v9/thoughts`')
