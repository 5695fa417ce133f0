import { createServer } from 'node:http'
import type { Database } from '../../bot/store/database.ts'
import { Statuses } from '../../bot/store/statuses.ts'
import { publicRoutes } from '../../bot/web/routes.ts'
import { listenOnLoopback } from '../../src/system/loopback.ts'

export type Site = Awaited<ReturnType<typeof startSite>>

/** The bot's public routes alone, on loopback. */
export async function startSite(database: Database, publicUrl?: string) {
  const statuses = new Statuses(database)
  const errors: unknown[] = []
  const handle = publicRoutes(statuses, publicUrl, (error) => errors.push(error))
  const server = createServer(async (request, response) => {
    if (!(await handle(request, response))) response.writeHead(418).end()
  })
  const { port, close } = await listenOnLoopback(server)
  const url = `http://127.0.0.1:${port}`
  return {
    url,
    statuses,
    errors,
    /** Everything that a client can observe, but for the time. */
    async get(path: string) {
      const response = await fetch(url + path)
      const { date, ...headers } = Object.fromEntries(response.headers)
      return { status: response.status, headers, body: await response.text() }
    },
    json: async (path: string): Promise<any> => (await fetch(url + path)).json(),
    close,
  }
}
