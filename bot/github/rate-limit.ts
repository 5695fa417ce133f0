export interface RateLimit {
  until: Date
  isSecondary: boolean
}

export interface Answer {
  status: number
  headers: Record<string, string | number | undefined>
  data: unknown
}

/** GitHub asks for at least this when it names no time. */
const DEFAULT_WAIT_SECONDS = 60

/** Whether an answer is a rate limit, and until when. GraphQL's comes inside HTTP 200. */
export function rateLimitIn({ status, headers, data }: Answer, now = Date.now()): RateLimit | undefined {
  const { message = '', errors } = (data ?? {}) as { message?: string; errors?: { type?: string }[] }
  const retryAfter = Number(headers['retry-after'])
  const isSpent = String(headers['x-ratelimit-remaining']) === '0'
  const isLimited =
    status === 429 ||
    (status === 403 && (isSpent || /rate limit/i.test(message))) ||
    (status >= 400 && retryAfter >= 0) ||
    (status === 200 && errors?.some(({ type }) => type?.startsWith('RATE_LIMIT')))
  if (!isLimited) return undefined
  // The reset is on GitHub's clock, which ours may not match.
  const untilReset = Number(headers['x-ratelimit-reset']) - (Date.parse(String(headers.date)) || now) / 1000
  const seconds = retryAfter >= 0 ? retryAfter : isSpent && untilReset >= 0 ? untilReset : DEFAULT_WAIT_SECONDS
  return { until: new Date(now + Math.max(1, seconds) * 1000), isSecondary: !isSpent }
}
