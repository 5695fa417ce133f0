import { digestMessage, PLAIN } from '../message.ts'
import type { Service } from '../service.ts'

/** Its Markdown allows twice as much, but has no way to escape a stranger's text. */
const MOST_BYTES = 2048
const BUSY = -1
const THROTTLED = [45009, 45033]

export const wecom: Service = {
  hosts: /^qyapi\.weixin\.qq\.com$/,
  signing: 'none',
  errors: { field: 'errcode', temporary: [BUSY, ...THROTTLED] },
  post(digest, { url }) {
    return {
      url,
      body: JSON.stringify({ msgtype: 'text', text: { content: digestMessage(digest, PLAIN, MOST_BYTES) } }),
    }
  },
}
