// Probot, with its own throttling and retries turned off: those sleep inside a request, and we reschedule the job.
import { LRUCache } from 'lru-cache'
import type { Logger } from 'pino'
import { Probot, ProbotOctokit } from 'probot'
import type { Config, Credentials } from '../config.ts'

/** A token lasts an hour. */
const TOKEN_TTL_MS = 55 * 60_000

export interface App {
  probot: Probot
  /** The installation's next request gets a new token. */
  forgetToken(installation: number): void
}

export function createApp(config: Config, credentials: Credentials, log: Logger): App {
  /** Reads the body here, because Octokit takes one that breaks off for an empty one. */
  async function fetchWhole(url: string, options: RequestInit): Promise<Response> {
    const response = await fetch(url, {
      ...options,
      signal: AbortSignal.timeout(Math.ceil(config.GITHUB_TIMEOUT_SECONDS * 1000)),
    })
    const text = await response.text()
    return Object.assign(response, { text: async () => text })
  }
  const cache = new LRUCache<string, string>({ max: 20_000, ttl: TOKEN_TTL_MS })
  const probot = new Probot({
    ...credentials,
    // At `debug`, Probot logs the bodies of requests and webhooks.
    log: log.child({}, { level: log.level === 'debug' ? 'info' : log.level }),
    baseUrl: config.GITHUB_API_URL,
    request: { fetch: fetchWhole },
    Octokit: ProbotOctokit.defaults((options: { auth?: object }) => ({
      ...options,
      auth: { ...options.auth, cache },
      throttle: { enabled: false },
      retry: { enabled: false },
    })),
  })
  return { probot, forgetToken: (installation) => void cache.delete(String(installation)) }
}
