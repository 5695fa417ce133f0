// A loopback address for notices, which keeps what it is sent.
import { createServer, type IncomingHttpHeaders } from 'node:http'
import { text } from 'node:stream/consumers'
import { listenOnLoopback } from '../../src/system/loopback.ts'

export interface Answer {
  status?: number
  headers?: Record<string, string>
  body?: string
  /** Runs when the message has arrived, before the answer. */
  before?: () => Promise<unknown>
}

export async function startChat() {
  const posts: { url: URL; headers: IncomingHttpHeaders; body: string; json: any }[] = []
  /** For the next requests, in order. After them, every request is accepted. */
  const answers: (Answer | 'hang up')[] = []
  const server = createServer(async (request, response) => {
    const body = await text(request)
    posts.push({ url: new URL(request.url!, url), headers: request.headers, body, json: JSON.parse(body) })
    const answer = answers.shift() ?? { body: '{"code":0,"errcode":0}' }
    if (answer === 'hang up') return void response.destroy()
    await answer.before?.()
    response.writeHead(answer.status ?? 200, answer.headers).end(answer.body)
  })
  const { port, close } = await listenOnLoopback(server)
  const url = `http://127.0.0.1:${port}`
  return {
    url,
    posts,
    answers,
    close,
  }
}
