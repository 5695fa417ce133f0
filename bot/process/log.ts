import { type Logger, pino } from 'pino'

/** Errors from Octokit and Probot carry whole requests and webhooks, with tokens and private code: leave those out. */
function describeError(error: Error & { status?: number }): object {
  return {
    type: error?.name,
    message: error?.message ?? String(error),
    status: error?.status,
    stack: error?.status ? undefined : error?.stack,
  }
}

/** One JSON object a line, on stdout. */
export function createLog(level: string): Logger {
  return pino({ level, serializers: { err: describeError }, formatters: { level: (label) => ({ level: label }) } })
}
