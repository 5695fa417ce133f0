import { styleText } from 'node:util'
import { oneLine } from '../system/text.ts'

/** Progress goes to stderr, so that stdout holds the report alone. */
export function showProgress(message: string): void {
  process.stderr.write(`${styleText('dim', `· ${oneLine(message)}`, { stream: process.stderr })}\n`)
}
