import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { listenOnLoopback } from '../../src/system/loopback.ts'
import { checkSketches, GREET, outcome, pluginFiles, type Sketch, toolSource } from '../support/plugins.ts'

/** An MCP server with one tool, which fails at /failing. */
const mcp = await listenOnLoopback(
  createServer(async (request, response) => {
    if (request.method !== 'POST' || request.url === '/down') return void response.writeHead(405).end()
    const { id, method, params }: any = await json(request)
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'demo', version: '1' },
      },
      'tools/list': { tools: [{ name: 'ping', description: 'Pings.', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: 'pong' }], isError: request.url === '/failing' },
    }[method as string]
    if (id === undefined) return void response.writeHead(202).end()
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }))
  }),
)
afterAll(mcp.close)

const ping = { calls: [{ tool: 'mcp__demo__ping', expect: 'pong' }] }
const mcpBundle = (url: string, settings = {}): Sketch => ({
  settings,
  patch: `- insert:
    - id: demo
      name: '@deepseek-ai/dsh-mcp-client'
      config: { transport: streamable-http, serverName: demo, url: '${url}' }`,
})
const needsSpeech = "export const inject = ['speech']\nexport function apply() {}"

const cases: Record<string, [Sketch, string]> = {
  'mcp-up': [mcpBundle(`http://127.0.0.1:${mcp.port}/`, ping), 'compatible'],
  'mcp-failing': [mcpBundle(`http://127.0.0.1:${mcp.port}/failing`, ping), 'broken turn/call-failed'],
  'mcp-down': [mcpBundle(`http://127.0.0.1:${mcp.port}/down`, ping), 'broken turn/tool-not-listed tools/mcp-no-tools'],
  'wrong-answer': [
    { index: toolSource(), settings: { calls: [{ ...GREET, expect: 'Goodbye' }] } },
    'broken turn/unexpected-answer',
  ],
  'answer-like-an-error': [
    {
      index: toolSource("execute: async () => 'Error: none found'"),
      settings: { calls: [{ ...GREET, expect: 'none' }] },
    },
    'compatible',
  ],
  'fails-in-code-mode': [
    {
      index: toolSource(
        "execute: async (_, call) => { if (call.parent) throw new Error('nested'); return 'Hello, Ada' }",
      ),
      settings: { calls: [GREET] },
    },
    'broken turn/call-failed',
  ],
  configured: [
    {
      index: toolSource(
        '',
        "if (config?.key !== 'k' || process.env.SEARCH_KEY !== '7') throw new Error('not configured')",
      ),
      files: { 'smoke.yml': '- { id: configured, config: { key: k } }' },
      settings: { patch: 'smoke.yml', env: { SEARCH_KEY: 7 } },
    },
    'compatible',
  ],
  accompanied: [{ index: needsSpeech, settings: { with: ['../speech'] } }, 'compatible'],
  'badly-accompanied': [{ index: needsSpeech, settings: { with: ['../mute'] } }, 'inconclusive boot/companion-broken'],
  headless: [{ index: toolSource(), settings: { profile: 'headless' } }, 'compatible'],
  'own-profile': [{ index: toolSource(), settings: { profile: 'tui' } }, 'compatible'],
  'browser-off': [{ client: "throw new Error('never loaded')", settings: { browser: false } }, 'compatible'],
}

let results: Record<string, any>
beforeAll(async () => {
  const files = {
    ...pluginFiles('speech', { index: "export const apply = (ctx) => void ctx.provide('speech', {})" }, 'speech/'),
    ...pluginFiles('mute', { index: "export function apply() { throw new Error('no voice') }" }, 'mute/'),
  }
  results = await checkSketches(Object.fromEntries(Object.entries(cases).map(([name, [sketch]]) => [name, sketch])), {
    files,
  })
}, 480_000)

test.each(Object.entries(cases))('%s', (name, [, expected]) => {
  expect(outcome(results[name])).toBe(expected)
})

test('calls really run under Code Mode too', () => {
  expect(results['mcp-up'].notChecked).toEqual([])
  expect(results['fails-in-code-mode'].findings[0].message).toMatch(/under Code Mode: .*nested/)
})

test('a browser half that was turned off is listed as not checked', () => {
  expect(results['browser-off'].notChecked).toEqual([expect.stringContaining('browser: false')])
})
